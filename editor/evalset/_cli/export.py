"""`evalset export`."""

import argparse

from evalset._cli.console import (
    FOUND_PROBLEMS,
    OK,
    STDIN_NAME,
    emit,
    emit_json,
    open_set,
    print_message,
)
from evalset._cli.output import add_output_flag
from evalset._features.exporters.export import Export
from evalset._features.exporters.markdown import to_markdown
from evalset._features.exporters.openai import to_openai


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a set, or - for standard input")
    parser.add_argument(
        "--as",
        dest="form",
        required=True,
        choices=("openai", "markdown"),
        help="with openai, one JSON line of chat messages for each case; with markdown, a "
        "document to read",
    )
    add_output_flag(parser, "file")


def run(arguments: argparse.Namespace) -> int:
    document = open_set(arguments.file)
    export = Export(document)
    if arguments.form == "openai":
        emit_json(to_openai(export))
    else:
        emit(to_markdown(export))
    for note in export.notes:
        print_message(f"{document.path or STDIN_NAME}:{note.line}: note: {note}")
    return FOUND_PROBLEMS if export.skipped else OK
