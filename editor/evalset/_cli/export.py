"""`evalset export`."""

import argparse

from evalset._cli.console import FOUND_PROBLEMS, OK, emit, emit_json, open_set, print_message
from evalset._cli.output import add_output_flag, write_output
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
        help="JSON Lines of OpenAI chat messages, or a document to read",
    )
    add_output_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    document = open_set(arguments.file)
    export = Export(document)
    is_json = arguments.form == "openai"
    chunks = to_openai(export) if is_json else to_markdown(export)
    if arguments.output:
        write_output(arguments.output, chunks, [document.path])
    else:
        (emit_json if is_json else emit)(chunks)
    for note in export.notes:
        print_message(f"{document.path or '<stdin>'}:{note.line}: note: {note}")
    return FOUND_PROBLEMS if export.skipped else OK
