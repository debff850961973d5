"""What the SDK's loader refuses, with a fix where the value can only have meant one thing."""

from collections.abc import Iterator
from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._features.check.context import CheckContext, CheckedCase
from evalset._features.check.problem import Fix, Problem, Problems, declare_rules, put
from evalset._formats.validation import CASE_SHAPE, SchemaError, validate
from evalset._json.duplicate_keys import find_duplicate_keys
from evalset._json.parse import parse
from evalset._json.values import Json, JsonPath, get_at
from evalset._model.keys import EPOCH, snake_case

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


def case_schema_errors(subject: CheckedCase) -> Problems:
    return schema_errors(CASE_SHAPE[subject.format], subject.case, subject.context)


def schema_errors(shape: str, value: Json, context: CheckContext) -> Iterator[Problem]:
    for error in validate(shape, value):
        fix = (
            _missing_key_fix(error, value, context) if error.is_missing else type_fix(error, value)
        )
        yield Problem("refused", error.path, f"{error.message}, so UiPath refuses the file", fix)


def _missing_key_fix(error: SchemaError, value: Json, context: CheckContext) -> Fix | None:
    path = error.path
    # UiPath asks for these and then drops them, so no value can be the wrong one.
    unread = {
        "createdAt": EPOCH,
        "updatedAt": EPOCH,
        "evalSetId": context.header_info.set_id,
        "fileName": set_path.name if (set_path := context.workspace.set_path) else None,
    }
    key, holder = str(path[-1]), get_at(value, path[:-1])
    if isinstance(unread.get(key), str):
        return put(path, unread[key])
    if key == "text" and holder.get("toolCalls"):
        return put(path, "", is_certain=holder.keys() <= {"role", "toolCalls"})
    if snake_case(key) in _FOR_NULL:
        return put(path, _FOR_NULL[snake_case(key)], is_certain=False)
    return None


def type_fix(error: SchemaError, value: Json, base: JsonPath = ()) -> Fix | None:
    """`base` is where `value` stands."""
    if not error.path or error.is_missing:
        return None
    path, found = (*base, *error.path), get_at(value, error.path)
    key = snake_case(str(path[-1]))
    if found is None and key in _FOR_NULL:
        return put(path, _FOR_NULL[key])
    if isinstance(found, int | float) and not isinstance(found, bool):
        is_text = key in ("id", "name", "text", "result_count", "threshold")
        return put(path, repr(found), "put it in quotes") if is_text else None
    if (
        isinstance(found, str)
        and len(path) > 1
        and snake_case(str(path[-2])) == "tools_to_simulate"
    ):
        return put(path, {"name": found}, "make it an object with that name")
    if isinstance(found, str) and key in ("arguments", "input"):
        with suppress(EvalSetError):
            if isinstance(parsed := parse(found), dict):
                return put(
                    path, parsed, "read the text as JSON", is_certain=not find_duplicate_keys(found)
                )
    return None


declare_rules(errors="refused")
CHECKS = (case_schema_errors,)
