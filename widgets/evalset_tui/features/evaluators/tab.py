"""The Evaluators tab: the set's evaluators, the case's criteria, and the other evaluators."""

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
    ids = evaluator_ids(session.document.state.header)
    known = session.document.evaluators
    rows = [heading("Attached to the set", gap=False)]
    for evaluator_id in ids:
        rows += _rows_of(session, evaluator_id, is_attached=True)
    if not ids:
        advice = "Attach one from below, or create one." if known else "Create one."
        rows.append(message_row(f"None, so nothing is scored. {advice}", "warning"))
    rows.append(button(("+create",), "Create an evaluator", create_evaluator))
    if not any(each.reads_facts for each in session.document.context.attached):
        rows.append(button(("+starter",), "Score this agent offline", offer_starter))
    if ids and session.case is not None:
        rows += [heading("Criteria of this case"), *case_rows(session, ids)]
    other_ids = [evaluator.id for evaluator in known.values() if evaluator.id not in ids]
    if other_ids:
        rows.append(heading("Not attached"))
    for evaluator_id in other_ids:
        rows += _rows_of(session, evaluator_id, is_attached=False)
    return rows


def _rows_of(session: Session, evaluator_id: str, *, is_attached: bool) -> list[Row]:
    """Make an evaluator's rows: its name, a summary, and why it cannot be used."""
    document = session.document
    evaluator = document.evaluators.get(evaluator_id)
    rows = [_name_row(evaluator_id, evaluator, is_attached=is_attached)]
    if evaluator is not None:
        summary = evaluator_summary(evaluator)
        weight = weight_of(document.state.header, evaluator_id) if is_attached else 1
        if weight != 1:
            summary.append(f"weight {weight}")
        rows.append(Row(None, text=" · ".join(summary), style="muted", indent=2, fold_at=2))

    reason = evaluator.why_unusable(document.format) if evaluator else "no file has this id"
    if reason and is_attached:
        rows.append(message_row(f"Cannot run: {reason}.", "error", indent=2))
    elif reason:
        rows.append(message_row(f"Not for this set: {reason}.", indent=2))
    return rows


def _name_row(evaluator_id: str, evaluator: Evaluator | None, *, is_attached: bool) -> Row:
    row = Row(
        set_edits.evaluator_row_path(evaluator_id),
        text=evaluator.name if evaluator else evaluator_id,
        activate=partial(_show_menu, evaluator_id=evaluator_id),
    )
    if evaluator and evaluator.kind:
        row = row._replace(form=partial(edit_settings, evaluator_id=evaluator_id))
    if not is_attached:
        attach = partial(set_edits.attach, ids=[evaluator_id])
        return row._replace(label="○ ", add=attach, hints=(*_HINTS, ("add", "Attach")))
    return row._replace(
        label="● ",
        label_style="good",
        style="strong",
        add=create_evaluator,
        delete=partial(set_edits.detach, evaluator_id=evaluator_id),
        hints=(*_HINTS, ("add", "Create")),
    )


async def _show_menu(session: Session, evaluator_id: str) -> None:
    document = session.document
    document.require_writable()
    evaluator = document.evaluators.get(evaluator_id)
    is_attached = evaluator_id in evaluator_ids(document.state.header)
    options: list[Option[Handler]] = []
    notes = []  # They say why an option is missing.

    if evaluator and not is_attached:
        reason = evaluator.why_unusable(document.format)
        if reason:
            notes.append(f"It cannot be attached: {reason}.")
        else:
            attach = partial(set_edits.attach, ids=[evaluator_id])
            options.append(Option("Attach to the set", attach, "a"))
    if evaluator and evaluator.kind:
        edit = partial(edit_settings, evaluator_id=evaluator_id)
        options.append(Option("Settings", edit, key="s", detail=evaluator.path.name))
    elif evaluator and evaluator.is_custom:
        notes.append("A custom evaluator's files cannot be edited here.")
    if is_attached:
        if document.traits.has_evaluator_configs:
            ask_weight = partial(set_edits.ask_weight, evaluator_id=evaluator_id)
            options.append(Option("Weight", ask_weight, "w"))
        else:
            notes.append("Weights need a v1 set: UiPath ignores them in a legacy one.")
        detach = partial(set_edits.detach, evaluator_id=evaluator_id)
        options.append(Option("Detach from the set", detach, "d"))

    if not options:
        session.say(" ".join(notes), "warning")
        return
    body = [Paragraph(note, "muted") for note in notes]
    await session.show_menu(Choose(evaluator.name if evaluator else evaluator_id, options, body))
