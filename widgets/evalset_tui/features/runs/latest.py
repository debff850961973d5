"""Each case's latest result: from a run, from a results file, or from the history."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.memo import Memo
from evalset._document.state import CaseKey, DocumentCase, State
from evalset._model.criteria import CaseCriteria
from evalset._model.header import evaluator_ids
from evalset_tui.features.runs.status import (
    CASE_EDITED,
    EVALUATORS_CHANGED,
    PARTLY_SCORED,
    UNKNOWN_CHANGE,
    ResultStatus,
    trend_bars,
)
from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset._features.runs.fingerprints import StaleCheck
    from evalset._features.runs.results import CaseResult, PastScore, Results
    from evalset._features.runs.run import Run

_POLL_SECONDS = 1.0


class LatestResult(NamedTuple):
    result: CaseResult
    attached: Sequence[str]  # the set's evaluators when it ran
    time: datetime | None  # None for a results file, which also lacks the case as it ran
    is_partial_pass: bool = False  # it passed, but only some of its evaluators ran


class _Restored(NamedTuple):
    """What the history has about a set that was just opened."""

    entries: dict[CaseKey, LatestResult]
    scores: dict[CaseKey, list[PastScore]]
    notes: list[str]
    problem: EvalSetError | None  # why a past run was skipped


class LatestResults:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.entries: dict[CaseKey, LatestResult] = {}
        self.table_cursor: CaseKey | None = None  # the case at which the scores page was closed
        self._notes: list[str] = []
        self._scores: dict[CaseKey, list[PastScore]] = {}  # oldest first
        self._stale_check: StaleCheck | None = None
        self._lock = asyncio.Lock()  # entries are added by one task at a time
        self.revision = 0  # it grows when a result or an evaluator changes
        self.on_restored: Callable[[], None] = lambda: None
        self._memo = Memo()
        # The last result of `counts`, and what it was computed for.
        self._counts: Counter[str] = Counter()
        self._counted_state: State | None = None
        self._counted_revision = 0
        session.start("results", self._restore_and_watch)

    def result(self, key: CaseKey | None) -> CaseResult | None:
        if key is None or key not in self.entries:
            return None
        return self.entries[key].result

    @property
    def selected(self) -> CaseResult | None:
        return self.result(self._session.document.selection.case)

    @property
    def selected_status(self) -> ResultStatus | None:
        case = self._session.case
        return self.status(case) if case else None

    @property
    def results(self) -> Results:
        """The results of the cases that are still in the set."""
        from evalset._features.runs.results import Results

        cases = self._session.document.cases
        results = [self.entries[case.key].result for case in cases if case.key in self.entries]
        return Results(results, self._notes)

    def trend(self, key: CaseKey) -> str:
        """Draw the case's past scores as bars. Runs with another entry point are left out."""
        result = self.result(key)
        entry_point = result.entry_point if result else None
        scores = []
        for past in self._scores.get(key, ()):
            if past.entry_point is None or past.entry_point == entry_point:
                scores.append(past.score)
        return trend_bars(scores)

    def status(self, case: DocumentCase) -> ResultStatus | None:
        entry = self.entries.get(case.key)
        if entry is None:
            return None
        return ResultStatus.of(entry.result, self._stale_reason(case, entry))

    def stale_cases(self) -> list[DocumentCase]:
        if not self.counts()["stale"]:
            return []
        stale = []
        for case in self._session.document.cases:
            status = self.status(case)
            if status and status.stale_reason:
                stale.append(case)
        return stale

    @property
    def evaluator_files(self) -> object:
        """A token that is replaced when an evaluator's file or code changes."""
        return self._stale_check

    async def read_results(self, run: Run) -> Results:
        """Score a run that is over, on the same scales as the earlier runs."""
        from evalset._features.runs.history import RunHistory

        history = RunHistory(self._session.document.path, run.state)
        return await asyncio.to_thread(lambda: run.results(history.percent_scales(run.snapshot)))

    def is_for_other_version(self, key: CaseKey) -> bool:
        """Tell whether the result comes from a file made for another version of the case."""
        entry = self.entries[key]
        assert self._stale_check is not None
        return entry.time is None and not self._stale_check.matches_own_case(entry.result)

    def counts(self) -> Counter[str]:
        """Count the cases by grade. A stale result counts as "stale", and no result as ""."""
        if not self.entries:
            return Counter()

        def label(_position: int, case: DocumentCase) -> str:
            status = self.status(case)
            if status is None:
                return ""
            return "stale" if status.stale_reason else status.grade

        state = self._session.document.state
        if state is not self._counted_state or self.revision != self._counted_revision:
            context = (self.revision, evaluator_ids(state.header))
            self._counts = Counter(self._memo.each("counts", state.cases, label, context))
            self._counted_state = state
            self._counted_revision = self.revision
        return self._counts

    def _stale_reason(self, case: DocumentCase, entry: LatestResult) -> str:
        """Say why the result is stale. Return "" if it is current."""
        from evalset._features.runs.fingerprints import ChangeSinceRun

        assert self._stale_check is not None
        state = self._session.document.state
        edit = self._stale_check.edit_since(case, entry.result)
        if edit is ChangeSinceRun.CASE:
            return CASE_EDITED
        if edit is ChangeSinceRun.OTHER:
            return EVALUATORS_CHANGED if entry.time else UNKNOWN_CHANGE
        attached = evaluator_ids(state.header)
        if attached != entry.attached:
            criteria = CaseCriteria(case.node.peek(), state.format)
            if set(criteria.running_evaluators(attached)) != set(
                criteria.running_evaluators(entry.attached)
            ):
                return EVALUATORS_CHANGED
        return PARTLY_SCORED if entry.is_partial_pass else ""

    async def add(self, results: Results, state: State, time: datetime | None) -> Results:
        """Store the results of a run of `state`. Return them with each case's previous score."""
        from evalset._features.runs.history import add_score
        from evalset._features.runs.results import Status

        async with self._lock:
            added = {}
            compared = []
            for result in results.cases:
                scores = self._scores.get(result.case.key)
                # A result from CI is compared only with its baseline. The last score in the
                # history may come from that same run.
                if scores and result.baseline is None:
                    result = result.with_previous_score(scores[-1])
                compared.append(result)
                # A case without an answer keeps its last result.
                if result.outcome.status is not Status.NO_ANSWER:
                    added[result.case.key] = LatestResult(result, evaluator_ids(state.header), time)
            await self._store(added)
            for key, entry in added.items():
                if past := entry.result.as_past_score():
                    add_score(self._scores.setdefault(key, []), past, entry.result.is_rescored)
            self._notes = results.notes
        return results._replace(cases=compared)

    async def _store(self, added: dict[CaseKey, LatestResult]) -> None:
        """Add entries. A thread first finds the stale ones, so that drawing need not wait."""
        document = self._session.document
        old_check = self._stale_check
        path = document.path
        state = document.state

        def prepare() -> StaleCheck:
            from evalset._features.runs.fingerprints import StaleCheck

            if old_check and old_check.set_path == path and not old_check.is_outdated():
                check = old_check
            else:
                check = StaleCheck(path)
            for key, entry in added.items():
                is_partial = check.is_partial_pass(entry.result, entry.attached)
                added[key] = entry._replace(is_partial_pass=is_partial)
            unchecked = added if check is old_check else self.entries | added
            for key, entry in unchecked.items():
                if case := state.case(key):
                    check.edit_since(case, entry.result)  # the check remembers its answer
            return check

        check = await asyncio.to_thread(prepare)
        if added or check is not self._stale_check:
            self.entries.update(added)
            self._stale_check = check
            self.revision += 1

    def share_tool_calls(self, results: Iterable[CaseResult]) -> None:
        """Let the editor suggest the tools that were called.

        This reads files, which is slow, so call it after the screen is drawn.
        """
        calls = list(chain.from_iterable(result.outcome.calls for result in results))
        if calls:
            self._session.catalog().learn(calls)

    async def _restore_and_watch(self) -> None:
        """Load the last results from the history. Then watch the evaluators' files for changes."""
        async with self._lock:
            await self._session.app.painted()
            await self._restore()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            async with self._lock:
                old_check = self._stale_check
                if old_check:
                    await self._store({})  # this replaces the check if a file changed
                    if self._stale_check is not old_check:
                        self._session.refresh()

    async def _restore(self) -> None:
        session = self._session
        document = session.document
        if document.path is None:
            return
        restored = await asyncio.to_thread(_read_history, document.path, document.state)
        if restored is None:
            return
        self._scores = restored.scores
        self._notes = restored.notes
        await self._store(restored.entries)
        self.on_restored()
        if restored.problem:
            session.say(f"A past run was skipped: {restored.problem}.", "warning")
        session.refresh()
        self.share_tool_calls(entry.result for entry in restored.entries.values())


def _read_history(path: Path, state: State) -> _Restored | None:
    from evalset._project.cache_files import old_scores_file, run_files

    if not (run_files(path) or old_scores_file(path).is_file()):
        return None  # the set never ran, so the slow import below is not needed
    from evalset._features.runs.history import RunHistory

    history = RunHistory(path, state)
    entries = {}
    for key, (result, run) in history.last_results().items():
        entries[key] = LatestResult(result, run.summary.attached, run.summary.time)
    notes = history.runs[0].summary.notes if history.runs else []
    return _Restored(entries, history.scores(), notes, history.recent_problem())
