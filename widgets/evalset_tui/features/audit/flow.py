"""Auditing the open set, applying a remedy, and auditing it again."""

from functools import partial
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.state import DocumentCase
from evalset._features.audit.findings import DEFAULT_PASS_SCORE, Audit, FindingGroup, make_audit
from evalset._features.audit.remedies import (
    CaseRemedy,
    RemedyKind,
    derive_criteria,
    remedy_title,
    use_key_facts,
)
from evalset._features.audit.report import pass_score_advice
from evalset._features.audit.scoring import ScoredSet, count_judge_calls, score_set
from evalset._features.evaluators.starter import create_starter
from evalset._features.llm.endpoint import Endpoint
from evalset._model.evaluator_kinds import KEY_FACTS
from evalset_tui.editing.migration_offer import migrate_for_facts
from evalset_tui.features.audit.dialog import AuditDialog
from evalset_tui.shell.agent_runner import AgentRunner
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option


class AuditFlow:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._pass_score = DEFAULT_PASS_SCORE  # a higher score is kept until the set is closed

    async def run(self) -> None:
        session = self._session
        document = session.document
        if document.path is None:
            raise EvalSetError("Save the set first: its evaluators are found by its folder.")
        scored = await self._score_set()
        last_change = ""
        while True:
            state = document.state
            audit = await self._make_audit(scored)
            dialog = AuditDialog(audit, last_change, can_edit=not document.read_only)
            chosen = await session.ask(dialog)
            if chosen is None:
                return
            session.require_unchanged(state)
            if isinstance(chosen, DocumentCase):
                session.select(chosen.key)
                session.enter("outline")
                return
            if not isinstance(chosen, FindingGroup):  # it is a new pass score
                self._pass_score = chosen
                last_change = pass_score_advice(chosen)
                continue
            assert chosen.remedy is not None
            if not document.traits.has_criteria:
                if not await migrate_for_facts(session):
                    return
                # The remedies must be made again, for the migrated cases.
                scored = await self._score_set()
                audit = await self._make_audit(scored)
            last_change = await self._apply(audit.remedies_of_kind(chosen.remedy))
            scored = await self._score_set()

    async def _make_audit(self, scored: ScoredSet) -> Audit:
        work = partial(make_audit, self._session.document, scored, self._pass_score)
        return await self._session.run_job("Auditing", work)

    async def _score_set(self) -> ScoredSet:
        document = self._session.document
        document.reload_workspace()
        own_model = await self._offer_judges()
        work = partial(score_set, document, document.cases, own_model)
        return await self._session.run_job("Auditing", work)

    async def _offer_judges(self) -> Endpoint | None:
        """Return the user's own model if the audit may call it, and otherwise None.

        The user is asked before each audit, because calls cost money.
        """
        session = self._session
        document = session.document
        runner = session.service(AgentRunner)
        if not runner.judge_model:
            return None
        count = partial(count_judge_calls, document, document.cases)
        calls = await session.run_job("Auditing", count)
        if not calls:
            return None
        cost = f"about {pluralize(calls, 'call')} to {runner.judge_model}"
        options = [Option("No, call no model", False, "n"), Option(f"Yes, with {cost}", True, "y")]
        if await session.ask(Choose("Try the judges too?", options)):
            return runner.own_model(cases=(), evaluators=document.context.evaluator_ids)
        return None

    async def _apply(self, remedies: list[CaseRemedy]) -> str:
        """Apply remedies of one kind as one undo step. Return what to tell the user."""
        session = self._session
        session.document.require_writable()
        if not remedies:
            return ""
        saved_message = ""
        if remedies[0].kind is RemedyKind.KEY_FACTS:
            saved_message = await self._use_key_facts(remedies)
        else:
            work = partial(derive_criteria, remedies=remedies)
            await session.edit_in_job(remedy_title(remedies), work)
        session.refresh()
        cases = pluralize(len({remedy.case_key for remedy in remedies}), "case")
        undo = f"To undo the set's change, close this and press {session.key('undo')}."
        return f"{saved_message}Applied the remedy to {cases} and audited again. {undo}"

    async def _use_key_facts(self, remedies: list[CaseRemedy]) -> str:
        """Add key facts to the cases. Return a sentence that names any files that were written."""
        document = self._session.document
        existing = [evaluator for evaluator in document.context.attached if evaluator.reads_facts]
        files: list[Path] = []
        if existing:
            evaluator = existing[0]
        else:
            evaluator, files = create_starter(document.workspace, KEY_FACTS)
            document.reload_workspace()
        context = document.context
        work = partial(use_key_facts, remedies=remedies, key_facts_id=evaluator.id, context=context)
        await self._session.edit_in_job(remedy_title(remedies), work)
        if not files:
            return ""
        names = " and ".join(file.name for file in files)
        return f"Saved {names}. "
