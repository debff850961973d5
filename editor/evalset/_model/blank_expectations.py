"""Finds the cases that give their evaluators nothing to compare the answer with."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from evalset._json.values import Json, is_blank
from evalset._model.case_facts import given_facts, readable_facts
from evalset._model.case_view import CaseView, read_case, with_migrated_reply
from evalset._model.evaluators import Evaluator
from evalset._model.keys import BEHAVIOR, OUTPUT, RESPONSE_KEY, get_field
from evalset._model.messages import ChatMessage, Format, UnreadableError
from evalset._model.v1_messages import V1_MESSAGES, are_messages

_EXPECTATION_PLACEHOLDER = "{{Expected"


def expects_nothing(
    case: Json, format: Format, used_ids: Iterable[str], evaluators: Mapping[str, Evaluator]
) -> bool:
    """Whether the case gives only blank expectations to all of these evaluators."""
    has_blank_answer = False
    try:
        view = read_case(case, format)
        for evaluator_id in used_ids:
            evaluator = evaluators.get(evaluator_id)
            expectations = _expectations(view, evaluator_id, evaluator)
            if not expectations or not all(_is_empty(value, evaluator) for value in expectations):
                return False
            # Empty tool criteria alone are an expectation: they mean "no calls".
            if evaluator is None or not evaluator.reads_calls:
                has_blank_answer = True
    except UnreadableError:
        return False
    return has_blank_answer


def missing_expected_target(case: Json, format: Format, evaluator: Evaluator) -> str | None:
    """Return the field that the evaluator compares, if the expected output has only others."""
    with suppress(UnreadableError):
        for value in _expectations(read_case(case, format), evaluator.id, evaluator):
            if not _is_empty(value, evaluator=None):
                return evaluator.missing_target_key(value)
    return None


def _expectations(view: CaseView, evaluator_id: str, evaluator: Evaluator | None) -> list[Json]:
    """List the values that the evaluator gets, or none if it has its own rules for judging."""
    if evaluator is None or evaluator.criterion_key is None:
        return _all_given_values(view, evaluator_id, evaluator)
    if evaluator.reads_facts:
        facts = readable_facts(given_facts(view.criteria, evaluator))
        return [] if facts is None else [facts]  # Malformed facts are an error, and not a blank.
    prompt = evaluator.config.get("prompt") or evaluator.raw.get("prompt")
    ignores_expectation = bool(prompt) and _EXPECTATION_PLACEHOLDER not in str(prompt)
    if ignores_expectation or evaluator.is_on("negated"):
        return []
    if evaluator.reads_behavior and evaluator.traits.reads_behavior_from_case:
        return [get_field(view.raw, BEHAVIOR)]
    expectation = view.criteria.expectation(evaluator, evaluator.criterion_key)
    if expectation.source == "none":
        return []
    if evaluator.reads_output:
        return [with_migrated_reply(expectation.value, view)]
    return [expectation.value]


def _all_given_values(view: CaseView, evaluator_id: str, evaluator: Evaluator | None) -> list[Json]:
    """List every value that an evaluator of an unknown kind may read."""
    output = with_migrated_reply(get_field(view.raw, OUTPUT), view)
    if view.format == "legacy":
        return [output, get_field(view.raw, BEHAVIOR)]
    criteria = view.criteria.entries.get(evaluator_id)
    if not criteria and evaluator is not None:
        criteria = evaluator.default_criteria
    values = list(criteria.values()) if isinstance(criteria, dict) else []
    if output is not None:
        values.append(output)
    return values


def _is_empty(value: Json, evaluator: Evaluator | None) -> bool:
    """Whether an expectation is blank, or lacks the field that the evaluator compares."""
    if evaluator and evaluator.missing_target_key(value):
        return True
    if isinstance(value, dict) and value.keys() == {RESPONSE_KEY}:
        value = value[RESPONSE_KEY]
        if are_messages(value):
            messages = [V1_MESSAGES.read(raw, "expected") for raw in value]
            return not any(map(_has_content, messages))
    if isinstance(value, str):
        return not value.strip()
    return is_blank(value)


def _has_content(message: ChatMessage) -> bool:
    return bool(message.text.strip() or message.calls or message.attachments)
