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
        choices=("yaml", "openai", "markdown"),
        help="with yaml, cases to edit and give to evalset apply; with openai, one JSON line of "
        "chat messages for each case; with markdown, a document to read",
    )
    parser.add_argument(
        "--case",
        metavar="NAME_OR_ID",
        action="append",
        help="export only this case; repeat the option for more",
    )
    add_output_flag(parser, "file")


def run(arguments: argparse.Namespace) -> int:
    document = open_set(arguments.file)
    export = Export(document, document.find_all(arguments.case))
    if arguments.form == "yaml":
        from evalset._features.case_yaml.describe import to_yaml

        emit(to_yaml(export))
    elif arguments.form == "openai":
        emit_json(to_openai(export))
    else:
        emit(to_markdown(export))
    for note in export.notes:
        print_message(f"{document.path or STDIN_NAME}:{note.line}: note: {note}")
    return FOUND_PROBLEMS if export.skipped else OK
