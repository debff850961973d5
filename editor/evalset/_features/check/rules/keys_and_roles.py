"""Unknown keys of a case, and roles in a legacy conversation."""

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules, put
from evalset._features.check.rules.messages import objects_in, role_spelling
from evalset._features.check.unknown_keys import unknown_keys
from evalset._formats.validation import CASE_SHAPE
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.case_view import conversation_key
from evalset._model.keys import actual_key
from evalset._model.legacy_messages import role_of
from evalset._model.messages import Section

_LEGACY_ROLES = {"history": ("user", "agent"), "prompt": ("user",), "expected": ("agent",)}


def legacy_messages(checked: CheckedCase) -> Problems:
    if not checked.traits.has_conversation_keys:
        return
    case = checked.case
    key = conversation_key(case)

    history_path = (key, "conversationHistory")
    history = get_at(case, history_path)
    if isinstance(history, list):
        for number, exchange in enumerate(history):
            for index, raw in objects_in(exchange):
                role = raw.get("role")
                if role not in _LEGACY_ROLES["history"] or _ignored_key(role) in raw:
                    path = (*history_path, number, index)
                    yield from _role_problems(raw, path, "history", checked)

    prompt_path = (key, "currentUserPrompt")
    prompt = get_at(case, prompt_path)
    if isinstance(prompt, dict) and prompt.get("role") != "user":
        yield from _role_problems(prompt, prompt_path, "prompt", checked)

    response_path = (actual_key(case, "conversationalExpectedOutput"), "agentResponse")
    for index, raw in objects_in(get_at(case, response_path)):
        if raw.get("role") != "agent":
            yield from _role_problems(raw, (*response_path, index), "expected", checked)


def _ignored_key(role: Json) -> str:
    """Return the key that UiPath ignores on a message with this role."""
    return "toolCalls" if role == "user" else "attachments"


def _role_problems(
    raw: JsonObject, path: JsonPath, section: Section, checked: CheckedCase
) -> Problems:
    if "role" not in raw:
        yield _missing_role(raw, path, section)
        return
    role = raw["role"]
    key = _ignored_key(role)
    if role not in _LEGACY_ROLES[section]:
        yield role_spelling(role, (*path, "role"), _LEGACY_ROLES[section], checked)
    elif not is_blank(raw.get(key)):
        whose = "a user" if role == "user" else "an agent"
        yield Problem("ignored-key", (*path, key), f'"{key}" on {whose} message is ignored')


def _missing_role(raw: JsonObject, path: JsonPath, section: Section) -> Problem:
    role_path = (*path, "role")
    has_calls = bool(raw.get("toolCalls"))
    has_files = bool(raw.get("attachments"))
    if section != "history":
        [only_role] = _LEGACY_ROLES[section]
        fix = put(role_path, only_role)
    elif has_calls != has_files:  # Only agents make calls, and only users attach files.
        fix = put(role_path, "agent" if has_calls else "user")
    else:
        starts_exchange = path[-1] == 0
        fix = put(role_path, "user" if starts_exchange else "agent", is_certain=False)
    message = f'"role" is missing, so UiPath guesses "{role_of(raw, section)}"'
    return Problem("missing-role", role_path, message, fix)


def case_keys(checked: CheckedCase) -> Problems:
    yield from unknown_keys(CASE_SHAPE[checked.format], checked.case)


declare_rules(errors="misspelt-key ignored-key missing-role role-spelling", warnings="unused-key")
CHECKS = (case_keys, legacy_messages)
