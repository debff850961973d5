"""Registers the commands on many cases."""

from evalset_tui.features.bulk import marks, replace
from evalset_tui.shell.registry import Feature

FEATURE = Feature(
    "Many cases at once", marks.ACTIONS + replace.ACTIONS, services=[marks.show_marked_count]
)
