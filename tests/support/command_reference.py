"""Writes docs/commands.md from the parsers: `uv run tests/support/command_reference.py`.

It does not use argparse's own formatter, whose output depends on Python's version and on the
terminal's width.
"""

import re
from pathlib import Path

from evalset._cli.commands import COMMANDS, EDIT, EDITOR, make_parser

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
INTRODUCTION = """# Commands

<!-- Written by tests/support/command_reference.py. -->

To read about a command in the terminal, run `evalset help COMMAND`, or add `-h` or `--help` to it.
"""
COMMON_RULES = """## Rules for every command

- A *set* is a JSON file of evaluation cases, in the legacy or the v1 format. A *case* is one test
  of the agent.
- A folder means every set below it. Sets are recognised by their content. Hidden folders,
  `node_modules`, `venv`, `site-packages` and `__pycache__` are skipped.
- Where a command takes several paths, `*` and `?` work in every shell, also on Windows. Put `--`
  before a path that starts with a dash.
- Where a table below allows it, `-` in place of a file means standard input or output.
- Results go to standard output, and messages go to standard error. To keep a result, use `-o`,
  which writes UTF-8. Windows PowerShell's `>` writes UTF-16, which UiPath refuses.
- Scores are from 0 to 100.
- If the current folder has a folder named `adopt`, `apply`, `audit`, `completion`, `demo`,
  `generate`, `guide` or `help`, that word alone opens the folder in the editor. To open one named
  like another command, write `./run`.

## Exit codes

| Exit code | Meaning |
|---|---|
| 0 | Success |
| 1 | The command found a problem or a difference. Each command below says when |
| 2 | The command failed: wrong usage, or a file or program that it cannot use |
| 130 | You stopped it with `ctrl+c` |
| 141 | The program that read its output has ended |
"""
DEFAULT_GROUPS = ("positional arguments", "options")
_FLAG = r"--?[a-z][a-z-]*"
CODE = re.compile(rf"(uipath eval|evalset run)( {_FLAG})?|(?<![\w-])({_FLAG}|-(?= ))")


def sentence(text):
    """A help text as Markdown: on one line, with a capital letter, and with flags as code."""
    text = " ".join(text.split())
    return CODE.sub(r"`\g<0>`", text[0].upper() + text[1:])


def value_name(action):
    return action.metavar or "|".join(action.choices)


def spelling(action):
    if not action.option_strings:
        return value_name(action) + ("..." if action.nargs in ("*", "+") else "")
    value = "" if action.nargs == 0 else f" {value_name(action)}"
    return ", ".join(action.option_strings) + value


def listed(actions):
    return [action for action in actions if action.dest != "help"]


def usage(parser):
    if parser.usage:
        return [line.strip() for line in (parser.usage % vars(parser)).split("\n")]
    words, options = [parser.prog], []
    for action in listed(parser._actions):
        if action.nargs in ("?", "*") and not action.option_strings:
            words.append(f"[{spelling(action)}]")
        elif action.required:
            words.append(spelling(action))
        else:
            options = ["[OPTIONS]"]
    return [" ".join(words + options)]


def table(heading, actions):
    lines = [f"| {heading} | Meaning |", "|---|---|"]
    for action in actions:
        cells = f"`{spelling(action)}`", sentence(action.help % vars(action))
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return [*lines, ""]


def section(parser, command):
    lines = [f"## {parser.prog}", "", sentence(command.summary) + ".", ""]
    lines += [*(f"    {line}" for line in usage(parser)), ""]
    groups = {}
    for group in parser._action_groups:
        heading = "Argument" if group.title in DEFAULT_GROUPS else sentence(group.title)
        groups.setdefault(heading, []).extend(listed(group._group_actions))
    for heading, actions in groups.items():
        lines += table(heading, actions)
    if command.exit_1_reason:
        lines += [f"**Exit code 1:** {sentence(command.exit_1_reason)}.", ""]
    lines.append("```sh")
    for words, purpose in command.examples.items():
        lines += [f"# {purpose}", f"evalset {words}".rstrip()]
    return [*lines, "```", ""]


def command_reference():
    commands = [(make_parser(name), each) for name, each in {EDIT: EDITOR, **COMMANDS}.items()]
    lines = [INTRODUCTION, "| Command | Use it to |", "|---|---|"]
    for parser, command in commands:
        link = f"[`{parser.prog}`](#{parser.prog.replace(' ', '-')})"
        lines.append(f"| {link} | {sentence(command.summary)} |")
    lines += ["", COMMON_RULES]
    for parser, command in commands:
        lines += section(parser, command)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(command_reference(), encoding="utf-8", newline="\n")
