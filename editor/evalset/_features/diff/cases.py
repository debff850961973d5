"""Comparing two versions of one case."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from evalset._features.diff.changes import INPUT, Entry, Place
from evalset._features.diff.comparison import (
    Comparison,
    Facts,
    compare_errors,
    fact,
    key_facts,
    restore,
    restore_branches,
)
from evalset._features.diff.criteria import compare_criteria, compare_effective_criteria
from evalset._features.diff.expectations import ComparedCase, compare_expectations
from evalset._features.diff.header_facts import BOOKKEEPING, name_facts, other_keys
from evalset._features.diff.literal import compare_input_spellings, compare_output_texts
from evalset._features.diff.simulation import simulation
from evalset._features.diff.splices import Splicer, input_splicer
from evalset._features.diff.turns import compare_turns
from evalset._formats.validation import case_problems, validate
from evalset._json.tree import Node
from evalset._json.values import Json, is_blank, without
from evalset._model.case_view import MESSAGES_PATH, CaseView, conversation_key, read_case
from evalset._model.equivalence import equal
from evalset._model.evaluators import Evaluator
from evalset._model.frameworks import InputForm
from evalset._model.keys import CRITERIA_KEY, LEGACY_CRITERIA, actual_key, get_field
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import Format, Remark, Section, UnreadableError
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.v1_messages import V1_MESSAGES

_CONTENT = ("id", "name", "inputs", *LEGACY_CRITERIA)
_CONVERSATION_KEYS = {
    "conversationalInputs": ("conversationHistory", "currentUserPrompt"),
    "conversationalExpectedOutput": ("agentResponse",),
}
_INPUT_SECTIONS: tuple[Section, ...] = ("history", "prompt")


class SetVersion(NamedTuple):
    """What a comparison of cases needs to know about their set."""

    format: Format
    evaluator_ids: Collection[str]
    evaluators: Mapping[str, Evaluator]  # those whose files were found
    input_form: InputForm = InputForm.UIPATH  # the agent's

    def side(self, case: Json) -> ComparedCase:
        view = read_case(case, self.format, input_form=self.input_form)
        return ComparedCase(view, self.evaluator_ids, self.evaluators)


def compare_case(
    old: Node, earlier: SetVersion, new: Node, later: SetVersion, *, context: bool = False
) -> Comparison:
    comparison = Comparison(across=earlier.format != later.format, context=context)
    before = old.peek()
    after = before if new is old else new.peek()
    try:
        first = second = earlier.side(before)
        if new is not old or later is not earlier:  # a transcript compares a case with itself
            second = later.side(after)
        _compare_views(comparison, first, second)
    except UnreadableError:
        comparison.rows.clear()
        _compare_unreadable(comparison, before, after)
    if new is not old and not comparison.has_changes:
        problems = case_problems(before, earlier.format), case_problems(after, later.format)
        compare_errors(comparison, "case", before, *problems)
    return comparison


def _compare_unreadable(comparison: Comparison, before: Json, after: Json) -> None:
    place = Place("case", field="JSON")
    if isinstance(before, dict) and isinstance(after, dict):
        olds, news = (key_facts(without(each, *BOOKKEEPING), (), INPUT) for each in (before, after))
        comparison.compare_keys(Place("case"), olds, news, before)
    elif equal(before, after):
        comparison.same(place, Entry("JSON", after))
    else:
        comparison.differ(place, Entry("JSON", before), Entry("JSON", after), (), lambda _: before)


def _compare_views(comparison: Comparison, earlier: ComparedCase, later: ComparedCase) -> None:
    before, after = earlier.view, later.view
    compare = partial(comparison.compare_keys, source=before.raw)
    compare(
        Place("case"), name_facts(before.raw, of_case=True), name_facts(after.raw, of_case=True)
    )
    _compare_forms(comparison, before, after)
    for section in _INPUT_SECTIONS:
        if dialect := after.input_dialect or before.input_dialect:
            turns = before.turns(section), after.turns(section)
            splicer = _splicer(before, after, section)
            compare_turns(comparison, Place(section), *turns, dialect, splicer)
    if before.raw is not after.raw and not comparison.has_changes:
        compare_input_spellings(comparison, before, after)
    compare(Place("inputs"), _inputs(comparison, before), _inputs(comparison, after))
    compare_expectations(comparison, earlier, later)
    compare_criteria(comparison, earlier, later)
    # Turning a simulation on or off must not show its instructions as added or removed.
    even_if_off = not comparison.across and before.raw is not after.raw
    (old, old_keys), (new, new_keys) = (
        simulation(comparison, view, even_if_off=even_if_off) for view in (before, after)
    )
    comparison.compare(  # a mocking strategy is only valid as a whole
        Place("simulation"), old, new, lambda _, paths: partial(restore_branches, before.raw, paths)
    )
    old, new = _other_facts(comparison, before, old_keys), _other_facts(comparison, after, new_keys)
    compare(Place("other"), old, new)
    if before.raw is not after.raw and not comparison.has_changes:
        compare_effective_criteria(comparison, earlier, later)
        errors = list(_message_errors(before)), list(_message_errors(after))
        verdicts = ("the agent", "can read the conversation", "cannot read the conversation")
        compare_errors(comparison, "case", before.raw, *errors, verdicts)
        if not comparison.has_changes:
            compare_output_texts(comparison, earlier, later)


def _compare_forms(comparison: Comparison, before: CaseView, after: CaseView) -> None:
    """An agent that reads one form of messages can crash on the same chat in the other."""
    if before.input_dialect and after.input_dialect and _form(before) != _form(after):
        place = Place("inputs", field="form of the messages")
        entries = Entry("form", _form(before)), Entry("form", _form(after))
        comparison.differ(place, *entries, MESSAGES_PATH, partial(_restore_chat, before, after))


def _form(view: CaseView) -> str:
    return "OpenAI" if view.input_dialect is OPENAI_MESSAGES else "UiPath"


def _message_errors(view: CaseView) -> Iterator[Remark]:
    """The values of generated ids and dates are not compared, but the agent needs valid ones."""
    if view.input_dialect is not V1_MESSAGES:
        return
    seen = set()
    for turn in view.input_turns:
        for error in validate("InputMessage", turn.raw):
            yield Remark((*turn.path, *error.path), error.message)
        if isinstance(message_id := get_field(turn.raw, "messageId"), str):
            if message_id in seen:
                path = (*turn.path, actual_key(turn.raw, "messageId"))
                yield Remark(path, "two messages have the same id")
            seen.add(message_id)


def _splicer(before: CaseView, after: CaseView, section: Section) -> Splicer:
    restore_chat = partial(_restore_chat, before, after)
    has_same_form = before.input_dialect and after.input_dialect and _form(before) == _form(after)
    if has_same_form and not (_is_one_string(before) or _is_one_string(after)):
        return input_splicer(after, section, restore_chat)
    return lambda _, case: restore_chat(case)  # it changed as a whole


def _is_one_string(view: CaseView) -> bool:
    return view.prompt is not None and view.prompt.path == MESSAGES_PATH


def _restore_chat(before: CaseView, after: CaseView, case: Json) -> Json:
    paths = [MESSAGES_PATH, *((conversation_key(view.raw),) for view in (before, after))]
    return restore(before.raw, paths, case)


def _inputs(comparison: Comparison, view: CaseView) -> Facts:
    inputs = view.inputs
    if comparison.across and view.input_dialect is LEGACY_MESSAGES and "messages" in inputs:
        comparison.ignored.add("inputs.messages")  # the conversation overwrites it
        inputs = without(inputs, "messages")
    return key_facts(inputs, ("inputs",), INPUT)


def _other_facts(comparison: Comparison, view: CaseView, simulation_keys: list[str]) -> Facts:
    case, read = view.raw, [*_CONTENT, *simulation_keys]
    if not view.traits.has_conversation_keys:
        read += [CRITERIA_KEY] if view.criteria.is_readable else []
        return other_keys(comparison, case, read)
    facts = dict(other_keys(comparison, case, [*read, *_CONVERSATION_KEYS]))
    for holder, known in _CONVERSATION_KEYS.items():
        holder = actual_key(case, holder)
        for key, value in (case.get(holder) or {}).items():
            if key not in known and not is_blank(value):
                if comparison.across:
                    comparison.ignored.add(key)
                else:
                    facts[f"{holder}.{key}"] = fact(f"{holder}.{key}", value, (holder, key))
    return facts
