"""`evalset schema`."""

import argparse

from evalset._cli.console import OK, emit
from evalset._cli.output import add_output_flag, write_output
from evalset._formats.json_schema import json_schema
from evalset._json.write import write
from evalset._model.messages import FORMATS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", choices=FORMATS, help="the format to describe")
    add_output_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    chunks = [write(json_schema(arguments.format)), "\n"]
    if arguments.output:
        write_output(arguments.output, chunks)
    else:
        emit(chunks)
    return OK
