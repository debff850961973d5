"""What runs beside the editor. Each is called once, with a newly opened set's screen."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from evalset_tui.safety.outside_changes import OutsideChanges
from evalset_tui.safety.recovery import keep_edits
from evalset_tui.services.problems import Problems
from evalset_tui.services.stale_drafts import StaleDrafts

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

SERVICES: list[Callable[[Editor], object]] = [keep_edits, OutsideChanges, Problems, StaleDrafts]
