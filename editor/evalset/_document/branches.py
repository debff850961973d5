"""New conversations: made from messages, continued from a case, or forked off one."""

from collections.abc import Sequence

from evalset._base.errors import EvalSetError
from evalset._document.agent_form import with_reply_in_field
from evalset._document.conversation_edits import arrange_input, insert_messages
from evalset._formats.blank import blank_case, duplicate_case, without_expectations
from evalset._json.values import Json, JsonObject
from evalset._model.case_view import CaseView, Turn, read_case
from evalset._model.evaluators import SetContext
from evalset._model.messages import AGENT, USER, Call, ChatMessage, Format, Result
from evalset._model.tool_criteria import with_derived_criteria
from evalset._model.tool_names import tool_key


def case_from(
    messages: Sequence[ChatMessage], name: str, format: Format, context: SetContext
) -> JsonObject:
    """Write a chat in the form that the set's agent takes.

    The last user message is the prompt, and the messages after it are the expected response.
    """
    prompt_position = max(
        position for position, message in enumerate(messages) if message.role == USER
    )
    view = read_case(blank_case(name, format, context, conversation=True), format)
    view = view.reread(arrange_input(view, messages[:prompt_position], messages[prompt_position]))
    return _with_response(view, context, messages[prompt_position + 1 :])


def unanswered_calls(response: Sequence[ChatMessage]) -> list[Call]:
    """List the calls that need a result before the response can become history."""
    return [call for message in response for call in message.calls if call.result is None]


def with_results(response: Sequence[ChatMessage], results: Sequence[Result]) -> list[ChatMessage]:
    """Give each unanswered call of the response the next of these results."""
    remaining = iter(results)

    def answered(call: Call) -> Call:
        return call._replace(result=next(remaining)) if call.result is None else call

    return [message._replace(calls=tuple(map(answered, message.calls))) for message in response]


def continued_case(
    view: CaseView, context: SetContext, name: str, response: Sequence[ChatMessage]
) -> JsonObject:
    """Copy the case, with its prompt and `response` moved to the history and an empty prompt."""
    replies = [message for message in response if message.text or message.calls]
    view = _without_expectations(view, context)
    case = arrange_input(view, [*view.input_turns, *replies], ChatMessage(USER, ("",)))
    return duplicate_case(case, name)


def fork_point(view: CaseView, turn: Turn) -> int:
    """Return the history position of the nearest user message at or before `turn`."""
    if turn.section != "history":
        raise EvalSetError("Fork from a turn of the history. To vary this one, duplicate the case.")
    for position in range(turn.number, -1, -1):
        if view.history[position].message.role == USER:
            return position
    raise EvalSetError("No user message comes before this one, so there would be no prompt.")


def forked_case(view: CaseView, context: SetContext, name: str, position: int) -> JsonObject:
    """Make a case whose prompt is this user message, and which expects what followed it."""
    history = view.history
    response = []
    for turn in history[position + 1 :]:
        if turn.message.role == USER:
            break
        if turn.message.role == AGENT:
            response.append(_as_expected(turn.message))
    view = _without_expectations(view, context)
    view = view.reread(arrange_input(view, history[:position], history[position]))
    return duplicate_case(_with_response(view, context, response), name)


def _with_response(
    view: CaseView, context: SetContext, response: Sequence[ChatMessage]
) -> JsonObject:
    """Add an expected response to a case that has none, and derive criteria from it."""
    case = insert_messages(view, "expected", position=0, messages=response).case
    case = with_derived_criteria(view.reread(case), context.attached)
    return with_reply_in_field(view.reread(case), context.reply_field())


def _without_expectations(view: CaseView, context: SetContext) -> CaseView:
    case = without_expectations(view.raw, view.format, context)
    return read_case(case, view.format, input_form=view.input_form)


def _as_expected(message: ChatMessage) -> ChatMessage:
    """Drop a message's results, and spell its tools as the agent's model does."""
    calls = (Call(tool_key(call.name), _as_object(call.arguments)) for call in message.calls)
    return ChatMessage(AGENT, message.texts, tuple(calls))


def _as_object(arguments: Json) -> JsonObject | None:
    """Wrap arguments that are not an object.

    The SDK accepts any arguments in `inputs.messages`, but only an object in a legacy response.
    """
    return arguments if isinstance(arguments, dict | None) else {"input": arguments}
