"""The run in progress, and each case's last result."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import shorten
from evalset._document.state import Case, CaseKey
from evalset._json.tree import Node
from evalset._model.equivalence import equal
from evalset_tui.shell.rows import Note
from evalset_tui.shell.session import Session
from evalset_tui.ui.line_view import Span

if TYPE_CHECKING:
    from evalset._features.runs.results import CaseResult, Results
    from evalset._features.runs.run import Options, Run
    from evalset._model.messages import Message


class Runs:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.by_case: dict[CaseKey, CaseResult] = {}
        self.notes: list[str] = []
        self.last: Run | None = None  # kept for its log
        self.is_running = False
        self.last_message: Span = ("", "plain")  # how the last run ended
        self.has_failed = False  # it wrote no results
        self.entry_point: str | None = None  # the one that the user chose
        self._cancelled = asyncio.Event()
        self._compared: dict[CaseKey, tuple[Node, bool]] = {}
        session.badges.append(self._badge)
        session.statuses.append(self._status)
        session.notes.append(self._notes)
        session.actual_answer = self.fresh_answer
        session.cleanups.append(lambda: self.last.close() if self.last else None)

    @property
    def selected(self) -> CaseResult | None:
        key = self._session.document.selection.case
        return None if key is None else self.by_case.get(key)

    @property
    def results(self) -> Results:
        """Of the cases that are still in the set."""
        from evalset._features.runs.results import Results

        found = (self.by_case.get(case.key) for case in self._session.document.cases)
        return Results([result for result in found if result], self.notes)

    def is_stale(self, case: Case) -> bool:
        ran = self.by_case[case.key].case.node
        if case.node is ran:
            return False
        known = self._compared.get(case.key)
        if known is None or known[0] is not case.node:
            # Quick, since `equal` skips the parts that both values share.
            known = self._compared[case.key] = (case.node, not equal(case.node.value, ran.value))
        return known[1]

    def fresh_answer(self) -> list[Message]:
        """The answer to the selected case, unless its input has changed since the run."""
        from evalset._features.runs.answer import as_history, has_same_input

        result, view = self.selected, self._session.view
        if result and view and has_same_input(view, result.case.node.value):
            return as_history(result.outcome)
        return []

    def start(self, cases: Sequence[Case], options: Options) -> None:
        from evalset._features.runs.run import Run

        self.last = Run(self._session.document, cases, options)
        self.is_running, self.has_failed = True, False
        self._cancelled.clear()
        self._session.leave_warning = "Leaving this set cancels its run and discards its scores."
        self._session.start("run", partial(self._follow, self.last))

    def cancel(self) -> None:
        self._cancelled.set()

    async def _follow(self, run: Run) -> None:
        from evalset._features.runs.run import POLL_SECONDS

        session = self._session
        try:
            with run:
                shown = ""
                while not self._cancelled.is_set() and not run.poll():
                    if run.progress != shown:
                        shown = run.progress
                        session.refresh()
                    await asyncio.sleep(POLL_SECONDS)
                if self._cancelled.is_set():
                    self.last_message = ("The run was cancelled.", "warning")
                else:
                    self.last_message = self.add_results(await asyncio.to_thread(run.results))
        except EvalSetError as error:
            self.has_failed, self.last_message = True, (str(error), "error")
        finally:
            self.is_running, session.leave_warning = False, ""
        message, style = self.last_message
        if self.has_failed:
            message += f" (see the log with {session.key('scores')})"
        session.say(message, style)
        session.refresh()

    def add_results(self, results: Results) -> Span:
        """Store the results, and return the message that announces them."""
        self.notes, self.has_failed = results.notes, False
        for result in results.cases:
            key = result.case.key
            if (before := self.by_case.get(key)) and (past := before.as_past_score()):
                result = result.after(past)
            self.by_case[key] = result
            self._compared.pop(key, None)
        added = results._replace(cases=[self.by_case[each.case.key] for each in results.cases])
        failed = next((each.outcome for each in added.cases if each.outcome.failed), None)
        sentences = [f"{added.summary()}.", *added.metric_notes()]
        if results.report_error:
            sentences.insert(0, f"The cases ran, but {results.report_error.rstrip('.')}.")
        if failed:
            sentences.append(f"{failed.name}: {shorten(failed.cause, 200).rstrip('.')}.")
        scores_key, compare_key = map(self._session.key, ("scores", "compare"))
        sentences.append(f"See the scores with {scores_key}; compare with {compare_key}.")
        style = score_style(added.mean, bool(failed or results.report_error))
        return " ".join(sentences + results.notes), style

    def _badge(self, case: Case) -> Span | None:
        if (result := self.by_case.get(case.key)) is None:
            return None
        if self.is_stale(case):
            return f"({result.outcome.verdict})", "muted"
        return result.outcome.verdict, score_style(result.outcome.score, result.outcome.failed)

    def _status(self) -> Span | None:
        if self.is_running and self.last:
            return (f"running {self.last.progress}", "warning")
        return ("run failed", "error") if self.has_failed else None

    def _notes(self, case: Case | None) -> list[Note]:
        if case is None or (result := self.by_case.get(case.key)) is None:
            return []
        from evalset._features.runs.outcome import score_text

        outcome, view = result.outcome, self._session.view
        path = view.prompt.path if view and view.prompt else ()  # the row that a case opens on
        if self.is_stale(case):
            text = f"Last run: {outcome.verdict}, stale since the case was edited"
            return [Note(path, text, "muted")]
        if outcome.error:
            text = f"Last run: {outcome.status}: {outcome.cause}"
            return [Note(path, text, "error" if outcome.failed else "warning")]
        change = result.change.strip("()")
        if change and not result.is_comparable:
            change += ", not comparable"
        facts = [f"Last run: {outcome.verdict}" + (f" ({change})" if change else "")]
        facts += [f"{score.name} {score_text(score.value)}" for score in outcome.scores]
        return [Note(path, " · ".join(facts), "muted")]


def score_style(score: float | None, failed: bool = False) -> str:
    return "error" if failed else "good" if score == 100 else "warning"
