"""What the SDK's loader refuses, with a fix where the value can only have meant one thing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._features.check.problem import Fix, Problem, Problems, put
from evalset._features.check.stray_keys import stray_keys
from evalset._features.check.surroundings import Subject, Surroundings
from evalset._formats.keys import EPOCH, snake
from evalset._formats.validate import CASE_SHAPE, Flaw, flaws
from evalset._json.parse import parse
from evalset._json.repeats import repeated_keys
from evalset._json.values import Json, JsonPath, get_at

_FOR_NULL: dict[str, Json] = {
    "expected_agent_behavior": "",
    "text": "",
    "expected_output": {},
    "inputs": {},
    "arguments": {},
    "tools_to_simulate": [],
    "conversation_history": [],
    "evaluator_refs": [],
    "evaluator_configs": [],
    "model_settings": [],
    "agent_memory_settings": [],
    "tool_calls": [],
    "citations": [],
}


def case_keys(subject: Subject) -> Problems:
    yield from stray_keys(CASE_SHAPE[subject.format], subject.case)


def case_refusals(subject: Subject) -> Problems:
    return refusals(CASE_SHAPE[subject.format], subject.case, subject.around)


def refusals(shape: str, value: Json, around: Surroundings) -> Iterator[Problem]:
    for flaw in flaws(shape, value):
        fix = _filling(flaw, value, around) if flaw.is_missing else retyping(flaw, value)
        yield Problem("refused", flaw.path, f"{flaw.message}, so UiPath refuses the file", fix)


def _filling(flaw: Flaw, value: Json, around: Surroundings) -> Fix | None:
    path = flaw.path
    # UiPath asks for these and then drops them, so no value can be the wrong one.
    unread = {
        "createdAt": EPOCH,
        "updatedAt": EPOCH,
        "evalSetId": around.setting.set_id,
        "fileName": around.path.name if around.path else None,
    }
    key, holder = str(path[-1]), get_at(value, path[:-1])
    if isinstance(unread.get(key), str):
        return put(path, unread[key])
    if key == "text" and holder.get("toolCalls"):
        return put(path, "", is_sure=holder.keys() <= {"role", "toolCalls"})
    if snake(key) in _FOR_NULL:
        return put(path, _FOR_NULL[snake(key)], is_sure=False)
    return None


def retyping(flaw: Flaw, value: Json, base: JsonPath = ()) -> Fix | None:
    """`base` is where `value` stands."""
    if not flaw.path or flaw.is_missing:
        return None
    path, found = (*base, *flaw.path), get_at(value, flaw.path)
    key = snake(str(path[-1]))
    if found is None and key in _FOR_NULL:
        return put(path, _FOR_NULL[key])
    if isinstance(found, int | float) and not isinstance(found, bool):
        is_text = key in ("id", "name", "text", "result_count", "threshold")
        return put(path, repr(found), "put it in quotes") if is_text else None
    if isinstance(found, str) and len(path) > 1 and snake(str(path[-2])) == "tools_to_simulate":
        return put(path, {"name": found}, "make it an object with that name")
    if isinstance(found, str) and key in ("arguments", "input"):
        with suppress(EvalSetError):
            if isinstance(parsed := parse(found), dict):
                return put(path, parsed, "read the text as JSON", is_sure=not repeated_keys(found))
    return None
