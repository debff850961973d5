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

# A fix writes these values where the key is missing or null.
_EMPTY_VALUES: dict[str, Json] = {
    "expected_agent_behavior": "",
    "text": "",
    "expected_output": {},
    "inputs": {},
    "arguments": {},
    "tools_to_simulate": [],
    "conversation_history": [],
    "tool_calls": [],
    "citations": [],
    "evaluator_refs": [],
    "evaluator_configs": [],
    "model_settings": [],
    "agent_memory_settings": [],
}


def case_schema_errors(checked: CheckedCase) -> Problems:
    return schema_errors(CASE_SHAPE[checked.format], checked.case, checked.context)


def schema_errors(shape: str, value: Json, context: CheckContext) -> Iterator[Problem]:
    for error in validate(shape, value):
        fix = _missing_key_fix(error, value, context) or type_fix(error, value)
        yield Problem("refused", error.path, f"{error.message}, so UiPath refuses the file", fix)


def _missing_key_fix(error: SchemaError, value: Json, context: CheckContext) -> Fix | None:
    if not error.is_missing:
        return None
    path = error.path
    set_path = context.workspace.set_path
    # UiPath requires these keys and then drops them, so any value is right.
    placeholders = {
        "createdAt": EPOCH,
        "updatedAt": EPOCH,
        "evalSetId": context.header_info.set_id,
        "fileName": set_path.name if set_path else None,
    }
    key = str(path[-1])
    holder = get_at(value, path[:-1])
    if isinstance(placeholders.get(key), str):
        return put(path, placeholders[key])
    if key == "text" and holder.get("toolCalls"):
        # Any other key might hold the text under a wrong name.
        has_no_other_keys = holder.keys() <= {"role", "toolCalls"}
        return put(path, "", is_certain=has_no_other_keys)
    if snake_case(key) in _EMPTY_VALUES:
        return put(path, _EMPTY_VALUES[snake_case(key)], is_certain=False)
    return None


def type_fix(error: SchemaError, value: Json, base: JsonPath = ()) -> Fix | None:
    """Make a fix for a value of the wrong type inside `value`, whose own path is `base`."""
    if not error.path or error.is_missing:
        return None
    path = (*base, *error.path)
    found = get_at(value, error.path)
    key = snake_case(str(path[-1]))
    if found is None and key in _EMPTY_VALUES:
        return put(path, _EMPTY_VALUES[key])
    if isinstance(found, int | float) and not isinstance(found, bool):
        is_text = key in ("id", "name", "text", "result_count", "threshold")
        return put(path, repr(found), "put it in quotes") if is_text else None
    if not isinstance(found, str):
        return None
    if len(path) > 1 and snake_case(str(path[-2])) == "tools_to_simulate":
        return put(path, {"name": found}, "make it an object with that name")
    if key in ("arguments", "input"):
        with suppress(EvalSetError):
            parsed = parse(found)
            if isinstance(parsed, dict):
                is_lossless = not find_duplicate_keys(found)
                return put(path, parsed, "read the text as JSON", is_certain=is_lossless)
    return None


declare_rules(errors="refused")
CHECKS = (case_schema_errors,)
