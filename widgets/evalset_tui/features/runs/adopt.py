"""Adopting an answer as the expected one, for one case or for many."""

from collections.abc import Sequence
from functools import partial

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._document.conversation_edits import EditedCase
from evalset._document.state import DocumentCase
from evalset._features.runs.adoption import (
    OTHER_COPIES_NOTE,
    AdoptionPlan,
    adopt,
    plan_adoptions,
    reasons_to_doubt,
)
from evalset._features.runs.answer import Answer, read_answer
from evalset._features.runs.results import CaseResult
from evalset._model.call_text import CALL_SIGN
from evalset._model.case_view import CaseView, try_read_case
from evalset._model.equivalence import equal
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import bullet_list

_WHOLE = -1  # stands for the whole answer, in place of the index of one message
_OTHER_VERSION = "the results file is for another version of the case or its evaluators"


def view_of_case(session: Session, case: DocumentCase) -> CaseView | None:
    """Read a case, or return None if it is unreadable.

    For the selected case, the view has the expectation that is on screen.
    """
    if case.key == session.document.selection.case:
        return session.view
    return try_read_case(case.node.value, session.document.format)


async def adopt_answer(
    session: Session, view: CaseView, result: CaseResult, *, whole: bool = False
) -> str | None:
    """Make the answer the expected one. Return a message, or None if the user cancels.

    If the answer has several messages, the user chooses what to adopt, unless `whole` is set.
    """
    session.document.require_writable()
    state = session.document.state
    answer = read_answer(result.outcome.output, result.outcome.calls, view)
    only_message = None
    if not whole and len(answer.messages) > 1:
        choice = await _ask_which_message(session, answer)
        if choice is None:
            return None
        if choice != _WHOLE:
            only_message = choice

    adoption = adopt(view, answer, session.document.evaluators, only_message)
    if equal(adoption.case, view.raw):
        return " ".join(["That is already expected.", *adoption.losses])
    doubts = _reasons_to_doubt(session, view, result)
    if not await _confirm(session, doubts, adoption.losses):
        return None

    session.require_unchanged(state)
    adopted = view.reread(adoption.case)
    focus = adopted.expected[0].path if adopted.expected else adopted.output.path
    what = "the answer" if only_message is None else f"message {only_message + 1}"
    session.apply(f"Adopt {what}", EditedCase(adoption.case, focus))

    also = ", and updated the tool-call criteria" if adoption.has_updated_criteria else ""
    sentences = [f"Adopted {what}{also}."]
    if view.response.differ or view.output.differ:
        sentences.append(OTHER_COPIES_NOTE)
    if len(session.document.state.drafts) < len(state.drafts):
        sentences.append("A draft in the old response was removed.")
    return " ".join(sentences)


async def _confirm(session: Session, doubts: Sequence[str], losses: Sequence[str]) -> bool:
    """Ask before adopting an answer, but only if there is a doubt or a loss."""
    if not doubts and not losses:
        return True
    title = "Adopt this answer?"
    if losses:
        title = f"Adopting: {pluralize(len(losses), 'loss', 'losses')}"
    body = [Paragraph(f"{doubt.capitalize()}.", "warning") for doubt in doubts]
    body += bullet_list(losses)
    options = [Option("Cancel", False, "c"), Option("Adopt it anyway", True, "a")]
    is_confirmed = await session.ask(Choose(title, options, body))
    return bool(is_confirmed)


def _reasons_to_doubt(session: Session, view: CaseView, result: CaseResult) -> list[str]:
    """List the reasons to doubt an answer, including a results file that is for another version."""
    doubts = reasons_to_doubt(view, result)
    if session.service(LatestResults).is_for_other_version(result.case.key):
        doubts.append(_OTHER_VERSION)
    return doubts


async def _ask_which_message(session: Session, answer: Answer) -> int | None:
    count = pluralize(len(answer.messages), "message")
    options = [Option("The whole response", _WHOLE, key="a", detail=count)]
    for index, message in enumerate(answer.messages):
        calls = " ".join(CALL_SIGN + call.name for call in message.calls)
        label = f"Only: {message.text or '(no text)'}"
        key = str(index + 1) if index < 9 else " "  # there are only nine digit keys
        options.append(Option(label, index, key=key, detail=calls))
    return await session.ask(Choose("Adopt as expected", options))


async def adopt_answers(session: Session, cases: Sequence[DocumentCase]) -> str | None:
    """Adopt many answers in one undo step. Return a message, or None if the user cancels.

    The user is asked only if a case is left out or something is lost.
    """
    session.document.require_writable()
    state = session.document.state
    values, left_out, losses = await session.run_job("Adopting", partial(_plan, session, cases))
    count = pluralize(len(values), "answer")
    if not values:
        if left_out:
            more = f" (and {len(left_out) - 1:,} more)" if len(left_out) > 1 else ""
            raise EvalSetError(f"No marked case has a new answer to adopt. {left_out[0]}{more}.")
        return "The marked cases already expect their answers."
    body = bullet_list([*left_out, *losses])
    options = [Option("Cancel", False, "c"), Option(f"Adopt {count}", True, "a")]
    if body and not await session.ask(Choose("Adopt the marked cases?", options, body)):
        return None
    session.require_unchanged(state)
    with session.document.edit(f"Adopt {count}") as transaction:
        transaction.set_values(values)
    sentences = [f"Adopted {count}."]
    unchanged = len(cases) - len(values) - len(left_out)
    if unchanged:
        sentences.append(f"{pluralize(unchanged, 'other case')} needed no change.")
    removed_drafts = len(state.drafts) - len(session.document.state.drafts)
    if removed_drafts:
        sentences.append(f"Removed {pluralize(removed_drafts, 'draft')} in the old responses.")
    return " ".join(sentences)


def _plan(session: Session, cases: Sequence[DocumentCase]) -> AdoptionPlan:
    entries = session.service(LatestResults).entries
    results = {key: entry.result for key, entry in entries.items()}
    return plan_adoptions(session.document, cases, results, partial(_reasons_to_doubt, session))
