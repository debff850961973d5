"""The line under the panes in which the user types what to find."""

from textual.app import ComposeResult
from textual.containers import Container

from evalset_tui.panes.case_list import QueryInput
from evalset_tui.shell.session import Session
from evalset_tui.ui.bar import Bar, BarItem, gap


class FindBar(Container):
    DEFAULT_CSS = """
    FindBar {
        layout: horizontal;
        height: 1;

        #find-label { width: 6; }
        QueryInput { width: 30; padding: 0 1; background: $accent 14%; }
        #find-status { width: 1fr; }
    }
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.input = QueryInput("text in any case", self._on_typed)
        self._label, self._status = Bar(id="find-label"), Bar(id="find-status")
        self._label.show([BarItem(((" Find ", "strong"),))])
        self._times_opened = 0

    def compose(self) -> ComposeResult:
        yield from (self._label, self.input, self._status)

    def on_mount(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        box = self._session.find
        if self.display != box.is_open:
            self.display = box.is_open
        if not (box.is_open and self.input.is_mounted):
            return
        if self._times_opened != box.times_opened:
            self._times_opened = box.times_opened
            self.input.value = box.query
            self.input.select_all()
        self._status.show([gap(2), BarItem((box.status,))])

    def _on_typed(self) -> None:
        if self.input.value != self._session.find.query:
            self._session.run_action("find", query=self.input.value)
