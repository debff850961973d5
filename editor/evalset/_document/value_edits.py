"""Edits to a case's inputs, expected output and expected behaviour."""

from collections.abc import Callable
from itertools import chain
from typing import Literal, TypeAlias

from evalset._base.errors import EvalSetError
from evalset._document.conversation_edits import cannot_move
from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at
from evalset._model.case_view import CaseView
from evalset._model.expectations import Copies
from evalset._model.keys import RESPONSE_KEY
from evalset._model.legacy_messages import LEGACY_MESSAGES

Side: TypeAlias = Literal["inputs", "output"]


def side_value(view: CaseView, side: Side) -> Json:
    """Return the inputs or the expected output, without the conversation."""
    if side == "inputs":
        return view.inputs
    return {} if view.output.value is None else view.output.value


def side_path(view: CaseView, side: Side) -> JsonPath:
    return ("inputs",) if side == "inputs" else view.output.path


def set_side(view: CaseView, side: Side, value: Json) -> JsonObject:
    return update_side(view, side, lambda _: value)


def update_side(view: CaseView, side: Side, change: Callable[[Json], Json]) -> JsonObject:
    """Change the inputs, or every shown copy of the expected output. Messages in them stay."""
    if side == "inputs":
        messages_key = "messages"
        copies = [(side_path(view, side), view.inputs)]
    else:
        messages_key = RESPONSE_KEY
        copies = [(copy.path, copy.value) for copy in view.output.shown]
    case = view.raw
    for path, shown in copies:
        stored = get_at(case, path)
        new = change({} if shown is None else shown)
        if _is_overwritten(view, side) and _adds_key(messages_key, shown, new):
            raise EvalSetError(f'UiPath would replace "{messages_key}" with the conversation')
        if isinstance(stored, dict) and messages_key in stored and messages_key not in shown:
            new = _with_hidden_member(new, stored, messages_key)
        case = set_at(case, path, new)
    return case


def _with_hidden_member(new: Json, stored: JsonObject, key: str) -> JsonObject:
    """Put a member that was not shown back into the new value, at its old position."""
    if not isinstance(new, dict) or key in new:
        raise EvalSetError(f'it must be an object without "{key}"')
    members = list(new.items())
    members.insert(list(stored).index(key), (key, stored[key]))
    return dict(members)


def _is_overwritten(view: CaseView, side: Side) -> bool:
    """Whether the SDK overwrites this side's messages with those of a legacy conversation."""
    if side == "inputs":
        return view.input_dialect is LEGACY_MESSAGES
    return view.has_legacy_response


def _adds_key(key: str, old: Json, new: Json) -> bool:
    had_key = isinstance(old, dict) and key in old
    return isinstance(new, dict) and key in new and not had_key


def move_key(holder: JsonObject, key: str, step: int) -> JsonObject:
    keys = list(holder)
    target = keys.index(key) + step
    if not 0 <= target < len(keys):
        raise cannot_move(step)
    keys.remove(key)
    keys.insert(target, key)
    return {each: holder[each] for each in keys}


def write_behavior(view: CaseView, text: str) -> JsonObject:
    return view.behavior.update(view.raw, lambda _: text)


def unify(view: CaseView, copies: Copies) -> JsonObject:
    """Give every evaluator the shown copy of the response, output or behaviour."""
    all_shown = copies._replace(shown=list(chain.from_iterable(copies.groups)))
    if copies is view.output:  # `set_side` keeps the messages that are inside each output.
        return set_side(view._replace(output=all_shown), "output", copies.value)
    return all_shown.update(view.raw, lambda _: copies.value)
