"""Attaching, detaching and weighting evaluators. Each is one undo step of the set."""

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


def row_path(evaluator_id: str) -> JsonPath:
    return ("+evaluator", evaluator_id)


async def attach(
    session: Session, ids: Sequence[str], prefix: str = "", replaced: Sequence[str] = ()
) -> None:
    document = session.document
    document.require_writable()
    evaluators = [document.evaluators[each] for each in ids]
    for evaluator in evaluators:
        if reason := evaluator.why_unusable(document.format):
            raise EvalSetError(f"{evaluator.name} cannot be attached: {reason}.")
    names = ", ".join(evaluator.name for evaluator in evaluators)

    def work(transaction: Transaction) -> AttachPlan:
        (plan := plan_attach(document, *evaluators)).apply(transaction)
        for each in replaced:  # afterwards, since they may hold the only copy of an expectation
            plan_detach(Document(transaction.state, document.path), each).apply(transaction)
        return plan

    plan = await session.edit_in_job(f"Attach {names}", work)
    if document.selection.tab == "evaluators":
        session.select_in_case(row_path(ids[0]))
    message = f"{prefix}Attached {names}."
    if replaced:
        message += f" Detached {', '.join(document.evaluators[each].name for each in replaced)}."
    if any(evaluator.reads_facts for evaluator in evaluators):
        with_facts = len(document.cases) - len(plan.without_facts)
        message += f" Cases with facts: {with_facts:,} of {len(document.cases):,}."
    elif plan.cases:
        message += f" {pluralize(len(plan.cases), 'case')} got criteria."
    if plan.left:
        message += f" {pluralize(plan.left, 'case')} without criteria will skip it."
    session.say(message, "warning" if plan.left else "good")
    if plan.without_facts or plan.without_words:
        session.refresh()
        await offer_to_fill_gaps(session, plan.without_facts, plan.without_words)


async def detach(session: Session, id: str) -> None:
    document = session.document
    document.require_writable()
    name = document.evaluators[id].name if id in document.evaluators else id

    def work(transaction: Transaction) -> AttachPlan:
        (plan := plan_detach(document, id)).apply(transaction)
        return plan

    plan = await session.edit_in_job(f"Detach {name}", work)
    message = f"Detached {name}."
    if plan.left:
        cases = pluralize(plan.left, "case")
        message += f" Its criteria stay, unused, in {cases}: they are the only copy."
    if evaluator_ids(document.state.header):
        session.say(message)
    else:
        session.say(f"{message} Nothing is scored now.", "warning")


async def ask_weight(session: Session, id: str) -> None:
    question = "Zero or more. UiPath's command line does not use weights when it scores."
    text: str | None = str(evaluator_refs.weight_of(session.document.state.header, id))
    while text := await session.ask(AskName("Weight", question, (), text or "")):
        if _WEIGHT.fullmatch(text):
            with session.document.edit("Change weight") as transaction:
                header = evaluator_refs.with_weight(session.document.state.header, id, parse(text))
                transaction.set_value(None, header)
            return
        question = "✗ Type a number that is zero or more, like 2 or 0.5."
