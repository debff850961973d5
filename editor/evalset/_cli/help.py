"""`evalset help`."""

import argparse

from evalset._cli.commands import COMMANDS, EDIT, make_parser, unknown_command
from evalset._cli.console import OK


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "command",
        metavar="COMMAND",
        nargs="?",
        choices=list(COMMANDS),
        type=_known_command,
        help="the command to explain; by default, all commands are listed",
    )


def _known_command(word: str) -> str:
    if word not in COMMANDS:
        raise unknown_command(word)
    return word


def run(arguments: argparse.Namespace) -> int:
    make_parser(arguments.command or EDIT).print_help()
    return OK
