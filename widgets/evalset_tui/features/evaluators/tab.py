"""The evaluators that the set uses, and the project's others."""

from functools import partial

from evalset._base.styled import Paragraph
from evalset._features.evaluators.summary import evaluator_summary
from evalset._model.evaluator_refs import weight_of
from evalset._model.evaluators import Evaluator
from evalset._model.header import evaluator_ids
from evalset_tui.features.evaluators import set_edits
from evalset_tui.features.evaluators.criteria_rows import case_rows
from evalset_tui.features.evaluators.file_edits import create_evaluator, edit_settings
from evalset_tui.features.evaluators.starter import offer_starter
from evalset_tui.shell.rows import Row, button, heading, message_row
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.choose import Choose, Option

_HINTS = (("edit", "Options"), ("delete", "Detach"), ("form", "Settings"))


def evaluator_rows(session: Session) -> list[Row]:
    ids, known = evaluator_ids(session.document.state.header), session.document.evaluators
    rows = [heading("Attached to the set", gap=False)]
    for each in ids:
        rows += _rows(session, each, known.get(each), is_attached=True)
    if not ids:
        advice = "Attach one from below, or create one." if known else "Create one."
        rows.append(message_row(f"None, so nothing is scored. {advice}", "warning"))
    rows.append(button(("+create",), "Create an evaluator", create_evaluator))
    if not any(each.reads_facts for each in session.document.context.attached):
        rows.append(button(("+starter",), "Score this agent offline", offer_starter))
    if ids and session.case is not None:
        rows += [heading("Criteria of this case"), *case_rows(session, ids)]
    if others := [each for each in known.values() if each.id not in ids]:
        rows.append(heading("Not attached"))
        for other in others:
            rows += _rows(session, other.id, other, is_attached=False)
    return rows


def _rows(
    session: Session, id: str, evaluator: Evaluator | None, *, is_attached: bool
) -> list[Row]:
    reason = evaluator.why_unusable(session.document.format) if evaluator else "no file has this id"
    row = Row(
        set_edits.row_path(id),
        "● " if is_attached else "○ ",
        evaluator.name if evaluator else id,
        "good" if is_attached else "muted",
        "strong" if is_attached else "plain",
        activate=partial(_menu, id=id),
        add=create_evaluator if is_attached else partial(set_edits.attach, ids=[id]),
        delete=partial(set_edits.detach, id=id) if is_attached else None,
        hints=(*_HINTS, ("add", "Create" if is_attached else "Attach")),
    )
    rows = [row]
    if evaluator is not None:
        facts = evaluator_summary(evaluator)
        if is_attached and (weight := weight_of(session.document.state.header, id)) != 1:
            facts.append(f"weight {weight}")
        rows.append(Row(None, text=" · ".join(facts), style="muted", indent=2, fold_at=2))
        if evaluator.kind:
            rows[0] = row._replace(form=partial(edit_settings, id=id))
    if reason and is_attached:
        rows.append(message_row(f"Cannot run: {reason}.", "error", indent=2))
    elif reason:
        rows.append(message_row(f"Not for this set: {reason}.", indent=2))
    return rows


async def _menu(session: Session, id: str) -> None:
    session.document.require_writable()
    document, options, notes = session.document, list[Option[Handler]](), []
    evaluator = document.evaluators.get(id)
    is_attached = id in evaluator_ids(document.state.header)
    if evaluator and not is_attached:
        if reason := evaluator.why_unusable(document.format):
            notes.append(f"It cannot be attached: {reason}.")
        else:
            options.append(Option("Attach to the set", partial(set_edits.attach, ids=[id]), "a"))
    if evaluator and evaluator.kind:
        options.append(Option("Settings", partial(edit_settings, id=id), "s", evaluator.path.name))
    elif evaluator and evaluator.is_custom:
        notes.append("A custom evaluator's files cannot be edited here.")
    if is_attached:
        if document.traits.has_evaluator_configs:
            options.append(Option("Weight", partial(set_edits.ask_weight, id=id), "w"))
        else:
            notes.append("Weights need a v1 set: UiPath ignores them in a legacy one.")
        options.append(Option("Detach from the set", partial(set_edits.detach, id=id), "d"))
    if not options:
        session.say(" ".join(notes), "warning")
        return
    body = [Paragraph(note, "muted") for note in notes]
    await session.show_menu(Choose(evaluator.name if evaluator else id, options, body))
