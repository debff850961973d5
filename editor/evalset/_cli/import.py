"""`evalset import`."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._cli.console import OK, STDIN, emit, input_name, print_message, read_input
from evalset._cli.new import FORMAT_HELP, write_new_set
from evalset._cli.output import add_output_flag
from evalset._cli.progress import show_progress
from evalset._document.document import Document
from evalset._document.new_set import new_set
from evalset._features.importers.agent_fields import is_agent_field
from evalset._features.importers.batches import ImportBatch, ImportOptions, append, prepare
from evalset._features.importers.chat import Source
from evalset._features.importers.fields import REPEATABLE_FIELDS, ColumnField
from evalset._features.importers.preview import preview_lines
from evalset._features.importers.sources import read_source
from evalset._model.messages import FORMATS, Format

_FIELDS = f"{', '.join(ColumnField)}, input.NAME or output.NAME"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        metavar="SOURCE",
        nargs="+",
        help="a table (CSV, .xlsx, JSON records), chat messages as JSON, a trace, "
        "User:/Agent: text, a list of prompts or another set; - for standard input",
    )
    parser.add_argument(
        "--into",
        metavar="FILE",
        required=True,
        help="the set to add to; it is created if it is missing; - prints a new set",
    )
    parser.add_argument(
        "--map",
        metavar="FIELD=COLUMN",
        type=_field_and_column,
        action="append",
        default=[],
        help="take FIELD from this column (a heading or a number; empty for none); FIELD is "
        f"{_FIELDS}; repeat the option for each field, and for each turn if a row has several",
    )
    parser.add_argument(
        "--sheet",
        metavar="NAME",
        help="the workbook's sheet to read; by default, the first with known headings",
    )
    parser.add_argument(
        "--each-turn",
        action="store_true",
        help="make a case for each user turn, not one for each chat",
    )
    parser.add_argument(
        "--answered",
        action="store_true",
        help="leave out the last user turns of a chat if the agent did not answer them",
    )
    parser.add_argument(
        "--skip-duplicates",
        action="store_true",
        help="leave out a case that differs from an earlier one only in its name",
    )
    parser.add_argument("--dry-run", action="store_true", help="show the cases, and write nothing")
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        type=_known_encoding,
        help="the text encoding of the sources, such as cp1252; by default, it is guessed",
    )
    parser.add_argument("--format", choices=FORMATS, help=FORMAT_HELP)
    add_output_flag(parser, "sources", "into", needs_dry_run=True)


def run(arguments: argparse.Namespace) -> int:
    if arguments.sources.count(STDIN) > 1:
        raise EvalSetError("standard input can be read only once")
    path = None if arguments.into == STDIN else Path(arguments.into)
    is_new = path is None or not os.path.lexists(path)
    target = new_set(path, arguments.format) if path is None or is_new else Document.open(path)
    if arguments.format not in (None, target.format):
        advice = "leave out --format, or convert it first"
        raise target.error(f"it is a {target.format} set, and importing does not convert; {advice}")
    with show_progress():
        sources = [_read(name, arguments.encoding) for name in arguments.sources]
        batches = prepare(sources, target, _options(arguments, sources))
    added = pluralize(sum(len(batch.cases) for batch in batches), "case")
    for batch in batches:
        _report(batch)

    if arguments.dry_run:
        emit(_preview(batches, target.format))
        print_message(f"{path or '<stdout>'}: would add {added}; nothing is written")
        return OK
    with target.edit("Import") as transaction:
        append(transaction, batches)
    if is_new:
        write_new_set(target)
    else:
        target.save()
    print_message(f"{path or '<stdout>'}: added {added}; it has {len(target.cases):,} now")
    return OK


def _options(arguments: argparse.Namespace, sources: list[Source]) -> ImportOptions:
    columns: dict[str, list[str]] = {}
    for field, column in arguments.map:
        if field in columns and field not in REPEATABLE_FIELDS:
            raise EvalSetError(f"--map names {field} twice, but it takes one column")
        columns.setdefault(field, [])
        if column:
            columns[field].append(column)
    if columns and not any(source.is_table for source in sources):
        raise EvalSetError("--map chooses columns, but no source is a table or has records")
    if arguments.sheet is not None and not any(map(_is_workbook, sources)):
        raise EvalSetError("--sheet chooses a sheet, but no source is a workbook")
    return ImportOptions(
        each_turn=arguments.each_turn,
        answered=arguments.answered,
        columns=columns,
        sheet=arguments.sheet,
        skip_duplicates=arguments.skip_duplicates,
    )


def _is_workbook(source: Source) -> bool:
    """Tell whether the source is a workbook. The table of any other source has no name."""
    return any(sheet.name for sheet in source.sheets)


def _preview(batches: list[ImportBatch], format: Format) -> Iterator[str]:
    for batch in batches:
        for case in batch.cases:
            for line in preview_lines(case, format):
                yield f"{line.label}{line.text}\n"


def _report(batch: ImportBatch) -> None:
    name = batch.source.name
    print_message(f"{name}: {batch.summary}")
    if batch.mapping:
        print_message(f"{name}: {batch.mapping}")
    for note in batch.notes:
        print_message(f"{name}:{note.line}: note: {note}")


def _field_and_column(text: str) -> tuple[str, str]:
    field, equals, column = map(str.strip, text.partition("="))
    field = "behavior" if field == "behaviour" else field
    is_known = field in tuple(ColumnField) or is_agent_field(field)
    if not equals or not is_known:
        raise argparse.ArgumentTypeError(f'"{text}" is not FIELD=COLUMN, where FIELD is {_FIELDS}')
    return field, column


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)  # This also refuses codecs that are not for text, such as base64.
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f'"{name}" is not the name of an encoding') from None
    return name


def _read(name: str, encoding: str | None) -> Source:
    return read_source(read_input(name), input_name(name), encoding)
