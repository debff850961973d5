import os
import subprocess
import sys

import pytest

from support.files import SAMPLE
from support.platforms import needs_linux, needs_unix


def test_options_may_stand_between_paths(cli):
    assert cli("diff", SAMPLE["legacy"], "--json", SAMPLE["v1"])[0] == 0
    code, _, err = cli("convert", SAMPLE["legacy"], "--to", "v1", SAMPLE["v1"], "--dry-run")
    assert (code, "would convert" in err, "already v1" in err) == (0, True, True)


@needs_linux("/dev/full")
def test_a_full_disk_behind_standard_output_is_one_plain_line():
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "evalset", "show", SAMPLE["v1"]]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith(b"<stdout>: error: cannot write it")


@needs_unix("closing a descriptor in the child")
@pytest.mark.parametrize(("closed", "code"), [(0, 2), (1, 0), (2, 0)])
def test_a_closed_stream_is_an_empty_one(closed, code):
    lossy = SAMPLE["v1"].with_name("tool-calls.json").read_bytes()
    command = [sys.executable, "-m", "evalset", "convert", "-", "--to", "legacy", "--allow-loss"]
    done = subprocess.run(
        command, input=lossy, capture_output=True, check=False, preexec_fn=lambda: os.close(closed)
    )
    assert (done.returncode, b"internal error" in done.stderr) == (code, False)
    assert done.stdout[:1] == (b"{" if closed == 2 else b"")


@pytest.mark.parametrize(("word", "advice"), [("chekc", 'mean "check"?'), ("validate", "--help")])
def test_a_word_that_is_no_command_says_so(cli, word, advice):
    code, _, err = cli(word, SAMPLE["v1"])
    assert code == 2 and f'"{word}" is not a command' in err and advice in err


@pytest.mark.parametrize(
    "command", ["", "check", "convert --to v1", "diff --rev HEAD", "new", "review", "run", "show"]
)
def test_a_name_too_long_for_the_disk_is_one_line(cli, tmp_path, command):
    code, out, err = cli(*command.split(), tmp_path / ("x" * 700))
    assert (code, out, err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("word", ["attach", "audit", "demo", "generate", "help", "rename-tool"])
def test_a_folder_named_like_a_newer_command_still_opens(cli, tmp_path, monkeypatch, word):
    monkeypatch.chdir(tmp_path)
    assert "needs a terminal" not in cli(word)[2]
    (tmp_path / word).mkdir()
    assert "needs a terminal" in cli(word)[2]
    assert "needs a terminal" in cli(word, "--read-only")[2]
    assert cli(word, "--help")[1].startswith(f"usage: evalset {word}")
