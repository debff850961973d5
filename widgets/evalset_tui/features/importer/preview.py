"""The preview of an import, where its columns, sheet and other options are changed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._features.importers.batches import ImportBatch, ImportOptions, column_map, prepare
from evalset._features.importers.chat import Source
from evalset._features.importers.preview import preview_lines
from evalset._features.importers.sources import read_file
from evalset_tui.features.importer.column_dialogs import ask_column
from evalset_tui.shell.jobs import JobCancelledError
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import signed_paragraph

_CASES_SHOWN = 50
_CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}


class ImportPreview:
    def __init__(self, session: Session, source: Source, path: Path | None) -> None:
        self._session = session
        self._source = source
        self._path = path
        self._options = ImportOptions()
        self._batch: ImportBatch | None = None
        self._error = ""

    async def run(self) -> ImportBatch | None:
        """Show the preview until the user decides. Return the cases if the user accepts them."""
        await self._use_source(self._source, self._options)
        while True:
            title = f"Import from {Path(self._source.name).name}"
            dialog = Choose(title, list(self._choices()), list(self._paragraphs()))
            choice = await self._session.ask(dialog)
            if choice is None or choice == "cancel":
                return None
            if choice == "add":
                return self._batch
            try:
                await self._change(choice)
            except JobCancelledError:
                pass
            except EvalSetError as error:  # the previous cases stay, so a paste is not lost
                self._error = str(error)

    async def _change(self, choice: str) -> None:
        options = self._options
        if choice == "each turn":
            await self._try_options(options._replace(each_turn=not options.each_turn))
        elif choice == "answered":
            await self._try_options(options._replace(answered=not options.answered))
        elif choice == "duplicates":
            await self._try_options(options._replace(skip_duplicates=not options.skip_duplicates))
        elif choice == "columns":
            await self._change_column()
        elif choice == "sheet":
            await self._change_sheet()
        else:
            await self._change_encoding()

    async def _prepare(self, source: Source, options: ImportOptions) -> ImportBatch:
        work = partial(prepare, [source], self._session.document, options)
        batches = await self._session.run_job("Making cases", work)
        return batches[0]  # there is one for each source

    async def _use_source(self, source: Source, options: ImportOptions) -> None:
        """Use a source and options. Keep them after an error, which the next change may fix."""
        try:
            self._batch = await self._prepare(source, options)
            self._error = ""
        except JobCancelledError:
            raise
        except EvalSetError as error:
            self._batch = None
            self._error = f"line {error.line or 1}: {error.message}"
        self._source = source
        self._options = options

    async def _try_options(self, options: ImportOptions) -> None:
        """Use other options. If they give no cases, raise and keep the old ones."""
        self._batch = await self._prepare(self._source, options)
        self._error = ""
        self._options = options

    async def _change_column(self) -> None:
        session, options = self._session, self._options
        work = partial(column_map, self._source, session.document, options)
        mapping = await session.run_job("Reading", work)
        if not mapping:
            return
        change = await ask_column(session, mapping)
        if not change:
            return
        changed = options._replace(columns={**options.columns, **change})
        work = partial(column_map, self._source, session.document, changed)
        await session.run_job("Reading", work)  # raises for a field that the agent lacks
        await self._use_source(self._source, changed)

    async def _change_sheet(self) -> None:
        sheets = []
        for sheet in self._source.sheets:
            detail = pluralize(len(sheet.rows), "row")
            if sheet.is_hidden:
                detail += ", hidden"
            sheets.append(Option(sheet.name, sheet.name, detail=detail))
        if name := await self._session.ask(Choose("Which sheet?", sheets)):
            await self._use_source(self._source, self._options._replace(sheet=name, columns={}))

    async def _change_encoding(self) -> None:
        if self._path is None:
            return
        pages = [Option(label, codec, detail=codec) for codec, label in _CODE_PAGES.items()]
        if codec := await self._session.ask(Choose("Which encoding?", pages)):
            source = await self._session.run_job("Reading", partial(read_file, self._path, codec))
            await self._use_source(source, self._options._replace(columns={}))

    def _choices(self) -> Iterator[Option[str]]:
        source, options, batch = self._source, self._options, self._batch
        if batch and batch.cases:
            yield Option(f"Add {pluralize(len(batch.cases), 'case')}", "add", "a")
        if source.is_table:
            yield Option("Choose the columns…", "columns", key="c", detail="--map")
        if len(source.sheets) > 1:
            yield Option("Choose the sheet…", "sheet", key="s", detail="--sheet")
        if source.code_page:
            yield Option("Choose the encoding…", "encoding", key="n", detail="--encoding")
        has_chats = batch is not None and any(chat.messages for chat in batch.source.chats)
        if has_chats or (batch and batch.source.document):
            label = f"{_checkbox(options.each_turn)} A case for every user turn"
            yield Option(label, "each turn", key="e", detail="--each-turn")
        if has_chats or options.answered:
            label = f"{_checkbox(options.answered)} End each chat at its last answered turn"
            yield Option(label, "answered", key="l", detail="--answered")
        if batch and batch.duplicates:
            duplicates = pluralize(batch.duplicates, "duplicate")
            label = f"{_checkbox(options.skip_duplicates)} Skip {duplicates}"
            yield Option(label, "duplicates", key="d", detail="--skip-duplicates")
        if not (batch or source.is_table):
            yield Option("Cancel", "cancel", "c")

    def _paragraphs(self) -> Iterator[Paragraph]:
        if self._error:
            yield signed_paragraph(self._error, "error")
        batch = self._batch
        if batch is None:
            return
        summary = f"{batch.summary}: {batch.mapping}" if batch.mapping else batch.summary
        yield Paragraph(summary, "strong")
        for note in batch.notes:
            yield signed_paragraph(f"line {note.line}: {note}", "warning")
        for case in batch.cases[:_CASES_SHOWN]:
            yield Paragraph()
            yield from preview_lines(case, self._session.document.format)
        more = len(batch.cases) - _CASES_SHOWN
        if more > 0:
            yield Paragraph()
            yield Paragraph(f"… and {more:,} more", "muted")


def _checkbox(is_on: bool) -> str:
    return "[x]" if is_on else "[ ]"
