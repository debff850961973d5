"""Making the agent's actual answer the one that its case expects."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.progress import track
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
from evalset._document.value_edits import set_side, side_value
from evalset._features.runs.answer import Answer, has_same_input, read_answer
from evalset._features.runs.pairing import pair_messages
from evalset._features.runs.results import CaseResult, Grade
from evalset._json.values import Json, JsonObject, kind_of, remove_at, set_at
from evalset._model.case_facts import with_synced_facts
from evalset._model.case_view import CaseView
from evalset._model.equivalence import equal, without_generated
from evalset._model.evaluators import Evaluator
from evalset._model.messages import AGENT, ChatMessage, UnreadableError
from evalset._model.stamps import fresh_stamps
from evalset._model.tool_criteria import find_drifts
from evalset._model.v1_messages import V1_MESSAGES

OTHER_COPIES_NOTE = "Evaluators with a different expectation were not changed."


class Adoption(NamedTuple):
    case: JsonObject
    losses: list[str]
    has_updated_criteria: bool  # the tool-call criteria were updated to match the new response


class AdoptionPlan(NamedTuple):
    values: dict[CaseKey, JsonObject]  # only of the cases that change
    left_out: list[str]  # a sentence for each case, with the reason
    losses: list[str]


def reasons_to_doubt(view: CaseView, result: CaseResult) -> list[str]:
    """List why this may not be the agent's answer to the case as it is now."""
    doubts = []
    if not has_same_input(view, result.case.node.value):
        doubts.append("the prompt, history or inputs have changed since the agent gave this answer")
    if result.grade is Grade.FLAKY:
        doubts.append("the case is flaky, and this is the answer from its worst run")
    return doubts


def plan_adoptions(
    document: Document,
    cases: Sequence[DocumentCase],
    results: Mapping[CaseKey, CaseResult],
    find_doubts: Callable[[CaseView, CaseResult], list[str]] = reasons_to_doubt,
) -> AdoptionPlan:
    """Adopt each case's whole answer. A case with no answer, or a doubtful one, is left out."""
    plan = AdoptionPlan(values={}, left_out=[], losses=[])
    for case in track(cases, "adopting"):
        try:
            view = _read_case(document, case)
            result = results.get(case.key)
            if result is None:
                raise EvalSetError("it has not been run")
            if result.outcome.output is None:
                raise EvalSetError("it has no answer")
            doubts = find_doubts(view, result)
            if doubts:
                raise EvalSetError(doubts[0])
            answer = read_answer(result.outcome.output, result.outcome.calls, view)
            adoption = adopt(view, answer, document.evaluators)
        except EvalSetError as error:
            plan.left_out.append(f'"{case.label}" is left out: {error.message.rstrip(".")}')
            continue
        if equal(adoption.case, view.raw):
            continue
        plan.values[case.key] = adoption.case
        plan.losses.extend(f'"{case.label}": {loss}' for loss in adoption.losses)
        if view.response.differ or view.output.differ:
            plan.losses.append(f'"{case.label}": {OTHER_COPIES_NOTE}')
    return plan


def _read_case(document: Document, case: DocumentCase) -> CaseView:
    """Read a case. The selected one keeps the expectation that is on screen."""
    selection = document.selection
    shown_evaluator = selection.owner if case.key == selection.case else None
    try:
        return document.read_case(case.node.value, shown_evaluator)
    except UnreadableError:
        raise EvalSetError("it cannot be read") from None


def adopt(
    view: CaseView, answer: Answer, evaluators: Mapping[str, Evaluator], only: int | None = None
) -> Adoption:
    """Make the case expect the answer, or just its message at the index `only`.

    A single message replaces the expected message that it is paired with, or else is inserted.
    """
    losses: list[str] = []
    may_adopt_raw_output = only is None and answer.framework_output is not None
    if may_adopt_raw_output and _compares_raw_output(view, evaluators):
        answer = Answer.without_messages(answer.framework_output)
    try:
        if only is None:
            case = _with_whole_answer(view, answer, losses)
        else:
            case = _with_message(view, answer, only, losses)
        adopted = view.reread(case)
    except UnreadableError as error:
        raise EvalSetError(f"This answer cannot be used as the expected one: {error}.") from None
    # Criteria that already differed from the response are the user's choice, so they stay.
    customized_paths = {drift.path for drift in find_drifts(view, evaluators)}
    outdated = [
        drift for drift in find_drifts(adopted, evaluators) if drift.path not in customized_paths
    ]
    for drift in outdated:
        case = set_at(case, drift.path, drift.derived)
    case = with_synced_facts(view.raw, case, view.reread)
    return Adoption(case, losses, has_updated_criteria=bool(outdated))


def _compares_raw_output(view: CaseView, evaluators: Mapping[str, Evaluator]) -> bool:
    """Tell whether the case's evaluators need the output in the framework's own shape."""
    running = [evaluators[id] for id in view.criteria.running_evaluators(evaluators)]
    if view.expected or any(each.is_same_answer for each in running):
        return False
    return any(each.compares_json or each.targets for each in running)


def _with_whole_answer(view: CaseView, answer: Answer, losses: list[str]) -> JsonObject:
    storable_types = (dict, str) if view.traits.allows_text_output else (dict,)
    if not isinstance(answer.other_output, storable_types):
        kind = kind_of(answer.other_output)
        raise EvalSetError(f"The output is {kind}, which a {view.format} set cannot expect.")
    if answer.raw_messages is None and view.response.is_stored:
        losses.append("the answer has no messages, so the expected response is removed")
        view = view.reread(_without_response(view))
    if not equal(side_value(view, "output"), answer.other_output):
        view = view.reread(set_side(view, "output", answer.other_output))
    if answer.raw_messages is None:
        return view.raw
    indexes = range(len(answer.raw_messages))
    raws = [_as_expected(view, answer, index, losses) for index in indexes]
    return view.response.update(view.raw, lambda _: raws)


def _without_response(view: CaseView) -> JsonObject:
    case = view.raw
    for copy in view.response.shown:
        if view.response_dialect is V1_MESSAGES:
            case = remove_at(case, copy.path)
        else:  # legacy messages are in an object of their own, so that object is removed
            case = remove_at(case, copy.path[:-1])
    return case


def _with_message(view: CaseView, answer: Answer, only: int, losses: list[str]) -> JsonObject:
    raws = []
    expected_messages = [turn.message for turn in view.expected]
    for expected_index, actual_index in pair_messages(expected_messages, answer.messages):
        if actual_index == only:
            raws.append(_as_expected(view, answer, only, losses))
        elif expected_index is not None:
            raws.append(view.expected[expected_index].raw)
    return view.response.update(view.raw, lambda _: raws)


def _as_expected(view: CaseView, answer: Answer, index: int, losses: list[str]) -> Json:
    """Write one of the answer's messages in the case's format, and add to `losses`."""
    assert answer.raw_messages is not None
    raw, message = answer.raw_messages[index], answer.messages[index]
    lacks_arguments = any(call.arguments is None for call in message.calls)
    if answer.framework_output is not None and lacks_arguments:
        losses.append(f"message {index + 1}: the run did not record the call's arguments")
        message = _with_object_arguments(message)
        raw = V1_MESSAGES.build(message, "expected", fresh_stamps())
    if view.response_dialect is V1_MESSAGES:
        return raw  # unchanged, so that an exact match passes
    if message.role != AGENT:
        raise EvalSetError(
            f"Message {index + 1} is not from the agent, so a legacy set cannot expect it."
        )
    remarks = [remark.message for remark in V1_MESSAGES.losses(raw, "expected", message)]
    if not equal(raw, without_generated(raw)):
        remarks.append("its ids and dates are dropped")
    if any(not isinstance(call.arguments, dict) for call in message.calls):
        remarks.append("arguments that are not an object become {}")
        message = _with_object_arguments(message)
    distinct_remarks = dict.fromkeys(remarks)
    losses += [f"message {index + 1}: {remark}" for remark in distinct_remarks]
    return view.response_dialect.build(message, "expected", fresh_stamps())


def _with_object_arguments(message: ChatMessage) -> ChatMessage:
    calls = []
    for call in message.calls:
        calls.append(call if isinstance(call.arguments, dict) else call._replace(arguments={}))
    return message._replace(calls=tuple(calls))
