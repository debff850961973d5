"""The table of commands, and their parsers."""

import argparse
from importlib import import_module
from typing import NamedTuple, NoReturn

from evalset._base.errors import EvalSetError
from evalset._cli.console import FAILED, print_message


class Command(NamedTuple):
    summary: str
    examples: dict[str, str]  # the words after "evalset", and what they do


EDIT = "edit"  # what runs when no command is named
_EDITOR = Command(
    "Edit UiPath agent evaluation sets in the terminal.",
    {
        "": "choose among the project's sets",
        'refunds.json --case "Late order"': "edit one case",
    },
)
# Each is a module of this package with `configure(parser)` and `run(arguments) -> int`,
# imported only when it is used.
COMMANDS = {
    "check": Command(
        "find what UiPath would refuse, drop or misread",
        {
            "check": "check every set below this folder",
            "check refunds.json --fix": "apply the fixes that are certain",
        },
    ),
    "convert": Command(
        "convert (migrate) sets to the legacy or the v1 format",
        {
            "convert . --to v1 --dry-run": "see what migrating the project would do",
            "convert . --to v1 --in-place": "migrate the project",
            "convert old.json --to v1 -o new.json": "write a converted copy",
        },
    ),
    "diff": Command(
        "show how two sets differ in meaning, in either format",
        {
            "diff old.json new.json": "compare two files",
            "diff refunds.json --rev main": "compare a set with its version in git",
        },
    ),
    "review": Command(
        "step through the changes since a git revision",
        {
            "review": "review what is not committed yet",
            "review --rev main -o summary.md": "write the summary for a pull request",
        },
    ),
    "show": Command(
        "print a set as a transcript, also as a git textconv",
        {"show refunds.json": "read the conversations"},
    ),
    "merge": Command(
        "merge two versions of a set, as a git merge driver",
        {"merge base.json ours.json theirs.json": "merge their changes into ours.json"},
    ),
    "new": Command(
        "make an empty set that suits the project around it",
        {"new evaluations/eval-sets/refunds.json": "start a set"},
    ),
    "import": Command(
        "add cases from real chats, a table or another set",
        {
            "import chats.jsonl --into refunds.json": "add a case for each chat",
            "import chat.txt --into refunds.json --each-turn": "add a case for each user turn",
            "import qa.xlsx --into refunds.json --map response=Wanted": "choose a column",
        },
    ),
    "generate": Command(
        "add cases that a language model writes",
        {
            "generate refunds.json --dry-run": "see what would be sent, and where",
            'generate refunds.json --count 10 --about "late parcels"': "add ten cases",
            'generate refunds.json --like "Late order"': "add variations of one case",
        },
    ),
    "export": Command(
        "write a set as OpenAI chat messages or as Markdown",
        {"export refunds.json --as markdown -o refunds.md": "write a document to read"},
    ),
    "schema": Command(
        "print a format's JSON Schema, for other editors",
        {"schema v1 -o eval-set.schema.json": "save the schema of the v1 format"},
    ),
    "run": Command(
        "run sets with uipath eval, and say which cases fail and why",
        {
            'run refunds.json --case "Late order"': "run one case",
            "run evaluations --save-baseline baseline.json": "accept the scores of every set",
            "run evaluations --baseline baseline.json --repeat 3": "fail if a case got worse",
        },
    ),
    "results": Command(
        "show the results that uipath eval or run --json wrote",
        {"results refunds.json output.json": "show a run that was made elsewhere"},
    ),
    "audit": Command(
        "find out if a wrong answer would pass, without running the agent",
        {
            "audit refunds.json": "score made-up answers with the set's evaluators",
            "audit evaluations --pass-score 95": "audit every set against a stricter pass score",
        },
    ),
    "completion": Command(
        "print a script that lets the tab key complete commands",
        {
            "completion powershell | Out-String | Invoke-Expression": "PowerShell: in $PROFILE",
            "completion bash > ~/.evalset.bash": "bash: then source that file in ~/.bashrc",
            "completion zsh > ~/.zfunc/_evalset": "zsh: with ~/.zfunc in fpath, before compinit",
            "completion fish > ~/.config/fish/completions/evalset.fish": "fish: run this once",
        },
    ),
    "help": Command(
        "show the options and examples of a command",
        {"help": "list the commands", "help convert": "explain one command"},
    ),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print_message(f"{self.prog}: error: {message} (see {self.prog} --help)")
        raise SystemExit(FAILED)


def make_parser(name: str) -> Parser:
    """The parser of a command, or of `EDIT`."""
    command = COMMANDS.get(name, _EDITOR)
    lines = ["examples:"]
    for words, purpose in command.examples.items():
        lines += [f"  # {purpose}", f"  evalset {words}".rstrip()]
    if name == EDIT:
        listing = [f"  {other:<11} {each.summary}" for other, each in COMMANDS.items()]
        lines = ["other commands (evalset help COMMAND):", *listing, "", *lines]
    parser = Parser(
        "evalset" if name == EDIT else f"evalset {name}",
        description=command.summary,
        epilog="\n".join(lines),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    import_module(f"evalset._cli.{name}").configure(parser)
    return parser


def unknown_command(word: str, expected: str = "a command") -> EvalSetError:
    from difflib import get_close_matches

    meant = ["convert"] if word == "migrate" else get_close_matches(word.lower(), COMMANDS, 1, 0.7)
    advice = f'did you mean "{meant[0]}"?' if meant else "evalset --help lists the commands"
    return EvalSetError(f'"{word}" is not {expected}; {advice}')
