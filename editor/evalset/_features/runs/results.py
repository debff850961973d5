"""Outcomes matched to their cases, and the totals for a set."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.text import pluralize
from evalset._document.document import Document
from evalset._document.state import Case
from evalset._features.runs.outcome import Outcome, Score, score_text
from evalset._features.runs.output_file import evaluator_error, read_output
from evalset._model.criteria import CaseCriteria
from evalset._model.messages import Format


class CaseResult(NamedTuple):
    case: Case  # as it was when it ran
    outcome: Outcome
    previous: float | None = None  # its score in the run before

    @property
    def change(self) -> float | None:
        score = self.outcome.score
        return None if score is None or self.previous is None else score - self.previous


class Results(NamedTuple):
    cases: list[CaseResult]
    notes: list[str]  # warnings to show with them

    @property
    def mean(self) -> float | None:
        return mean(result.outcome.score for result in self.cases)

    @property
    def change(self) -> float | None:
        """Of the mean, over the cases that have run before."""
        return mean(result.change for result in self.cases)

    @property
    def evaluators(self) -> list[Score]:
        """Each evaluator's mean, by name."""
        found: dict[str, list[Score]] = {}
        for result in self.cases:
            for score in result.outcome.scores:
                found.setdefault(score.evaluator, []).append(score)
        means = (
            scores[0]._replace(value=mean(each.value or 0 for each in scores), reason="")
            for scores in found.values()
        )
        return sorted(means, key=lambda score: (score.name, score.evaluator))

    def worst_first(self) -> list[CaseResult]:
        def rank(result: CaseResult) -> tuple[bool, float]:
            score = result.outcome.score
            return not result.outcome.failed, -1 if score is None else score

        return sorted(self.cases, key=rank)

    def summary(self) -> str:
        statuses = Counter(result.outcome.status for result in self.cases)
        facts = [pluralize(len(self.cases), "case")]
        if self.mean is not None:
            change = change_text(self.change)
            facts.append(f"mean {score_text(self.mean)}" + (f" ({change})" if change else ""))
        words = {"crashed": "crashed", "error": "with an evaluator error", "unscored": "not scored"}
        facts += [f"{n:,} {words[status]}" for status, n in statuses.items() if status in words]
        return ", ".join(facts)


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def change_text(change: float | None) -> str:
    return f"{round(change, 1):+g}" if change and round(change, 1) else ""


def scale_notes(outcomes: Iterable[Outcome]) -> list[str]:
    names = {
        each.name: 0 for outcome in outcomes for each in outcome.scores if not each.scale_known
    }
    listed = ", ".join(f'"{name}"' for name in names)
    note = (
        f"The scale of {listed} is unknown: no evaluator file was found. "
        "A column is read as 0 to 1 unless it has a score over 1."
    )
    return [note] if names else []


def without_skipped(outcome: Outcome, case: Case, format: Format) -> Outcome:
    """A case that fails gets a row of 0 even for the evaluators that it skips."""
    if not outcome.failed or not (criteria := CaseCriteria(case.node.peek(), format)).is_readable:
        return outcome
    running = criteria.running(score.evaluator for score in outcome.scores)
    used = tuple(s for s in outcome.scores if s.value is not None or s.evaluator in running)
    if outcome.status == "error":
        return outcome._replace(scores=used, error=evaluator_error(used) or outcome.error)
    return outcome._replace(scores=used)


def load_results(data: bytes, name: str, document: Document) -> Results:
    """An output file's results for a set's saved cases. `name` is used in errors."""
    with errors_in(name):
        set_name, outcomes = read_output(data, document.evaluators)
        if not outcomes:
            raise EvalSetError("it contains no results: no case ran")
        pairs = list(zip(match(outcomes, document.saved.cases), outcomes, strict=True))
        format = document.saved.format
        found = [CaseResult(c, without_skipped(outcome, c, format)) for c, outcome in pairs if c]
        unmatched = [f'"{outcome.name}"' for case, outcome in pairs if case is None]
        is_renamed = set_name != document.state.header.get("name")
        has_ids = any(result.outcome.id for result in found)
        names = {case.name for case in document.saved.cases}
        if not found and all(each.id is None and each.name in names for each in outcomes):
            raise EvalSetError(
                f"several cases are named {unmatched[0]}, and the file has no ids to tell them "
                "apart; uipath eval --verbose records ids"
            )
        if not found or (is_renamed and unmatched and not has_ids):
            raise EvalSetError(
                f'these are the results of another set ("{set_name}"): '
                f"its case {unmatched[0]} is not in this one"
            )
    notes = scale_notes(result.outcome for result in found)
    if is_renamed:
        notes.append(f'The results are for a set named "{set_name}".')
    if unmatched:
        listed = ", ".join(unmatched if len(unmatched) <= 5 else [*unmatched[:5], "…"])
        notes.append(f"Left out, as no single case matches: {listed}.")
    return Results(found, notes)


def match(outcomes: Sequence[Outcome], cases: Sequence[Case]) -> list[Case | None]:
    """By id, or else by name. Cases that share a name are matched in order if all of them ran."""
    by_id: dict[str, deque[Case]] = {}
    for case in cases:
        by_id.setdefault(case.id.lower(), deque()).append(case)
    matched: list[Case | None] = []
    for outcome in outcomes:
        candidates = None if outcome.id is None else by_id.get(outcome.id.lower())
        matched.append(candidates.popleft() if candidates else None)
    taken = {case.key for case in matched if case}
    by_name: dict[str, list[Case]] = {}
    for case in cases:
        if case.key not in taken:
            by_name.setdefault(case.name, []).append(case)
    places: dict[str, list[int]] = {}
    for at, outcome in enumerate(outcomes):
        if outcome.id is None:
            places.setdefault(outcome.name, []).append(at)
    for name, positions in places.items():
        if len(positions) == len(by_name.get(name, ())):
            for at, case in zip(positions, by_name[name], strict=True):
                matched[at] = case
    return matched
