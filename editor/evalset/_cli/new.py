"""`evalset new`."""

import argparse
from pathlib import Path

from evalset._cli.console import OK, STDIN, emit_json, print_message
from evalset._document.document import Document
from evalset._document.new_set import evaluators_text, new_set, save_new
from evalset._model.messages import FORMATS

FORMAT_HELP = "of a new set; by default legacy in a low-code project, and v1 elsewhere"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the set to make, or - for standard output")
    parser.add_argument("--format", choices=FORMATS, help=f"the format {FORMAT_HELP}")


def run(arguments: argparse.Namespace) -> int:
    deliver(new_set(None if arguments.file == STDIN else Path(arguments.file), arguments.format))
    return OK


def deliver(document: Document) -> None:
    """Write a new set to its file, or to standard output if it has none."""
    if document.path is None:
        emit_json(document.chunks())
    else:
        save_new(document)
    name = document.path or "<stdout>"
    print_message(f"{name}: made a {document.format} set. {evaluators_text(document)}")
