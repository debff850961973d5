"""What the editor's panes show of the latest results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._base.styled import Span
from evalset._document.state import DocumentCase
from evalset._json.values import Json
from evalset._model.equivalence import equal
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.status import summary_status
from evalset_tui.shell.base_session import LastScore
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset._model.answer_reader import Reply
    from evalset._model.messages import ChatMessage


class ResultDisplay:
    def __init__(self, session: Session) -> None:
        self._session, self._latest = session, session.service(LatestResults)
        self._rows: list[Row] = []
        self._rows_for: tuple[object, object, Json] = (None, None, None)
        session.badges.append(self._badge)
        session.statuses.append(self._status)
        session.extra_rows.append(self._actual_rows)
        session.actual_answer = self._fresh_answer
        session.raw_answer = self._raw_answer
        session.last_score = self._last_score
        session.last_reply = self._last_reply
        self._reply: Reply | None = None
        self._reply_for: tuple[object, Json] = (None, None)  # the result and the case's inputs

    def _badge(self, case: DocumentCase) -> Span | None:
        return status.short_badge if (status := self._latest.status(case)) else None

    def _status(self) -> Span | None:
        text, style = summary_status(self._latest.counts())
        return (text, style) if text else None

    def _actual_rows(self) -> list[Row]:
        case, view = self._session.case, self._session.view
        if not (case and view and (status := self._latest.status(case))):
            return []
        entry, expected = self._latest.entries[case.key], [view.response.value, view.output.value]
        old_entry, old_status, old_expected = self._rows_for
        if entry is not old_entry or status != old_status or not equal(expected, old_expected):
            from evalset_tui.features.runs.actual_rows import actual_rows

            trend = self._latest.trend(case.key)
            self._rows = actual_rows(view, entry, status, trend, self._session.document.evaluators)
            self._rows_for = (entry, status, expected)
        return self._rows

    def _raw_answer(self, case: DocumentCase) -> str:
        result = self._latest.result(case.key)
        return "" if result is None else repr((result.outcome.output, result.outcome.calls))

    def _last_score(self, evaluator_id: str) -> LastScore | None:
        from evalset._features.runs.results import score_text

        case, result = self._session.case, self._latest.selected
        status = case and self._latest.status(case)
        if result is None or status is None:
            return None
        for score in result.outcome.scores:
            if score.evaluator == evaluator_id:
                reason = score.reason or result.outcome.cause
                return LastScore(score_text(score.value), reason, status.stale_reason)
        return None

    def _last_reply(self) -> Reply | None:
        """Read the answer to the selected case, unless its input may have changed since the run."""
        result, view = self._latest.selected, self._session.view
        if result is None or view is None or result.outcome.output is None:
            return None
        inputs = view.raw.get("inputs")
        if result is not self._reply_for[0] or inputs is not self._reply_for[1]:
            from evalset._features.runs.answer import has_same_input, recorded_reply

            is_known = not self._latest.is_of_unknown_case(result.case.key)
            is_fresh = is_known and has_same_input(view, result.case.node.value)
            outcome = result.outcome
            self._reply = recorded_reply(outcome, outcome.trace) if is_fresh else None
            self._reply_for = (result, inputs)
        return self._reply

    def _fresh_answer(self) -> list[ChatMessage]:
        """The answer to the selected case, unless its input may have changed since the run."""
        from evalset._features.runs.answer import as_history, has_same_input

        result, view = self._latest.selected, self._session.view
        if not (result and view) or self._latest.is_of_unknown_case(result.case.key):
            return []
        return as_history(result.outcome) if has_same_input(view, result.case.node.value) else []
