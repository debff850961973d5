"""Edits to a case's inputs, expected output and expected behaviour."""

from collections.abc import Callable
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
    """The inputs or the expected output, without the conversation."""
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
        copies = [(side_path(view, side), view.inputs)]
    else:
        copies = [(copy.path, copy.value) for copy in view.output.shown]
    case = view.raw
    for path, shown in copies:
        whole, new = get_at(case, path), change({} if shown is None else shown)
        hidden_key = "messages" if side == "inputs" else RESPONSE_KEY
        if _is_overwritten(view, side) and _adds_key(hidden_key, shown, new):
            raise EvalSetError(f'UiPath would replace "{hidden_key}" with the conversation')
        if isinstance(whole, dict) and hidden_key in whole and hidden_key not in shown:
            if not isinstance(new, dict) or hidden_key in new:
                raise EvalSetError(f'it must be an object without "{hidden_key}"')
            pairs = list(new.items())
            pairs.insert(list(whole).index(hidden_key), (hidden_key, whole[hidden_key]))
            new = dict(pairs)
        case = set_at(case, path, new)
    return case


def _is_overwritten(view: CaseView, side: Side) -> bool:
    """Does the SDK write this side's messages, from the fields of a legacy conversation?"""
    if side == "inputs":
        return view.input_dialect is LEGACY_MESSAGES
    return view.has_legacy_response


def _adds_key(key: str, old: Json, new: Json) -> bool:
    return isinstance(new, dict) and key in new and not (isinstance(old, dict) and key in old)


def move_key(holder: JsonObject, key: str, step: int) -> JsonObject:
    keys = list(holder)
    if not 0 <= (target := keys.index(key) + step) < len(keys):
        raise cannot_move(step)
    keys.remove(key)
    keys.insert(target, key)
    return {each: holder[each] for each in keys}


def write_behavior(view: CaseView, text: str) -> JsonObject:
    return view.behavior.update(view.raw, lambda _: text)


def unify(view: CaseView, copies: Copies) -> JsonObject:
    """Give every evaluator the shown copy of the response, output or behaviour."""
    all_shown = copies._replace(shown=[copy for group in copies.groups for copy in group])
    if copies is view.output:
        return set_side(view._replace(output=all_shown), "output", copies.value)
    return all_shown.update(view.raw, lambda _: copies.value)
