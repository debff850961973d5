"""Cases that expect nothing. UiPath scores them all the same, often with 100."""

from collections.abc import Mapping
from contextlib import suppress

from evalset._features.runs.outcome import NO_EXPECTATION, Outcome
from evalset._json.values import Json, is_blank
from evalset._model.case_view import CaseView, read_case, with_migrated_reply
from evalset._model.evaluators import Evaluator
from evalset._model.keys import BEHAVIOR, OUTPUT, RESPONSE_KEY, get_field
from evalset._model.messages import Format, UnreadableError
from evalset._model.tool_criteria import TOOL_KEYS
from evalset._model.v1_messages import V1_MESSAGES, are_messages


def without_empty_scores(
    outcome: Outcome, case: Json, format: Format, evaluators: Mapping[str, Evaluator]
) -> Outcome:
    """The outcome, unscored if none of its evaluators had anything to compare the answer with."""
    if outcome.status != "scored":
        return outcome
    try:
        view, is_empty = read_case(case, format), False
        for score in outcome.scores:
            evaluator = evaluators.get(score.evaluator)
            criteria = _criteria(view, score.evaluator, evaluator)
            if not criteria or not all(_is_empty(each, evaluator) for each in criteria):
                return outcome
            # Empty tool criteria mean "no calls", unless they are only part of a blank case.
            is_empty = is_empty or not (evaluator and evaluator.reads in TOOL_KEYS)
    except UnreadableError:
        return outcome
    if not is_empty:
        return outcome
    return outcome._replace(status="unscored", error=NO_EXPECTATION, scores=())


def missing_expected_target(case: Json, format: Format, evaluator: Evaluator) -> str | None:
    """The field that the evaluator compares, if the case expects something but not that."""
    with suppress(UnreadableError):
        for value in _criteria(read_case(case, format), evaluator.id, evaluator):
            if not _is_empty(value, None):
                return evaluator.hidden_target(value)
    return None


def _criteria(view: CaseView, id: str, evaluator: Evaluator | None) -> list[Json]:
    """What the evaluator is given. Nothing, if it judges by rules of its own."""
    if evaluator and (key := evaluator.reads):
        prompt = evaluator.config.get("prompt") or evaluator.raw.get("prompt") or "{{Expected"
        if evaluator.is_on("negated") or "{{Expected" not in str(prompt):
            return []
        if key == BEHAVIOR and evaluator.family == "legacy":  # it ignores its criteria
            return [get_field(view.raw, BEHAVIOR)]
        _, value, source = view.criteria.expectation(evaluator, key)
        if source == "none":
            return []
        return [with_migrated_reply(value, view) if key == OUTPUT else value]
    output = with_migrated_reply(get_field(view.raw, OUTPUT), view)
    if view.format == "legacy":
        return [output, get_field(view.raw, BEHAVIOR)]
    entry = view.criteria.entries.get(id) or (evaluator and evaluator.default_criteria)
    given = list(entry.values()) if isinstance(entry, dict) else []
    return given if output is None else [*given, output]


def _is_empty(value: Json, evaluator: Evaluator | None) -> bool:
    if evaluator and evaluator.hidden_target(value):
        return True
    if isinstance(value, dict) and value.keys() == {RESPONSE_KEY}:
        value = value[RESPONSE_KEY]
        if are_messages(value):
            messages = (V1_MESSAGES.read(raw, "expected") for raw in value)
            return not any(each.text.strip() or each.calls or each.attachments for each in messages)
    return is_blank(value.strip() if isinstance(value, str) else value)
