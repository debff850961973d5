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
from evalset_tui.commands.files import may_leave
from evalset_tui.commands.waiting import drawn
from evalset_tui.review.screen import Review, Wish
from evalset_tui.review.session import Session

if TYPE_CHECKING:
    from evalset_tui.app import EvalsetApp
    from evalset_tui.editor import Editor

SESSIONS: WeakKeyDictionary[EvalsetApp, Session] = WeakKeyDictionary()
_TABS = {
    "simulation": "simulation",
    "criteria": "evaluators",
    **dict.fromkeys(("set", "case", "other"), "details"),
}


async def start(ui: Editor, kind: Literal["git", "saved", "conversion"] | None) -> None:
    """With no `kind`, go on as last time; at first, against git if it knows the set."""
    ui.field.close()
    session = SESSIONS.setdefault(ui.host, Session())
    is_covered = any(subject.document is ui.document for subject in session.subjects)
    folder = session.folder if is_covered else None
    baseline = session.baseline._replace(kind=kind or session.baseline.kind)
    ui.say("Comparing…")
    try:
        await session.load(ui, baseline, folder, ui.say)
    except EvalSetError as error:
        if kind is not None:
            raise
        await session.load(ui, baseline._replace(kind="saved"), None)
        session.message = (f"Comparing with the saved file: {error.message}.", "plain")
    ui.notice.clear()
    await run(ui.host, session)


async def run(app: EvalsetApp, session: Session) -> None:
    while app.editor and (wish := await app.ask(Review(app.editor, session))):
        try:
            if await _grant(app.editor, session, wish):
                return
        except EvalSetError as error:
            session.message = (str(error), "error")


async def _grant(ui: Editor, session: Session, wish: Wish) -> bool:
    """True if the review stays closed."""
    subject = session.item.subject
    if wish == "close":
        if session.quits and await may_leave(ui, "quit"):
            ui.app.exit()
            return True
        return not session.quits or bool(ui.document.state.drafts)
    assert subject is not None and subject.document is not None
    if subject.document is not ui.document:
        if not await may_leave(ui, f"open {subject.name}"):
            return bool(ui.document.state.drafts)  # only the editor can show a draft
        ui = _switch(ui, session, subject.document)
        await drawn(ui)
        await ui.is_settled.wait()  # or the review would cover the question
        if ui.host.editor is not ui:
            return True  # they were restored to a new file
    if wish == "edit":
        await drawn(ui)
        _jump(ui, session)
    else:
        session.message = (session.revert(ui, whole=wish == "revert case"), "good")
    return wish == "edit"


def _switch(ui: Editor, session: Session, document: Document) -> Editor:
    opened = ui.host.show(document)
    for left in session.subjects:
        if left.document is ui.document and left.path and ui.document.dirty:
            left.document = None  # its changes were discarded
            with suppress(EvalSetError):
                left.document = Document.open(left.path)
    session.refresh()
    return opened


def _jump(ui: Editor, session: Session) -> None:
    case, stop = session.item.case, session.stop
    is_pending = session.baseline.kind == "conversion"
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
