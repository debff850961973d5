"""What runs beside the editor. Each is called once, with a newly opened set's screen."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from evalset_tui.editing.stale_drafts import StaleDrafts
from evalset_tui.features.problems.service import Problems
from evalset_tui.files.recovery import keep_edits
from evalset_tui.files.reload import FileWatcher

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

SERVICES: list[Callable[[EditorScreen], object]] = [keep_edits, FileWatcher, Problems, StaleDrafts]
