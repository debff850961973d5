"""The runner's log, as it grows."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import ClassVar

from rich.highlighter import Highlighter
from rich.text import Text
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Log, Static

from evalset._base.text import one_line, shorten
from evalset._features.runs.run import Run
from evalset_tui.features.runs.page import RunPage
from evalset_tui.shell.session import Session
from evalset_tui.ui.wrap import wrap

_KEPT_LINES = 50_000
_UPDATE_SECONDS = 0.1


class _DimHeading(Highlighter):
    """Dims the lines that say how the runner was started."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def highlight(self, text: Text) -> None:
        if text.plain in self.lines:
            text.stylize("dim")


class LogLines(Log):
    """The log. It stays at the end, unless the user has scrolled away from it."""

    DEFAULT_CSS = """
    LogLines, LogLines:focus {
        background: $background;
        background-tint: transparent;
        color: $foreground;
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        scrollbar-background: $background;
        scrollbar-color: $foreground 30%;
    }
    """

    def __init__(self, run: Run) -> None:
        super().__init__(highlight=True, max_lines=_KEPT_LINES)
        self._run = run
        self._heading = _DimHeading()
        self.highlighter = self._heading
        self._lines_read = 0
        self._wrapped_width = 0

    def on_resize(self) -> None:
        """Wrap the log again if the width has changed. `Log` does not wrap its lines."""
        width = self.scrollable_content_region.width
        if width != self._wrapped_width:
            self._wrapped_width = width
            self._lines_read = 0
            self.clear()
            self.load_new_lines()

    def load_new_lines(self) -> None:
        if self._wrapped_width <= 0:
            return
        lines = []
        if not self.lines:
            self._heading.lines = self._wrap(self._run.heading)
            lines += self._heading.lines
        log = self._run.log
        unread = log.total - self._lines_read
        first_unread = max(0, len(log.lines) - unread)  # the log keeps only its last lines
        lines += self._wrap(islice(log.lines, first_unread, None))
        self._lines_read = log.total
        if lines:
            # `Log` would drop an empty line that has no line end.
            self.write_lines(f"{line}\n" for line in lines)

    def _wrap(self, texts: Iterable[str]) -> list[str]:
        lines = []
        for text in texts:
            lines += wrap(text, self._wrapped_width)
        return lines


class LogPage(RunPage):
    FOOTER: ClassVar[Mapping[str, str]] = {"log": "close_page help stop_run scores palette"}

    def __init__(self, session: Session, run: Run) -> None:
        super().__init__(session, "Log of the run")
        self._run = run
        self._lines = LogLines(run)
        self._state = Static(classes="state")

    def contents(self) -> ComposeResult:
        yield from (self._lines, self._state)

    def on_mount(self) -> None:
        self._timer = self.set_interval(_UPDATE_SECONDS, self._update)
        self._update()

    def _update(self) -> None:
        parts = (f"Running {self._run.progress}", shorten(self._run.log.current, 40))
        text = " · ".join(filter(None, parts))
        if not self.runs.is_running:
            self._timer.stop()
            message, _ = self.runs.last_message
            text = f"✗ {message}" if self.runs.has_failed else message
        self._state.update(Content(one_line(text)))
        self._lines.load_new_lines()
        self.redraw()
