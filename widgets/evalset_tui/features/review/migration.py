"""Converting the sets under review in place, to v1 or back: the question and the write."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._document.conversion_plan import ConversionPlan, write_in_place
from evalset._document.disk import ChangedOnDiskError
from evalset._document.recovery.store import recovery_files
from evalset._features.diff.review import Baseline, ReviewedSet
from evalset._features.diff.verdict import conversion_verdict
from evalset._model.messages import Format, other_format
from evalset_tui.features.review.bars import VERBS, finding_paragraph
from evalset_tui.features.review.state import ReviewState
from evalset_tui.files.save import save_converted_copy
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import signed_paragraph

_MOST_LISTED = 200


async def preview(
    session: Session, review: ReviewState, target: Format, folder: Path | None
) -> None:
    baseline = Baseline("conversion", review.baseline.revision, target)
    await review.load(session, baseline, folder)


def project_folder(session: Session) -> Path:
    """Return the folder that was opened, if the set is in it, and otherwise the agent's."""
    folder = session.app.folder
    path = session.document.path
    if folder and path and path.is_relative_to(folder):
        return folder
    return session.document.workspace.root()


async def migrate(session: Session, review: ReviewState, redraw: Callable[[], None]) -> str | None:
    """Ask, then write what the review shows. Return a message if files were written."""
    session.document.require_writable()
    target = review.baseline.target
    verb = VERBS[target]
    plans, left_out = _writable_plans(review.sets)
    if not plans:
        nothing = f"There is no {other_format(target)} set to {verb.plain.lower()}."
        raise EvalSetError(left_out[0] if left_out else nothing)
    open_set_plan = _plan_of_open_set(session, plans)
    if open_set_plan and open_set_plan.original.drafts:
        raise EvalSetError(f"{open_set_plan.name} has a draft of JSON. Finish or discard it first.")

    answer = await session.ask(_question(session, review, plans, left_out))
    if answer == "project":
        await preview(session, review, target, project_folder(session))
        redraw()
        return await migrate(session, review, redraw)
    if answer == "copy" and open_set_plan:
        session.require_unchanged(open_set_plan.original)
        is_saved = await save_converted_copy(session, open_set_plan.conversion)
        path = session.document.path
        if not (is_saved and path):
            return None
        return f"Saved {path.name} as {target}. It is the open set now."
    if answer not in ("all", "clean"):
        return None

    chosen = plans if answer == "all" else _clean_plans(review, plans)
    await _write(session, review, chosen)
    what = chosen[0].name if len(chosen) == 1 else pluralize(len(chosen), "set")
    unchanged = len(plans) - len(chosen) + len(left_out)
    if unchanged:
        return f"{verb.past} {what} to {target}, and left {unchanged:,} unchanged."
    return f"{verb.past} {what} to {target}."


async def _write(session: Session, review: ReviewState, plans: Sequence[ConversionPlan]) -> None:
    open_set_plan = _plan_of_open_set(session, plans)
    session.say("Writing…")
    await session.app.paint_before_keys()
    if open_set_plan:
        session.require_unchanged(open_set_plan.original)
    try:
        write_in_place(plans)
    except ChangedOnDiskError as error:
        name = Path(error.file or "").name
        cause = f"Nothing was written: {name} was {error.change} on disk."
        if (
            open_set_plan
            and error.file == str(open_set_plan.destination)
            and session.document.dirty
        ):
            raise EvalSetError(f"{cause} Close this and save, to choose a version.") from None
        await preview(session, review, review.baseline.target, review.folder)
        raise EvalSetError(f"{cause} Check the verdict, then try again.") from None
    if open_set_plan:
        open_set_plan.adopt()
        session.refresh()


def _plan_of_open_set(session: Session, plans: Sequence[ConversionPlan]) -> ConversionPlan | None:
    return next((plan for plan in plans if plan.source is session.document), None)


def _clean_plans(review: ReviewState, plans: Sequence[ConversionPlan]) -> list[ConversionPlan]:
    """Return the plans that have no difference, loss or warning."""
    names = set()
    for reviewed in review.sets:
        verdict = conversion_verdict([reviewed], review.baseline.target)
        if all(finding.level == "good" for finding in verdict):
            names.add(reviewed.name)
    return [plan for plan in plans if plan.name in names]


def _writable_plans(sets: Sequence[ReviewedSet]) -> tuple[list[ConversionPlan], list[str]]:
    """Return the plans that can be written, and for each other set the reason why it cannot."""
    plans = []
    left_out = []
    for reviewed in sets:
        plan = reviewed.plan
        if plan is None:
            left_out.append(reviewed.remark)
        elif plan.changes_format:
            try:
                plan.require_replaceable()
                plans.append(plan)
            except EvalSetError as error:
                left_out.append(f"{plan.name}: {error.message}")
    return plans, left_out


def _question(
    session: Session, review: ReviewState, plans: Sequence[ConversionPlan], left_out: Sequence[str]
) -> Choose[str]:
    target = review.baseline.target
    verb = VERBS[target].plain
    clean = _clean_plans(review, plans)
    names = {plan.name for plan in plans}
    sets = [reviewed for reviewed in review.sets if reviewed.name in names]
    body = [finding_paragraph(finding) for finding in conversion_verdict(sets, target)]
    body += _warnings(session, plans, left_out)
    body.append(Paragraph())
    body += _file_paragraphs(plans, review.folder)

    what = "this set" if review.folder is None else pluralize(len(plans), "set")
    label = f"{verb} {what}"
    losses = sum(len(plan.conversion.losses) for plan in plans)
    if losses:
        label = f"Accept {pluralize(losses, 'loss', 'losses')} and {verb.lower()} {what}"
    options = [Option(label, "all")]
    if 0 < len(clean) < len(plans):
        amount = pluralize(len(clean), "set")
        options.append(Option(f"{verb} only the {amount} without a loss or warning", "clean"))
    if review.folder is None:
        options.append(Option(f"{verb} the whole project…", "project", detail="asks again"))
        keeps = f"keeps the {other_format(target)} file"
        options.append(Option(f"Save a copy in {target}…", "copy", detail=keeps))
    # Enter takes the first option, so that is Cancel unless every set converts cleanly.
    if not left_out and len(clean) == len(plans):
        options.append(Option("Cancel", "cancel"))
    else:
        options.insert(0, Option("Cancel", "cancel"))
    return Choose(f"{verb} to {target}", options, body)


def _warnings(
    session: Session, plans: Sequence[ConversionPlan], left_out: Sequence[str]
) -> Iterator[Paragraph]:
    for reason in left_out:
        yield signed_paragraph(f"Left as it is: {reason}", "error")
    for plan in plans:
        if plan.source.dirty:
            yield Paragraph(f"Your unsaved edits to {plan.name} are saved with it.", label="● ")
        recovery_paths = recovery_files(plan.destination) if plan.destination else []
        if not all(session.autosave.owns(path.name) for path in recovery_paths):
            text = f"Another editor left unsaved edits to {plan.name}."
            text += " After the conversion, they can be restored only to a copy."
            yield signed_paragraph(text, "warning")


def _file_paragraphs(plans: Sequence[ConversionPlan], folder: Path | None) -> Iterator[Paragraph]:
    if folder is None:
        yield Paragraph("This file is replaced:", "muted")
    else:
        yield Paragraph(f"These files are replaced, all or none, in {folder}:", "muted")
    for plan in plans[:_MOST_LISTED]:
        yield Paragraph(f"{plan.name}  ({pluralize(len(plan.original.cases), 'case')})", label="• ")
        losses = plan.conversion.losses
        for loss in losses[:_MOST_LISTED]:
            yield Paragraph(str(loss), "warning", label="    ! ", label_style="warning")
        if len(losses) > _MOST_LISTED:
            yield Paragraph(
                f"and {len(losses) - _MOST_LISTED:,} more losses", "warning", label="      "
            )
    if len(plans) > _MOST_LISTED:
        yield Paragraph(f"and {len(plans) - _MOST_LISTED:,} more", label="  ")
