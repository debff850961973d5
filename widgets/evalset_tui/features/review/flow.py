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
from evalset._model.messages import Format, other_format
from evalset_tui.features.review import migration
from evalset_tui.features.review.screen import Request, ReviewScreen
from evalset_tui.features.review.state import ReviewState
from evalset_tui.files.actions import confirm_leave
from evalset_tui.files.recovery import Recovery
from evalset_tui.shell.jobs import JobCancelledError
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Host, Session

REVIEWS: WeakKeyDictionary[Host, ReviewState] = WeakKeyDictionary()
_TABS = {
    "simulation": "simulation",
    **dict.fromkeys(("criteria", "evaluator"), "evaluators"),
    **dict.fromkeys(("set", "case", "other", "file"), "details"),
}


async def start(session: Session, kind: BaselineKind | None) -> None:
    """Without a `kind`, show the user's changes, even if the last review was of a conversion."""
    session.close_field()
    review = REVIEWS.setdefault(session.app, ReviewState())
    is_covered = any(reviewed.document is session.document for reviewed in review.sets)
    folder = review.folder if is_covered else None
    default: BaselineKind = "saved" if review.baseline.kind == "saved" else "git"
    baseline = Baseline(
        kind or default, review.baseline.revision, other_format(session.document.format)
    )
    try:
        await review.load(session, baseline, folder)
    except EvalSetError as error:
        if kind is not None or isinstance(error, JobCancelledError):
            raise
        await review.load(session, baseline._replace(kind="saved"), None)
        review.message = (f"Comparing with the saved file: {error.message}.", "plain")
    await run(session.app, review)


async def start_migration(session: Session, target: Format, *, of_project: bool) -> None:
    session.close_field()
    await session.service(Recovery).is_settled.wait()  # or the review would cover the question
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
    """For `evalset review`, where closing the review ends the program."""
    review = REVIEWS[session.app] = ReviewState(quits=True)
    review.show(sets, baseline, folder, baseline_weakenings(sets, baseline, folder))
    await run(session.app, review)


async def run(app: Host, review: ReviewState) -> None:
    while app.session and (request := await app.ask(ReviewScreen(app.session, review))):
        try:
            if await _handle(app.session, review, request):
                return
        except EvalSetError as error:
            review.message = (str(error), "error")


async def _handle(session: Session, review: ReviewState, request: Request) -> bool:
    """True if the review stays closed."""
    reviewed = review.item.reviewed
    if request == "close":
        if review.quits and await confirm_leave(session, "quit"):
            session.app.exit()
            return True
        return not review.quits or bool(session.document.state.drafts)
    assert reviewed is not None and reviewed.document is not None
    if reviewed.document is not session.document:
        if not await confirm_leave(session, f"open {reviewed.name}"):
            return bool(session.document.state.drafts)  # only the editor can show a draft
        session = _switch(session, review, reviewed.document)
        await session.app.paint_before_keys()
        await session.service(Recovery).is_settled.wait()  # or the review would cover the question
        if session.app.session is not session:
            return True  # recovered edits were restored to a new file
    if request == "edit":
        await session.app.paint_before_keys()
        _edit_at_change(session, review)
    else:
        review.message = (review.revert(session, whole=request == "revert case"), "good")
    return request == "edit"


def _switch(session: Session, review: ReviewState, document: Document) -> Session:
    opened = session.app.show(document)
    for left in review.sets:
        if left.document is session.document and left.path and session.document.dirty:
            left.document = None  # its changes were discarded
            with suppress(EvalSetError):
                left.document = Document.open(left.path)
    review.refresh()
    return opened


def _edit_at_change(session: Session, review: ReviewState) -> None:
    case, stop = review.item.case, review.stop
    is_pending = review.baseline.kind == "conversion"
    change = stop.change if stop else None
    path = stop.loss.path if is_pending and stop and stop.loss else None
    if change and not is_pending:
        path = change.path
    section = change.place.section if change else "history" if case else "set"
    if case is None and change and (section == "evaluator" or change.place.field == "evaluators"):
        section, path = "criteria", None
    elif case is None:
        path = ("+set", *(path or ("name",)))
    key = case.case.key if case else session.document.selection.case
    owner = change.place.owners[0] if case and change and change.place.owners else None
    session.select(key, path, _TABS.get(section, FIRST_TAB), owner=owner)
    session.enter("outline")
    where = "shows your changes" if is_pending else "goes back to the review"
    session.say(f"Outside a field, {session.key('review')} {where}.")
    row = session.row
    is_there = row and row.path and path and path[: len(row.path)] == row.path
    if is_there and row and row.field and change and change.kind != "removed":
        session.open_field(row.field())
