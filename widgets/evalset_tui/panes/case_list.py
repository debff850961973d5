"""The list of cases, and its filter."""

from collections.abc import Callable

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.reactive import reactive

from evalset._base.styled import Span
from evalset_tui.shell.case_filter import set_filter
from evalset_tui.shell.session import Session
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.wrap import fit_among, wrap


class CaseLines(CursorView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._cases = session, session.cases

    def line_count(self) -> int:
        return self._cases.count or len(self._empty_text())

    def line(self, index: int) -> Line:
        if not self._cases.count:
            return Line(((" " + self._empty_text()[index], "muted"),))
        session, case = self._session, self._cases.case_at(index)
        has_draft = any(key == case.key for key, _ in session.document.state.drafts)
        changed = has_draft or session.document.is_changed(case)
        badges: list[Span] = []  # scores are listed first, and line up at the edge
        for badge in filter(None, (badge_for(case) for badge_for in reversed(session.badges))):
            badges.append((" " + badge[0], badge[1]))
        if changed:
            badges.insert(0, (" ●", "warning"))
        position = session.document.state.position(case.key) or 0
        number = f"{position + 1:>{len(str(len(session.document.cases)))}} "
        tick = "✓ " if case.key in session.cases.marked else "  " if session.cases.marked else ""
        room = self.columns - 1 - len(number + tick) - sum(cell_len(text) for text, _ in badges)
        near = (at for at in (index - 1, index + 1) if 0 <= at < self._cases.count)
        others = tuple(self._cases.case_at(at).label for at in near)
        name = (fit_among(case.label, room, others), "plain" if case.name else "muted")
        spans = ((number, "muted"), (tick, "hotkey"), name, *badges)
        return self.item_line(spans, case.key == session.document.selection.case)

    def _empty_text(self) -> list[str]:
        key, width = self._session.key, self.columns - 1
        if self._cases.matches is not None:
            return wrap(f"No case matches. Press {key('clear_filter')} to clear the filter.", width)
        return wrap(f"No cases yet. Press {key('new_case')} to add one.", width)

    def action_step(self, step: int) -> None:
        self._session.step_case(step)

    def clicked(self, line: int, twice: bool) -> None:
        if self._cases.count:
            self._session.select(self._cases.case_at(line).key)
            if twice:
                self._session.enter("outline")

    def reflow(self) -> None:
        if (cursor := self._cases.cursor) is not None:
            self.reveal(range(cursor, cursor + 1))
        self.repaint()


class QueryInput(LineInput):
    virtual_size = reactive(Size(0, 0))  # the default lays out the screen on every key

    def __init__(self, placeholder: str, on_change: Callable[[], None]) -> None:
        super().__init__(placeholder=placeholder, select_on_focus=False)
        self._changed = on_change

    def watch_value(self) -> None:
        """Called directly, because `Input.Changed` would update the panes a frame later."""
        if self.is_mounted:
            self._changed()


class CasesPane(Container):
    def __init__(self, session: Session) -> None:
        super().__init__(id="cases")
        self._session = session
        self.lines = CaseLines(session)
        self.filter = QueryInput("filter by name or text", self._typed)
        self.filter.display = False
        self._shown: tuple[object, ...] = ()
        self._state = session.document.state

    def compose(self) -> ComposeResult:
        yield from (self.filter, self.lines)

    def redraw(self) -> None:
        cases, document = self._session.cases, self._session.document
        if self.filter.value != cases.query:
            self.filter.value = cases.query
        if self.filter.display != cases.is_filter_shown:
            self.filter.display = cases.is_filter_shown
        shown = (len(document.cases), cases.cursor, cases.count)
        is_edit, self._state = document.state is not self._state, document.state
        if shown != self._shown:
            self._shown = shown
            self.lines.reflow()
        else:
            # A key in a field changes one case; the other lines are left as they are.
            is_typing = is_edit and self._session.field and document.is_typing
            self.lines.repaint(cases.cursor if is_typing else None)

    def _typed(self) -> None:
        if self.filter.value != self._session.cases.query:
            set_filter(self._session, self.filter.value)
