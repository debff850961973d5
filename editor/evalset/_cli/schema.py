"""`evalset schema`."""

import argparse

from evalset._cli.console import OK, emit
from evalset._cli.output import add_output_flag
from evalset._formats.json_schema import json_schema
from evalset._json.write import write
from evalset._model.messages import FORMATS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", choices=FORMATS, help="the format to describe")
    add_output_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    emit([write(json_schema(arguments.format)), "\n"])
    return OK
