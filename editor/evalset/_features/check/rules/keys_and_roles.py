"""Unknown keys of a case, and roles in a legacy conversation."""

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules, put
from evalset._features.check.rules.messages import objects_in, role_spelling
from evalset._features.check.unknown_keys import unknown_keys
from evalset._formats.validation import CASE_SHAPE
from evalset._json.values import JsonObject, JsonPath, get_at, is_blank
from evalset._model.case_view import conversation_key
from evalset._model.keys import actual_key
from evalset._model.legacy_messages import role_of
from evalset._model.messages import Section

_LEGACY_ROLES = {"history": ("user", "agent"), "prompt": ("user",), "expected": ("agent",)}


def legacy_messages(checked: CheckedCase) -> Problems:
    if not checked.traits.has_conversation_keys:
        return
    case, key = checked.case, conversation_key(checked.case)
    path: JsonPath
    history = get_at(case, (key, "conversationHistory"))
    for number, exchange in enumerate(history if isinstance(history, list) else ()):
        for index, raw in objects_in(exchange):
            role = raw.get("role")
            other = "toolCalls" if role == "user" else "attachments"
            if role not in _LEGACY_ROLES["history"] or other in raw:
                path = (key, "conversationHistory", number, index)
                yield from _legacy_role(raw, path, "history", checked)
    prompt = get_at(case, path := (key, "currentUserPrompt"))
    if isinstance(prompt, dict) and prompt.get("role") != "user":
        yield from _legacy_role(prompt, path, "prompt", checked)
    path = (actual_key(case, "conversationalExpectedOutput"), "agentResponse")
    for index, raw in objects_in(get_at(case, path)):
        if raw.get("role") != "agent":
            yield from _legacy_role(raw, (*path, index), "expected", checked)


def _legacy_role(raw: JsonObject, at: JsonPath, section: Section, checked: CheckedCase) -> Problems:
    path, allowed = (*at, "role"), _LEGACY_ROLES[section]
    if "role" not in raw:
        has_calls, has_files = bool(raw.get("toolCalls")), bool(raw.get("attachments"))
        if section != "history":
            fix = put(path, allowed[0])
        elif has_calls != has_files:
            fix = put(path, "agent" if has_calls else "user")
        else:
            fix = put(path, "agent" if at[-1] else "user", is_certain=False)
        message = f'"role" is missing, so UiPath guesses "{role_of(raw, section)}"'
        yield Problem("missing-role", path, message, fix)
    elif raw["role"] not in allowed:
        yield role_spelling(raw["role"], path, allowed, checked)
    elif not is_blank(raw.get(key := "toolCalls" if raw["role"] == "user" else "attachments")):
        whose = "a user" if raw["role"] == "user" else "an agent"
        yield Problem("ignored-key", (*at, key), f'"{key}" on {whose} message is ignored')


def case_keys(checked: CheckedCase) -> Problems:
    yield from unknown_keys(CASE_SHAPE[checked.format], checked.case)


declare_rules(errors="misspelt-key ignored-key missing-role role-spelling", warnings="unused-key")
CHECKS = (case_keys, legacy_messages)
