"""The rows that a tab is made of, and functions that build and find them."""

from collections.abc import Callable, Mapping, Sequence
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
_LONGEST_ALIGNED_LABEL = 14
_DEEPEST_NOTE_INDENT = 9
_TOP = -1  # A note that is under this row index is above the first row.


class Row(NamedTuple):
    """One item of a tab: a label, with text or JSON beside it, and what can be done to it."""

    # The path names the row in the selection, and is also the path of its field. A row without a
    # path cannot be selected.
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
    fold_at: int = 30  # a row with more lines is folded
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
    # These pairs of an action id and a label replace footer hints that would mislead here. An
    # empty label hides the hint.
    hints: tuple[tuple[str, str], ...] = ()

    @property
    def holds_nothing(self) -> bool:
        """Whether the value is empty JSON, such as `{}`, which typing should replace."""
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
    """Return a row of text that cannot be selected. A warning or an error gets its sign."""
    return Row(
        path=None,
        label=SIGNS.get(style, ""),
        text=text,
        label_style=style,
        style=style,
        indent=indent,
    )


def field_row(label: str, field: Field, *, placeholder: str = "(empty)") -> Row:
    """Return a row that shows a field's value beside a label."""
    return Row(
        field.path,
        label=label,
        text="" if field.kind == "json" else field.text,
        label_style="key",
        placeholder=placeholder,
        is_json=field.kind == "json",
        value=field.value,
        fold_at=10,
        in_header=field.in_header,
        field=lambda: field,
    )


def button(path: JsonPath, text: str, handler: RowHandler) -> Row:
    """Return a button that adds something. Its first word is its hint in the footer."""
    row = Row(path, text=f"+ {text}", style="muted", is_button=True, activate=handler, add=handler)
    verb = text.partition(" ")[0]
    return row._replace(hints=(("edit", verb), ("add", "")))


def padded(labels: Sequence[str]) -> list[str]:
    """Pad labels to the same width. A very long label does not make the others wider."""
    lengths = [len(label) for label in labels if len(label) <= _LONGEST_ALIGNED_LABEL]
    width = max(lengths, default=0)
    return [label.ljust(width) + "  " for label in labels]


def nearest(rows: Sequence[Row], path: JsonPath) -> int | None:
    """Return the index of the row with this path, or else of the row for its nearest parent."""
    best, best_depth = None, -1
    for index, row in enumerate(rows):
        if row.path is None:
            continue
        if not row.path and path:
            continue  # skip the row of the whole case, or it would match every path
        depth = len(row.path)
        if depth > best_depth and path[:depth] == row.path:
            best, best_depth = index, depth
    return best


def with_notes(
    rows: list[Row], notes: Sequence[RowNote], set_notes: Sequence[RowNote], tab: str
) -> list[Row]:
    """Put each note under its row. Other notes go to the top of their own tab."""
    if not notes and not set_notes:
        return rows
    index_by_path = {
        row.path: index for index, row in enumerate(rows) if row.path and not row.in_header
    }
    top_notes = [note._replace(path=()) for note in set_notes]
    notes_under: dict[int, list[Row]] = {}  # by the index of the row above them
    other_tabs: set[str] = set()
    for note in [*top_notes, *notes]:
        index = _row_for_note(note.path, index_by_path)
        if index == _TOP and note.tab != tab:
            other_tabs.add(note.tab.capitalize())
            continue
        indent = 0
        if index != _TOP and not rows[index].rule:
            indent = min(rows[index].indent + len(rows[index].label), _DEEPEST_NOTE_INDENT)
        notes_under.setdefault(index, []).append(
            message_row(note.message, note.style, indent=indent)
        )
    if other_tabs and tab == FIRST_TAB:
        hint = f"See the problems in {' and '.join(sorted(other_tabs))}."
        notes_under.setdefault(_TOP, []).append(
            Row(path=None, label="! ", text=hint, label_style="warning", style="muted")
        )

    merged = list(rows)
    for index in sorted(notes_under, reverse=True):  # from the end, so the indexes stay valid
        merged[index + 1 : index + 1] = notes_under[index]
    return merged


def _row_for_note(path: JsonPath, index_by_path: Mapping[JsonPath, int]) -> int:
    """Return the index of the row for a path or for its nearest parent, or else `_TOP`."""
    for depth in range(len(path), 0, -1):
        if path[:depth] in index_by_path:
            return index_by_path[path[:depth]]
    return _TOP


def find_cursor(rows: Sequence[Row], path: JsonPath | None, previous: int | None) -> int | None:
    """Return the index of the row to select for a path.

    If no row fits the path, choose the row nearest to the `previous` cursor, or else the tab's
    entry row.
    """
    if path is not None:
        if previous is not None and previous < len(rows) and rows[previous].path == path:
            return previous
        found = nearest(rows, path)
        if found is not None:
            return found
    selectable = [index for index, row in enumerate(rows) if row.path is not None]
    if not selectable:
        return None
    if previous is not None:
        return min(selectable, key=lambda index: abs(index - previous))
    for index in selectable:
        if rows[index].is_entry:
            return index
    return selectable[0]
