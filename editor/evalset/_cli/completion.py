"""`evalset completion`."""

import argparse

import shtab

from evalset._cli.commands import COMMANDS, EDIT, make_parser
from evalset._cli.console import OK, emit
from evalset._cli.output import add_output_flag

_PATH_METAVARS = {"PATH", "FILE", "OUT"}
# shtab turns off each shell's own completion of paths, but `evalset PATH` needs it. Each pair has
# the text in shtab's script that turns it off, and our replacement.
_RESTORE_PATHS = {
    "powershell": ("{ return $null }", "{ return }"),
    "bash": ("complete -o bashdefault", "complete -o bashdefault -o default"),
    "zsh": (": :_shtab_evalset_commands", ": :{_shtab_evalset_commands || _files}"),
    "fish": ("evalset -f\n", "evalset -f -n 'not _shtab_evalset_using'\n"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(_RESTORE_PATHS), help="the shell that you use")
    add_output_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    # PowerShell's own completion quotes a path with spaces, and shtab's does not.
    parser = _whole_parser(completes_paths=arguments.shell != "powershell")
    script = shtab.complete(parser, arguments.shell)
    old, new = _RESTORE_PATHS[arguments.shell]
    emit([script.replace(old, new), "\n"])
    return OK


def _whole_parser(*, completes_paths: bool) -> argparse.ArgumentParser:
    """Put every command under one parser. Only completion needs all of them at once."""
    root = argparse.ArgumentParser("evalset", add_help=False)
    commands = root.add_subparsers()
    for name, command in COMMANDS.items():
        parser = make_parser(name)
        for action in parser._actions:
            if completes_paths and _takes_path(action):
                vars(action)["complete"] = shtab.FILE  # argparse does not declare this attribute
        commands.add_parser(name, help=command.summary, parents=[parser], add_help=False)
    for action in make_parser(EDIT)._actions:
        if action.option_strings:
            root._add_action(action)
    return root


def _takes_path(action: argparse.Action) -> bool:
    if action.option_strings:
        return action.metavar in _PATH_METAVARS
    return not action.choices
