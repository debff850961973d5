"""The frame of the pages that show a run."""

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from evalset._base.text import one_line
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.service import Runs
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.session import Handler, Session


class RunPage(ActionScreen[Handler | None]):
    """A full screen with a title. It may close with a handler, which the editor runs next."""

    DEFAULT_CSS = """
    RunPage > Container {
        height: 1fr;
        padding-left: 1;
        border: round $primary;
        border-title-color: $text-primary;
        border-title-style: bold;
    }
    RunPage .state { padding: 0 1; margin-right: 1; background: $panel; }
    """

    def __init__(self, session: Session, title: str) -> None:
        super().__init__(session.app.keymap, session.app.jobs)
        self.session = session
        self.runs = session.service(Runs)
        self.latest = session.service(LatestResults)
        self._frame = Container()
        self._frame.border_title = Content(one_line(title))

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.contents()
        yield self.notice
        yield self.footer

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.redraw()
