"""The selected case's key facts, and which of them the agent's last answer met."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset._model.key_facts import FactResult


def facts_evaluator_id(session: Session) -> str | None:
    """Return the id of the evaluator for which the selected case has a list of key facts."""
    ids = session.view.criteria.fact_ids() if session.view else []
    return ids[0] if ids else None


def is_editing_answer(session: Session) -> bool:
    """Tell whether the open field is a text of the expected response or output."""
    opened, row, view = session.field, session.row, session.view
    if opened is None or row is None or view is None:
        return False
    if row.turn and row.part:
        return row.turn.section == "expected" and row.part.kind == "text"
    output_path = view.output.path
    return opened.field.path[: len(output_path)] == output_path


class LastFactResults:
    """Remembers which key facts the last answer met, until the facts or the answer change."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._checked_entry: object = None
        self._checked_reply: object = None
        self._results: list[FactResult] = []

    @property
    def results(self) -> list[FactResult]:
        """Check the facts as they are now against the agent's last answer, if there is one."""
        session = self._session
        evaluator_id = facts_evaluator_id(session)
        reply = session.last_reply() if evaluator_id else None
        if session.view is None or evaluator_id is None or reply is None:
            return []
        entry = session.view.criteria.entries[evaluator_id]
        if entry is not self._checked_entry or reply is not self._checked_reply:
            from evalset._model.case_facts import readable_facts
            from evalset._model.key_facts import check_facts

            facts = readable_facts(entry)
            evaluator = session.document.evaluators.get(evaluator_id)
            never_called = evaluator.never_called if evaluator else []
            inputs = session.view.raw.get("inputs")
            self._results = check_facts(facts, reply, never_called, inputs) if facts else []
            self._checked_entry = entry
            self._checked_reply = reply
        return self._results

    @property
    def has_missed_facts(self) -> bool:
        return any(not result.is_met for result in self.results)
