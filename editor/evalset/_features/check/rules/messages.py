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
from evalset._formats.validation import validate
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.case_view import MESSAGES_PATH, conversation_key
from evalset._model.expectations import stored_copies
from evalset._model.keys import EPOCH, OUTPUT, RESPONSE_KEY, actual_key, get_field
from evalset._model.stamps import new_id
from evalset._model.v1_messages import are_messages

_AGENT_WORDS = ("agent", "assistant", "ai", "bot", "model")
_USER_WORDS = ("user", "human")
_PAUSE_EVERY = 64


def objects_in(items: Json) -> Iterator[tuple[int, JsonObject]]:
    if isinstance(items, list):
        for index, item in enumerate(items):
            if isinstance(item, dict):
                yield index, item


def role_spelling(
    role: Json, path: JsonPath, allowed: tuple[str, ...], checked: CheckedCase
) -> Problem | None:
    word = role.strip().lower() if isinstance(role, str) else None
    agent = "agent" if "agent" in allowed else "assistant"
    meant = agent if word in _AGENT_WORDS else "user" if word in _USER_WORDS else None
    if meant not in allowed:
        return None
    is_legacy_message = checked.traits.has_conversation_keys and path[0] != "inputs"
    where = "legacy sets" if is_legacy_message else "v1 messages"
    message = f'role {quoted(role)} is spelled "{meant}" in {where}'
    return Problem("role-spelling", path, message, put(path, meant), explains=path)


def _meant_as_messages(value: Json, checked: CheckedCase) -> bool:
    """A coded agent may have a `messages` input of its own, in any shape."""
    project = checked.context.project
    if value is not None and project and project.is_low_code and project.is_conversational:
        return True
    return are_messages(value) or any(
        key in ("messageId", "toolCalls") or closest_matches(key, ("contentParts",))
        for _, item in objects_in(value)
        for key in item
    )


def _are_legacy_messages(value: Json, checked: CheckedCase) -> bool:
    """Pasted from a legacy set, into a case that expects a conversational agent's reply."""
    outputs = stored_copies(checked.case, checked.format, OUTPUT)
    return any({"role", "text"} <= item.keys() for _, item in objects_in(value)) and (
        checked.case.get(actual_key(checked.case, "conversationalExpectedOutput")) is not None
        or any(get_at(copy.value, (RESPONSE_KEY,)) for copy in outputs)
    )


def misspelt_list(holder: Json, path: JsonPath, key: str) -> Problems:
    if isinstance(holder, dict) and key not in holder:
        for written, value in holder.items():
            if are_messages(value) and closest_matches(written, (key,)):
                yield misspelt((*path, written), [key])


def input_messages(checked: CheckedCase) -> Problems:
    """A legacy case can also have v1 messages, in place of its own conversation."""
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
    seen: set[str] = set()
    for index, raw in enumerate(messages):
        path = (*MESSAGES_PATH, index)
        if index % _PAUSE_EVERY == _PAUSE_EVERY - 1:
            yield None
        if isinstance(raw, dict):
            yield from unknown_keys("InputMessage", raw, path)
            if raw.get("role") not in (roles := ("user", "assistant", "service")):
                yield wrong_role(raw, path, roles, checked)
            if isinstance(message_id := get_field(raw, "messageId"), str):
                if message_id in seen:
                    where = (*path, actual_key(raw, "messageId"))
                    message = "an earlier message has the same id, and this one overwrites it"
                    new = put(where, new_id(), "give it a new id")
                    yield Problem("duplicate-message-id", where, message, new)
                seen.add(message_id)
            yield from _unseen(raw, path)
            yield from _snake_case(raw, path)
        for error in validate("InputMessage", raw):
            where = (*path, *error.path)
            fix = _generated_value_fix(where) if error.is_missing else type_fix(error, raw, path)
            is_call = error.is_missing and error.path[0] in ("toolCalls", "tool_calls")
            message = f"{error.message}, so the agent cannot read the conversation"
            yield Problem("incomplete-call" if is_call else "bad-message", where, message, fix)


def _snake_case(raw: JsonObject, path: JsonPath) -> Problems:
    """The runner passes the messages on as they are written. One warning covers a message."""
    if keys := list(snake_case_keys(raw, layout_of("InputMessage"), path)):
        at, known = keys[0]
        message = (
            f'an agent that reads the raw input needs "{known}", not "{at[-1]}";'
            " only one that parses it with UiPath's models accepts snake case"
        )
        edits = tuple(FixEdit("rename", *each) for each in reversed(keys))  # inner keys first
        yield Problem("unseen-part", at, message, Fix("use camel case", edits, is_certain=False))


def _generated_value_fix(path: JsonPath) -> Fix | None:
    if path[-1] in ("toolCallId", "citationId"):
        return put(path, new_id(), "give it an id")
    return put(path, EPOCH, "give it a date") if path[-1] in ("createdAt", "updatedAt") else None


def wrong_role(
    raw: JsonObject, at: JsonPath, roles: tuple[str, ...], checked: CheckedCase
) -> Problem:
    path, is_reply = (*at, "role"), "user" not in roles
    if "role" not in raw:
        fix = put(path, "assistant") if is_reply or get_field(raw, "toolCalls") else None
        return Problem("missing-role", path, '"role" is missing', fix, explains=path)
    effect = 'but agents reply as "assistant"' if is_reply else "so the agent skips this message"
    message = f"the role is {quoted(raw['role'])}, {effect}"
    respelling = role_spelling(raw["role"], path, roles, checked)
    return respelling or Problem("wrong-role", path, message, explains=path)


def _unseen(raw: JsonObject, path: JsonPath) -> Problems:
    """Parts of a history that are valid, but do not reach the model as written."""
    key = actual_key(raw, "contentParts")
    for index, part in objects_in(raw.get(key)):
        kind, data = get_field(part, "mimeType"), part.get("data")
        if isinstance(kind, str) and isinstance(data, dict) and "inline" in data:
            if not kind.startswith("text/"):
                message = f"the agent ignores an inline part of type {quoted(kind)}"
                yield Problem("unseen-part", (*path, key, index), message)
            elif not isinstance(data["inline"], str):
                message = f"the text of this part is {quoted(data['inline'])}, which is not text"
                yield Problem("unseen-part", (*path, key, index), message)
    for index, call in objects_in(raw.get(key := actual_key(raw, "toolCalls"))):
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
