"""`evalset completion`."""

import argparse

import shtab

from evalset._cli.commands import COMMANDS, EDIT, make_parser
from evalset._cli.console import OK, emit

_PATH_METAVARS = {"PATH", "FILE", "OUT"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "shell", choices=("powershell", "bash", "zsh", "fish"), help="the shell that you use"
    )


def run(arguments: argparse.Namespace) -> int:
    emit([shtab.complete(_whole_parser(), arguments.shell), "\n"])
    return OK


def _whole_parser() -> argparse.ArgumentParser:
    """Every command under one parser. At other times, only the one in use is imported."""
    root = argparse.ArgumentParser("evalset", add_help=False)
    commands = root.add_subparsers()
    for name, command in COMMANDS.items():
        parser = make_parser(name)
        for action in parser._actions:
            is_positional = not action.option_strings
            if (is_positional and not action.choices) or action.metavar in _PATH_METAVARS:
                vars(action)["complete"] = shtab.FILE
        commands.add_parser(name, help=command.summary, parents=[parser], add_help=False)
    for action in make_parser(EDIT)._actions:
        if action.option_strings:
            root._add_action(action)
    return root
