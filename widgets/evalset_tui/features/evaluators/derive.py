"""Deriving tool-call criteria from the expected response."""

from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._model.case_view import read_case
from evalset._model.evaluator_kinds import DERIVED_KEYS, V1_KINDS
from evalset._model.messages import UnreadableError
from evalset._model.tool_criteria import derived_key, with_derived_criteria
from evalset_tui.features.evaluators.file_edits import first_settings, write_new
from evalset_tui.features.evaluators.set_edits import attach
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option


async def derive_criteria(session: Session) -> None:

    document = session.document
    document.require_writable()
    if not document.traits.has_criteria:
        raise EvalSetError("Tool-call evaluators need a v1 set: legacy cases have no criteria.")
    evaluators = list(filter(derived_key, document.context.attached))
    if not evaluators:
        await _offer_evaluators(session)
        return
    values, cases = {}, session.chosen_cases
    for case in cases:
        with suppress(UnreadableError):
            view = read_case(case.node.peek(), "v1", document.selection.owner)
            if view.expected and view.criteria.is_readable:
                values[case.key] = with_derived_criteria(view, evaluators)
    if not values:
        raise EvalSetError("There is no expected response to derive criteria from.")
    before = document.state
    with document.edit("Derive tool-call criteria") as transaction:
        transaction.set_values(values)
    names = ", ".join(evaluator.name for evaluator in evaluators)
    message = f"Derived the criteria of {names} for {pluralize(len(values), 'case')}."
    if document.state is before:
        message = "The tool-call criteria already match the expected response."
    if skipped := len(cases) - len(values):
        message += f" Skipped {pluralize(skipped, 'case')} without an expected response."
    session.say(message, "good")


async def _offer_evaluators(session: Session) -> None:

    ids = {derived_key(each): each.id for each in reversed(session.document.evaluators.values())}
    kinds = {kind.criterion.key: kind for kind in V1_KINDS.values()}
    missing = [key for key in DERIVED_KEYS if key not in ids]
    body = [Paragraph("Every case that has an expected response then gets their criteria.")]
    if missing:
        files = pluralize(len(missing), "new evaluator file")
        body.append(Paragraph(f"This saves {files} now; undo does not delete files.", "muted"))
    options = [Option("Attach evaluators for order, arguments and count", True, "a")]
    if await session.ask(Choose("No tool-call evaluator is attached", options, body)):
        for key in missing:
            ids[key] = write_new(session, kinds[key], first_settings(session, kinds[key])).id
        await attach(session, [ids[key] for key in DERIVED_KEYS])
