"""From the runner's rows to results. Every correction of what UiPath writes is made here."""

from collections.abc import Collection, Mapping, Sequence

from evalset._base.text import quoted_list
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.runs.answer import as_call
from evalset._features.runs.fingerprints import EvaluatorSnapshot
from evalset._features.runs.results import (
    UNSCORED_REASONS,
    CaseResult,
    Outcome,
    Results,
    Score,
    Status,
    merge_runs,
)
from evalset._features.runs.runner_log import strip_colour
from evalset._features.runs.runner_output import EvaluatorRow, ResultType, RunnerEntry, as_text
from evalset._json.style import INLINE
from evalset._json.values import Json, get_at
from evalset._json.write import write
from evalset._model.answer_reader import read_trace
from evalset._model.blank_expectations import expects_nothing, missing_expected_target
from evalset._model.classification import Labels, read_metric
from evalset._model.criteria import CaseCriteria
from evalset._model.evaluators import MAX_SCORE, Evaluator
from evalset._model.messages import Format

_RAISED_PREFIX = "Exception thrown by evaluator: "  # the SDK writes it
_NO_REASON = "the agent failed, or criteria are invalid; uipath eval --verbose records which"
_LARGEST_FRACTION = 1.001  # arithmetic can take a full score a little over 1
_YES = 100  # the SDK writes this for the score `True`


def score_cases(
    entries: Sequence[tuple[DocumentCase, RunnerEntry]],
    format: Format,
    snapshot: EvaluatorSnapshot,
    entry_point: str | None,
    percent_scales: Collection[str] = (),
) -> Results:
    """Give each case its result. A case that occurs several times was repeated."""
    outcomes = score_entries(entries, format, snapshot.evaluators, percent_scales)
    cases = {case.key: case for case, _ in entries}
    runs: dict[CaseKey, list[Outcome]] = {key: [] for key in cases}
    for (case, _), outcome in zip(entries, outcomes, strict=True):
        runs[case.key].append(_with_judge_model(outcome, snapshot))

    case_results = []
    for key, case in cases.items():
        fingerprint = snapshot.fingerprint(case, merge_runs(runs[key]))
        case_results.append(CaseResult(case, format, tuple(runs[key]), fingerprint, entry_point))
    results = Results(case_results, _missing_target_notes(entries, format, snapshot.evaluators))
    for total in results.evaluators:
        results.notes.extend(_evaluator_notes(total, snapshot))
    return results


def score_entries(
    entries: Sequence[tuple[DocumentCase, RunnerEntry]],
    format: Format,
    evaluators: Mapping[str, Evaluator],
    percent_scales: Collection[str] = (),
    *,
    keep_false_passes: bool = False,
) -> list[Outcome]:
    """Turn each entry into an outcome, with scores from 0 to 100.

    `percent_scales` are the evaluators that earlier runs have shown to score out of 100. An audit
    sets `keep_false_passes`, since it is looking for the answers that UiPath would let pass.
    """
    percent_scales = {*percent_scales, *_evaluators_over_one(entries)}
    outcomes = []
    for case, entry in entries:
        rows = _counted_rows(entry, case, format)
        scores = [_score(row, evaluators.get(row.evaluator), percent_scales) for row in rows]
        scores.sort(key=lambda score: (score.name, score.evaluator))
        outcome = _outcome(entry, scores)
        if not keep_false_passes:
            outcome = _without_empty_scores(outcome, case, format, evaluators)
            outcome = _fail_missing_targets(outcome, case, format, evaluators)
        outcomes.append(outcome)
    return outcomes


# Rows to scores


def _evaluators_over_one(entries: Sequence[tuple[DocumentCase, RunnerEntry]]) -> set[str]:
    found = set()
    for _, entry in entries:
        for row in entry.rows:
            if row.type is not ResultType.BOOLEAN and (row.number or 0) > _LARGEST_FRACTION:
                found.add(row.evaluator)
    return found


def _counted_rows(entry: RunnerEntry, case: DocumentCase, format: Format) -> list[EvaluatorRow]:
    """List the rows that count.

    When a case fails, the SDK adds a 0 for every evaluator. That 0 is left out if the evaluator
    has a real score, or if the case skips it.
    """
    rows = {row.evaluator: row for row in entry.rows if not row.is_placeholder}
    placeholders = {row.evaluator: row for row in entry.rows if row.evaluator not in rows}
    if placeholders:
        criteria = CaseCriteria(case.node.peek(), format)
        should_have_run = list(placeholders)
        if criteria.is_readable:
            should_have_run = criteria.running_evaluators(placeholders)
        for id in should_have_run:
            rows[id] = placeholders[id]
    return list(rows.values())


def _score(
    row: EvaluatorRow, evaluator: Evaluator | None, percent_scales: Collection[str]
) -> Score:
    name = evaluator.name if evaluator else row.name
    metric = read_metric(evaluator) if evaluator else None
    if row.is_placeholder:
        return Score(row.evaluator, name, value=None, metric=metric)
    reason = _reason(row.details)
    exception = _raised_exception(row.details)
    if exception is not None or row.type is ResultType.ERROR or row.number is None:
        reason = exception or reason or "it gave no score, and no reason"
        return Score(row.evaluator, name, value=None, reason=reason, metric=metric)

    full_score = _known_full_score(row, evaluator)
    guess = None
    if full_score is None:
        guess = 100 if row.evaluator in percent_scales else 1
        full_score = guess
    if evaluator and _is_custom(evaluator) and row.number > full_score * _LARGEST_FRACTION:
        # Cutting it down to 100 would hide every drop that stays over the limit.
        reason = (
            f"it gave {row.number:g}, but its scores are read as 0 to {full_score:g}; "
            f'put its full score in "{MAX_SCORE}" of its "evaluatorConfig"'
        )
        return Score(row.evaluator, name, value=None, reason=reason, metric=metric)
    value = round(min(max(100 * row.number / full_score, 0.0), 100.0), 10)
    labels = _labels(row.details) if metric else None
    return Score(row.evaluator, name, value, reason, guess, metric, labels)


def _known_full_score(row: EvaluatorRow, evaluator: Evaluator | None) -> float | None:
    if row.type is ResultType.BOOLEAN:
        return _YES
    if evaluator is None or evaluator.full_score is None:
        return None
    if row.number == _YES and evaluator.full_score < _YES:
        return _YES  # a "yes", in a file that has no journal to say so
    if not _is_custom(evaluator) and (row.number or 0) > _LARGEST_FRACTION:
        return 100
    return evaluator.full_score


def _is_custom(evaluator: Evaluator) -> bool:
    return evaluator.traits.allows_own_code and evaluator.kind is None


def _raised_exception(details: Json) -> str | None:
    """Find the message of an exception in the evaluator, also if it was on a single line."""
    texts = [details]
    lines = get_at(details, ("line_by_line_results",))
    if isinstance(lines, list):
        texts += [get_at(line, ("details",)) for line in lines]
    for text in texts:
        if isinstance(text, str) and text.startswith(_RAISED_PREFIX):
            return strip_colour(text.removeprefix(_RAISED_PREFIX))
    return None


def _reason(details: Json) -> str:
    if not isinstance(details, dict):
        return strip_colour(as_text(details))
    if isinstance(details.get("justification"), str):
        return strip_colour(details["justification"])
    lines = [f"{key.replace('_', ' ')}: {as_text(value)}" for key, value in details.items()]
    return "\n".join(lines)


def _labels(details: Json) -> Labels | None:
    expected = get_at(details, ("expected",))
    actual = get_at(details, ("actual",))
    if isinstance(expected, str) and isinstance(actual, str):
        return expected, actual
    return None


# Scores to an outcome


def _outcome(entry: RunnerEntry, scores: list[Score]) -> Outcome:
    status, error = _status(entry, scores)
    if status is Status.CRASHED:  # some evaluators score the empty output of a crashed agent
        scores = [
            Score(each.evaluator, each.name, value=None, metric=each.metric) for each in scores
        ]
    calls = tuple(map(as_call, read_trace(entry.spans).calls))
    trace = write(list(entry.spans), INLINE) if entry.is_verbose else None
    return Outcome(status, error, tuple(scores), entry.output, calls, trace)


def _with_judge_model(outcome: Outcome, snapshot: EvaluatorSnapshot) -> Outcome:
    scores = []
    for score in outcome.scores:
        if score.evaluator in snapshot.judges:
            score = score._replace(judge_model=snapshot.judge_model)
        scores.append(score)
    return outcome._replace(scores=tuple(scores))


def _status(entry: RunnerEntry, scores: list[Score]) -> tuple[Status, str]:
    if entry.stopped is not None:
        return entry.stopped, entry.error
    failed = [score for score in scores if score.value is None]
    if not entry.is_verbose:  # then the file does not say whether the agent failed
        if entry.rows and all(row.is_placeholder for row in entry.rows):
            return Status.CRASHED, entry.logged_failure or _NO_REASON
        if entry.logged_failure is not None and not failed:
            return Status.CRASHED, entry.logged_failure
    if failed:
        return Status.EVALUATOR_ERROR, _evaluator_error(failed, entry.logged_failure)
    if not scores:
        return Status.NO_EVALUATOR, UNSCORED_REASONS[Status.NO_EVALUATOR]
    return Status.SCORED, ""


def _evaluator_error(failed: list[Score], logged_failure: str | None) -> str:
    """Say why evaluators failed.

    If invalid criteria stopped the case, only the log has the reason, and it names no evaluator.
    """
    explained = [score for score in failed if score.reason]
    if logged_failure and len(explained) < len(failed):
        return f"an evaluator failed: {logged_failure}"
    if explained:
        return f"{explained[0].name}: {explained[0].reason}"
    names = ", ".join(score.name for score in failed)
    return f"{names}: not scored; criteria may be missing or invalid"


# False passes


def _without_empty_scores(
    outcome: Outcome, case: DocumentCase, format: Format, evaluators: Mapping[str, Evaluator]
) -> Outcome:
    """Remove the scores of a case that expects nothing. UiPath often gives such a case 100."""
    if outcome.status is not Status.SCORED:
        return outcome
    used = [score.evaluator for score in outcome.scores]
    if not expects_nothing(case.node.peek(), format, used, evaluators):
        return outcome
    status = Status.NO_EXPECTATION
    return outcome._replace(status=status, error=UNSCORED_REASONS[status], scores=())


def _fail_missing_targets(
    outcome: Outcome, case: DocumentCase, format: Format, evaluators: Mapping[str, Evaluator]
) -> Outcome:
    """Give 0 to an answer that lacks the compared field. Legacy exact match gives it 100."""
    scores = []
    for score in outcome.scores:
        evaluator = evaluators.get(score.evaluator)
        if score.value and evaluator and evaluator.is_exact:
            target = evaluator.missing_target_key(outcome.output)
            if target and not missing_expected_target(case.node.peek(), format, evaluator):
                reason = (
                    f'The answer has no "{target}". UiPath scores that 100; evalset scores it 0.'
                )
                score = score._replace(value=0, reason=reason)
        scores.append(score)
    return outcome._replace(scores=tuple(scores))


# Notes


def _missing_target_notes(
    entries: Sequence[tuple[DocumentCase, RunnerEntry]],
    format: Format,
    evaluators: Mapping[str, Evaluator],
) -> list[str]:
    """Name the cases in which an evaluator had nothing to compare."""
    notes = []
    for evaluator in evaluators.values():
        target = evaluator.missing_target_key(output={})
        if target is None:
            continue
        unchecked: dict[CaseKey, str] = {}
        for case, entry in entries:
            has_scored = any(row.evaluator == evaluator.id for row in entry.rows)
            if has_scored and missing_expected_target(case.node.peek(), format, evaluator):
                unchecked[case.key] = case.label
        if unchecked:
            notes.append(
                f'"{evaluator.name}" checks nothing in {quoted_list(unchecked.values())}: it '
                f'compares "{target}" (its targetOutputKey), which is not in the expected output.'
            )
    return notes


def _evaluator_notes(total: Score, snapshot: EvaluatorSnapshot) -> list[str]:
    notes = []
    if total.guessed_maximum:
        guess = f"Its scores are read as 0 to {total.guessed_maximum:g}"
        evaluator = snapshot.evaluators.get(total.evaluator)
        if evaluator is None:
            notes.append(
                f'The scale of "{total.name}" is unknown: no evaluator file was found. {guess}.'
            )
        else:
            notes.append(
                f'The scale of "{total.name}" is guessed. {guess}. To set its full score, add '
                f'"{MAX_SCORE}" to "evaluatorConfig" in {evaluator.path.name}.'
            )
    if total.evaluator in snapshot.with_own_total:
        notes.append(
            f'"{total.name}" computes its score for the set in its own reduce_scores, which '
            "evalset cannot run. The mean of its cases is used, and may differ from UiPath's score."
        )
    return notes
