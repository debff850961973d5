"""The runner's log, as it grows."""

from collections.abc import Mapping
from itertools import islice
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from evalset._base.text import one_line, shorten
from evalset._features.runs.run import Run
from evalset_tui.features.runs.page import RunPage
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.paragraphs import StoredLines
from evalset_tui.ui.line_view import Line
from evalset_tui.ui.wrap import wrap

_KEPT_LINES = 50_000
_UPDATE_SECONDS = 0.1


class LogLines(StoredLines, can_focus=True):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._read = 0

    def reflow(self) -> None:
        self._lines, self._read = [], 0
        self.load_new_lines()

    def load_new_lines(self) -> None:
        """Stay at the end, unless the user has scrolled away from it."""
        if self.columns <= 0:
            return
        log, follows = self._run.log, self.top + self.size.height >= len(self._lines)
        texts = [] if self._lines else [(text, "muted") for text in self._run.heading]
        seen = max(0, len(log.lines) - (log.total - self._read))
        texts += [(text, "plain") for text in islice(log.lines, seen, None)]
        self._read = log.total
        for text, style in texts:
            self._lines += [Line(((part, style),)) for part in wrap(text, self.columns)]
        del self._lines[:-_KEPT_LINES]
        self.repaint()
        if follows:
            self.jump(len(self._lines))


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
            message = self.runs.last_message[0]
            text = f"✗ {message}" if self.runs.has_failed else message
        self._state.update(Content(one_line(text)))
        self._lines.load_new_lines()
        self.redraw()
