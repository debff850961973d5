"""Turns an exchange of a chat into a case."""

from evalset._base.errors import EvalSetError
from evalset._base.text import shorten
from evalset._document.agent_form import with_reply_in_field
from evalset._document.branches import case_from
from evalset._document.case_names import distinct_name, name_from
from evalset._document.document import Document
from evalset._document.value_edits import set_side, write_behavior
from evalset._features.runs.adoption import adopt
from evalset._features.talk.chat import LiveChat, LiveExchange, has_content
from evalset._model.case_view import CaseView, read_case
from evalset._model.evaluators import SetContext
from evalset._model.keys import GENERATED_BY
from evalset._model.messages import USER, ChatMessage, Format

_LONGEST_QUOTE = 1000


def case_for_prompt(
    chat: LiveChat, exchange: LiveExchange, format: Format, context: SetContext
) -> CaseView:
    """Make a case with the history, the prompt and the inputs. It expects nothing yet."""
    messages = [*chat.history(exchange), ChatMessage(USER, (exchange.prompt,))]
    case = case_from(messages, name_from(exchange.prompt), format, context)
    view = read_case(case, format, input_form=context.input_form)
    return view.reread(set_side(view, "inputs", chat.inputs))


def record(document: Document, chat: LiveChat, exchange: LiveExchange) -> list[str]:
    """Append the exchange's case as one undo step, and set `exchange.case` to its key.

    Return what the case could not keep.
    """
    assert exchange.answer is not None
    if not any(map(has_content, exchange.reply)):
        raise EvalSetError(
            "The reply is empty, so its case would expect nothing. Correct it first."
        )
    context = document.context
    view = case_for_prompt(chat, exchange, document.format, context)
    attached = {evaluator.id: evaluator for evaluator in context.attached}
    case, losses, _ = adopt(view, exchange.answer, attached)
    case = with_reply_in_field(view.reread(case), context.reply_field())
    if any(evaluator.reads_behavior for evaluator in context.attached):
        case = write_behavior(view.reread(case), _behavior(exchange.reply))
    taken_names = {other.name for other in document.cases}
    case |= {"name": distinct_name(case["name"], taken_names)}
    # The case counts as generated if a model wrote any prompt so far. It names the last model.
    for sent in (*chat.before(exchange), exchange):
        if sent.model:
            case[GENERATED_BY] = sent.model
    with document.edit("Record a case") as transaction:
        key = transaction.insert(len(document.cases), case)[0]
        exchange.case = key
        transaction.select(key)
    return losses


def _behavior(reply: list[ChatMessage]) -> str:
    """Describe the reply as an expected behaviour, which is all that a trajectory judge reads."""
    names = []
    for message in reply:
        names += [call.name for call in message.calls]
    tools = ", then ".join(names)
    words = " ".join(message.text for message in reply if message.text)
    sentences = [f"The agent calls {tools or 'no tool'}."]
    if words:
        sentences.append(f'Its reply means the same as: "{shorten(words, _LONGEST_QUOTE)}"')
    return " ".join(sentences)
