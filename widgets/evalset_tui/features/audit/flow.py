"""Auditing the open set, applying a remedy, and auditing it again."""

from functools import partial

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.state import Case
from evalset._features.audit.findings import DEFAULT_PASS_SCORE, Group, judge
from evalset._features.audit.remedies import Remedies
from evalset._features.audit.report import threshold_advice
from evalset._features.audit.trials import SetTrials, count_judge_calls, run_trials
from evalset._features.llm.endpoint import Endpoint
from evalset_tui.features.audit.dialog import AuditDialog
from evalset_tui.shell.agent_runner import AgentRunner
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option


class AuditFlow:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._pass_score = DEFAULT_PASS_SCORE  # a raised one lasts until the set is closed

    async def run(self) -> None:
        session, document = self._session, self._session.document
        if document.path is None:
            raise EvalSetError("Save the set first: its evaluators are found by its folder.")
        trials, done = await self._run_trials(), ""
        while True:
            state = document.state
            audit = await session.run_job(
                "Auditing", partial(judge, document, trials, self._pass_score)
            )
            chosen = await session.ask(AuditDialog(audit, done, can_edit=not document.read_only))
            if chosen is None:
                return
            session.require_unchanged(state)
            if isinstance(chosen, Case):
                session.select(chosen.key)
                session.enter("outline")
                return
            if isinstance(chosen, Group):
                done = await self._apply(chosen)
                trials = await self._run_trials()
            else:
                self._pass_score, done = chosen, threshold_advice(chosen)

    async def _run_trials(self) -> SetTrials:
        document = self._session.document
        document.reload_workspace()
        own_model = await self._offer_judges()
        return await self._session.run_job(
            "Auditing", partial(run_trials, document, document.cases, own_model)
        )

    async def _offer_judges(self) -> Endpoint | None:
        """Ask before each audit that could call the user's own model, since calls cost money."""
        session, document = self._session, self._session.document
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
            return runner.own_model((), document.context.evaluator_ids)
        return None

    async def _apply(self, group: Group) -> str:
        """One undo step. Returns what to tell the user."""
        assert group.remedy is not None
        session, document = self._session, self._session.document
        document.require_writable()
        remedies, known = Remedies(document), document.evaluators
        evaluator = remedies.create_files(group.remedy)
        document.reload_workspace()
        await session.edit_in_job(
            remedies.title(group.remedy),
            lambda transaction: remedies.apply(transaction, evaluator, group.findings),
        )
        session.refresh()
        saved = f"Saved {evaluator.path.name}. " if evaluator and evaluator.id not in known else ""
        undo = f"To undo the set's change, close this and press {session.key('undo')}."
        return f"{saved}Applied the remedy and audited again. {undo}"
