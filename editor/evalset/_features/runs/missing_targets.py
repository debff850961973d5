"""UiPath's legacy exact match scores 100 if either side lacks the field that it compares."""

from collections.abc import Iterator, Mapping, Sequence

from evalset._base.text import quoted_list
from evalset._document.state import Case
from evalset._features.runs.no_expectation import missing_expected_target
from evalset._features.runs.outcome import Outcome, Score
from evalset._model.evaluators import Evaluator
from evalset._model.messages import Format


def fail_missing_targets(
    outcome: Outcome, case: Case, format: Format, evaluators: Mapping[str, Evaluator]
) -> Outcome:
    """An answer that lacks a field which the case expects scores 0."""

    def corrected(score: Score) -> Score:
        evaluator = evaluators.get(score.evaluator)
        if not (score.value and evaluator and evaluator.is_exact):
            return score
        target = evaluator.hidden_target(outcome.output)
        if not target or missing_expected_target(case.node.peek(), format, evaluator):
            return score
        reason = f'The answer has no "{target}". UiPath scores that 100; evalset scores it 0.'
        return score._replace(value=0, reason=reason)

    return outcome._replace(scores=tuple(map(corrected, outcome.scores)))


def missing_target_notes(
    pairs: Sequence[tuple[Case, Outcome]], format: Format, evaluators: Mapping[str, Evaluator]
) -> Iterator[str]:
    """Names the cases in which an evaluator had nothing to compare."""
    for id, evaluator in evaluators.items():
        if not (target := evaluator.hidden_target({})):
            continue
        used = {c.key: c for c, run in pairs if any(s.evaluator == id for s in run.scores)}
        if names := [
            case.label
            for case in used.values()
            if missing_expected_target(case.node.peek(), format, evaluator)
        ]:
            yield (
                f'"{evaluator.name}" checks nothing in {quoted_list(names)}: it compares '
                f'"{target}" (its targetOutputKey), which is not in the expected output.'
            )
