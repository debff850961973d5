"""Turns a model's reply into a case of the set's format."""

from collections.abc import Sequence
from typing import NamedTuple

from evalset._base.text import one_line
from evalset._document.branches import case_from
from evalset._document.case_names import UniqueNames
from evalset._document.conversation_edits import arrange_input
from evalset._document.document import Document
from evalset._document.value_edits import set_side, write_behavior
from evalset._features.check.problem import Problem
from evalset._features.generate.plan import Goal
from evalset._features.generate.profile import AgentProfile, new_case_context
from evalset._features.generate.reply import CaseReply, PastCall
from evalset._formats.blank import blank_case
from evalset._json.parse import parse_if_json
from evalset._json.values import JsonObject, set_at
from evalset._model.case_view import CaseView, read_case
from evalset._model.evaluators import SetContext
from evalset._model.keys import GENERATED_BY
from evalset._model.messages import AGENT, USER, Call, ChatMessage, Format, Result
from evalset._model.simulation import Simulation
from evalset._model.tool_criteria import with_derived_criteria
from evalset._model.tool_names import tool_key


class GeneratedCase(NamedTuple):
    """A reply that passed every check. It is not in the set yet."""

    goal: Goal
    reply: CaseReply
    model: str
    prompt: str = ""  # for finding duplicates; the inputs as text, if the case has no prompt
    warnings: Sequence[Problem] = ()

    @property
    def name(self) -> str:
        return one_line(" ".join(self.reply.name.split()))


class CaseBuilder(NamedTuple):
    profile: AgentProfile
    original: CaseView | None  # the case that is varied

    def append(self, document: Document, drafts: Sequence[GeneratedCase]) -> None:
        """Add the drafts as one undo step, and select the first.

        They are built only now, because the set may have been reloaded in another format.
        """
        names = UniqueNames(case.name for case in document.cases)
        cases = [self.build(draft, document) | {"name": names.take(draft.name)} for draft in drafts]
        with document.edit("Generate cases") as transaction:
            keys = transaction.insert(len(document.cases), *cases)
            transaction.select(keys[0])

    def build(self, draft: GeneratedCase, document: Document) -> JsonObject:
        reply = draft.reply
        context = new_case_context(document, self.original)
        if self.profile.is_conversation:
            view = self._conversation_case(draft, document.format, context)
        else:
            view = _plain_case(draft, document.format, context)
        view = view.reread(write_behavior(view, reply.behavior))
        case = self._with_simulation(view, reply)
        if document.traits.has_criteria:
            for evaluator_id, text in reply.criteria.items():
                evaluator = context.evaluators.get(evaluator_id)
                if evaluator:
                    case = set_at(
                        case, view.criteria.path(evaluator_id, evaluator.criterion_key), text
                    )
        return case | {GENERATED_BY: draft.model}

    def messages(self, reply: CaseReply) -> list[ChatMessage]:
        """List the history, the prompt and the expected response."""
        original = self.original
        messages = [turn.message for turn in original.history] if original else []
        for exchange in reply.history:
            messages.append(ChatMessage(USER, (exchange.user,)))
            messages += _answer([_past_call(call) for call in exchange.calls], exchange.agent)
        attachments = original.prompt.message.attachments if original and original.prompt else ()
        messages.append(ChatMessage(USER, (reply.prompt,), attachments=attachments))
        return messages + _answer(_expected_calls(reply), reply.response)

    def _conversation_case(
        self, draft: GeneratedCase, format: Format, context: SetContext
    ) -> CaseView:
        history_length = len(self.original.history) if self.original else 0
        new_messages = self.messages(draft.reply)[history_length:]
        view = read_case(case_from(new_messages, draft.name, format, context), format)
        if self.original:
            view = view.reread(_with_history_of(self.original, view))
        return view.reread(set_side(view, "inputs", draft.reply.inputs))

    def _with_simulation(self, view: CaseView, reply: CaseReply) -> JsonObject:
        """Add the tools that the case calls to those that every new case simulates."""
        if not (reply.calls and reply.simulation):
            return view.raw
        simulation = Simulation(view.simulation.with_mode("llm"), view.format)
        path = simulation.tools.list_path
        names = [name for _, name in simulation.simulated_tools()]
        names += [self.profile.tools[tool_key(call.tool)].name for call in reply.calls]
        tools = [{"name": name} for name in dict.fromkeys(names)]  # in order, without repeats
        case: JsonObject = set_at(simulation.with_instructions(reply.simulation), path, tools)
        return case


def _plain_case(draft: GeneratedCase, format: Format, context: SetContext) -> CaseView:
    """Make a case that has inputs and an output, and no conversation."""
    view = read_case(blank_case(draft.name, format, context, conversation=False), format)
    view = view.reread(set_side(view, "output", draft.reply.output))
    view = view.reread(set_side(view, "inputs", draft.reply.inputs))
    return view.reread(with_derived_criteria(view, context.attached, _expected_calls(draft.reply)))


def _with_history_of(original: CaseView, view: CaseView) -> JsonObject:
    """Copy the history. Use its stored form if possible, because a `ChatMessage` loses keys."""
    assert view.prompt is not None
    if original.input_dialect is view.input_dialect:
        return arrange_input(view, original.history, view.prompt)
    return arrange_input(view, [turn.message for turn in original.history], view.prompt)


def _expected_calls(reply: CaseReply) -> list[Call]:
    return [Call(tool_key(call.tool), call.arguments, result=None) for call in reply.calls]


def _past_call(call: PastCall) -> Call:
    result = Result(parse_if_json(call.result), is_error=True if call.failed else None)
    return Call(tool_key(call.tool), call.arguments, result)


def _answer(calls: Sequence[Call], text: str) -> list[ChatMessage]:
    """List an agent's messages. It makes its calls first, and speaks once it has their results."""
    messages = [ChatMessage(AGENT, texts=("",), calls=(call,)) for call in calls]
    messages.append(ChatMessage(AGENT, (text,)))
    return messages
