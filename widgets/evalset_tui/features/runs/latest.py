"""Each case's latest result: from a run, from a results file, or from the history."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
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
    is_partial_pass: bool = False


class _Restored(NamedTuple):
    entries: dict[CaseKey, LatestResult]
    scores: dict[CaseKey, list[PastScore]]
    notes: list[str]
    problem: EvalSetError | None


class LatestResults:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.entries: dict[CaseKey, LatestResult] = {}
        self.table_cursor: CaseKey | None = None
        self._notes: list[str] = []
        self._scores: dict[CaseKey, list[PastScore]] = {}  # oldest first
        self._check: StaleCheck | None = None
        self._lock = asyncio.Lock()  # entries are added by one task at a time
        self.revision = 0  # it grows when a result or an evaluator changes
        self.on_restored: Callable[[], None] = lambda: None
        self._memo = Memo()
        self._counted: tuple[State | None, int, Counter[str]] = (None, 0, Counter())
        session.start("results", self._restore_and_watch)

    def result(self, key: CaseKey | None) -> CaseResult | None:
        return entry.result if key is not None and (entry := self.entries.get(key)) else None

    @property
    def selected(self) -> CaseResult | None:
        return self.result(self._session.document.selection.case)

    @property
    def selected_status(self) -> ResultStatus | None:
        case = self._session.case
        return self.status(case) if case else None

    @property
    def results(self) -> Results:
        """Of the cases that are still in the set."""
        from evalset._features.runs.results import Results

        found = (self.result(case.key) for case in self._session.document.cases)
        return Results(list(filter(None, found)), self._notes)

    def trend(self, key: CaseKey) -> str:
        """Only of the runs with the entry point that it last ran with."""
        same = {None, result.entry_point if (result := self.result(key)) else None}
        scores = self._scores.get(key, ())
        return trend_bars([each.score for each in scores if each.entry_point in same])

    def status(self, case: DocumentCase) -> ResultStatus | None:
        if (entry := self.entries.get(case.key)) is None:
            return None
        return ResultStatus.of(entry.result, self._change_since(case, entry))

    def stale_cases(self) -> list[DocumentCase]:
        if not self.counts()["stale"]:
            return []
        statuses = [(case, self.status(case)) for case in self._session.document.cases]
        return [case for case, status in statuses if status and status.stale_reason]

    @property
    def evaluator_files(self) -> object:
        """A token that is replaced when an evaluator's file or code changes."""
        return self._check

    async def read_results(self, run: Run) -> Results:
        """Score a run that is over, on the same scales as the earlier runs."""
        from evalset._features.runs.history import RunHistory

        history = RunHistory(self._session.document.path, run.state)
        return await asyncio.to_thread(lambda: run.results(history.percent_scales(run.snapshot)))

    def is_of_unknown_case(self, key: CaseKey) -> bool:
        """Is its result from a file that was written for another version of the set?"""
        entry = self.entries[key]
        assert self._check is not None
        return entry.time is None and not self._check.matches_own_case(entry.result)

    def counts(self) -> Counter[str]:
        """The number of results that are "stale", and of the others by grade."""
        if not self.entries:
            return Counter()

        def label(_: int, case: DocumentCase) -> str:
            status = self.status(case)
            return "" if status is None else "stale" if status.stale_reason else status.grade

        state = self._session.document.state
        context = (self.revision, evaluator_ids(state.header))
        if self._counted[0] is not state or self._counted[1] != self.revision:
            counts = Counter(self._memo.each("counts", state.cases, label, context))
            self._counted = (state, self.revision, counts)
        return self._counted[2]

    def _change_since(self, case: DocumentCase, entry: LatestResult) -> str:
        from evalset._features.runs.fingerprints import ChangeSinceRun

        assert self._check is not None
        state = self._session.document.state
        edit = self._check.edit_since(case, entry.result)
        if edit is ChangeSinceRun.CASE:
            return CASE_EDITED
        if edit is ChangeSinceRun.OTHER:
            return EVALUATORS_CHANGED if entry.time else UNKNOWN_CHANGE
        if (attached := evaluator_ids(state.header)) != entry.attached:
            running = CaseCriteria(case.node.peek(), state.format).running
            if set(running(attached)) != set(running(entry.attached)):
                return EVALUATORS_CHANGED
        return PARTLY_SCORED if entry.is_partial_pass else ""

    async def add(self, results: Results, state: State, time: datetime | None) -> Results:
        """`state` is the set that was run. Returns the results compared with the last ones."""
        from evalset._features.runs.history import add_score
        from evalset._features.runs.results import Status

        async with self._lock:
            added = {}
            compared = []
            for result in results.cases:
                # One from CI has its baseline, and may itself be the last run.
                if result.baseline is None and (scores := self._scores.get(result.case.key)):
                    result = result.with_previous_score(scores[-1])
                compared.append(result)
                if result.outcome.status is not Status.NO_ANSWER:  # it keeps its last result
                    added[result.case.key] = LatestResult(result, evaluator_ids(state.header), time)
            await self._store(added)
            for key, entry in added.items():
                if past := entry.result.as_past_score():
                    add_score(self._scores.setdefault(key, []), past, entry.result.is_rescored)
            self._notes = results.notes
        return results._replace(cases=compared)

    async def _store(self, added: dict[CaseKey, LatestResult]) -> None:
        """Staleness is worked out on a thread first, so that drawing finds it ready."""
        document = self._session.document
        old, path, state = self._check, document.path, document.state

        def prepare() -> StaleCheck:
            from evalset._features.runs.fingerprints import StaleCheck

            is_usable = old and old.set_path == path and not old.is_outdated()
            check = old if old and is_usable else StaleCheck(path)
            for key, entry in added.items():
                is_partial = check.is_partial_pass(entry.result, entry.attached)
                added[key] = entry._replace(is_partial_pass=is_partial)
            for key, entry in (added if is_usable else {**self.entries, **added}).items():
                if case := state.case(key):
                    check.edit_since(case, entry.result)
            return check

        check = await asyncio.to_thread(prepare)
        if added or check is not self._check:
            self.entries.update(added)
            self._check, self.revision = check, self.revision + 1

    def share_tool_calls(self, results: Iterable[CaseResult]) -> None:
        """Offer the traced tools wherever one is named. It reads files, so draw first."""
        if calls := [call for result in results for call in result.outcome.calls]:
            self._session.catalog().learn(calls)

    async def _restore_and_watch(self) -> None:
        session, document = self._session, self._session.document
        async with self._lock:
            await session.app.painted()
            if document.path and (
                restored := await asyncio.to_thread(_restore, document.path, document.state)
            ):
                self._scores, self._notes = restored.scores, restored.notes
                await self._store(restored.entries)
                self.on_restored()
                if restored.problem:
                    session.say(f"A past run was skipped: {restored.problem}.", "warning")
                session.refresh()
                self.share_tool_calls(entry.result for entry in restored.entries.values())
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            async with self._lock:
                if check := self._check:
                    await self._store({})
                    if check is not self._check:
                        session.refresh()


def _restore(path: Path, state: State) -> _Restored | None:
    from evalset._project.cache_files import old_scores_file, run_files

    if not (run_files(path) or old_scores_file(path).is_file()):
        return None  # which avoids the slow import below
    from evalset._features.runs.history import RunHistory

    history = RunHistory(path, state)
    last = history.last_results()
    entries = {
        key: LatestResult(result, run.summary.attached, run.summary.time)
        for key, (result, run) in last.items()
    }
    notes = history.runs[0].summary.notes if history.runs else []
    return _Restored(entries, history.scores(), notes, history.recent_problem())
