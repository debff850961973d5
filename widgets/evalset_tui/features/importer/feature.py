"""Registers the action that imports chats and tables into the open set, after a preview."""

from functools import partial
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._base.working_folder import short_path
from evalset_tui.shell.actions import Action
from evalset_tui.shell.jobs import JobCancelledError
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Session


async def _import(session: Session) -> None:
    from evalset._features.importers.batches import append
    from evalset._features.importers.sources import read_file, read_source
    from evalset_tui.features.importer.preview import ImportPreview
    from evalset_tui.features.importer.source_dialog import AskSource

    session.document.require_writable()
    dialog = AskSource()
    source = None
    while source is None:
        answer = await session.ask(dialog)
        if answer is None:
            return
        if isinstance(answer, Path):
            path = answer
            read = partial(read_file, answer)
        else:
            path = None
            read = partial(read_source, answer, "pasted text")
        try:
            source = await session.app.jobs.run("Reading", read)
        except JobCancelledError:
            raise
        except EvalSetError as error:
            dialog = AskSource(str(short_path(path)) if path else "", str(error))
    batch = await ImportPreview(session, source, path).run()
    if batch is None:
        return
    with session.document.edit("Import") as transaction:
        append(transaction, [batch])
    session.cases.clear_filter()
    added = pluralize(len(batch.cases), "case")
    session.say(f"Added {added} at the end. {session.key('undo')} undoes this.", "good")


_IMPORT = Action(
    "import",
    "",
    "Import chats or a table…",
    _import,
    hint="Import",
    useful=lambda session: not session.document.cases,
    words="csv, excel, xlsx, file, paste, spreadsheet, transcript, load",
    is_edit=True,
)
FEATURE = Feature("Files", [_IMPORT])
