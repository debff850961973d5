"""What runs beside the editor. Each is called once, with a newly opened set's screen."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from evalset_tui.problems import Problems

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

SERVICES: list[Callable[[Editor], object]] = [
    Problems,
]
