"""What the agent's framework cannot take, and what it hides from UiPath's evaluators."""

from evalset._document.agent_form import with_input_form
from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Fix, Problem, Problems, declare_rules, quoted, rewrite
from evalset._json.values import JsonObject, JsonPath, get_at
from evalset._model.case_view import MESSAGES_PATH, CaseView
from evalset._model.frameworks import InputForm
from evalset._model.openai_messages import CALL_TYPE, OPENAI_MESSAGES, RESULT_TYPE
from evalset._model.v1_messages import are_messages

_OPENAI_ROLES = ("user", "assistant", "system", "developer")


def framework_limits(checked: CheckedCase) -> Problems:
    context, view = checked.context, checked.view
    if view is None:
        return
    for limit in context.limits.of_case(view, context.known_evaluators.values()):
        fix = _input_form_fix(view) if limit.is_wrong_form else None
        yield Problem(limit.code, limit.path, limit.message, fix)


def _input_form_fix(view: CaseView) -> Fix | None:
    # OpenAI's form is used for reading, because it also takes a bare string as a prompt.
    chat = view._replace(input_form=InputForm.OPENAI).reread(view.raw)
    if chat.prompt is None:
        return None
    case, losses = with_input_form(chat, view.input_form)
    title = "write the messages in the form that the agent takes"
    if losses:
        title += f"; {losses[0].message}"
    is_certain = view.input_form is InputForm.OPENAI and not losses
    return rewrite(view.raw, case, title, is_certain=is_certain)


def openai_items(checked: CheckedCase) -> Problems:
    """Report input messages that OpenAI Agents cannot take.

    It takes the items of OpenAI's Responses API, not those of the Chat Completions API.
    """
    view = checked.view
    if view is None or view.input_form is not InputForm.OPENAI:
        return
    if view.input_dialect not in (None, OPENAI_MESSAGES):
        return
    items = get_at(view.raw, MESSAGES_PATH)
    if not isinstance(items, list) or are_messages(items):
        return
    answered = [item.get("call_id") for item in items if get_at(item, ("type",)) == RESULT_TYPE]
    for index, item in enumerate(items):
        path = (*MESSAGES_PATH, index)
        if not isinstance(item, dict) or not ("type" in item or "content" in item):
            message = 'OpenAI Agents takes only messages with "role" and "content"; add both'
            yield Problem("bad-message", path, message)
        elif "type" not in item:
            yield from _message_problems(item, path)
        elif item["type"] == CALL_TYPE and item.get("call_id") not in answered:
            message = "this call has no result, which a model's API may refuse; give it one"
            yield Problem("no-result", path, message)


def _message_problems(message: JsonObject, path: JsonPath) -> Problems:
    call_advice = f'write calls as "{CALL_TYPE}" items, and results as "{RESULT_TYPE}" items'
    role = message.get("role")
    if role not in _OPENAI_ROLES:
        advice = call_advice if role == "tool" else 'use "user" or "assistant"'
        text = f"OpenAI Agents has no role {quoted(role)}; {advice}"
        yield Problem("wrong-role", (*path, "role"), text)
        return
    for key in message:
        if key not in ("role", "content"):
            advice = call_advice if key == "tool_calls" else "remove it"
            text = f"OpenAI Agents can crash on a message with {quoted(key)}; {advice}"
            yield Problem("bad-message", (*path, key), text)


declare_rules(warnings="unseen-history unseen-calls")
CHECKS = (framework_limits, openai_items)
