"""The file actions, and the questions before a set is closed."""

import os
from collections.abc import Callable

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._document.document import Document
from evalset_tui.files.recovery import Recovery, offer_again, other_recovery_files
from evalset_tui.files.reload import FileWatcher, reload
from evalset_tui.files.save import save, save_as, show_draft, try_to_save
from evalset_tui.shell.actions import EDITOR, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session
from evalset_tui.ui.dialogs.choose import Choose, Option


async def confirm_leave(session: Session, verb: str) -> bool:
    """Ask about unsaved work. Return True if the set may be closed."""
    document = session.document
    is_deleted = document.path and not document.read_only and not os.path.exists(document.path)
    if not document.dirty and not is_deleted:
        # Quitting does not ask about a run in progress.
        return verb == "quit" or await _confirm_cancel_run(session, verb)
    session.close_field()
    answer = await session.ask(_unsaved_question(session, verb))
    if answer == "draft":
        show_draft(session)
    elif answer == "discard" or (answer == "save" and await try_to_save(session)):
        session.autosave.discard_edits()
        return True
    return False


def _unsaved_question(session: Session, verb: str) -> Choose[str]:
    document = session.document
    name = document.path.name if document.path else "This set"
    if document.dirty:
        body = [Paragraph(f"{name} has unsaved changes.")]
        discard = Option(f"Discard the changes and {verb}", "discard", key="d")
    else:
        body = [Paragraph(f"{name} was deleted on disk. This may be its only copy.")]
        discard = Option(f"Leave it deleted and {verb}", "discard", key="d")
    if session.leave_warning:
        body.append(Paragraph(session.leave_warning, "warning"))

    if drafts := len(document.state.drafts):
        warning = f"{pluralize(drafts, 'draft')} of JSON cannot be saved yet."
        body.append(Paragraph(warning, "warning"))
        options = [
            Option("Go to the draft", "draft", key="g"),
            Option(f"Save the rest, drop the draft and {verb}", "save", key="s"),
        ]
    else:
        options = [Option(f"Save and {verb}", "save", key="s")]
    options += [discard, Option("Keep editing", "stay", key="k")]
    return Choose("Unsaved changes", options, body)


async def _confirm_cancel_run(session: Session, verb: str) -> bool:
    if not session.leave_warning:
        return True
    options = [
        Option("Keep running", False, key="k"),
        Option(f"Cancel it and {verb}", True, key="c"),
    ]
    question = Choose("A run is in progress", options, [Paragraph(session.leave_warning)])
    return bool(await session.ask(question))


async def _replace_set(session: Session, opener: Callable[[], Document] | None, verb: str) -> None:
    if opener is None or not await confirm_leave(session, verb):
        return
    try:
        session.say("Opening…")
        await session.app.paint_before_keys()
        document = opener()
    except EvalSetError:
        session.autosave.cancel_discard()
        raise
    session.app.show(document)


async def _open(session: Session) -> None:
    from evalset_tui.files.set_picker import pick_set

    session.close_field()
    await _replace_set(session, await pick_set(session.app), "open the other set")


async def _new_set(session: Session) -> None:
    from evalset_tui.files.new_set import ask_new_set

    session.document.require_writable()
    await _replace_set(session, await ask_new_set(session.app), "make the new set")


async def _quit(session: Session) -> None:
    if await confirm_leave(session, "quit"):
        session.app.exit()


ACTIONS: Actions = (
    Action(
        "save",
        "ctrl+s",
        "Save",
        save,
        EDITOR,
        hint="Save",
        words="write",
        is_edit=True,
    ),
    Action(
        "save_as",
        "f12",
        "Save as, in either format…",
        save_as,
        EDITOR,
        hint="Save as",
        words="format, legacy, v1, convert",
        is_edit=True,
    ),
    Action("open", "ctrl+o", "Open another set…", _open, EDITOR, words="switch, file, project"),
    Action(
        "reload",
        "",
        "Reload from disk",
        reload,
        EDITOR,
        applies=lambda session: session.document.path,
        words="refresh, revert",
        is_destructive=True,
    ),
    Action(
        "restore",
        "",
        "Restore unsaved edits…",
        offer_again,
        EDITOR,
        applies=other_recovery_files,
        words="recover, autosave",
        is_edit=True,
    ),
    Action("new_set", "", "New set…", _new_set, words="create, file", is_edit=True),
    Action(
        "quit",
        "ctrl+q",
        "Quit",
        _quit,
        EDITOR,
        hint="Quit",
        words="exit, close",
        meaning="close",
        is_destructive=True,
    ),
)


FEATURE = Feature("Files", ACTIONS, services=[Recovery, FileWatcher])
