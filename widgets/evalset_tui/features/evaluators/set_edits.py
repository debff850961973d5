"""Attaches, detaches and weights evaluators. Each edit is one undo step of the set."""

import re
from collections.abc import Sequence

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.document import Document
from evalset._document.transaction import Transaction
from evalset._features.evaluators.attach import AttachPlan, plan_attach, plan_detach
from evalset._json.parse import parse
from evalset._json.values import JsonPath
from evalset._model import evaluator_refs
from evalset._model.header import evaluator_ids
from evalset_tui.features.evaluators.fact_edits import offer_to_fill_gaps
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask_name import AskName

_WEIGHT = re.compile(r"(0|[1-9][0-9]{0,8})(\.[0-9]+)?")


def evaluator_row_path(evaluator_id: str) -> JsonPath:
    return ("+evaluator", evaluator_id)


def criteria_row_path(evaluator_id: str) -> JsonPath:
    return ("+criteria", evaluator_id)


async def attach(
    session: Session, ids: Sequence[str], prefix: str = "", replaced: Sequence[str] = ()
) -> None:
    """Attach evaluators, and detach those that are `replaced`. `prefix` starts the message."""
    document = session.document
    document.require_writable()
    evaluators = [document.evaluators[each] for each in ids]
    for evaluator in evaluators:
        reason = evaluator.why_unusable(document.format)
        if reason:
            raise EvalSetError(f"{evaluator.name} cannot be attached: {reason}.")
    names = ", ".join(evaluator.name for evaluator in evaluators)

    def work(transaction: Transaction) -> AttachPlan:
        plan = plan_attach(document, *evaluators)
        plan.apply(transaction)
        # Detach afterwards, because the old evaluators may hold the only copy of an expectation.
        for old_id in replaced:
            plan_detach(Document(transaction.state, document.path), old_id).apply(transaction)
        return plan

    plan = await session.edit_in_job(f"Attach {names}", work)
    if document.selection.tab == "evaluators":
        session.select_in_case(evaluator_row_path(ids[0]))
    message = f"{prefix}Attached {names}."
    if replaced:
        old_names = ", ".join(document.evaluators[old_id].name for old_id in replaced)
        message += f" Detached {old_names}."
    if any(evaluator.reads_facts for evaluator in evaluators):
        with_facts = len(document.cases) - len(plan.without_facts)
        message += f" Cases with facts: {with_facts:,} of {len(document.cases):,}."
    elif plan.cases:
        message += f" {pluralize(len(plan.cases), 'case')} got criteria."
    if plan.count_without_criteria:
        skipping = pluralize(plan.count_without_criteria, "case")
        message += f" {skipping} without criteria will skip it."
    session.say(message, "warning" if plan.count_without_criteria else "good")
    if plan.without_facts or plan.without_words:
        session.refresh()
        await offer_to_fill_gaps(session, plan.without_facts, plan.without_words)


async def detach(session: Session, evaluator_id: str) -> None:
    document = session.document
    document.require_writable()
    evaluator = document.evaluators.get(evaluator_id)
    name = evaluator.name if evaluator else evaluator_id

    def work(transaction: Transaction) -> AttachPlan:
        plan = plan_detach(document, evaluator_id)
        plan.apply(transaction)
        return plan

    plan = await session.edit_in_job(f"Detach {name}", work)
    message = f"Detached {name}."
    if plan.count_keeping_criteria:
        cases = pluralize(plan.count_keeping_criteria, "case")
        message += f" Its criteria stay, unused, in {cases}: they are the only copy."
    if evaluator_ids(document.state.header):
        session.say(message)
    else:
        session.say(f"{message} Nothing is scored now.", "warning")


async def ask_weight(session: Session, evaluator_id: str) -> None:
    question = "Zero or more. UiPath's command line does not use weights when it scores."
    document = session.document
    text = str(evaluator_refs.weight_of(document.state.header, evaluator_id))
    while True:
        answer = await session.ask(AskName("Weight", question, names=(), initial=text))
        if not answer:
            return
        text = answer
        if _WEIGHT.fullmatch(text):
            break
        question = "✗ Type a number that is zero or more, like 2 or 0.5."
    with document.edit("Change weight") as transaction:
        header = evaluator_refs.with_weight(document.state.header, evaluator_id, parse(text))
        transaction.set_value(None, header)
