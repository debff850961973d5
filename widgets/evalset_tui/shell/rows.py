"""What a tab is made of."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from evalset._document.fields import Field
from evalset._json.values import Json, JsonPath
from evalset._model.case_view import Turn
from evalset._model.messages import Part
from evalset_tui.shell.actions import HandlerResult
from evalset_tui.ui.styles import SIGNS

RowHandler: TypeAlias = Callable[[Any], HandlerResult]  # it is given the session that holds the row
FIRST_TAB = "conversation"
TEXT_INDENT = 7  # where a message's text starts, after its speaker


class Row(NamedTuple):
    """One item of a tab: a label, with text or JSON beside it, and what can be done to it."""

    # Names the row in the selection, and is its field's path. None: it cannot be selected.
    path: JsonPath | None
    label: str = ""
    text: str = ""
    label_style: str = "muted"
    style: str = "plain"
    placeholder: str = ""  # shown when there is no text
    marks: tuple[tuple[range, str], ...] = ()  # parts of the text in another style, in order
    is_json: bool = False  # show `value` and not `text`
    value: Json = None
    indent: int = 0
    gap: bool = False  # an empty line goes before it
    rule: bool = False  # a heading: the label, then a line
    fold_at: int = 30
    is_entry: bool = False  # selected when the tab is entered
    is_button: bool = False  # one click activates it
    in_header: bool = False  # about the set, not the case
    is_actual: bool = False  # a part of the agent's last answer
    turn: Turn | None = None
    part: Part | None = None
    field: Callable[[], Field] | None = None  # what enter edits
    activate: RowHandler | None = None  # what enter does instead
    form: RowHandler | None = None  # edits it field by field
    rename: RowHandler | None = None  # what renaming does here, in place of renaming the case
    add: RowHandler | None = None
    delete: RowHandler | None = None
    move: Callable[[Any, int], None] | None = None
    # Footer labels by action id, where the usual ones would mislead. "" hides the hint.
    hints: tuple[tuple[str, str], ...] = ()

    @property
    def holds_nothing(self) -> bool:
        """Typing replaces an empty JSON value such as `{}`. It must not be added to it."""
        return self.is_json and self.value in ({}, [], "", None)


class RowNote(NamedTuple):
    """Something to show under the row that is nearest to a path."""

    path: JsonPath
    message: str
    style: str  # "error", "warning" or "muted"
    tab: str = FIRST_TAB  # where it is shown if it has no row


def heading(title: str, path: JsonPath | None = None, *, gap: bool = True) -> Row:
    return Row(path, title.upper(), label_style="heading", rule=True, gap=gap)


def message_row(text: str, style: str = "muted", *, indent: int = 0) -> Row:
    """Text that cannot be selected. A warning or an error gets its sign."""
    return Row(None, SIGNS.get(style, ""), text, style, style, indent=indent)


def field_row(label: str, field: Field, *, placeholder: str = "(empty)") -> Row:
    """A field's value beside a label."""
    return Row(
        field.path,
        label,
        "" if field.kind == "json" else field.text,
        label_style="key",
        placeholder=placeholder,
        is_json=field.kind == "json",
        value=field.value,
        fold_at=10,
        in_header=field.in_header,
        field=lambda: field,
    )


def button(path: JsonPath, text: str, handler: RowHandler) -> Row:
    """A row that adds something."""
    row = Row(path, text=f"+ {text}", style="muted", is_button=True, activate=handler, add=handler)
    return row._replace(hints=(("edit", text.partition(" ")[0]), ("add", "")))


def padded(labels: Sequence[str]) -> list[str]:
    """Labels that line up, unless one is much longer than the rest."""
    width = max((len(label) for label in labels if len(label) <= 14), default=0)
    return [label.ljust(width) + "  " for label in labels]


def nearest(rows: Sequence[Row], path: JsonPath) -> int | None:
    """The row with this path, else the one for its nearest parent."""
    best, best_depth = None, -1
    for index, row in enumerate(rows):
        if (
            row.path is not None
            and len(row.path) > best_depth
            and path[: len(row.path)] == row.path
        ):
            if not row.path and path:
                continue  # the whole case is the parent of everything
            best, best_depth = index, len(row.path)
    return best


def with_notes(
    rows: list[Row], notes: Sequence[RowNote], set_notes: Sequence[RowNote], tab: str
) -> list[Row]:
    """Put each note under its row. Other notes go to the top of their own tab."""
    if not notes and not set_notes:
        return rows
    places = {row.path: at for at, row in enumerate(rows) if row.path and not row.in_header}
    under: dict[int, list[Row]] = {}
    other_tabs: set[str] = set()
    for path, message, style, own_tab in [*(n._replace(path=()) for n in set_notes), *notes]:
        parents = (path[:depth] for depth in range(len(path), 0, -1))
        at = next((places[parent] for parent in parents if parent in places), -1)
        if at < 0 and own_tab != tab:
            other_tabs.add(own_tab.capitalize())
            continue
        indent = 0 if at < 0 or rows[at].rule else min(rows[at].indent + len(rows[at].label), 9)
        under.setdefault(at, []).append(message_row(message, style, indent=indent))
    if other_tabs and tab == FIRST_TAB:
        pointer = f"See the problems in {' and '.join(sorted(other_tabs))}."
        under.setdefault(-1, []).append(Row(None, "! ", pointer, "warning", "muted"))
    merged = list(rows)
    for at in sorted(under, reverse=True):
        merged[at + 1 : at + 1] = under[at]
    return merged


def find_cursor(rows: Sequence[Row], path: JsonPath | None, last: int | None) -> int | None:
    """The row to select for a path. Failing that, one near `last`, or else the tab's entry row."""
    if path is not None:
        if last is not None and last < len(rows) and rows[last].path == path:
            return last
        if (found := nearest(rows, path)) is not None:
            return found
    selectable = [index for index, row in enumerate(rows) if row.path is not None]
    if last is not None and selectable:
        return min(selectable, key=lambda index: abs(index - last))
    return next((at for at in selectable if rows[at].is_entry), next(iter(selectable), None))
