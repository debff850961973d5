"""The list of cases, and its filter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.reactive import reactive
from textual.widgets import Input

from evalset._document.search import CaseSearch
from evalset._document.state import Case, CaseKey
from evalset_tui.slices import advance
from evalset_tui.ui.cursor_view import CursorView
from evalset_tui.ui.line_view import Line, Span
from evalset_tui.ui.wrap import fit_among, wrap

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

_SEARCHED_AT_ONCE = 300
_AT_ONCE_SECONDS = 0.25


class CaseLines(CursorView):
    def __init__(self, ui: EditorScreen) -> None:
        super().__init__()
        self._ui = ui
        self.matches: dict[CaseKey, int] | None = None  # the filter's, in order
        self._keys: Sequence[CaseKey] = ()

    def set_matches(self, keys: Sequence[CaseKey] | None) -> None:
        self._keys = keys or ()
        self.matches = None if keys is None else {key: at for at, key in enumerate(keys)}

    @property
    def count(self) -> int:
        return len(self._ui.document.cases if self.matches is None else self.matches)

    @property
    def cursor(self) -> int | None:
        key = self._ui.document.selection.case
        if self.matches is None or key is None:
            return self._ui.document.state.position(key)
        return self.matches.get(key)

    def case_at(self, index: int) -> Case:
        state = self._ui.document.state
        case = state.cases[index] if self.matches is None else state.case(self._keys[index])
        assert case is not None
        return case

    def line_count(self) -> int:
        return self.count or len(self._empty_text())

    def line(self, index: int) -> Line:
        if not self.count:
            return Line(((" " + self._empty_text()[index], "muted"),))
        ui, case = self._ui, self.case_at(index)
        has_draft = any(key == case.key for key, _ in ui.document.state.drafts)
        changed = has_draft or ui.document.is_changed(case)
        badges: list[Span] = []  # scores are listed first, and line up at the edge
        for badge in filter(None, (badge_for(case) for badge_for in reversed(ui.badges))):
            badges.append((" " + badge[0], badge[1]))
        tick = "✓ " if case.key in ui.marked else "  " if ui.marked else ""
        room = self.columns - 3 - len(tick) - sum(cell_len(text) for text, _ in badges)
        near = (self.case_at(at).label for at in (index - 1, index + 1) if 0 <= at < self.count)
        name = (fit_among(case.label, room, tuple(near)), "plain" if case.name else "muted")
        spans = (("● " if changed else "  ", "warning"), (tick, "hotkey"), name, *badges)
        return self.item_line(spans, case.key == ui.document.selection.case)

    def _empty_text(self) -> list[str]:
        key, width = self._ui.key, self.columns - 1
        if self.matches is not None:
            return wrap(f"No case matches. Press {key('clear_filter')} to clear the filter.", width)
        return wrap(f"No cases yet. Press {key('new_case')} to add one.", width)

    def action_step(self, step: int) -> None:
        if self.count:
            index = 0 if self.cursor is None else max(0, min(self.cursor + step, self.count - 1))
            if index != self.cursor:
                self._ui.select(self.case_at(index).key)

    def clicked(self, line: int, twice: bool) -> None:
        if self.count:
            self._ui.select(self.case_at(line).key)
            if twice:
                self._ui.panes.enter("outline")

    def reflow(self) -> None:
        if (cursor := self.cursor) is not None:
            self.reveal(range(cursor, cursor + 1))
        self.repaint()


class FilterInput(Input):
    virtual_size = reactive(Size(0, 0))  # Input's own lays the screen out again at every key

    def __init__(self, on_change: Callable[[], None]) -> None:
        super().__init__(placeholder="filter by name or text", compact=True, select_on_focus=False)
        self.cursor_blink = self.display = False
        self._changed = on_change

    def watch_value(self) -> None:
        """Straight away: by way of `Input.Changed`, the list would follow a frame later."""
        if (
            self.is_mounted
            and self.display
            and self.check_message_enabled(self.Changed(self, self.value))
        ):
            self._changed()


class CasesPane(Container):
    def __init__(self, ui: EditorScreen) -> None:
        super().__init__(id="cases")
        self._ui = ui
        self.lines = CaseLines(ui)
        self.filter = FilterInput(self._apply_filter)
        self._search = CaseSearch()
        self._shown: tuple[object, ...] = ()
        self._marks_checked: tuple[int, object] = (0, None)
        self._is_searching = False
        self._state = ui.document.state
        ui.statuses += [self._found_status, self._marked_status]

    def compose(self) -> ComposeResult:
        yield from (self.filter, self.lines)

    def redraw(self) -> None:
        lines, state = self.lines, self._ui.document.state
        self._drop_lost_marks()
        if lines.matches is not None and (self._shown[0] != len(state.cases) or self._is_hidden()):
            self.clear_filter()  # a case came or went, or the user was taken to a hidden one
        shown = (len(state.cases), lines.cursor, lines.count)
        is_edit, self._state = state is not self._state, state
        if shown == self._shown:
            # A key in a field changes one case; the other lines are left as they are.
            is_typing = is_edit and self._ui.field.is_open and self._ui.document.is_typing
            lines.repaint(lines.cursor if is_typing else None)
            return
        self._shown = shown
        lines.reflow()

    def _found_status(self) -> Span | None:
        if self.lines.matches is None:
            return None
        return f"{self.lines.count:,} found" + (
            ", searching…" if self._is_searching else ""
        ), "hotkey"

    def _drop_lost_marks(self) -> None:
        ui, state = self._ui, self._ui.document.state
        length, case_list = self._marks_checked
        if (
            length != len(state.cases) or case_list is not state.case_list
        ):  # or the file was read again
            self._marks_checked = (len(state.cases), state.case_list)
            ui.marked = {key for key in ui.marked if state.case(key)}

    def _marked_status(self) -> Span | None:
        if not self._ui.marked:
            return None
        keys = "".join(f" ({key})" for key in self._ui.host.keymap.keys("marked_menu")[:1])
        return f"{len(self._ui.marked):,} marked{keys}", "hotkey"

    def _is_hidden(self) -> bool:
        return self.lines.cursor is None and self._shown[1] is not None and self.lines.count > 0

    def open_filter(self) -> None:
        self._ui.panes.enter("cases")
        self.filter.display = True
        self._ui.set_focus(self.filter, scroll_visible=False)

    def clear_filter(self) -> None:
        self.workers.cancel_group(self, "search")
        with self.filter.prevent(Input.Changed):
            self.filter.value = ""
        self.lines.set_matches(None)
        if self._ui.focused is self.filter:
            self._ui.set_focus(self.lines, scroll_visible=False)
        self.filter.display = False

    def show_only(self, keys: Sequence[CaseKey], label: str) -> None:
        """Filter to these cases, as if `label` had been typed."""
        self.workers.cancel_group(self, "search")
        self._is_searching = False
        with self.filter.prevent(Input.Changed):
            self.filter.value = label
        self.filter.display = True
        self._show(keys, keep_selection=False)

    def _apply_filter(self) -> None:
        """Names match at once. In a big set, the cases that match by their text follow."""
        self.workers.cancel_group(self, "search")
        if not (query := self.filter.value.strip()):
            self._show(None, keep_selection=False)
            return
        cases = self._ui.document.cases
        keys = self._search.by_name(query, cases)
        steps = self._search.by_text(query, cases, keys)
        self._is_searching = len(cases) > _SEARCHED_AT_ONCE or not advance(steps, _AT_ONCE_SECONDS)
        self._show(keys.copy(), keep_selection=False)

        async def finish() -> None:
            await self._ui.host.in_slices(steps)
            self._is_searching = False
            self._show(keys, keep_selection=True)

        if self._is_searching:
            self.run_worker(finish(), group="search")

    def _show(self, keys: Sequence[CaseKey] | None, keep_selection: bool) -> None:
        self.lines.set_matches(keys)
        self._shown = (len(self._ui.document.cases), None, None)
        if keys and not (keep_selection and self.lines.cursor is not None):
            self._ui.select(keys[0])
        else:
            self._ui.redraw()
