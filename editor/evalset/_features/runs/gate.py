"""Whether a run passes, and which of its cases fail it. Every report is drawn from this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evalset._base.text import pluralize, quoted_list
from evalset._document.state import CaseKey
from evalset._features.runs.outcome import Outcome, score_text
from evalset._features.runs.results import CaseResult, Results
from evalset._json.values import JsonObject


class Gate(NamedTuple):
    min_score: float | None = None
    min_case_score: float | None = None


class Change(NamedTuple):
    """A case against the baseline."""

    tags: tuple[str, ...] = ()  # such as "regressed", "known failure", "fixed" or "edited"
    baseline: float | None = None
    regression: str = ""
    is_known_crash: bool = False


class SetChanges(NamedTuple):
    cases: dict[CaseKey, Change]
    removed: list[str]  # the names of cases that only the baseline has


class Verdict(NamedTuple):
    result: CaseResult
    tags: tuple[str, ...]
    failure: str  # why the case fails the gate; empty if it does not

    @property
    def is_notable(self) -> bool:
        return bool(self.failure or self.tags or self.result.outcome.score != 100)

    @property
    def sign(self) -> str:
        return "✗" if self.failure else "✓" if self.result.grade == "passed" else "!"

    @property
    def status(self) -> str:
        """Such as "flaky, passed 2 of 3 runs", or "regressed: it dropped by…"."""
        result = self.result
        words = list(self.tags)
        if not words or words[0] in ("new", "edited"):
            words.append(result.grade)
        if result.repeats and result.outcome.score is not None:
            words.append(f"passed {result.passes} of {len(result.runs)} runs")
        return ", ".join(dict.fromkeys(words)) + (f": {self.failure}" if self.failure else "")


class SetReport(NamedTuple):
    file: str
    header: JsonObject
    results: Results
    verdicts: Sequence[Verdict] = ()  # in the order of the results
    failures: Sequence[str] = ()  # why the set fails the gate
    is_gated: bool = False  # by a baseline or a minimum
    has_baseline: bool = False
    removed: Sequence[str] = ()
    not_run: Sequence[str] = ()  # the names of its cases, if the runner left no results

    def notable(self) -> list[Verdict]:
        """Those that fail the gate come first, and then the worst."""
        by_key = {verdict.result.case.key: verdict for verdict in self.verdicts}
        found = (by_key[result.case.key] for result in self.results.worst_first())
        return sorted((each for each in found if each.is_notable), key=lambda v: not v.failure)

    def with_results(self, results: Results) -> "SetReport":
        """The same verdicts, for another view of the same cases."""
        pairs = zip(self.verdicts, results.cases, strict=True)
        verdicts = [verdict._replace(result=result) for verdict, result in pairs]
        return self._replace(results=results, verdicts=verdicts)

    def counts(self) -> Iterator[str]:
        """A line with the number of cases of each grade, and one with the baseline's changes."""
        if grades := Counter(result.grade for result in self.results.cases):
            yield f"Cases: {_counts_text(grades)}"
        tags = Counter(tag for verdict in self.verdicts for tag in verdict.tags)
        tags.update({"removed": len(self.removed)})
        if self.has_baseline:
            yield f"Against the baseline: {_counts_text(+tags) or 'no change'}"


def _counts_text(counts: Counter[Any]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


def judge(
    file: str, header: JsonObject, results: Results, gate: Gate, changes: SetChanges | None = None
) -> SetReport:
    is_gated = changes is not None or gate != Gate()
    set_failure = _set_failure(results, gate.min_score, is_gated)
    verdicts: list[Verdict] = []
    failing: dict[str, list[str]] = {}
    for result in results.cases:
        change = changes.cases[result.case.key] if changes else Change(baseline=result.baseline)
        summary, why = _case_failure(result, change, gate, is_set_low=bool(set_failure))
        if summary:
            failing.setdefault(summary, []).append(result.case.label)
        verdicts.append(Verdict(result._replace(baseline=change.baseline), change.tags, why))
    failures = [
        f"{pluralize(len(names), 'case')} {summary}: {quoted_list(names)}"
        for summary, names in failing.items()
    ]
    failures = list(filter(None, (results.report_error, *failures, set_failure)))
    results = results._replace(cases=[verdict.result for verdict in verdicts])
    report = SetReport(file, header, results, verdicts, failures, is_gated)
    return report._replace(has_baseline=True, removed=changes.removed) if changes else report


def _case_failure(
    result: CaseResult, change: Change, gate: Gate, *, is_set_low: bool
) -> tuple[str, str]:
    """What the summary says of such cases, if anything, and why this one fails the gate."""
    outcome = result.outcome
    if change.regression:
        return "became flaky" if "flaky" in change.tags else "regressed", change.regression
    if outcome.status == "error":
        return "crashed or could not be scored", "an evaluator failed"
    if outcome.status == "crashed" and not change.is_known_crash:
        return "crashed or could not be scored", "it crashed"
    if why := _why_under(outcome, "--min-case-score", gate.min_case_score):
        return f"did not reach --min-case-score {gate.min_case_score:g}", why
    return "", _why_under(outcome, "--min-score", gate.min_score) if is_set_low else ""


def _why_under(outcome: Outcome, flag: str, minimum: float | None) -> str:
    if minimum is not None and outcome.is_incomplete:
        return f"it lacks a score for {flag}"
    if minimum is None or outcome.score is None or outcome.reaches(minimum):
        return ""
    return f"{_below(outcome.score, minimum)} is under {flag} {minimum:g}"


def _set_failure(results: Results, min_score: float | None, is_gated: bool) -> str:
    if results.mean is None:
        # Running a case before it expects anything is how one sees the agent's answer.
        is_trial = not is_gated and any(each.outcome.expects_nothing for each in results.cases)
        return "" if is_trial else "nothing was scored"
    if min_score is None:
        return ""
    if incomplete := sum(result.outcome.is_incomplete for result in results.cases):
        count = pluralize(incomplete, "case")
        return f"--min-score is not met: {count} could not be scored"
    if round(results.mean, 8) < min_score:
        return f"the mean, {_below(results.mean, min_score)}, is under --min-score {min_score:g}"
    return ""


def _below(score: float, minimum: float) -> str:
    """With enough digits to show that it is under the minimum."""
    shown = score_text(score)
    return shown if float(shown) < minimum else f"{score:.8g}"
