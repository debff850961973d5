"""The project view. It lists the sets below a folder by agent, above a row of commands."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal, TypeAlias

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.styled import Span
from evalset._base.text import one_line, pluralize
from evalset._document.search import fuzzy_order
from evalset_tui.files.project_listing import ListedSet, ProjectListing, SetGroup
from evalset_tui.ui.bar import Bar, BarItem, gap
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.line_view import FAR, CursorView, Line
from evalset_tui.ui.wrap import fit_among, fit_end

Command: TypeAlias = Literal["migrate", "new", "demo", "path"]
Choice: TypeAlias = ListedSet | Command

_LABELS: dict[Command, str] = {
    "migrate": "Migrate to v1…",
    "new": "New set…",
    "demo": "Open the demo",
    "path": "Type a path…",
}
_KEYS = "enter open · tab buttons · esc close"
_FORMAT_AND_CASES = "  {:<6} {:>6}  "  # the template for these two columns
_PROBLEMS_WIDTH = 24
_UNREADABLE = "✗ cannot be read"
_NARROW = 100  # columns
# A shortened name shows where it differs from the names in this many rows above and below it.
_COMPARED_ROWS = 20
_REDRAW_SECONDS = 0.2


class _SetTable(CursorView, can_focus=False):
    def __init__(self, folder: Path, choose: Callable[[Choice], None]) -> None:
        super().__init__()
        self.rows: Sequence[ListedSet | SetGroup] = ()
        self.selected: Choice | None = None
        self.empty_text = ""
        self._folder = folder
        self._choose = choose

    @property
    def is_narrow(self) -> bool:
        return self.columns < _NARROW

    @property
    def widths(self) -> tuple[int, int]:
        """The widths of the columns for the name and the file."""
        problems_width = len(_UNREADABLE) if self.is_narrow else _PROBLEMS_WIDTH
        room = self.columns - 5 - len(_FORMAT_AND_CASES.format("", "")) - problems_width
        room = max(16, min(room, 100))
        # The name gets half. If that is under 26 columns, it gets up to two thirds.
        name_width = max(room // 2, min(room * 2 // 3, 26))
        return name_width, room - name_width

    def titles(self) -> str:
        name_width, file_width = self.widths
        format_and_cases = _FORMAT_AND_CASES.format("Format", "Cases")
        return f"   {'Set':<{name_width}}  {'File':<{file_width}}{format_and_cases}Problems"

    def line_count(self) -> int:
        return len(self.rows) or 1

    def line(self, index: int) -> Line:
        if not self.rows:
            return Line(((f" {self.empty_text}", "muted"),))
        row = self.rows[index]
        if isinstance(row, SetGroup):
            return self._heading(row)
        name_width, file_width = self.widths
        format_and_cases = (
            _FORMAT_AND_CASES.format(row.format, f"{row.cases:,}")
            if row.format
            else _FORMAT_AND_CASES.format("", "")
        )
        file_name = row.path.name if cell_len(row.path.name) <= file_width else row.path.stem
        near = self.rows[max(index - _COMPARED_ROWS, 0) : index + _COMPARED_ROWS + 1]
        others = [other for other in near if isinstance(other, ListedSet) and other is not row]
        other_names = tuple(other.label for other in others)
        other_files = tuple(other.path.name for other in others)
        spans = (
            ("  " + fit_among(row.label, name_width, other_names), "plain"),
            ("  " + fit_among(file_name, file_width, other_files), "muted"),
            (format_and_cases, "plain"),
            *_problems(row, is_brief=self.is_narrow),
        )
        return self.item_line(spans, row is self.selected)

    def _heading(self, group: SetGroup) -> Line:
        name = f" {one_line(group.name[:200])}"
        about = f"  {group.kind}"
        place = os.path.relpath(group.folder, self._folder)
        room = self.columns - cell_len(name + about) - 3
        is_obvious = place == "." or group.name.endswith(place)
        if not is_obvious and room >= 8:
            about += f" · {fit_end(place, room)}"
        return Line(((name, "user"), (about, "muted")))

    def scroll_to_selected(self) -> None:
        """Scroll to the selected set, and to the row above it, which may be its heading."""
        if isinstance(self.selected, ListedSet):
            index = self.rows.index(self.selected)
            self.reveal(range(max(index - 1, 0), index + 1), index)

    def clicked(self, line: int, twice: bool) -> None:
        if twice or not self.rows:
            return
        row = self.rows[line]
        if isinstance(row, ListedSet):
            self._choose(row)


def _problems(listed: ListedSet, *, is_brief: bool) -> list[Span]:
    if not listed.is_readable:
        return [(_UNREADABLE, "error")]
    if listed.counts is None:
        return [("checking…", "muted")]
    errors, warnings = listed.counts
    spans = []
    for sign, count, kind in (("✗", errors, "error"), ("!", warnings, "warning")):
        if count:
            amount = f"{count:,}" if is_brief else pluralize(count, kind)
            spans.append((f"{sign} {amount} ", kind))
    if listed.has_unchecked_evaluators and not spans:
        return [("? partly checked" if is_brief else "? evaluators not checked", "warning")]
    return spans or [("✓ none", "good")]


class ProjectView(Dialog[Choice]):
    """Typing filters. One cursor moves through the sets, and then through the buttons."""

    CSS = """
    ProjectView.dialog {
        .frame { width: 100%; max-width: 100%; height: 100%; padding: 0 0 0 1; }
        LineView { height: 1fr; max-height: 100%; margin-bottom: 1; }
        Input { margin: 0 1 1 0; }
        Bar { background: $surface; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", show=False, priority=True),
        Binding("down", "step(1)", show=False, priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("home", f"page({-FAR})", show=False, priority=True),
        Binding("end", f"page({FAR})", show=False, priority=True),
        Binding("tab", "next_button(1)", show=False, priority=True),
        Binding("shift+tab", "next_button(-1)", show=False, priority=True),
        Binding("enter", "choose", show=False, priority=True),
    ]

    def __init__(self, listing: ProjectListing, *, can_create: bool) -> None:
        super().__init__(f"Open a set in {fit_end(str(listing.folder), 55)}", _KEYS)
        self._listing = listing
        self._can_create = can_create
        self._filter = LineInput(placeholder="type to filter")
        self._table = _SetTable(listing.folder, self.answer)
        self._titles = Bar()
        self._status = Bar()
        self._buttons = Bar()
        self._sets: list[ListedSet] = []  # those that are shown, in their order
        self._commands: list[Command] = []
        self._filled_count = -1  # how many sets were known when the table was filled
        self._has_moved = False

    def contents(self) -> ComposeResult:
        yield from (self._status, self._filter, self._titles, self._table, self._buttons)

    def on_mount(self) -> None:
        self._redraw()
        self.set_interval(_REDRAW_SECONDS, self._redraw)
        self.call_after_refresh(self.run_worker, self._listing.count_problems, thread=True)

    def on_resize(self) -> None:
        self.call_after_refresh(self._redraw)

    def on_input_changed(self) -> None:
        self._filled_count = -1  # so that the table is filled again
        self._has_moved = False
        self._redraw()
        self._table.scroll_to_selected()

    def _fill(self, known: Sequence[ListedSet]) -> None:
        """Show the sets that match the filter. Select the best match, unless the user has moved."""
        self._commands = self._offered_commands(known)
        choices: list[Choice] = [*known, *self._commands]
        texts = [self._search_text(choice) for choice in choices]
        best_first = fuzzy_order(self._filter.value, texts)

        groups: dict[SetGroup, list[ListedSet]] = {}
        for index in sorted(best_first):  # the table keeps the order of the listing
            choice = choices[index]
            if isinstance(choice, ListedSet):
                groups.setdefault(choice.group, []).append(choice)
        rows: list[ListedSet | SetGroup] = []
        self._sets = []
        for group, members in groups.items():
            rows += [group, *members]
            self._sets += members
        self._table.rows = rows
        self._filled_count = len(known)
        if not self._has_moved:
            self._table.selected = choices[best_first[0]] if best_first else None

    def _offered_commands(self, known: Sequence[ListedSet]) -> list[Command]:
        commands = list(_LABELS)
        if not any(listed.format == "legacy" for listed in known):
            commands.remove("migrate")
        if not self._can_create:
            commands.remove("new")
        return commands

    def _search_text(self, choice: Choice) -> str:
        if isinstance(choice, str):
            return _LABELS[choice]
        path = choice.path.relative_to(self._listing.folder)
        return f"{choice.group.name} {choice.name} {path} {choice.format or ''}"

    def _redraw(self) -> None:
        # Read this first: the search may add sets, and finish, between these two lines.
        is_complete = self._listing.is_complete.is_set()
        known = self._listing.sets.copy()
        if len(known) != self._filled_count:
            self._fill(known)
        self._table.empty_text = "No set matches." if known else ""
        self._table.repaint()
        self._status.show([BarItem((_status(known, is_complete=is_complete),))])
        titles = self._table.titles() if known else ""
        self._titles.show([BarItem(((titles, "muted"),))])
        buttons = []
        for command in self._commands:
            buttons += [self._button(command), gap(2)]
        self._buttons.show(buttons)

    def _button(self, command: Command) -> BarItem:
        if command == self._table.selected:
            span = (f"[{_LABELS[command]}]", "button")
        else:
            span = (f" {_LABELS[command]} ", "hotkey")
        return BarItem((span,), partial(self.answer, command))

    def _select(self, choice: Choice) -> None:
        self._table.selected = choice
        self._has_moved = True
        self._table.scroll_to_selected()
        self._redraw()

    def _step(self, choices: Sequence[Choice], step: int) -> None:
        index = choices.index(self._table.selected) if self._table.selected in choices else 0
        self._select(choices[max(0, min(index + step, len(choices) - 1))])

    def action_step(self, step: int) -> None:
        self._step([*self._sets, *self._commands], step)

    def action_page(self, direction: int) -> None:
        if self._sets:
            self._step(self._sets, direction * max(self._table.height // 2, 1))

    def action_next_button(self, step: int) -> None:
        stops: list[Choice] = [*self._sets[:1], *self._commands]
        index = stops.index(self._table.selected) if self._table.selected in stops else 0
        self._select(stops[(index + step) % len(stops)])

    def action_choose(self) -> None:
        if self._table.selected is not None:
            self.answer(self._table.selected)


def _status(sets: Sequence[ListedSet], *, is_complete: bool) -> Span:
    if not sets and is_complete:
        return "No evaluation set was found below this folder.", "plain"
    parts = [pluralize(len(sets), "set"), pluralize(sum(listed.cases for listed in sets), "case")]
    if legacy := sum(listed.format == "legacy" for listed in sets):
        parts.append(pluralize(legacy, "legacy set"))
    if not is_complete:
        parts.append("still looking…")
    return " · ".join(parts), "strong"
