"""Turning a reply into a case of the set's format."""

from collections.abc import Sequence
from typing import NamedTuple

from evalset._base.text import one_line
from evalset._document.branches import case_from
from evalset._document.case_names import Names
from evalset._document.conversation_edits import arrange_input
from evalset._document.document import Document
from evalset._document.value_edits import set_side, write_behavior
from evalset._features.check.problem import Problem
from evalset._features.generate.plan import Goal
from evalset._features.generate.profile import AgentProfile, new_case_context
from evalset._features.generate.reply import CaseReply, GeneratedCall
from evalset._formats.blank import blank_case
from evalset._json.parse import parse_if_json
from evalset._json.values import JsonObject, set_at
from evalset._model.case_view import CaseView, read_case
from evalset._model.format_traits import SET_TRAITS
from evalset._model.keys import GENERATED_BY
from evalset._model.messages import AGENT, USER, Call, ChatMessage, Result
from evalset._model.simulation import Simulation
from evalset._model.tool_criteria import with_derived_criteria
from evalset._model.tool_names import tool_key


class GeneratedCase(NamedTuple):
    """A reply that passed every check. It is not in the set yet."""

    goal: Goal
    reply: CaseReply
    model: str
    prompt: str = ""  # or the inputs as text; duplicates are found by it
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
        names = Names(case.name for case in document.cases)
        cases = [self.build(draft, document) | {"name": names.take(draft.name)} for draft in drafts]
        with document.edit("Generate cases") as transaction:
            transaction.select(transaction.insert(len(document.cases), *cases)[0])

    def build(self, draft: GeneratedCase, document: Document) -> JsonObject:
        reply, format, original = draft.reply, document.format, self.original
        context = new_case_context(document, original)
        if self.profile.is_conversation:
            kept = len(original.history) if original else 0
            new_messages = self.messages(reply)[kept:]
            view = read_case(case_from(new_messages, draft.name, format, context), format)
            if original:
                view = view.reread(_with_history_of(original, view))
        else:
            view = read_case(blank_case(draft.name, format, context, conversation=False), format)
            view = view.reread(set_side(view, "output", reply.output))
        view = view.reread(set_side(view, "inputs", reply.inputs))
        if not self.profile.is_conversation:
            calls = list(map(_call, reply.calls))
            view = view.reread(with_derived_criteria(view, context.attached, calls))
        view = view.reread(write_behavior(view, reply.behavior))
        case = self._with_simulation(view, reply)
        for id, text in reply.criteria.items():
            if SET_TRAITS[format].has_criteria and (evaluator := context.evaluators.get(id)):
                case = set_at(case, view.criteria.path(id, evaluator.reads), text)
        return case | {GENERATED_BY: draft.model}

    def messages(self, reply: CaseReply) -> list[ChatMessage]:
        """The history, the prompt and the expected response."""
        original = self.original
        messages = [turn.message for turn in original.history] if original else []
        for exchange in reply.history:
            calls = [
                _call(call, Result(parse_if_json(call.result), call.failed or None))
                for call in exchange.calls
            ]
            messages += [ChatMessage(USER, (exchange.user,)), *_answer(calls, exchange.agent)]
        attachments = original.prompt.message.attachments if original and original.prompt else ()
        messages.append(ChatMessage(USER, (reply.prompt,), attachments=attachments))
        return messages + _answer(list(map(_call, reply.calls)), reply.response)

    def _with_simulation(self, view: CaseView, reply: CaseReply) -> JsonObject:
        """The case already simulates what a new one does. This adds the tools that it calls."""
        if not (reply.calls and reply.simulation):
            return view.raw
        simulation = Simulation(view.simulation.with_mode("llm"), view.format)
        path = simulation.tools.list_path
        listed = [name for _, name in simulation.simulated_tools()]
        called = (self.profile.tools[tool_key(call.tool)].name for call in reply.calls)
        tools = [{"name": name} for name in dict.fromkeys((*listed, *called))]
        case: JsonObject = set_at(simulation.with_instructions(reply.simulation), path, tools)
        return case


def _with_history_of(original: CaseView, view: CaseView) -> JsonObject:
    """Copy the history as it is stored if possible, with what a `ChatMessage` cannot hold."""
    assert view.prompt is not None
    if original.input_dialect is view.input_dialect:
        return arrange_input(view, original.history, view.prompt)
    return arrange_input(view, [turn.message for turn in original.history], view.prompt)


def _call(call: GeneratedCall, result: Result | None = None) -> Call:
    return Call(tool_key(call.tool), call.arguments, result)


def _answer(calls: Sequence[Call], text: str) -> list[ChatMessage]:
    """An agent makes its calls, and speaks once it has their results."""
    return [*(ChatMessage(AGENT, ("",), (call,)) for call in calls), ChatMessage(AGENT, (text,))]
