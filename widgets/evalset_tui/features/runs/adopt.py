"""The dialogs for adopting an answer as the expected one."""

from evalset._base.text import pluralize
from evalset._document.conversation_edits import Edited
from evalset._features.runs.answer import Answer, adopt, has_same_input, read_answer
from evalset._features.runs.results import CaseResult
from evalset._model.case_view import CaseView
from evalset._model.equivalence import equal
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph

_WHOLE = -1


async def adopt_answer(session: Session, view: CaseView, result: CaseResult) -> None:
    session.document.require_writable()
    answer, state = read_answer(result.outcome.output), session.document.state
    choice = await _ask_which(session, answer) if len(answer.messages) > 1 else _WHOLE
    if choice is None:
        return
    only = None if choice == _WHOLE else choice
    adoption = adopt(view, answer, session.document.evaluators, only)
    body = [Paragraph(loss, label="• ", label_style="warning") for loss in adoption.losses]
    if equal(adoption.case, view.raw):
        session.say(" ".join(["That is already expected.", *adoption.losses]))
        return
    losses = pluralize(len(body), "loss", "losses")
    title = f"Adopting: {losses}" if body else "Adopt an old answer?"
    if not has_same_input(view, result.case.node.value):
        warning = "The prompt, history or inputs have changed since the agent gave this answer."
        body.insert(0, Paragraph(warning, "warning"))
    options = [Option("Cancel", False, "c"), Option("Adopt it anyway", True, "a")]
    if body and not await session.ask(Choose(title, options, body)):
        return
    session.require_unchanged(state)
    adopted = view.reread(adoption.case)
    focus = adopted.expected[0].path if adopted.expected else adopted.output.path
    what = "the answer" if choice == _WHOLE else f"message {choice + 1}"
    session.apply(f"Adopt {what}", Edited(adoption.case, focus))
    also = ", and updated the tool-call criteria" if adoption.rederived else ""
    sentences = [f"Adopted {what}{also}."]
    if view.response.differ or view.output.differ:
        sentences.append("Evaluators with a different expectation were not changed.")
    if len(session.document.state.drafts) < len(state.drafts):
        sentences.append("A draft in the old response was removed.")
    keys = f"Run again with {session.key('run_cases')}, or undo with {session.key('undo')}."
    session.say(" ".join([*sentences, keys]), "good")


async def _ask_which(session: Session, answer: Answer) -> int | None:
    count = pluralize(len(answer.messages), "message")
    options = [Option("The whole response", _WHOLE, "a", count)]
    for at, message in enumerate(answer.messages):
        calls = " ".join(f"⚙ {call.name}" for call in message.calls)
        label = f"Only: {message.text or '(no text)'}"
        options.append(Option(label, at, str(at + 1) if at < 9 else " ", calls))
    return await session.ask(Choose("Adopt as expected", options))
