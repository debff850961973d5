"""Comparing two versions of one case."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from evalset._features.diff.changes import INPUT, Entry, Place, Revert
from evalset._features.diff.comparison import (
    Comparison,
    Fields,
    ValidityWording,
    compare_validity,
    fields_by_key,
    make_field,
    restore,
    restore_branches,
)
from evalset._features.diff.criteria import compare_criteria, compare_effective_criteria
from evalset._features.diff.expectations import ComparedCase, compare_expectations
from evalset._features.diff.header_fields import BOOKKEEPING, name_fields, other_keys
from evalset._features.diff.literal import compare_input_spellings, compare_output_texts
from evalset._features.diff.simulation import simulation_fields
from evalset._features.diff.splices import Splicer, input_splicer
from evalset._features.diff.turns import compare_turns
from evalset._formats.validation import case_problems, validate
from evalset._json.tree import Node
from evalset._json.values import Json, JsonPath, is_blank, without
from evalset._model.case_view import MESSAGES_PATH, CaseView, conversation_key, read_case
from evalset._model.equivalence import equal
from evalset._model.evaluators import Evaluator
from evalset._model.frameworks import InputForm
from evalset._model.keys import CRITERIA_KEY, LEGACY_CRITERIA, actual_key, get_field
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import Format, Remark, Section, UnreadableError
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.v1_messages import V1_MESSAGES

_CONTENT_KEYS = ("id", "name", "inputs", *LEGACY_CRITERIA)
_CONVERSATION_KEYS = {
    "conversationalInputs": ("conversationHistory", "currentUserPrompt"),
    "conversationalExpectedOutput": ("agentResponse",),
}
_INPUT_SECTIONS: tuple[Section, ...] = ("history", "prompt")
_AGENT_WORDING = ValidityWording(
    reader="the agent", accepts="can read the conversation", refuses="cannot read the conversation"
)


class SetVersion(NamedTuple):
    """What a comparison of cases needs to know about their set."""

    format: Format
    evaluator_ids: Collection[str]
    evaluators: Mapping[str, Evaluator]  # those whose files were found
    input_form: InputForm = InputForm.UIPATH  # how the agent takes a chat

    def read(self, case: Json) -> ComparedCase:
        view = read_case(case, self.format, input_form=self.input_form)
        return ComparedCase(view, self.evaluator_ids, self.evaluators)


def compare_case(
    old: Node, earlier: SetVersion, new: Node, later: SetVersion, *, with_unchanged: bool = False
) -> Comparison:
    """Compare a case in the `earlier` version of a set with one in the `later` version."""
    comparison = Comparison(
        across_formats=earlier.format != later.format, with_unchanged=with_unchanged
    )
    before = old.peek()
    after = before if new is old else new.peek()
    try:
        old_case = earlier.read(before)
        if new is old and later is earlier:  # A transcript compares a case with itself.
            new_case = old_case
        else:
            new_case = later.read(after)
        _compare_readable(comparison, old_case, new_case)
    except UnreadableError:
        comparison.rows.clear()
        _compare_unreadable(comparison, before, after)
    if new is not old and not comparison.has_changes:
        old_errors = case_problems(before, earlier.format)
        new_errors = case_problems(after, later.format)
        compare_validity(comparison, "case", before, old_errors, new_errors)
    return comparison


def _compare_unreadable(comparison: Comparison, before: Json, after: Json) -> None:
    """Compare the cases as plain JSON."""
    place = Place("case", field="JSON")
    if isinstance(before, dict) and isinstance(after, dict):
        old_fields = fields_by_key(without(before, *BOOKKEEPING), zone=INPUT)
        new_fields = fields_by_key(without(after, *BOOKKEEPING), zone=INPUT)
        comparison.compare_keys(Place("case"), old_fields, new_fields, before)
    elif equal(before, after):
        comparison.same(place, Entry("JSON", after))
    else:
        old, new = Entry("JSON", before), Entry("JSON", after)
        comparison.differ(place, old, new, path=(), revert=lambda _: before)


def _compare_readable(comparison: Comparison, earlier: ComparedCase, later: ComparedCase) -> None:
    """Compare the parts of a case, in the order in which they are shown."""
    before, after = earlier.view, later.view
    is_same_object = before.raw is after.raw

    old_names = name_fields(before.raw, of_case=True)
    new_names = name_fields(after.raw, of_case=True)
    comparison.compare_keys(Place("case"), old_names, new_names, before.raw)

    _compare_forms(comparison, before, after)
    _compare_input_turns(comparison, before, after)
    if not is_same_object and not comparison.has_changes:
        compare_input_spellings(comparison, before, after)
    old_inputs = _input_fields(comparison, before)
    new_inputs = _input_fields(comparison, after)
    comparison.compare_keys(Place("inputs"), old_inputs, new_inputs, before.raw)

    compare_expectations(comparison, earlier, later)
    compare_criteria(comparison, earlier, later)
    _compare_simulation_and_other_keys(comparison, before, after)
    if not is_same_object and not comparison.has_changes:
        _compare_hidden_effects(comparison, earlier, later)


def _compare_input_turns(comparison: Comparison, before: CaseView, after: CaseView) -> None:
    dialect = after.input_dialect or before.input_dialect
    if not dialect:
        return
    for section in _INPUT_SECTIONS:
        old_turns, new_turns = before.turns(section), after.turns(section)
        splicer = _splicer(before, after, section)
        compare_turns(comparison, Place(section), old_turns, new_turns, dialect, splicer)


def _compare_simulation_and_other_keys(
    comparison: Comparison, before: CaseView, after: CaseView
) -> None:
    # Turning a simulation on or off must not show its instructions as added or removed.
    even_if_off = not comparison.across_formats and before.raw is not after.raw
    old_fields, old_keys = simulation_fields(comparison, before, even_if_off=even_if_off)
    new_fields, new_keys = simulation_fields(comparison, after, even_if_off=even_if_off)

    def revert(_: str, paths: tuple[JsonPath, ...]) -> Revert:
        # A mocking strategy is only valid as a whole.
        return partial(restore_branches, before.raw, paths)

    comparison.compare(Place("simulation"), old_fields, new_fields, revert)

    old_others = _other_fields(comparison, before, old_keys)
    new_others = _other_fields(comparison, after, new_keys)
    comparison.compare_keys(Place("other"), old_others, new_others, before.raw)


def _compare_hidden_effects(
    comparison: Comparison, earlier: ComparedCase, later: ComparedCase
) -> None:
    """Look for what can change a run even though all the compared values are equal."""
    compare_effective_criteria(comparison, earlier, later)
    old_errors = list(_message_errors(earlier.view))
    new_errors = list(_message_errors(later.view))
    compare_validity(comparison, "case", earlier.view.raw, old_errors, new_errors, _AGENT_WORDING)
    if not comparison.has_changes:
        compare_output_texts(comparison, earlier, later)


def _compare_forms(comparison: Comparison, before: CaseView, after: CaseView) -> None:
    """An agent that reads one form of messages can crash on the same chat in the other."""
    if before.input_dialect and after.input_dialect and _form(before) != _form(after):
        place = Place("inputs", field="form of the messages")
        old, new = Entry("form", _form(before)), Entry("form", _form(after))
        comparison.differ(place, old, new, MESSAGES_PATH, partial(_restore_chat, before, after))


def _form(view: CaseView) -> str:
    return "OpenAI" if view.input_dialect is OPENAI_MESSAGES else "UiPath"


def _message_errors(view: CaseView) -> Iterator[Remark]:
    """Yield what stops the agent from reading the messages.

    The values of generated ids and dates are not compared, but the agent needs valid ones.
    """
    if view.input_dialect is not V1_MESSAGES:
        return
    seen = set()
    for turn in view.input_turns:
        for error in validate("InputMessage", turn.raw):
            yield Remark((*turn.path, *error.path), error.message)
        message_id = get_field(turn.raw, "messageId")
        if isinstance(message_id, str):
            if message_id in seen:
                path = (*turn.path, actual_key(turn.raw, "messageId"))
                yield Remark(path, "two messages have the same id")
            seen.add(message_id)


def _splicer(before: CaseView, after: CaseView, section: Section) -> Splicer:
    restore_chat = partial(_restore_chat, before, after)
    has_same_form = before.input_dialect and after.input_dialect and _form(before) == _form(after)
    if has_same_form and not (_is_one_string(before) or _is_one_string(after)):
        return input_splicer(after, section, restore_chat)
    return lambda _, case: restore_chat(case)  # The chat changed as a whole.


def _is_one_string(view: CaseView) -> bool:
    """Tell whether the chat is stored as a single text, and not as a list of messages."""
    return view.prompt is not None and view.prompt.path == MESSAGES_PATH


def _restore_chat(before: CaseView, after: CaseView, case: Json) -> Json:
    paths = [MESSAGES_PATH, (conversation_key(before.raw),), (conversation_key(after.raw),)]
    return restore(before.raw, paths, case)


def _input_fields(comparison: Comparison, view: CaseView) -> Fields:
    inputs = view.inputs
    if comparison.across_formats and view.input_dialect is LEGACY_MESSAGES and "messages" in inputs:
        comparison.ignored.add("inputs.messages")  # The conversation overwrites it.
        inputs = without(inputs, "messages")
    return fields_by_key(inputs, ("inputs",), INPUT)


def _other_fields(comparison: Comparison, view: CaseView, simulation_keys: list[str]) -> Fields:
    """Return the keys that no other part of the comparison reads."""
    case = view.raw
    compared_keys = [*_CONTENT_KEYS, *simulation_keys]
    if not view.traits.has_conversation_keys:
        if view.criteria.is_readable:
            compared_keys.append(CRITERIA_KEY)
        return other_keys(comparison, case, compared_keys)

    fields = dict(other_keys(comparison, case, [*compared_keys, *_CONVERSATION_KEYS]))
    for holder, known in _CONVERSATION_KEYS.items():
        holder = actual_key(case, holder)
        for key, value in (case.get(holder) or {}).items():
            if key in known or is_blank(value):
                continue
            if comparison.across_formats:
                comparison.ignored.add(key)
            else:
                name = f"{holder}.{key}"
                fields[name] = make_field(name, value, (holder, key))
    return fields
