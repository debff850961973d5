"""Gets one reply from the agent, by running one case that no evaluator scores."""

from evalset._base.errors import EvalSetError
from evalset._base.text import shorten
from evalset._document.document import Document
from evalset._features.runs.answer import Answer, as_history, expected_answer, read_chat_answer
from evalset._features.runs.own_model import ModelChoice, find_own_model
from evalset._features.runs.results import Results, Status
from evalset._features.runs.run import Run, RunOptions
from evalset._features.runs.runner import WarmRunner
from evalset._features.talk.cases import case_for_prompt
from evalset._features.talk.chat import LiveChat, LiveExchange
from evalset._formats.blank import blank_set
from evalset._json.style import INLINE
from evalset._json.values import get_at, without
from evalset._json.write import write
from evalset._model.frameworks import SeenMessages
from evalset._model.header import CASES_KEY
from evalset._model.messages import AGENT, ChatMessage


def require_chat_agent(document: Document, entry_point: str | None = None) -> None:
    agent = document.workspace.agent()
    if agent and agent.takes_plain_inputs(entry_point):
        raise EvalSetError(
            f'You cannot talk to {agent.name}: it is not conversational, and has no "messages" '
            "input. Add a case, run it, and adopt its answer instead."
        )


def sees_history(document: Document) -> bool:
    """Tell whether UiPath passes a case's earlier messages on to the agent."""
    agent = document.workspace.agent()
    return agent is None or agent.seen_messages is SeenMessages.ALL


def make_reply_run(
    document: Document,
    chat: LiveChat,
    exchange: LiveExchange,
    entry_point: str,
    warm: WarmRunner,
    judge_model: str = "",
) -> Run:
    """Prepare a run of a temporary set, whose only case sends this exchange's prompt."""
    context = document.context._replace(evaluator_ids=[])
    case = case_for_prompt(chat, exchange, document.format, context).raw
    header = blank_set("Talk", document.format, context.file_name)
    chat_set = Document.from_value(header | {CASES_KEY: [case]}, document.path)
    own_model = find_own_model(chat_set, chat_set.cases, (), ModelChoice(judge_model))
    return Run(chat_set, chat_set.cases, RunOptions(entry_point, own_model=own_model), warm)


def read_reply(results: Results, reply_field: str) -> tuple[Answer, list[ChatMessage]]:
    """Return the answer, and its messages with their tool results.

    An agent with structured output may have its words in `reply_field`.
    """
    outcome = results.cases[0].outcome
    if outcome.failed:
        raise EvalSetError(f"the agent crashed: {outcome.cause}")
    if outcome.status is Status.SUSPENDED:
        raise EvalSetError(outcome.error)
    if outcome.output is None:
        raise EvalSetError(" ".join(results.notes) or "the run recorded no answer")
    answer = read_chat_answer(outcome)
    if answer.raw_messages is not None:
        return answer, as_history(outcome) or [ChatMessage(AGENT, ("",))]

    text = get_at(outcome.output, (reply_field,))
    if not (reply_field and isinstance(text, str)):
        raise EvalSetError(
            "the agent did not reply with chat messages, so you cannot talk to it; "
            f"its output was {shorten(write(outcome.output, INLINE), 200)}"
        )
    messages = [ChatMessage(AGENT, texts=("",), calls=(call,)) for call in outcome.calls]
    messages.append(ChatMessage(AGENT, (text,)))
    return expected_answer(messages, without(outcome.output, reply_field)), messages
