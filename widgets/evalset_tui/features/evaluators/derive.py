"""Derives tool-call criteria from the expected response."""

from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._model.case_view import read_case
from evalset._model.evaluator_kinds import DERIVED_KEYS, V1_KINDS
from evalset._model.messages import UnreadableError
from evalset._model.tool_criteria import derived_key, with_derived_criteria
from evalset_tui.features.evaluators.file_edits import initial_settings, save_new_evaluator
from evalset_tui.features.evaluators.set_edits import attach
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option


async def derive_criteria(session: Session) -> None:
    """Give the chosen cases the criteria of the attached tool-call evaluators."""
    document = session.document
    document.require_writable()
    if not document.traits.has_criteria:
        raise EvalSetError("Tool-call evaluators need a v1 set: legacy cases have no criteria.")
    evaluators = [evaluator for evaluator in document.context.attached if derived_key(evaluator)]
    if not evaluators:
        await _offer_evaluators(session)
        return

    cases = session.chosen_cases
    values = {}
    for case in cases:
        with suppress(UnreadableError):
            view = read_case(case.node.peek(), document.format, document.selection.owner)
            if view.expected and view.criteria.is_readable:
                values[case.key] = with_derived_criteria(view, evaluators)
    if not values:
        raise EvalSetError("There is no expected response to derive criteria from.")
    before = document.state
    with document.edit("Derive tool-call criteria") as transaction:
        transaction.set_values(values)

    if document.state is before:
        message = "The tool-call criteria already match the expected response."
    else:
        names = ", ".join(evaluator.name for evaluator in evaluators)
        message = f"Derived the criteria of {names} for {pluralize(len(values), 'case')}."
    skipped = len(cases) - len(values)
    if skipped:
        message += f" Skipped {pluralize(skipped, 'case')} without an expected response."
    session.say(message, "good")


async def _offer_evaluators(session: Session) -> None:
    """Offer to attach an evaluator for each derived key, and create those that are missing."""
    # This has the id of the project's first evaluator for each key.
    id_by_key: dict[str | None, str] = {}
    for evaluator in session.document.evaluators.values():
        id_by_key.setdefault(derived_key(evaluator), evaluator.id)
    missing = [key for key in DERIVED_KEYS if key not in id_by_key]
    body = [Paragraph("Every case that has an expected response then gets their criteria.")]
    if missing:
        files = pluralize(len(missing), "new evaluator file")
        body.append(Paragraph(f"This saves {files} now; undo does not delete files.", "muted"))
    options = [Option("Attach evaluators for order, arguments and count", True, "a")]
    if not await session.ask(Choose("No tool-call evaluator is attached", options, body)):
        return

    kinds = {kind.criterion.key: kind for kind in V1_KINDS.values()}
    for key in missing:
        settings = initial_settings(session, kinds[key])
        id_by_key[key] = save_new_evaluator(session, kinds[key], settings).id
    await attach(session, [id_by_key[key] for key in DERIVED_KEYS])
