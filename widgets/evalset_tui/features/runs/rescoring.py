"""Refreshing a stale score from the last answer, without calling the agent."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.styled import Span
from evalset._document.state import CaseKey, DocumentCase
from evalset._json.tree import Node
from evalset._model.criteria import CaseCriteria
from evalset._model.header import evaluator_ids
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.service import Runs
from evalset_tui.shell.agent_runner import AgentRunner, wait_for
from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset._features.runs.rescore import Rescore


class _ScoreInputs(NamedTuple):
    """All that a case's score depends on, apart from the answer."""

    node: Node
    attached: list[str]
    evaluator_files: object


def new_rescore(
    session: Session, cases: Sequence[DocumentCase], evaluators: Collection[str] | None = None
) -> Rescore:
    from evalset._features.runs.rescore import Rescore
    from evalset._features.runs.run import RunOptions

    runner = session.service(AgentRunner)
    runner.require_runnable()
    latest = session.service(LatestResults)
    last_results = {}
    for case in cases:
        entry = latest.entries.get(case.key)
        # A results file lacks the case as it ran, so its answer may be to another input.
        if entry and not latest.is_for_other_version(case.key):
            last_results[case.key] = entry.result
    if evaluators is None:
        evaluators = evaluator_ids(session.document.state.header)
    # No cases are passed, because scoring again does not simulate their tools or inputs.
    own_model = runner.own_model(cases=(), evaluators=evaluators)
    # With an empty entry point, each result keeps the one that gave its answer.
    options = RunOptions(entry_point="", evaluators=evaluators, own_model=own_model)
    return Rescore(session.document, cases, last_results, options, runner.warm)


class AutomaticRescoring:
    """Scores a case again after an edit, if that costs nothing: no judge, and no custom code."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._latest = session.service(LatestResults)
        self._last_seen: object = None  # the state and revision that `_on_refresh` last looked at
        self._tried: dict[CaseKey, _ScoreInputs] = {}  # each version is tried only once
        self._prepared_for: object = None  # the open field for which the runner was started
        self._is_working = False
        self._is_stopped = False
        self._run: Rescore | None = None
        self._latest.on_restored = self._skip_stale_cases
        session.watchers.append(self._on_refresh)
        session.statuses.append(self._status)
        session.cleanups.append(self._close_run)

    def stop(self) -> None:
        """Stop scoring, so that a run that the user asked for can start."""
        self._is_stopped = True

    def _skip_stale_cases(self) -> None:
        """Mark the cases that are already stale as tried: opening a set must not start a run."""
        self._tried = {case.key: self._score_inputs(case) for case in self._latest.stale_cases()}

    def _close_run(self) -> None:
        if self._run:
            self._run.close()

    def _status(self) -> Span | None:
        return ("scoring again…", "muted") if self._run else None

    def _on_refresh(self) -> None:
        session = self._session
        if not self._latest.entries or session.document.read_only or self._is_working:
            return
        if session.service(Runs).is_running:
            return
        if session.field:
            self._prepare_while_typing()
            return
        now = (session.document.state, self._latest.revision)
        if now != self._last_seen and self._latest.counts()["stale"]:
            self._is_working = True
            self._is_stopped = False
            session.start("rescore", self._rescore_edited_cases)
        self._last_seen = now

    def _prepare_while_typing(self) -> None:
        """Start the runner now, so that it has imported the SDK when the user leaves the field."""
        session = self._session
        case = session.case
        if session.field is self._prepared_for or case is None:
            return
        status = self._latest.status(case)
        if status and status.stale_reason:
            self._prepared_for = session.field
            session.start("prepare to rescore", partial(self._prepare_for, case))

    async def _prepare_for(self, case: DocumentCase) -> None:
        await self._session.app.painted()
        runner = self._session.service(AgentRunner)
        rescorable = await asyncio.to_thread(self._rescorable, [case])
        if rescorable:
            with suppress(EvalSetError):  # the error is reported if the case is scored again
                runner.prepare()

    async def _rescore_edited_cases(self) -> None:
        session = self._session
        try:
            cases = [] if self._is_stopped else self._take_edited_cases()
            if cases:
                run = new_rescore(session, cases, self._evaluators_of(cases))
                await self._rescore(run)
        except EvalSetError as error:
            session.say(f"The score could not be refreshed: {error}", "warning")
        finally:
            self._is_working = False
            self._run = None
        session.refresh()

    async def _rescore(self, run: Rescore) -> None:
        from evalset._features.runs.history import RunHistory

        session = self._session
        self._run = run
        with run:
            session.refresh()
            if not await wait_for(run, lambda: self._is_stopped):
                for case in run.cases:  # they can be tried again after the user's run
                    self._tried.pop(case.key, None)
                return
            results = await self._latest.read_results(run)
            await self._latest.add(results, run.state, datetime.now(UTC))
            self._run = None
            session.refresh()
            await session.app.painted()
        history = RunHistory(session.document.path, run.state)
        await asyncio.to_thread(history.record, results, run.snapshot)

    def _take_edited_cases(self) -> list[DocumentCase]:
        """Return the stale cases that can be scored again and are untried. Mark them as tried."""
        untried = []
        for case in self._latest.stale_cases():
            inputs = self._score_inputs(case)
            if self._tried.get(case.key) != inputs:
                self._tried[case.key] = inputs
                untried.append(case)
        return self._rescorable(untried)

    def _rescorable(self, candidates: Sequence[DocumentCase]) -> list[DocumentCase]:
        from evalset._features.runs.rescore import why_not_rescorable

        document = self._session.document
        if not candidates or document.workspace.agent() is None:
            return []
        offline = self._offline_evaluators()
        cases = []
        for case in candidates:
            is_offline = self._evaluators_of([case]) <= offline
            if not is_offline or self._latest.is_for_other_version(case.key):
                continue
            if why_not_rescorable(case, document.format, self._latest.result(case.key)) is None:
                cases.append(case)
        return cases

    def _evaluators_of(self, cases: Sequence[DocumentCase]) -> set[str]:
        """Return the evaluators that score these cases.

        Only those are loaded, because loading a custom evaluator runs its code.
        """
        state = self._session.document.state
        attached = evaluator_ids(state.header)
        used: set[str] = set()
        for case in cases:
            used.update(CaseCriteria(case.node.peek(), state.format).running_evaluators(attached))
        return used

    def _offline_evaluators(self) -> set[str]:
        """Return the ids of the evaluators that never call a model."""
        from evalset._project.evaluator_code import may_call_a_model
        from evalset._project.workspace import Workspace

        workspace = Workspace(self._session.document.path)  # the files as they are now
        root = workspace.run_folder()
        evaluators = workspace.evaluators.items()
        return {id for id, evaluator in evaluators if not may_call_a_model(evaluator, root)}

    def _score_inputs(self, case: DocumentCase) -> _ScoreInputs:
        attached = evaluator_ids(self._session.document.state.header)
        return _ScoreInputs(case.node, attached, self._latest.evaluator_files)
