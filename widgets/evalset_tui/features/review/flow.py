"""Between the review and the editor.

Only the open set can hold unsaved work, so that the editor's care for it covers the review too.
To change another set, the review opens it.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset_tui.features.review.screen import Request, ReviewScreen
from evalset_tui.features.review.state import ReviewState
from evalset_tui.files.actions import confirm_leave
from evalset_tui.shell.jobs import drawn

if TYPE_CHECKING:
    from evalset_tui.app import EvalsetApp
    from evalset_tui.screen import EditorScreen

REVIEWS: WeakKeyDictionary[EvalsetApp, ReviewState] = WeakKeyDictionary()
_TABS = {
    "simulation": "simulation",
    "criteria": "evaluators",
    **dict.fromkeys(("set", "case", "other"), "details"),
}


async def start(ui: EditorScreen, kind: Literal["git", "saved", "conversion"] | None) -> None:
    """With no `kind`, go on as last time; at first, against git if it knows the set."""
    ui.field.close()
    review = REVIEWS.setdefault(ui.host, ReviewState())
    is_covered = any(subject.document is ui.document for subject in review.subjects)
    folder = review.folder if is_covered else None
    baseline = review.baseline._replace(kind=kind or review.baseline.kind)
    ui.say("Comparing…")
    try:
        await review.load(ui, baseline, folder)
    except EvalSetError as error:
        if kind is not None:
            raise
        await review.load(ui, baseline._replace(kind="saved"), None)
        review.message = (f"Comparing with the saved file: {error.message}.", "plain")
    ui.notice.clear()
    await run(ui.host, review)


async def run(app: EvalsetApp, review: ReviewState) -> None:
    while app.editor and (request := await app.ask(ReviewScreen(app.editor, review))):
        try:
            if await _grant(app.editor, review, request):
                return
        except EvalSetError as error:
            review.message = (str(error), "error")


async def _grant(ui: EditorScreen, review: ReviewState, request: Request) -> bool:
    """True if the review stays closed."""
    subject = review.item.subject
    if request == "close":
        if review.quits and await confirm_leave(ui, "quit"):
            ui.app.exit()
            return True
        return not review.quits or bool(ui.document.state.drafts)
    assert subject is not None and subject.document is not None
    if subject.document is not ui.document:
        if not await confirm_leave(ui, f"open {subject.name}"):
            return bool(ui.document.state.drafts)  # only the editor can show a draft
        ui = _switch(ui, review, subject.document)
        await drawn(ui)
        await ui.is_settled.wait()  # or the review would cover the question
        if ui.host.editor is not ui:
            return True  # they were restored to a new file
    if request == "edit":
        await drawn(ui)
        _jump(ui, review)
    else:
        review.message = (review.revert(ui, whole=request == "revert case"), "good")
    return request == "edit"


def _switch(ui: EditorScreen, review: ReviewState, document: Document) -> EditorScreen:
    opened = ui.host.show(document)
    for left in review.subjects:
        if left.document is ui.document and left.path and ui.document.dirty:
            left.document = None  # its changes were discarded
            with suppress(EvalSetError):
                left.document = Document.open(left.path)
    review.refresh()
    return opened


def _jump(ui: EditorScreen, review: ReviewState) -> None:
    case, stop = review.item.case, review.stop
    is_pending = review.baseline.kind == "conversion"
    change = stop.change if stop else None
    path = stop.loss.path if is_pending and stop and stop.loss else None
    if change and not is_pending:
        path = change.path
    section = change.place.section if change else "history" if case else "set"
    if case is None and change and change.place.field == "evaluators":
        section, path = "criteria", None
    elif case is None:
        path = ("+set", *(path or ("name",)))
    key = case.case.key if case else ui.document.selection.case
    ui.select(key, path, _TABS.get(section, "conversation"))
    if change and change.place.owners:
        ui.document.selection = ui.document.selection._replace(owner=change.place.owners[0])
        ui.select(key, path)
    ui.panes.enter("outline")
    ui.redraw()
    ui.say(f"Outside a field, {ui.key('review')} goes back to the review.")
    row = ui.row
    is_there = row and row.path and path and path[: len(row.path)] == row.path
    if is_there and row and row.field and change and change.kind != "removed":
        ui.field.open(row.field())
