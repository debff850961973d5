"""What the editor's panes show of the latest results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._base.styled import Span
from evalset._document.state import DocumentCase
from evalset._json.values import Json
from evalset._model.equivalence import equal
from evalset_tui.features.runs.latest import LatestResult, LatestResults
from evalset_tui.features.runs.status import ResultStatus, summary_status
from evalset_tui.shell.base_session import LastScore
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset._features.runs.results import CaseResult
    from evalset._model.answer_reader import Reply
    from evalset._model.messages import ChatMessage


class ResultDisplay:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._latest = session.service(LatestResults)
        # The rows of the answer, and what they were made from.
        self._rows: list[Row] = []
        self._rows_entry: LatestResult | None = None
        self._rows_status: ResultStatus | None = None
        self._rows_expected: Json = None
        # The last reply that was read, and what it was read for.
        self._reply: Reply | None = None
        self._reply_result: CaseResult | None = None
        self._reply_inputs: Json = None
        session.badges.append(self._badge)
        session.statuses.append(self._status)
        session.extra_rows.append(self._actual_rows)
        session.actual_answer = self._fresh_answer
        session.answer_search_text = self._raw_answer
        session.last_score = self._last_score
        session.last_reply = self._last_reply

    def _badge(self, case: DocumentCase) -> Span | None:
        status = self._latest.status(case)
        return status.short_badge if status else None

    def _status(self) -> Span | None:
        text, style = summary_status(self._latest.counts())
        return (text, style) if text else None

    def _actual_rows(self) -> list[Row]:
        case = self._session.case
        view = self._session.view
        if case is None or view is None:
            return []
        status = self._latest.status(case)
        if status is None:
            return []
        entry = self._latest.entries[case.key]
        expected = [view.response.value, view.output.value]
        is_current = (
            entry is self._rows_entry
            and status == self._rows_status
            and equal(expected, self._rows_expected)
        )
        if not is_current:
            from evalset_tui.features.runs.actual_rows import actual_rows

            trend = self._latest.trend(case.key)
            self._rows = actual_rows(view, entry, status, trend, self._session.document.evaluators)
            self._rows_entry = entry
            self._rows_status = status
            self._rows_expected = expected
        return self._rows

    def _raw_answer(self, case: DocumentCase) -> str:
        result = self._latest.result(case.key)
        if result is None:
            return ""
        return repr((result.outcome.output, result.outcome.calls))

    def _last_score(self, evaluator_id: str) -> LastScore | None:
        from evalset._features.runs.results import score_text

        result = self._latest.selected
        status = self._latest.selected_status
        if result is None or status is None:
            return None
        for score in result.outcome.scores:
            if score.evaluator == evaluator_id:
                reason = score.reason or result.outcome.cause
                return LastScore(score_text(score.value), reason, status.stale_reason)
        return None

    def _last_reply(self) -> Reply | None:
        """Read the answer to the selected case, unless its input may have changed since the run."""
        result = self._latest.selected
        view = self._session.view
        if result is None or view is None or result.outcome.output is None:
            return None
        inputs = view.raw.get("inputs")
        if result is not self._reply_result or inputs is not self._reply_inputs:
            from evalset._features.runs.answer import has_same_input, recorded_reply

            is_known = not self._latest.is_for_other_version(result.case.key)
            is_fresh = is_known and has_same_input(view, result.case.node.value)
            outcome = result.outcome
            self._reply = recorded_reply(outcome, outcome.trace) if is_fresh else None
            self._reply_result = result
            self._reply_inputs = inputs
        return self._reply

    def _fresh_answer(self) -> list[ChatMessage]:
        """Return the selected case's answer, unless its input may have changed since the run."""
        from evalset._features.runs.answer import as_history, has_same_input

        result = self._latest.selected
        view = self._session.view
        if result is None or view is None or self._latest.is_for_other_version(result.case.key):
            return []
        if not has_same_input(view, result.case.node.value):
            return []
        return as_history(result.outcome)
