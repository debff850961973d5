"""Following the run in progress, and announcing its results."""

from __future__ import annotations

from collections import Counter
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.styled import Span
from evalset._base.text import shorten
from evalset._document.state import State
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.status import ACTUAL, summary_status
from evalset_tui.shell.agent_runner import wait_for
from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset._features.runs.results import Results
    from evalset._features.runs.run import Run


class Runs:
    """The run that the user started. There is one at a time."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.last: Run | None = None  # kept for its log
        self.is_running = False
        self.last_message: Span = ("", "plain")  # how the last run ended
        self.has_failed = False  # the last run wrote no results
        self._is_cancelled = False
        self._has_ended = False  # its results are shown, but saving them may not be finished
        session.statuses.append(self._status)
        session.cleanups.append(self._close_last_run)

    def start(self, run: Run) -> None:
        session = self._session
        self.last = run
        self.is_running = True
        self.has_failed = False
        self._is_cancelled = False
        self._has_ended = False
        session.leave_warning = "Leaving this set cancels its run and discards its scores."
        session.start("run", partial(self._follow, run))

    def cancel(self) -> None:
        self._is_cancelled = True

    def _close_last_run(self) -> None:
        if self.last:
            self.last.close()

    async def _follow(self, run: Run) -> None:
        session = self._session
        latest = session.service(LatestResults)
        try:
            with run:
                if await self._wait(run):
                    results = await latest.read_results(run)
                    with session.app.typeahead.held():  # a quick quit must not lose the record
                        await self.show(results, run.state, datetime.now(UTC))
                        await self._record(results, run)
                else:
                    self._end("The run was cancelled.", "warning")
        except EvalSetError as error:
            self.has_failed = True
            self._end(str(error), "error")
        finally:
            self.is_running = False
            session.leave_warning = ""
        session.refresh()

    async def _wait(self, run: Run) -> bool:
        """Wait for the run, and redraw when it makes progress. Return False if it is cancelled."""
        shown = ""

        def redraw_and_check_cancelled() -> bool:
            nonlocal shown
            if run.progress != shown:
                shown = run.progress
                self._session.refresh()
            return self._is_cancelled

        return await wait_for(run, redraw_and_check_cancelled)

    async def _record(self, results: Results, run: Run) -> None:
        from evalset._features.runs.history import RunHistory

        session = self._session
        history = RunHistory(session.document.path, run.state)
        record = partial(history.record, results, run.snapshot)
        warning = await session.app.jobs.run("Saving the results", record, can_cancel=False)
        if warning:
            message, _ = self.last_message
            self.last_message = (f"{message} {warning}", "warning")
        # The message is shown again, because a slow job's progress replaces it.
        session.say(*self.last_message)

    async def show(self, results: Results, state: State, time: datetime | None = None) -> None:
        """Announce the results of a run that ended at `time`, or else those of a file."""
        session = self._session
        latest = session.service(LatestResults)
        results = await latest.add(results, state, time)
        self.has_failed = False
        self.last_message = _announcement(session, results)
        if time is not None:
            self._has_ended = True
        session.say(*self.last_message)
        if any(result.case.key == session.document.selection.case for result in results.cases):
            session.reveal(ACTUAL)
        session.refresh()
        await session.app.painted()
        latest.share_tool_calls(results.cases)

    def _end(self, message: str, style: str) -> None:
        self.last_message = (message, style)
        if self.has_failed:
            message += f" (see the log with {self._session.key('scores')})"
        self._session.say(message, style)

    def _status(self) -> Span | None:
        if self.is_running and self.last and not self._has_ended:
            return (f"running {self.last.progress}", "warning")
        if self.has_failed:
            return ("✗ run failed", "error")
        return None


def _announcement(session: Session, results: Results) -> Span:
    """Return the message that sums up the results and names the next steps, with its style."""
    from evalset._features.runs.own_model import could_use_own_model
    from evalset._features.runs.results import Status

    grades = Counter[str](result.grade for result in results.cases)
    sentences = [f"{results.summary()}.", *results.metric_notes()]
    if results.report_error:
        sentences.insert(0, f"The cases ran, but {results.report_error.rstrip('.')}.")
    for result in results.cases:
        if result.outcome.failed or result.outcome.status is Status.NO_ANSWER:
            cause = shorten(result.outcome.cause, 200).rstrip(".")
            sentences.append(f"{result.case.label}: {cause}.")
            break
    key = partial(session.key, scope="outline")
    if any(could_use_own_model(result) for result in results.cases):
        sentences.append(f"Or do without a login: {key('judge_model')}.")
    if len(results.cases) > 1 and grades["passed"] < len(results.cases):
        failing = grades["failed"] + grades["flaky"]
        if failing:
            sentences.append(f"{failing:,} failing.")
        sentences.append(f"Go through them with {key('next_failure')}.")
    sentences.append(f"See the scores with {key('scores')}; compare with {key('compare')}.")
    _, style = summary_status(grades)
    if results.report_error:
        style = "error"
    return " ".join(sentences + results.notes), style
