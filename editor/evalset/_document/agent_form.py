"""Rewriting a case's messages to match its agent's input format and output field."""

from collections.abc import Sequence

from evalset._document.conversation_edits import arrange_input
from evalset._formats.rewrite import Converted
from evalset._json.values import JsonObject, get_at, remove_at, set_at, without
from evalset._model.case_view import MESSAGES_PATH, CaseView, conversation_key
from evalset._model.evaluators import SetContext
from evalset._model.frameworks import InputForm
from evalset._model.keys import OUTPUT, RESPONSE_KEY, actual_key
from evalset._model.messages import AGENT, USER, ChatMessage, Remark
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.v1_messages import V1_MESSAGES


def with_input_form(view: CaseView, form: InputForm) -> Converted:
    """Rewrite the input messages, unless they are in that form already or lack a prompt."""
    is_openai = view.input_dialect is OPENAI_MESSAGES
    wants_openai = form is InputForm.OPENAI
    if view.prompt is None or is_openai == wants_openai:
        return Converted(view.raw, [])
    messages, losses = [], []
    for turn in view.input_turns:
        message = turn.message
        if message.role not in (USER, AGENT):
            losses.append(Remark(turn.path, f"a message with the role {message.role} is dropped"))
            continue
        for path, text in turn.dialect.losses(turn.raw, turn.section, message):
            losses.append(Remark(turn.path_of(path), text))
        if wants_openai:
            message, left_out = as_openai_can_store(message)
            losses += [Remark(turn.path, text) for text in left_out]
        messages.append(message)

    old_path = MESSAGES_PATH if view.has_chat_in_inputs else (conversation_key(view.raw),)
    emptied = view._replace(input_form=form).reread(remove_at(view.raw, old_path))
    return Converted(arrange_input(emptied, messages[:-1], messages[-1]), losses)


def as_openai_can_store(message: ChatMessage) -> tuple[ChatMessage, list[str]]:
    """Return the message without its attachments, and notes on what OpenAI's form loses."""
    notes = []
    if message.attachments:
        notes.append("an attachment is left out, because OpenAI Agents cannot take it")
    if any(call.result and call.result.is_error for call in message.calls):
        notes.append("a tool result's error flag is left out, because OpenAI Agents has none")
    return message._replace(attachments=()), notes


def with_reply_in_field(view: CaseView, field: str) -> JsonObject:
    """Replace the expected messages with their last text, stored in this output field.

    Nothing changes if `field` is empty. Criteria about tool calls stay as they are.
    """
    case = view.raw
    if not field:
        return case
    if view.has_legacy_response:
        key = actual_key(case, OUTPUT)
        output = case[key] if isinstance(case.get(key), dict) else {}
        reply = [turn.message for turn in view.expected]
        case = without(case, actual_key(case, "conversationalExpectedOutput"))
        return case | {key: _with_last_text(output, field, reply)}
    for group in view.response.groups:
        reply = [V1_MESSAGES.read(raw, "expected") for raw in group[0].value]
        for copy in group:
            output_path = copy.path[:-1]  # The messages are one member of the expected output.
            output = without(get_at(case, output_path), RESPONSE_KEY)
            case = set_at(case, output_path, _with_last_text(output, field, reply))
    return case


def with_reply_for_agent(view: CaseView, context: SetContext) -> JsonObject:
    """Move the expected reply to the agent's output field, if it has one and nothing is lost."""
    field = context.reply_field()
    if reply_losses([turn.message for turn in view.expected], field):
        return view.raw  # `check` reports this case.
    return with_reply_in_field(view, field)


def reply_losses(reply: Sequence[ChatMessage], field: str) -> list[str]:
    """Say what `with_reply_in_field` does not keep of this reply."""
    if field and (len(reply) > 1 or any(message.calls for message in reply)):
        return [f'the agent answers in "{field}", so only the last text of the reply is kept there']
    return []


def _with_last_text(output: JsonObject, field: str, reply: list[ChatMessage]) -> JsonObject:
    texts = [message.text for message in reply if message.text]
    return output | {field: texts[-1]} if texts else output
