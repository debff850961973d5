"""Moving between the review and the editor.

Only the open set can have unsaved edits, so the editor's recovery covers the review too.
To change another set, the review opens it.
"""

from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._features.diff.review import Baseline, BaselineKind, ReviewedSet
from evalset._features.gate.baseline_review import baseline_weakenings
from evalset._json.values import JsonPath
from evalset._model.messages import Format, other_format
from evalset_tui.features.review import migration
from evalset_tui.features.review.screen import Request, ReviewScreen
from evalset_tui.features.review.state import ReviewState
from evalset_tui.files.actions import confirm_leave
from evalset_tui.files.recovery import Recovery
from evalset_tui.shell.jobs import JobCancelledError
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Session, SessionApp

# Each app keeps its review, so that it opens again at the same place.
REVIEWS: WeakKeyDictionary[SessionApp, ReviewState] = WeakKeyDictionary()
_TAB_BY_SECTION = {
    "simulation": "simulation",
    "criteria": "evaluators",
    "evaluator": "evaluators",
    "set": "details",
    "case": "details",
    "other": "details",
    "file": "details",
}


async def start(session: Session, kind: BaselineKind | None) -> None:
    """Open the review.

    Without a `kind`, it shows the user's changes, even if the last review was of a conversion.
    """
    session.close_field()
    review = REVIEWS.setdefault(session.app, ReviewState())
    includes_open_set = any(reviewed.document is session.document for reviewed in review.sets)
    folder = review.folder if includes_open_set else None
    default: BaselineKind = "saved" if review.baseline.kind == "saved" else "git"
    target = other_format(session.document.format)
    baseline = Baseline(kind or default, review.baseline.revision, target)
    try:
        await review.load(session, baseline, folder)
    except EvalSetError as error:
        if kind is not None or isinstance(error, JobCancelledError):
            raise
        await review.load(session, baseline._replace(kind="saved"), folder=None)
        review.message = (f"Comparing with the saved file: {error.message}.", "plain")
    await run(session.app, review)


async def start_migration(session: Session, target: Format, *, of_project: bool) -> None:
    session.close_field()
    await _wait_for_recovery(session)
    if session.app.session is not session:
        return  # recovered edits were restored to a new file
    review = REVIEWS.setdefault(session.app, ReviewState())
    is_converted = session.document.format == target
    folder = migration.project_folder(session) if of_project or is_converted else None
    await migration.preview(session, review, target, folder)
    if is_converted and not of_project:
        text = f"This set is {target} already, so this is the rest of its project."
        review.message = (text, "plain")
    await run(session.app, review)


async def start_with_sets(
    session: Session, sets: list[ReviewedSet], baseline: Baseline, folder: Path | None
) -> None:
    """Open the review for `evalset review`, where closing it ends the program."""
    review = ReviewState(quits_on_close=True)
    REVIEWS[session.app] = review
    review.show(sets, baseline, folder, baseline_weakenings(sets, baseline, folder))
    await run(session.app, review)


async def _wait_for_recovery(session: Session) -> None:
    """Wait for the question about recovered edits, so that the review does not hide it."""
    await session.service(Recovery).offers_finished.wait()


async def run(app: SessionApp, review: ReviewState) -> None:
    """Show the review screen and handle its request. Repeat until the user leaves the review."""
    while app.session:
        request = await app.ask(ReviewScreen(app.session, review))
        if request is None:
            return
        try:
            if await _handle(app.session, review, request):
                return
        except EvalSetError as error:
            review.message = (str(error), "error")


async def _handle(session: Session, review: ReviewState, request: Request) -> bool:
    """Do what the screen asked for as it closed. Return True if the review stays closed."""
    reviewed = review.item.reviewed
    if request == "close":
        if not review.quits_on_close:
            return True
        if await confirm_leave(session, "quit"):
            session.app.exit()
            return True
        return bool(session.document.state.drafts)  # only the editor can show a draft
    assert reviewed is not None and reviewed.document is not None
    if reviewed.document is not session.document:
        if not await confirm_leave(session, f"open {reviewed.name}"):
            return bool(session.document.state.drafts)  # only the editor can show a draft
        session = _open_in_editor(session, review, reviewed.document)
        await session.app.paint_before_keys()
        await _wait_for_recovery(session)
        if session.app.session is not session:
            return True  # recovered edits were restored to a new file
    if request == "edit":
        await session.app.paint_before_keys()
        _edit_at_change(session, review)
        return True
    message = review.revert(session, whole=request == "revert case")
    review.message = (message, "good")
    return False


def _open_in_editor(session: Session, review: ReviewState, document: Document) -> Session:
    """Open another of the reviewed sets in the editor, and return its session."""
    new_session = session.app.show(document)
    for reviewed in review.sets:
        if reviewed.document is session.document and reviewed.path and session.document.dirty:
            # The user discarded the changes to the set that was left, so it is read again.
            reviewed.document = None
            with suppress(EvalSetError):
                reviewed.document = Document.open(reviewed.path)
    review.refresh()
    return new_session


def _edit_at_change(session: Session, review: ReviewState) -> None:
    """Select the place of the current change in the editor, and open its field if it has one."""
    case = review.item.case
    change = review.stop.change if review.stop else None
    tab, path = _place_in_editor(review)
    key = case.case.key if case else session.document.selection.case
    owner = None
    if case and change and change.place.owners:
        owner = change.place.owners[0]
    session.select(key, path, tab, owner=owner)
    session.enter("outline")

    if review.baseline.kind == "conversion":
        effect = "shows your changes"
    else:
        effect = "goes back to the review"
    session.say(f"Outside a field, {session.key('review')} {effect}.")

    if change is None or change.kind == "removed" or not path:
        return
    row = session.row
    if row and row.field and row.path and path[: len(row.path)] == row.path:
        session.open_field(row.field())


def _place_in_editor(review: ReviewState) -> tuple[str, JsonPath | None]:
    """Return the editor's tab for the current change or loss, and the path of its row."""
    stop = review.stop
    change = stop.change if stop else None
    path = None
    if review.baseline.kind == "conversion":
        # The set is not converted yet, so it does not have the path of a change.
        if stop and stop.loss:
            path = stop.loss.path
    elif change:
        path = change.path

    tab = _TAB_BY_SECTION.get(change.place.section, FIRST_TAB) if change else None
    if review.item.case:
        return tab or FIRST_TAB, path
    if change and (change.place.section == "evaluator" or change.place.field == "evaluators"):
        return "evaluators", None
    path_in_set = path or ("name",)
    return tab or "details", ("+set", *path_in_set)
