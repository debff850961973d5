"""v1 input messages that the agent cannot read as they were meant."""

from collections.abc import Iterator

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import (
    Fix,
    FixEdit,
    Problem,
    Problems,
    declare_rules,
    put,
    quoted,
)
from evalset._features.check.rules.schema_errors import type_fix
from evalset._features.check.typos import closest_matches
from evalset._features.check.unknown_keys import layout_of, misspelt, snake_case_keys, unknown_keys
from evalset._formats.validation import SchemaError, validate
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.case_view import MESSAGES_PATH, conversation_key
from evalset._model.expectations import stored_copies
from evalset._model.keys import EPOCH, OUTPUT, RESPONSE_KEY, actual_key, get_field
from evalset._model.stamps import new_id
from evalset._model.v1_messages import are_messages

_AGENT_WORDS = ("agent", "assistant", "ai", "bot", "model")
_USER_WORDS = ("user", "human")
_INPUT_ROLES = ("user", "assistant", "service")
_PAUSE_EVERY = 64


def objects_in(items: Json) -> Iterator[tuple[int, JsonObject]]:
    """Yield each object in a list, with its index. Any other value is skipped."""
    if isinstance(items, list):
        for index, item in enumerate(items):
            if isinstance(item, dict):
                yield index, item


def role_spelling(
    role: Json, path: JsonPath, allowed: tuple[str, ...], checked: CheckedCase
) -> Problem | None:
    """Report a role that is another word for one of the `allowed` roles."""
    word = role.strip().lower() if isinstance(role, str) else None
    meant = None
    if word in _AGENT_WORDS:
        meant = "agent" if "agent" in allowed else "assistant"
    elif word in _USER_WORDS:
        meant = "user"
    if meant not in allowed:
        return None
    is_legacy_message = checked.traits.has_conversation_keys and path[0] != "inputs"
    where = "legacy sets" if is_legacy_message else "v1 messages"
    message = f'role {quoted(role)} is spelled "{meant}" in {where}'
    return Problem("role-spelling", path, message, put(path, meant), explains=path)


def _meant_as_messages(value: Json, checked: CheckedCase) -> bool:
    """Tell whether the value is meant as UiPath's messages.

    A coded agent can also have a `messages` input of its own, with any shape.
    """
    if value is not None and checked.context.is_low_code_chat:
        return True
    if are_messages(value):
        return True
    for _, item in objects_in(value):
        for key in item:
            if key in ("messageId", "toolCalls") or closest_matches(key, ("contentParts",)):
                return True
    return False


def _are_legacy_messages(value: Json, checked: CheckedCase) -> bool:
    """Tell whether messages were pasted from a legacy set into a case that expects a reply."""
    if not any("role" in item and "text" in item for _, item in objects_in(value)):
        return False
    case = checked.case
    if case.get(actual_key(case, "conversationalExpectedOutput")) is not None:
        return True
    outputs = stored_copies(case, checked.format, OUTPUT)
    return any(get_at(copy.value, (RESPONSE_KEY,)) for copy in outputs)


def misspelt_list(holder: Json, path: JsonPath, key: str) -> Problems:
    """Report a list of messages that is under a misspelling of `key`."""
    if isinstance(holder, dict) and key not in holder:
        for written, value in holder.items():
            if are_messages(value) and closest_matches(written, (key,)):
                yield misspelt((*path, written), [key])


def input_messages(checked: CheckedCase) -> Problems:
    """Check the v1 messages. A legacy case can have them too, in place of its own conversation."""
    case = checked.case
    if not case.get("inputs"):
        return
    yield from misspelt_list(case["inputs"], ("inputs",), "messages")
    messages = get_at(case, MESSAGES_PATH)
    key = conversation_key(case)
    if checked.traits.has_conversation_keys and case.get(key) is not None:
        if not is_blank(messages):
            message = f'"messages" is ignored: "{key}" replaces it'
            yield Problem("ignored-key", MESSAGES_PATH, message)
        return
    if not (_meant_as_messages(messages, checked) or _are_legacy_messages(messages, checked)):
        return
    if not isinstance(messages, list):
        yield Problem("bad-message", MESSAGES_PATH, '"messages" must be a list of messages')
        return
    seen_ids: set[str] = set()
    for index, raw in enumerate(messages):
        path = (*MESSAGES_PATH, index)
        if index % _PAUSE_EVERY == _PAUSE_EVERY - 1:
            yield None
        if isinstance(raw, dict):
            yield from unknown_keys("InputMessage", raw, path)
            if raw.get("role") not in _INPUT_ROLES:
                yield wrong_role(raw, path, _INPUT_ROLES, checked)
            message_id = get_field(raw, "messageId")
            if isinstance(message_id, str):
                if message_id in seen_ids:
                    yield _duplicate_id((*path, actual_key(raw, "messageId")))
                seen_ids.add(message_id)
            yield from _unseen_parts(raw, path)
            yield from _unseen_calls(raw, path)
            yield from _snake_case_problems(raw, path)
        for error in validate("InputMessage", raw):
            yield _invalid_message(error, raw, path)


def _duplicate_id(path: JsonPath) -> Problem:
    message = "an earlier message has the same id, and this one overwrites it"
    return Problem("duplicate-message-id", path, message, put(path, new_id(), "give it a new id"))


def _invalid_message(error: SchemaError, raw: Json, path: JsonPath) -> Problem:
    error_path = (*path, *error.path)
    message = f"{error.message}, so the agent cannot read the conversation"
    if not error.is_missing:
        return Problem("bad-message", error_path, message, type_fix(error, raw, path))
    is_in_call = error.path[0] in ("toolCalls", "tool_calls")
    code = "incomplete-call" if is_in_call else "bad-message"
    return Problem(code, error_path, message, _generated_value_fix(error_path))


def _snake_case_problems(raw: JsonObject, path: JsonPath) -> Problems:
    """Warn once about a message's snake-case keys. The runner passes them on as written."""
    keys = list(snake_case_keys(raw, layout_of("InputMessage"), path))
    if not keys:
        return
    first_path, camel_key = keys[0]
    message = (
        f'an agent that reads the raw input needs "{camel_key}", not "{first_path[-1]}";'
        " only one that parses it with UiPath's models accepts snake case"
    )
    # Inner keys are renamed first, while their paths are still valid.
    edits = tuple(FixEdit("rename", key_path, new_key) for key_path, new_key in reversed(keys))
    fix = Fix("use camel case", edits, is_certain=False)
    yield Problem("unseen-part", first_path, message, fix)


def _generated_value_fix(path: JsonPath) -> Fix | None:
    if path[-1] in ("toolCallId", "citationId"):
        return put(path, new_id(), "give it an id")
    if path[-1] in ("createdAt", "updatedAt"):
        return put(path, EPOCH, "give it a date")
    return None


def wrong_role(
    raw: JsonObject, message_path: JsonPath, allowed: tuple[str, ...], checked: CheckedCase
) -> Problem:
    path = (*message_path, "role")
    is_reply = "user" not in allowed
    if "role" not in raw:
        is_from_agent = is_reply or get_field(raw, "toolCalls")
        fix = put(path, "assistant") if is_from_agent else None
        return Problem("missing-role", path, '"role" is missing', fix, explains=path)
    misspelling = role_spelling(raw["role"], path, allowed, checked)
    if misspelling:
        return misspelling
    effect = 'but agents reply as "assistant"' if is_reply else "so the agent skips this message"
    message = f"the role is {quoted(raw['role'])}, {effect}"
    return Problem("wrong-role", path, message, explains=path)


def _unseen_parts(raw: JsonObject, path: JsonPath) -> Problems:
    """Report content parts that are valid, but do not reach the model as they are written."""
    key = actual_key(raw, "contentParts")
    for index, part in objects_in(raw.get(key)):
        mime_type = get_field(part, "mimeType")
        data = part.get("data")
        if not (isinstance(mime_type, str) and isinstance(data, dict) and "inline" in data):
            continue
        if not mime_type.startswith("text/"):
            message = f"the agent ignores an inline part of type {quoted(mime_type)}"
            yield Problem("unseen-part", (*path, key, index), message)
        elif not isinstance(data["inline"], str):
            message = f"the text of this part is {quoted(data['inline'])}, which is not text"
            yield Problem("unseen-part", (*path, key, index), message)


def _unseen_calls(raw: JsonObject, path: JsonPath) -> Problems:
    """Report tool calls that are valid, but do not reach the model as they are written."""
    key = actual_key(raw, "toolCalls")
    for index, call in objects_in(raw.get(key)):
        if raw.get("role") == "user":
            message = "a tool call on a user message is ignored"
            yield Problem("ignored-key", (*path, key, index), message)
        elif call.get("result") is None:
            message = "this call has no result, so the model is told that it failed"
            yield Problem("no-result", (*path, key, index, "result"), message)


declare_rules(
    errors="wrong-role bad-message incomplete-call duplicate-message-id",
    warnings="no-result unseen-part",
)
CHECKS = (input_messages,)
