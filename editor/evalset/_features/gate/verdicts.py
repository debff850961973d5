"""Whether a run passes, and which of its cases fail it. Every report is made from this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from statistics import fmean
from typing import Any, NamedTuple

from evalset._base.text import pluralize, quoted_list
from evalset._document.state import CaseKey
from evalset._features.gate.mismatches import (
    Mismatch,
    MismatchKind,
    count_mismatches,
    name_mismatches,
)
from evalset._features.runs.answer import read_answer
from evalset._features.runs.explanation import ReportLine, explain
from evalset._features.runs.results import (
    CaseResult,
    Grade,
    Outcome,
    Results,
    Status,
    merge_runs,
    score_text,
    signed_text,
)
from evalset._json.values import JsonObject
from evalset._model.case_view import try_read_case
from evalset._model.evaluators import Evaluator


class Minimums(NamedTuple):
    """The scores that must be reached, if any."""

    for_set: float | None = None
    for_case: float | None = None


class Tag(StrEnum):
    """How a case compares with the baseline."""

    REGRESSED = "regressed"
    FLAKY = "flaky"
    KNOWN_FAILURE = "known failure"
    WITHIN_TOLERANCE = "within tolerance"
    FLAKY_IN_BASELINE = "flaky in the baseline"
    FIXED = "fixed"
    EDITED = "edited"
    NEW = "new"
    MOVED = "moved"
    PASSED_ON_RETRY = "passed on a retry"
    ANSWERED_ON_RETRY = "answered on a retry"


class CaseComparison(NamedTuple):
    """One case against the baseline."""

    tags: tuple[Tag, ...] = ()
    baseline_score: float | None = None
    regression: str = ""  # how it got worse, if that fails the gate
    is_crash_allowed: bool = False  # it crashed in the baseline too, or answered on a retry
    is_judged_by_best_run: bool = False  # under --retries
    share_of_set_drop: str = ""  # how far it dropped, if its set as a whole regressed


class SetComparison(NamedTuple):
    cases: dict[CaseKey, CaseComparison]
    removed: list[str]  # the names of cases that only the baseline has
    notes: Sequence[str] = ()
    set_drop: str = ""  # how the set as a whole got worse, if that fails the gate
    missable_drop: int | None = None  # in points


class MeanChange(NamedTuple):
    points: float | None
    cases: int  # how many it covers


class CaseVerdict(NamedTuple):
    result: CaseResult
    tags: tuple[str, ...]
    failure: str  # why the case fails the gate; empty if it does not

    @property
    def is_notable(self) -> bool:
        return bool(self.failure or self.tags or self.result.outcome.score != 100)

    @property
    def sign(self) -> str:
        if self.failure:
            return "✗"
        return "✓" if self.result.grade is Grade.PASSED else "!"

    @property
    def status(self) -> str:
        """How the case did, such as "flaky, passed 2 of 3 runs" or "regressed: it crashed"."""
        result = self.result
        words = list(self.tags)
        if set(self.tags) <= {Tag.NEW, Tag.EDITED, Tag.MOVED}:  # these do not say how the case did
            words.append(result.grade)
        if result.is_repeated and result.outcome.score is not None:
            words.append(f"passed {result.passes} of {len(result.runs)} runs")
        text = ", ".join(words)
        return f"{text}: {self.failure}" if self.failure else text


class SetReport(NamedTuple):
    file: str
    header: JsonObject
    results: Results
    evaluators: Mapping[str, Evaluator] = {}
    verdicts: Sequence[CaseVerdict] = ()  # in the order of the results
    failures: Sequence[str] = ()  # why the set fails the gate
    is_gated: bool = False  # by a baseline or a minimum
    has_baseline: bool = False
    removed: Sequence[str] = ()
    not_run: Sequence[str] = ()  # the names of its cases, if the runner left no results
    mismatches: Sequence[Mismatch] = ()  # what has changed since the baseline was saved
    strict_failure: str = ""  # also among the failures
    missable_drop: int | None = None  # in points, under --retries
    left_out: int = 0  # how many of its cases were not chosen to run

    @property
    def change(self) -> MeanChange:
        """The change since the baseline if there is one, and otherwise since the last run."""
        if not self.has_baseline:
            return MeanChange(self.results.change, len(self.results.comparable))
        changes = []
        for result, tags, _ in self.verdicts:
            outcome = merge_runs(result.counted_runs)
            is_comparable = Tag.EDITED not in tags and outcome.status is not Status.EVALUATOR_ERROR
            if is_comparable and outcome.score is not None and result.baseline is not None:
                changes.append(outcome.score - result.baseline)
        return MeanChange(round(fmean(changes), 4) if changes else None, len(changes))

    @property
    def shown_results(self) -> Results:
        """The results to show. With a baseline, they leave out the change since the last run."""
        if not self.has_baseline:
            return self.results
        cases = [result.with_previous_score(None) for result in self.results.cases]
        return self.results._replace(cases=cases)

    def summary(self) -> str:
        text = self.shown_results.summary()
        points, cases = self.change
        if self.has_baseline and points is not None:
            unedited = pluralize(cases, "unedited case")
            text += f", change {signed_text(points) or 0} over {unedited} since the baseline"
        return text

    def with_failure(self, failure: str) -> "SetReport":
        return self._replace(failures=[*self.failures, failure])

    def with_strict_check(self, accepting_command: str) -> "SetReport":
        """Apply --strict: fail the set if the baseline does not match it."""
        mismatches = [each for each in self.mismatches if each.kind is not MismatchKind.SET_NOT_RUN]
        if not mismatches:
            return self
        failure = (
            f"the baseline is out of date (--strict): {name_mismatches(mismatches)}. "
            f"To accept this, run: {accepting_command}"
        )
        return self.with_failure(failure)._replace(strict_failure=failure)

    def notable(self) -> list[CaseVerdict]:
        """List the verdicts to explain: first those that fail the gate, and then the worst."""
        by_key = {verdict.result.case.key: verdict for verdict in self.verdicts}
        worst_first = [by_key[result.case.key] for result in self.results.worst_first()]
        notable = [verdict for verdict in worst_first if verdict.is_notable]
        return sorted(notable, key=lambda verdict: not verdict.failure)

    def explain(self, verdict: CaseVerdict) -> list[ReportLine]:
        return explain(verdict.result, self.evaluators)

    def with_results(self, results: Results) -> "SetReport":
        """Replace the results with others for the same cases, and keep the verdicts."""
        pairs = zip(self.verdicts, results.cases, strict=True)
        verdicts = [verdict._replace(result=result) for verdict, result in pairs]
        return self._replace(results=results, verdicts=verdicts)

    def count_lines(self) -> list[str]:
        """Write a line that counts the grades, and one that counts the baseline's tags."""
        lines = []
        if self.results.cases:
            grades = Counter(result.grade for result in self.results.cases)
            lines.append(f"Cases: {_counts_text(grades)}")
        if self.has_baseline:
            tags: Counter[str] = Counter()
            for verdict in self.verdicts:
                tags.update(verdict.tags)
            if self.removed:
                tags["removed"] = len(self.removed)
            if_no_tags = "no regression" if signed_text(self.change.points or 0) else "no change"
            lines.append(f"Against the baseline: {_counts_text(tags) or if_no_tags}")
        return lines


def not_compared_text(reports: Sequence[SetReport]) -> str:
    """Count what could not be compared with the baseline. The text is empty if there is nothing."""
    mismatches: list[Mismatch] = []
    for report in reports:
        mismatches += report.mismatches
    return count_mismatches(mismatches)


class _Failure(NamedTuple):
    reason: str  # for this case
    group: str = ""  # what the set's summary says of all such cases, if anything


def decide(
    report: SetReport, minimums: Minimums, comparison: SetComparison | None = None
) -> SetReport:
    """Add the verdicts to a report that has only its results."""
    results = report.results
    is_gated = comparison is not None or minimums != Minimums()
    set_failure = _set_failure(results, minimums.for_set, comparison, is_gated)
    verdicts = []
    failing: dict[str, list[str]] = {}
    for result in results.cases:
        compared = CaseComparison(baseline_score=result.baseline)
        if comparison is not None:
            compared = comparison.cases[result.case.key]
        failure = _case_failure(result, compared, minimums, is_set_low=bool(set_failure))
        if failure.group:
            failing.setdefault(failure.group, []).append(result.case.label)
        result = replace(result, baseline=compared.baseline_score)
        verdicts.append(CaseVerdict(result, compared.tags, failure.reason))

    failures = [results.report_error]
    for group, names in failing.items():
        failures.append(f"{pluralize(len(names), 'case')} {group}: {quoted_list(names)}")
    notes = list(results.notes)
    if comparison is not None:
        failures.append(comparison.set_drop)
        notes += comparison.notes
    failures.append(set_failure)
    if comparison is not None or minimums.for_case is not None:
        notes += _unchecked_call_notes(report)
    return report._replace(
        results=results._replace(cases=[verdict.result for verdict in verdicts], notes=notes),
        verdicts=verdicts,
        failures=[failure for failure in failures if failure],
        is_gated=is_gated,
        has_baseline=comparison is not None,
        removed=comparison.removed if comparison else (),
        missable_drop=comparison.missable_drop if comparison else None,
    )


def _case_failure(
    result: CaseResult, compared: CaseComparison, minimums: Minimums, *, is_set_low: bool
) -> _Failure:
    """Say why the case fails the gate. The reason is empty if it does not."""
    outcome = result.outcome
    if outcome.status is Status.NO_ANSWER:
        return _Failure("run it without --rescore", group="could not be scored again")
    if compared.regression:
        group = "became flaky" if Tag.FLAKY in compared.tags else "regressed"
        return _Failure(compared.regression, group)
    if outcome.status is Status.EVALUATOR_ERROR:
        return _Failure("an evaluator failed", group="crashed or could not be scored")
    if outcome.status is Status.CRASHED and not compared.is_crash_allowed:
        return _Failure("it crashed", group="crashed or could not be scored")
    shortfall = _shortfall(_judged_outcome(result, compared), "--min-case-score", minimums.for_case)
    if shortfall:
        return _Failure(shortfall, group=f"did not reach --min-case-score {minimums.for_case:g}")
    if compared.share_of_set_drop:
        return _Failure(compared.share_of_set_drop)
    if is_set_low:
        return _Failure(_shortfall(outcome, "--min-score", minimums.for_set))
    return _Failure(reason="")


def _judged_outcome(result: CaseResult, compared: CaseComparison) -> Outcome:
    """Return the outcome that must reach a minimum. With retries, that is the best run."""
    if compared.is_judged_by_best_run:
        return max(result.runs, key=lambda run: (not run.is_incomplete, run.score or 0))
    return result.outcome


def _shortfall(outcome: Outcome, flag: str, minimum: float | None) -> str:
    """Say how the outcome misses the minimum. The text is empty if it does not."""
    if minimum is None:
        return ""
    if outcome.is_incomplete:
        return f"it lacks a score for {flag}"
    if outcome.score is None or outcome.reaches(minimum):
        return ""
    return f"{_score_below(outcome.score, minimum)} is under {flag} {minimum:g}"


def _set_failure(
    results: Results, minimum: float | None, comparison: SetComparison | None, is_gated: bool
) -> str:
    """Say why the set's mean fails the gate. The text is empty if it does not."""
    if results.mean is None:
        # Users run a case that expects nothing to see the agent's answer. That is not a failure.
        is_trial = not is_gated and any(each.outcome.expects_nothing for each in results.cases)
        return "" if is_trial else "nothing was scored"
    if minimum is None:
        return ""
    incomplete = 0
    for result in results.cases:
        compared = comparison.cases[result.case.key] if comparison else CaseComparison()
        if _judged_outcome(result, compared).is_incomplete:
            incomplete += 1
    if incomplete:
        return f"--min-score is not met: {pluralize(incomplete, 'case')} could not be scored"
    if round(results.mean, 8) < minimum:
        return f"the mean, {_score_below(results.mean, minimum)}, is under --min-score {minimum:g}"
    return ""


def _score_below(score: float, minimum: float) -> str:
    """Write the score with enough digits to show that it is under the minimum."""
    text = score_text(score)
    return text if float(text) < minimum else f"{score:.8g}"


def _unchecked_call_notes(report: SetReport) -> list[str]:
    cases = report.results.cases
    names = [each.case.label for each in cases if _has_unchecked_calls(each, report.evaluators)]
    if not names:
        return []
    return [
        f"The agent's tool calls were not checked in {quoted_list(names)}, where none are "
        'expected. Add them, or switch on "wholeAnswer" in Same answer to fail on them.'
    ]


def _has_unchecked_calls(result: CaseResult, evaluators: Mapping[str, Evaluator]) -> bool:
    """Whether only Same answer scored the case, and passed tool calls although none is expected."""
    for score in result.outcome.scores:
        evaluator = evaluators.get(score.evaluator)
        if evaluator is None or not evaluator.is_same_answer:
            return False
    view = try_read_case(result.case.node.peek(), result.format)
    if view is None or view.expected_calls:
        return False
    for run in result.runs:
        answer = read_answer(run.output, run.calls, view)
        if run.score == 100 and any(message.calls for message in answer.messages):
            return True
    return False


def _counts_text(counts: Counter[Any]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
