"""Whether a run passes, and which of its cases fail it. Every report is drawn from this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any, NamedTuple

from evalset._base.text import pluralize, quoted_list
from evalset._document.state import CaseKey
from evalset._features.runs.answer import read_answer
from evalset._features.runs.explanation import ReportLine, explain
from evalset._features.runs.results import CaseResult, Grade, Outcome, Results, Status, score_text
from evalset._json.values import JsonObject
from evalset._model.case_view import try_read_case
from evalset._model.evaluator_kinds import SAME_ANSWER
from evalset._model.evaluators import Evaluator
from evalset._model.tool_criteria import expected_calls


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


class CaseComparison(NamedTuple):
    """One case against the baseline."""

    tags: tuple[Tag, ...] = ()
    baseline_score: float | None = None
    regression: str = ""  # how it got worse, if that fails the gate
    is_known_crash: bool = False


class SetComparison(NamedTuple):
    cases: dict[CaseKey, CaseComparison]
    removed: list[str]  # the names of cases that only the baseline has
    notes: Sequence[str] = ()


class Verdict(NamedTuple):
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
        """Such as "flaky, passed 2 of 3 runs", or "regressed: it dropped by…"."""
        result = self.result
        words = list(self.tags)
        if set(self.tags) <= {Tag.NEW, Tag.EDITED}:  # these do not say how the case did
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
    verdicts: Sequence[Verdict] = ()  # in the order of the results
    failures: Sequence[str] = ()  # why the set fails the gate
    is_gated: bool = False  # by a baseline or a minimum
    has_baseline: bool = False
    removed: Sequence[str] = ()
    not_run: Sequence[str] = ()  # the names of its cases, if the runner left no results

    def notable(self) -> list[Verdict]:
        """The verdicts worth explaining: first those that fail the gate, and then the worst."""
        by_key = {verdict.result.case.key: verdict for verdict in self.verdicts}
        worst_first = [by_key[result.case.key] for result in self.results.worst_first()]
        notable = [verdict for verdict in worst_first if verdict.is_notable]
        return sorted(notable, key=lambda verdict: not verdict.failure)

    def explain(self, verdict: Verdict) -> list[ReportLine]:
        return explain(verdict.result, self.evaluators)

    def with_results(self, results: Results) -> "SetReport":
        """Keep the verdicts, for another view of the same cases."""
        pairs = zip(self.verdicts, results.cases, strict=True)
        verdicts = [verdict._replace(result=result) for verdict, result in pairs]
        return self._replace(results=results, verdicts=verdicts)

    def count_lines(self) -> list[str]:
        """A line with the number of cases of each grade, and one with the baseline's changes."""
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
            lines.append(f"Against the baseline: {_counts_text(tags) or 'no change'}")
        return lines


class _Failure(NamedTuple):
    reason: str  # for this case
    group: str = ""  # what the set's summary says of all such cases, if anything


def decide(
    report: SetReport, minimums: Minimums, comparison: SetComparison | None = None
) -> SetReport:
    """Add the verdicts to a report that has only its results."""
    results = report.results
    is_gated = comparison is not None or minimums != Minimums()
    set_failure = _set_failure(results, minimums.for_set, is_gated)
    verdicts = []
    failing: dict[str, list[str]] = {}
    for result in results.cases:
        compared = CaseComparison(baseline_score=result.baseline)
        if comparison is not None:
            compared = comparison.cases[result.case.key]
        failure = _case_failure(result.outcome, compared, minimums, is_set_low=bool(set_failure))
        if failure.group:
            failing.setdefault(failure.group, []).append(result.case.label)
        result = replace(result, baseline=compared.baseline_score)
        verdicts.append(Verdict(result, compared.tags, failure.reason))

    failures = [results.report_error]
    for group, names in failing.items():
        failures.append(f"{pluralize(len(names), 'case')} {group}: {quoted_list(names)}")
    failures.append(set_failure)
    notes = [*results.notes, *(comparison.notes if comparison else ())]
    if comparison is not None or minimums.for_case is not None:
        notes += _unchecked_call_notes(report)
    return report._replace(
        results=results._replace(cases=[verdict.result for verdict in verdicts], notes=notes),
        verdicts=verdicts,
        failures=[failure for failure in failures if failure],
        is_gated=is_gated,
        has_baseline=comparison is not None,
        removed=comparison.removed if comparison else (),
    )


def _case_failure(
    outcome: Outcome, compared: CaseComparison, minimums: Minimums, *, is_set_low: bool
) -> _Failure:
    if outcome.status is Status.NO_ANSWER:
        return _Failure("run it without --rescore", "could not be scored again")
    if compared.regression:
        group = "became flaky" if Tag.FLAKY in compared.tags else "regressed"
        return _Failure(compared.regression, group)
    if outcome.status is Status.EVALUATOR_ERROR:
        return _Failure("an evaluator failed", "crashed or could not be scored")
    if outcome.status is Status.CRASHED and not compared.is_known_crash:
        return _Failure("it crashed", "crashed or could not be scored")
    shortfall = _shortfall(outcome, "--min-case-score", minimums.for_case)
    if shortfall:
        return _Failure(shortfall, f"did not reach --min-case-score {minimums.for_case:g}")
    if is_set_low:
        return _Failure(_shortfall(outcome, "--min-score", minimums.for_set))
    return _Failure("")


def _shortfall(outcome: Outcome, flag: str, minimum: float | None) -> str:
    """Say how the outcome misses the minimum. The text is empty if it does not."""
    if minimum is None:
        return ""
    if outcome.is_incomplete:
        return f"it lacks a score for {flag}"
    if outcome.score is None or outcome.reaches(minimum):
        return ""
    return f"{_score_below(outcome.score, minimum)} is under {flag} {minimum:g}"


def _set_failure(results: Results, minimum: float | None, is_gated: bool) -> str:
    if results.mean is None:
        # Running a case before it expects anything is how one sees the agent's answer.
        is_trial = not is_gated and any(each.outcome.expects_nothing for each in results.cases)
        return "" if is_trial else "nothing was scored"
    if minimum is None:
        return ""
    incomplete = sum(result.outcome.is_incomplete for result in results.cases)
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
    """Whether the case passed Same answer alone, with tool calls that it does not list."""
    for score in result.outcome.scores:
        evaluator = evaluators.get(score.evaluator)
        if evaluator is None or evaluator.kind is not SAME_ANSWER:
            return False
    view = try_read_case(result.case.node.peek(), result.format)
    if view is None or expected_calls(view):
        return False
    for run in result.runs:
        answer = read_answer(run.output, run.calls, view)
        if run.score == 100 and any(message.calls for message in answer.messages):
            return True
    return False


def _counts_text(counts: Counter[Any]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
