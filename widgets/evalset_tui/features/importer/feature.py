"""Importing chats and tables into the open set, after a preview."""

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
    dialog, source = AskSource(), None
    while source is None:
        if (answer := await session.ask(dialog)) is None:
            return
        path = answer if isinstance(answer, Path) else None
        read = (
            partial(read_file, path) if path else partial(read_source, str(answer), "pasted text")
        )
        try:
            source = await session.app.jobs.run("Reading", read)
        except JobCancelledError:
            raise
        except EvalSetError as error:
            dialog = AskSource(str(short_path(path)) if path else "", str(error))
    if (batch := await ImportPreview(session, source, path).run()) is None:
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
