"""The project view: the sets below a folder, grouped by agent, and what can be done with them."""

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
from evalset_tui.ui.bar import Bar, BarItem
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
_FACTS = "  {:<6} {:>6}  "
_PROBLEMS_WIDTH = 24
_UNREADABLE = "✗ cannot be read"
_NARROW = 100
_COMPARED = 20  # rows each way: a cut name shows where it differs from their names
_REDRAW = 0.2  # seconds


class _SetTable(CursorView, can_focus=False):
    def __init__(self, folder: Path, choose: Callable[[Choice], None]) -> None:
        super().__init__()
        self.rows: Sequence[ListedSet | SetGroup] = ()
        self.selected: Choice | None = None
        self.if_empty = ""
        self._folder, self._choose = folder, choose

    @property
    def is_narrow(self) -> bool:
        return self.columns < _NARROW

    @property
    def widths(self) -> tuple[int, int]:
        """Of the columns for the name and the file."""
        problems = len(_UNREADABLE) if self.is_narrow else _PROBLEMS_WIDTH
        room = min(max(self.columns - 5 - len(_FACTS.format("", "")) - problems, 16), 100)
        return (name := max(room // 2, min(room * 2 // 3, 26))), room - name

    def titles(self) -> str:
        name, file = self.widths
        return f"   {'Set':<{name}}  {'File':<{file}}{_FACTS.format('Format', 'Cases')}Problems"

    def line_count(self) -> int:
        return len(self.rows) or 1

    def line(self, index: int) -> Line:
        if not self.rows:
            return Line(((f" {self.if_empty}", "muted"),))
        if isinstance(row := self.rows[index], SetGroup):
            return self._heading(row)
        name, file = self.widths
        facts = _FACTS.format(row.format, f"{row.cases:,}") if row.format else _FACTS.format("", "")
        file_name = row.path.name if cell_len(row.path.name) <= file else row.path.stem
        near = self.rows[max(index - _COMPARED, 0) : index + _COMPARED + 1]
        others = [each for each in near if isinstance(each, ListedSet) and each is not row]
        names, files = tuple(it.label for it in others), tuple(it.path.name for it in others)
        spans = (
            ("  " + fit_among(row.label, name, names), "plain"),
            ("  " + fit_among(file_name, file, files), "muted"),
            (facts, "plain"),
            *_problems(row, is_brief=self.is_narrow),
        )
        return self.item_line(spans, row is self.selected)

    def _heading(self, group: SetGroup) -> Line:
        name, kind = f" {one_line(group.name[:200])}", f"  {group.kind}"
        place = os.path.relpath(group.folder, self._folder)
        room = self.columns - cell_len(name + kind) - 3
        is_known = place == "." or group.name.endswith(place) or room < 8
        place = "" if is_known else f" · {fit_end(place, room)}"
        return Line(((name, "user"), (kind + place, "muted")))

    def follow(self) -> None:
        if isinstance(self.selected, ListedSet):
            at = self.rows.index(self.selected)
            self.reveal(range(max(at - 1, 0), at + 1), at)

    def clicked(self, line: int, twice: bool) -> None:
        if not twice and self.rows and isinstance(row := self.rows[line], ListedSet):
            self._choose(row)


def _problems(listed: ListedSet, *, is_brief: bool) -> list[Span]:
    if not listed.is_readable:
        return [(_UNREADABLE, "error")]
    if listed.counts is None:
        return [("checking…", "muted")]
    spans = [
        (f"{sign} {count:,} " if is_brief else f"{sign} {pluralize(count, kind)} ", kind)
        for sign, count, kind in zip("✗!", listed.counts, ("error", "warning"), strict=True)
        if count
    ]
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
        self._listing, self._can_create = listing, can_create
        self._filter = LineInput(placeholder="type to filter")
        self._table = _SetTable(listing.folder, self.answer)
        self._titles, self._status, self._buttons = Bar(), Bar(), Bar()
        self._sets: list[ListedSet] = []  # those that are shown, in their order
        self._commands: list[Command] = []
        self._listed = -1  # how many sets were known when the table was filled
        self._has_moved = False

    def contents(self) -> ComposeResult:
        yield from (self._status, self._filter, self._titles, self._table, self._buttons)

    def on_mount(self) -> None:
        self._redraw()
        self.set_interval(_REDRAW, self._redraw)
        self.call_after_refresh(self.run_worker, self._listing.count_problems, thread=True)

    def on_resize(self) -> None:
        self.call_after_refresh(self._redraw)

    def on_input_changed(self) -> None:
        self._listed, self._has_moved = -1, False
        self._redraw()
        self._table.follow()

    def _fill(self, known: Sequence[ListedSet]) -> None:
        absent = {"migrate": not any(each.format == "legacy" for each in known)}
        absent["new"] = not self._can_create
        self._commands = [each for each in _LABELS if not absent.get(each)]
        choices: list[Choice] = [*known, *self._commands]
        order = fuzzy_order(self._filter.value, list(map(self._search_text, choices)))
        groups: dict[SetGroup, list[ListedSet]] = {}
        for listed in (known[at] for at in sorted(order) if at < len(known)):
            groups.setdefault(listed.group, []).append(listed)
        self._sets = [listed for members in groups.values() for listed in members]
        rows: list[ListedSet | SetGroup] = []
        for group, members in groups.items():
            rows += (group, *members)
        self._table.rows, self._listed = rows, len(known)
        if not self._has_moved:
            self._table.selected = choices[order[0]] if order else None

    def _search_text(self, choice: Choice) -> str:
        if isinstance(choice, str):
            return _LABELS[choice]
        path = choice.path.relative_to(self._listing.folder)
        return f"{choice.group.name} {choice.name} {path} {choice.format or ''}"

    def _redraw(self) -> None:
        is_complete, known = self._listing.is_complete.is_set(), self._listing.sets.copy()
        if len(known) != self._listed:
            self._fill(known)
        self._table.if_empty = "No set matches." if known else ""
        self._table.repaint()
        self._status.show([BarItem((_status(known, is_complete=is_complete),))])
        self._titles.show([BarItem(((self._table.titles() if known else "", "muted"),))])
        self._buttons.show([item for each in self._commands for item in self._button(each)])

    def _button(self, command: Command) -> tuple[BarItem, BarItem]:
        is_selected = command == self._table.selected
        label = f"[{_LABELS[command]}]" if is_selected else f" {_LABELS[command]} "
        span = (label, "button" if is_selected else "hotkey")
        return BarItem((span,), partial(self.answer, command)), BarItem((("  ", "plain"),))

    def _select(self, choice: Choice) -> None:
        self._table.selected, self._has_moved = choice, True
        self._table.follow()
        self._redraw()

    def _step(self, choices: Sequence[Choice], step: int) -> None:
        at = choices.index(self._table.selected) if self._table.selected in choices else 0
        self._select(choices[max(0, min(at + step, len(choices) - 1))])

    def action_step(self, step: int) -> None:
        self._step([*self._sets, *self._commands], step)

    def action_page(self, direction: int) -> None:
        if self._sets:
            self._step(self._sets, direction * max(self._table.height // 2, 1))

    def action_next_button(self, step: int) -> None:
        stops: list[Choice] = [*self._sets[:1], *self._commands]
        at = stops.index(self._table.selected) if self._table.selected in stops else 0
        self._select(stops[(at + step) % len(stops)])

    def action_choose(self) -> None:
        if self._table.selected is not None:
            self.answer(self._table.selected)


def _status(sets: Sequence[ListedSet], *, is_complete: bool) -> Span:
    if not sets and is_complete:
        return "No evaluation set was found below this folder.", "plain"
    parts = [pluralize(len(sets), "set"), pluralize(sum(each.cases for each in sets), "case")]
    if legacy := sum(each.format == "legacy" for each in sets):
        parts.append(pluralize(legacy, "legacy set"))
    return " · ".join(parts if is_complete else [*parts, "still looking…"]), "strong"
