"""Help, its examples, and shell completion."""

import re
import shlex
import subprocess

import pytest

from evalset._cli.commands import COMMANDS, EDIT, make_parser
from evalset._cli.completion import _RESTORE_PATHS
from support.platforms import needs_linux


@pytest.mark.parametrize("name", [EDIT, *COMMANDS])
def test_every_help_has_examples_that_parse(cli, name):
    command = [] if name == EDIT else [name]
    code, out, _ = cli(*command, "--help")
    assert (code, cli("help", *command)) == (0, (0, out, ""))
    examples = re.findall(r"^  evalset\b([^>|\n]*)", out.partition("\nexamples:\n")[2], re.M)
    assert examples
    for words in map(shlex.split, examples):
        assert words[: len(command)] == command
        make_parser(name).parse_intermixed_args(words[len(command) :])


@pytest.mark.parametrize(("word", "meant"), [("chekc", "check"), ("migrate", "convert")])
def test_help_for_an_unknown_command_suggests_one(cli, word, meant):
    message = f'evalset: error: "{word}" is not a command; did you mean "{meant}"?\n'
    assert cli("help", word) == (2, "", message)


@pytest.mark.parametrize("shell", ["powershell", "bash", "zsh", "fish"])
def test_a_completion_script_knows_every_command_and_flag(cli, shell):
    code, script, _ = cli("completion", shell)
    flags = {
        flag
        for name in [EDIT, *COMMANDS]
        for flag in re.findall(r"\[--([a-z-]+)", make_parser(name).format_usage())
    }
    assert code == 0 and [word for word in [*COMMANDS, *flags] if word not in script] == []
    assert _RESTORE_PATHS[shell][1] in script, "shtab's script has changed"


@needs_linux("bash 4 or later")
@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("conv", "convert"),
        ("convert --to l", "legacy"),
        ("check --st", "--strict"),
        ("show re", "refunds.json"),
    ],
)
def test_bash_completes(cli, tmp_path, line, word):
    (tmp_path / "refunds.json").touch()
    script = cli("completion", "bash")[1] + (
        f"COMP_WORDS=(evalset {line}); COMP_CWORD={len(line.split())}; _shtab_evalset\n"
        'echo "${COMPREPLY[@]}"'
    )
    done = subprocess.run(["bash"], input=script, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == [word]
