"""The list of cases, and its filter."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.reactive import reactive

from evalset._base.styled import Span
from evalset._document.state import DocumentCase
from evalset_tui.shell.case_filter import set_filter
from evalset_tui.shell.session import Session
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.line_view import CursorView, Line, spans_width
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
        case = self._cases.case_at(index)
        badges = self._badges(case)
        number, tick = self._number(case), self._tick(case)
        room = self.columns - 1 - len(number + tick) - spans_width(badges)
        name = fit_among(case.label, room, self._neighbour_names(index))
        name_style = "plain" if case.name else "muted"
        spans = ((number, "muted"), (tick, "hotkey"), (name, name_style), *badges)
        return self.item_line(spans, case.key == self._session.document.selection.case)

    def _badges(self, case: DocumentCase) -> list[Span]:
        document = self._session.document
        badges: list[Span] = []
        has_draft = any(key == case.key for key, _ in document.state.drafts)
        if has_draft or document.is_changed(case):
            badges.append((" ●", "warning"))
        # Scores are registered first. They are drawn last, so that they line up at the edge.
        for badge_for in reversed(self._session.badges):
            if badge := badge_for(case):
                text, style = badge
                badges.append((" " + text, style))
        return badges

    def _number(self, case: DocumentCase) -> str:
        document = self._session.document
        position = document.state.position(case.key) or 0
        digits = len(str(len(document.cases)))
        return f"{position + 1:>{digits}} "

    def _tick(self, case: DocumentCase) -> str:
        """Return the column of ticks, which takes no room while no case is marked."""
        marked = self._session.cases.marked
        if not marked:
            return ""
        return "✓ " if case.key in marked else "  "

    def _neighbour_names(self, index: int) -> tuple[str, ...]:
        names = []
        for neighbour in (index - 1, index + 1):
            if 0 <= neighbour < self._cases.count:
                names.append(self._cases.case_at(neighbour).label)
        return tuple(names)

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
        cursor = self._cases.cursor
        if cursor is not None:
            self.reveal(range(cursor, cursor + 1))
        self.repaint()


class QueryInput(LineInput):
    virtual_size = reactive(Size(0, 0))  # the default lays out the screen on every key

    def __init__(self, placeholder: str, on_change: Callable[[], None]) -> None:
        super().__init__(placeholder=placeholder, select_on_focus=False)
        self._on_change = on_change

    def watch_value(self) -> None:
        """Report a change at once. `Input.Changed` would update the panes a frame later."""
        if self.is_mounted:
            self._on_change()


class CasesPane(Container):
    def __init__(self, session: Session) -> None:
        super().__init__(id="cases")
        self._session = session
        self.lines = CaseLines(session)
        self.filter = QueryInput("filter by name or text", self._on_typed)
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
        has_changed = document.state is not self._state
        self._state = document.state
        if shown != self._shown:
            self._shown = shown
            self.lines.reflow()
        else:
            # A key in a field changes one case; the other lines are left as they are.
            is_typing = has_changed and self._session.field and document.is_typing
            self.lines.repaint(cases.cursor if is_typing else None)

    def _on_typed(self) -> None:
        if self.filter.value != self._session.cases.query:
            set_filter(self._session, self.filter.value)
