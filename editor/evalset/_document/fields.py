"""Editable fields. Text that is not yet a valid value is kept as a draft."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from evalset._base.errors import EvalSetError, error_at
from evalset._base.memo import Memo
from evalset._document.conversation_edits import write_part
from evalset._document.document import Document
from evalset._document.state import DraftKey
from evalset._document.transaction import Transaction
from evalset._document.value_edits import (
    Side,
    set_side,
    side_path,
    side_value,
    update_side,
    write_behavior,
)
from evalset._formats.validation import case_problems
from evalset._json.duplicate_keys import find_duplicate_keys
from evalset._json.held import held_json, holder_paths, require_held_json, with_held_json
from evalset._json.limits import CASE_DEPTH
from evalset._json.parse import parse
from evalset._json.tree import offset_in
from evalset._json.values import (
    Json,
    JsonPath,
    Number,
    get_at,
    identical,
    kind_of,
    put_after,
    set_at,
    walk,
)
from evalset._json.write import write
from evalset._model.case_view import CaseView, Turn, read_case
from evalset._model.messages import Format, Part, UnreadableError
from evalset._model.tool_criteria import with_synced_criteria

FieldKind: TypeAlias = Literal["line", "text", "json"]
Reader: TypeAlias = Callable[[], CaseView]

_ASSUMED_DEPTH = 12  # how deep in a case a value may be, if the caller does not know its path


class Field(NamedTuple):
    title: str
    kind: FieldKind
    path: JsonPath  # It also identifies the field's draft.
    value: Json
    # This takes the case or header, a function that reads it, and the new value. It returns the
    # new case or header, or raises `EvalSetError` for a value that the SDK would refuse.
    write: Callable[[Json, Reader, Json], Json]
    in_header: bool = False
    as_plain_text: Field | None = None  # the same field, without checks of JSON in its strings

    @property
    def text(self) -> str:
        return write(self.value) if self.kind == "json" else str(self.value)

    def with_text(self, text: str) -> Field:
        """Return this field as it is after the valid `text` was typed into it."""
        return self._replace(value=parse(text) if self.kind == "json" else text)

    def draft_key(self, document: Document) -> DraftKey:
        key = None if self.in_header else document.selection.case
        return key, self.path


def checking_held_json(field: Field) -> Field:
    """Return a version of the field that also validates the JSON inside its strings.

    A string that holds JSON is edited as that JSON. Inside a larger value it stays a string, and
    must stay valid.
    """
    if field.kind == "line" or field.as_plain_text:
        return field
    held = held_json(field.value)
    if held is not None:

        def write_string(case: Json, read: Reader, new: Json) -> Json:
            return field.write(case, read, with_held_json(field.value, new))

        plain = field._replace(kind="text")
        return field._replace(kind="json", value=held, write=write_string, as_plain_text=plain)

    paths = holder_paths(field.value)
    if not paths:
        return field

    def write_checked(case: Json, read: Reader, new: Json) -> Json:
        require_held_json(new, paths)
        return field.write(case, read, new)

    return field._replace(write=write_checked, as_plain_text=field)


def type_into(
    document: Document,
    field: Field,
    text: str,
    undo_group: object = None,
    memo: Memo | None = None,
    unfinished: str | None = None,
) -> EvalSetError | None:
    """Make `text` the field's value in the selected case, or else its draft. Returns the error.

    With a draft, the field keeps the value that it had before the first edit in `undo_group`.
    So a half-typed value is never saved, even if it was valid for a moment. A form gives its
    valid part as `text`, and its whole content as the `unfinished` draft.
    """
    key, path = field.draft_key(document)
    problem = None
    with document.edit(f"Edit {field.title}", undo_group) as transaction:
        try:
            value = _apply_text(document, field, transaction.value(key), text, memo)
            transaction.set_value(key, value)
        except EvalSetError as error:
            problem = error
        transaction.set_draft(key, path, text if problem else unfinished)
    return problem


def problem_with(document: Document, field: Field, text: str) -> EvalSetError | None:
    """Return the error that makes `text` only a draft of this field, or None if it is valid."""
    key, _ = field.draft_key(document)
    old = Transaction(document.state, document.selection).value(key)
    try:
        _apply_text(document, field, old, text, memo=None)
    except EvalSetError as error:
        return error
    return None


def _apply_text(document: Document, field: Field, old: Json, text: str, memo: Memo | None) -> Json:
    value = read_json(text, field.value, len(field.path)) if field.kind == "json" else text
    read = partial(document.read_case, owner=document.selection.owner, memo=memo)
    if identical(value, field.value):
        return old  # An absent text is shown as an empty one, and stays absent.
    new = field.write(old, lambda: read(old), value)
    if not field.path:
        return new  # A whole case stays as it was typed.
    return with_synced_criteria(old, new, read)


def read_json(text: str, old: Json, depth: int = _ASSUMED_DEPTH) -> Json:
    """Parse typed JSON that replaces `old`, at most `depth` levels down in a case."""
    value = parse(text, enclosing=CASE_DEPTH + depth)
    if duplicates := find_duplicate_keys(text):
        first = duplicates[0]
        raise error_at(text, first.offset, f'the key "{first.path[-1]}" is there twice')
    if "NaN" in text or "Infinity" in text:
        # These are not JSON, so they are allowed only where the file had them.
        # Their `repr` is compared, because NaN is not equal to itself.
        for path, item in walk(value):
            if _is_nan_or_infinity(item) and repr(get_at(old, path)) != repr(item):
                raise error_at(text, offset_in(text, path), f"{item.literal} is not JSON")
    return value


def _is_nan_or_infinity(value: Json) -> bool:
    """Whether a number is written as a word. 1e999 is infinite too, but it is valid JSON."""
    return isinstance(value, Number) and value.literal[-1].isalpha() and not math.isfinite(value)


def require_object(value: Json) -> Json:
    if not isinstance(value, dict):
        raise EvalSetError(f"it must be an object in braces, not {kind_of(value)}")
    return value


def part_field(turn: Turn, part: Part) -> Field:
    """Make the field for a message's text, or for a piece of a tool call or an attachment."""

    def apply(case: Json, read: Reader, new: Json) -> Json:
        if part.kind == "arguments":
            require_object(new)
        return write_part(read(), turn, part, new)

    title, kind, value = _describe_part(turn, part)
    return Field(title, kind, turn.part_path(part), value, apply)


def _describe_part(turn: Turn, part: Part) -> tuple[str, FieldKind, Json]:
    """Return the title, kind and value of a part's field."""
    message = turn.message
    if part.kind == "text":
        title = "prompt" if turn.section == "prompt" else f"{message.role} message"
        return title, "text", message.texts[part.number]
    if part.item == "attachment":
        file = message.attachments[part.number]
        if part.kind == "mime_type":
            return "file type", "line", file.mime_type
        if part.kind == "attachment_id":
            return "attachment id", "line", file.id
        return "file name", "line", file.name
    call = message.calls[part.number]
    if part.kind == "call":
        return "tool name", "line", call.name
    title = f"{part.kind} of {call.name or 'the tool call'}"
    if part.kind == "arguments":
        return title, "json", call.arguments
    return title, "json", call.result.value if call.result else None


def side_field(view: CaseView, side: Side) -> Field:
    """Make the field for all the inputs, or for the whole expected output."""
    value = side_value(view, side)
    may_be_text = side == "output" and view.traits.allows_text_output

    def apply(case: Json, read: Reader, new: Json) -> Json:
        if not (may_be_text and isinstance(new, str)):
            require_object(new)
        return _require_readable(set_side(read(), side, new), read().format)

    title = "inputs" if side == "inputs" else "expected output"
    kind: FieldKind = "text" if may_be_text and isinstance(value, str) else "json"
    return Field(title, kind, side_path(view, side), value, apply)


def member_field(view: CaseView, side: Side, key: str) -> Field:
    """Make the field for one member of the inputs or the output. Text is typed without quotes."""
    value = side_value(view, side)[key]

    def apply(case: Json, read: Reader, new: Json) -> Json:
        changed = update_side(read(), side, lambda old: {**old, key: new})
        return _require_readable(changed, read().format)

    kind: FieldKind = "text" if isinstance(value, str) else "json"
    title = f"input {key}" if side == "inputs" else f"expected {key}"
    return Field(title, kind, (*side_path(view, side), key), value, apply)


def behavior_field(view: CaseView) -> Field:
    value = view.behavior.value
    return Field(
        title="expected behaviour",
        kind="text",
        path=view.behavior.path,
        value=value if isinstance(value, str) else "",
        write=lambda case, read, new: write_behavior(read(), new),
    )


def path_field(title: str, kind: FieldKind, case: Json, format: Format, path: JsonPath) -> Field:
    """Make the field for the value at a path of the case. An empty path is the whole case."""

    def apply(case: Json, read: Reader, new: Json) -> Json:
        changed = set_at(case, path, new)
        if kind == "json":
            old_problem_paths = {problem.path for problem in case_problems(case, format)}
            for problem in case_problems(changed, format):
                if problem.path not in old_problem_paths:
                    raise EvalSetError(f"UiPath would refuse this: {problem.message}")
        return changed

    value = get_at(case, path)
    return Field(title, kind, path, value if kind == "json" else _as_text(value), apply)


def header_field(title: str, kind: FieldKind, header: Json, key: str) -> Field:
    """Make the field for the set's name or description."""
    return Field(
        title,
        kind,
        path=(key,),
        value=_as_text(header.get(key)),
        write=lambda header, read, new: put_after(header, "name", key, new),
        in_header=True,
    )


def _as_text(value: Json) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else write(value)


def _require_readable(case: Json, format: Format) -> Json:
    try:
        read_case(case, format)
    except UnreadableError as error:
        raise EvalSetError(str(error)) from None
    return case
