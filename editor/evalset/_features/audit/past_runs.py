"""What the agent's real runs show: its last answers, and whether their wording varies."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.audit.answer import content_of
from evalset._features.audit.rewording import is_prose_field
from evalset._features.runs.history import RunHistory
from evalset._features.runs.rescore import why_not_rescorable
from evalset._features.runs.results import CaseResult, Outcome, Status
from evalset._json.values import Json, get_at
from evalset._model.simulation import Simulation

_RUNS_PER_CASE = 5  # Older runs say little about the agent as it is now.
_WORDINGS_ACROSS_RUNS = 3  # Two wordings may only mean that the agent's code was changed.
_CASES_FOR_WHOLE_AGENT = 2  # If this many cases vary, all cases are assumed to vary.
_WORD_WITH_DIGIT = re.compile(r"[A-Za-z-]*\d[A-Za-z\d-]*")


class PastRuns:
    def __init__(self, document: Document) -> None:
        self._results = _recent_results(document)

    def last_answer(self, case: DocumentCase) -> Outcome | None:
        results = self._results.get(case.key)
        return _newest_answer(results) if results else None

    def last_outputs(self) -> list[Json]:
        """Return the last output of each case that has one."""
        return [_newest_answer(results).output for results in self._results.values()]

    def cases_with_varying_words(self, cases: Iterable[DocumentCase]) -> set[CaseKey]:
        """Find the cases whose answer the agent is likely to word differently next time.

        A case varies if its repeats within one run differ. If several cases vary, within a run or
        from run to run, we assume that the agent rewords all its answers.
        """
        within_a_run, across_runs = set(), set()
        for key, results in self._results.items():
            per_run = [_wordings(_answers(result)) for result in results]
            if any(len(wordings) > 1 for wordings in per_run):
                within_a_run.add(key)
            all_wordings = set().union(*per_run)
            if len(all_wordings) >= _WORDINGS_ACROSS_RUNS:
                across_runs.add(key)
        if len(within_a_run | across_runs) >= _CASES_FOR_WHOLE_AGENT:
            return {case.key for case in cases}
        return within_a_run


def _recent_results(document: Document) -> dict[CaseKey, list[CaseResult]]:
    """Read each case's last real runs, newest first.

    Only runs with the case's current input count, and all must have the same entry point.
    """
    history = RunHistory(document.path, document.state)
    found: dict[CaseKey, list[CaseResult]] = {}
    for run in history.runs:
        wanted = {key for key in run.cases if len(found.get(key, ())) < _RUNS_PER_CASE}
        if run.summary.is_rescored or not wanted:
            continue
        with suppress(EvalSetError):  # A damaged file is skipped.
            for result in history.results(run, wanted).cases:
                newer = found.get(result.case.key, [])
                if _is_comparable(result, newer, document):
                    found[result.case.key] = [*newer, result]
    return found


def _is_comparable(result: CaseResult, newer: Sequence[CaseResult], document: Document) -> bool:
    case = document.state.case(result.case.key)
    if case is None or result.is_rescored or not _answers(result):
        return False
    if Simulation(case.node.peek(), document.format).inputs.is_on:
        return False  # Each run had a different input.
    entry_point = newer[0].entry_point if newer else None
    return why_not_rescorable(case, document.format, result, entry_point) is None


def _newest_answer(results: Sequence[CaseResult]) -> Outcome:
    return _answers(results[0])[0]


def _answers(result: CaseResult) -> list[Outcome]:
    finished = [run for run in result.runs if run.status not in (Status.CRASHED, Status.SUSPENDED)]
    return [run for run in finished if run.output is not None]


def _wordings(answers: Iterable[Outcome]) -> set[tuple[str, ...]]:
    wordings = [_wording(answer.output) for answer in answers]
    return {wording for wording in wordings if wording}


def _wording(output: Json) -> tuple[str, ...]:
    """List the words of an answer.

    A word with a digit becomes "0", because it is a value, such as the time or a new id.
    """
    content = content_of(output)
    prose_fields = [path for path in content.fields if is_prose_field(get_at(output, path))]
    words = []
    for path in content.texts + prose_fields:
        text = str(get_at(output, path))
        words += _WORD_WITH_DIGIT.sub("0", text).split()
    return tuple(words)
