"""The table of commands, and their parsers."""

import argparse
from importlib import import_module
from types import ModuleType
from typing import NamedTuple, NoReturn

from evalset._base.errors import EvalSetError
from evalset._cli.console import FAILED, print_message


class Command(NamedTuple):
    summary: str
    examples: dict[str, str]  # the words after "evalset", and what they do
    exit_1_reason: str = ""  # when the command exits with 1, if it ever does
    # If a folder has the command's name, True runs the command, and False opens the folder.
    # It is False for newer commands, so that `evalset NAME` still does what it did before.
    wins_over_folder: bool = False


EDIT = "edit"  # what runs when no command is named
EDITOR = Command(
    "edit UiPath agent evaluation sets in the terminal",
    {
        "": "choose one of the sets below this folder",
        'refunds.json --case "Late order"': "edit one case",
    },
)
# Each command is a module of this package, with `configure(parser)` and `run(arguments) -> int`.
# The module is imported only when the command is used.
COMMANDS = {
    "demo": Command(
        "copy the sample project to a folder, to try evalset",
        {"demo camping-shop": "make the folder camping-shop, with an agent and three sets"},
    ),
    "check": Command(
        "find what UiPath would refuse, drop or misread",
        {
            "check": "check every set below this folder",
            "check refunds.json --fix": "apply the safe fixes",
        },
        exit_1_reason="a set has an error or is not valid JSON; with --strict, also a warning",
        wins_over_folder=True,
    ),
    "convert": Command(
        "convert (migrate) sets to the legacy or the v1 format",
        {
            "convert . --to v1 --dry-run": "see what migrating the project would do",
            "convert . --to v1 --in-place": "migrate the project",
            "convert old.json --to v1 -o new.json": "write a converted copy",
        },
        exit_1_reason="something would be lost, and --allow-loss is not given",
        wins_over_folder=True,
    ),
    "diff": Command(
        "show how two sets differ in meaning, in either format",
        {
            "diff old.json new.json": "compare two files",
            "diff refunds.json --rev main": "compare a set with its version in git",
        },
        exit_1_reason="the sets differ in meaning",
        wins_over_folder=True,
    ),
    "review": Command(
        "review the changes to your sets and baselines since a git revision",
        {
            "review": "review what is not committed yet",
            "review --rev main -o summary.md": "write the summary for a pull request",
        },
        exit_1_reason="it wrote or printed a summary, and that has a change or a loss",
        wins_over_folder=True,
    ),
    "show": Command(
        "print a set as readable text; git diff can use it too",
        {"show refunds.json": "read the conversations"},
        wins_over_folder=True,
    ),
    "merge": Command(
        "merge two versions of a set or a baseline; git merge can use it too",
        {"merge base.json ours.json theirs.json": "merge their changes into ours.json"},
        exit_1_reason="there are conflicts; the result is still written",
        wins_over_folder=True,
    ),
    "new": Command(
        "create an empty set, with your project's format and evaluators",
        {
            "new evaluations/eval-sets/refunds.json": "start a set",
            "new evaluations/eval-sets/chat.json --with-evaluators": "also create an evaluator",
        },
        wins_over_folder=True,
    ),
    "attach": Command(
        "attach an evaluator to sets, and give their cases its criteria",
        {
            "attach refunds.json --evaluator key-facts": "score an agent that rewords its answers",
            "attach evaluations --evaluator exact-match": "attach one of yours to every set",
        },
    ),
    "import": Command(
        "add cases from real chats, a table or another set",
        {
            "import chats.jsonl --into refunds.json": "add a case for each chat",
            "import chat.txt --into refunds.json --each-turn": "add a case for each user turn",
            "import qa.xlsx --into refunds.json --map response=Wanted": "choose a column",
        },
        wins_over_folder=True,
    ),
    "generate": Command(
        "add cases that a language model writes",
        {
            "generate refunds.json --dry-run": "see what would be sent, and where",
            'generate refunds.json --count 10 --about "late parcels"': "add ten cases",
            'generate refunds.json --like "Late order"': "add variations of one case",
        },
        exit_1_reason="the model gave no usable case; the set is not changed",
    ),
    "export": Command(
        "write cases as YAML to edit, as OpenAI chat messages or as Markdown",
        {
            "export refunds.json --as yaml -o cases.yaml": "write cases for evalset apply",
            "export refunds.json --as markdown -o refunds.md": "write a document to read",
        },
        exit_1_reason="a broken case was left out",
        wins_over_folder=True,
    ),
    "apply": Command(
        "change, add and delete cases as a YAML file says",
        {
            "apply cases.yaml --to refunds.json --dry-run": "see what would change",
            "apply cases.yaml --to refunds.json": "change the set",
        },
    ),
    "rename-tool": Command(
        "rename a tool in the calls, criteria, mocks and simulations of sets",
        {
            'rename-tool "Find Order" "Get Order" . --dry-run': "see what would change",
            "rename-tool find_order get_order evaluations": "change every set in a folder",
        },
    ),
    "schema": Command(
        "print a format's JSON Schema, for other editors",
        {"schema v1 -o eval-set.schema.json": "save the schema of the v1 format"},
        wins_over_folder=True,
    ),
    "run": Command(
        "run sets with uipath eval, and say which cases fail and why",
        {
            'run refunds.json --case "Late order"': "run one case",
            "run evaluations --repeat 5 --save-baseline baseline.json": "accept all scores",
            "run evaluations --baseline baseline.json --retries 20 --strict": "the gate for CI",
            "run evaluations --update-baseline baseline.json": "accept new and edited cases",
        },
        exit_1_reason="a gate failed; a case crashed that did not crash in the baseline;\n"
        "  an evaluator failed; nothing was scored; the runner left no results;\n"
        "  the baseline was not saved; or --report failed.\n"
        "  Without a gate, a low score does not fail the run",
        wins_over_folder=True,
    ),
    "results": Command(
        "show saved results of uipath eval or evalset run",
        {"results refunds.json output.json": "show a run that was made elsewhere"},
        exit_1_reason="the run failed, by the rules of evalset run",
        wins_over_folder=True,
    ),
    "adopt": Command(
        "make the answers of the last run the expected ones",
        {
            'adopt refunds.json --case "Late order"': "accept one answer",
            "adopt refunds.json --dry-run": "see what accepting every answer would change",
        },
        exit_1_reason="a case was left out; the others are still changed",
    ),
    "audit": Command(
        "find out if a wrong answer would pass or a right one fail, without the agent",
        {
            "audit refunds.json": "score made-up answers with the set's evaluators",
            "audit evaluations --pass-score 95": "audit every set against a stricter pass score",
        },
        exit_1_reason="a wrong answer passes, or a right one does not",
    ),
    "guide": Command(
        "print the guide for scripts and coding assistants",
        {
            "guide": "read how to change sets without the editor",
            "guide -o .agents/skills/evalset/SKILL.md": "save it as a skill for an assistant",
        },
    ),
    "completion": Command(
        "print a script that lets the tab key complete commands",
        {
            "completion powershell | Out-String | Invoke-Expression": "PowerShell: in $PROFILE",
            "completion bash -o ~/.evalset.bash": "bash: then source that file in ~/.bashrc",
            "completion zsh -o ~/.zfunc/_evalset": "zsh: with ~/.zfunc in fpath, before compinit",
            "completion fish -o ~/.config/fish/completions/evalset.fish": "fish: run this once",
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


def command_module(name: str) -> ModuleType:
    return import_module(f"evalset._cli.{name.replace('-', '_')}")


def make_parser(name: str) -> Parser:
    """Make the parser of a command, or of `EDIT`."""
    command = COMMANDS.get(name, EDITOR)
    lines = ["examples:"]
    for words, purpose in command.examples.items():
        lines += [f"  # {purpose}", f"  evalset {words}".rstrip()]
    if command.exit_1_reason:
        lines = ["exit code 1:", f"  {command.exit_1_reason}", "", *lines]
    if name == EDIT:
        listing = [f"  {other:<11} {each.summary}" for other, each in COMMANDS.items()]
        lines = ["other commands (evalset help COMMAND):", *listing, "", *lines]
    parser = Parser(
        prog="evalset" if name == EDIT else f"evalset {name}",
        description=command.summary,
        epilog="\n".join(lines),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command_module(name).configure(parser)
    return parser


def unknown_command(word: str, expected: str = "a command") -> EvalSetError:
    from difflib import get_close_matches

    meant = get_close_matches(word.lower(), COMMANDS, n=1, cutoff=0.7)
    if word == "migrate":
        meant = ["convert"]
    advice = f'did you mean "{meant[0]}"?' if meant else "evalset --help lists the commands"
    return EvalSetError(f'"{word}" is not {expected}; {advice}')
