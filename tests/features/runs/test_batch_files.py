"""A runner or an editor that is a .cmd file. Windows hands its arguments to cmd.exe."""

import os
import subprocess
import sys
import tempfile

import pytest

from evalset._base.errors import EvalSetError
from evalset._base.programs import find_program, quote_for_batch_file
from evalset._document.document import Document
from evalset._features.runs.run import Run, RunOptions
from evalset._features.runs.runner import find_runner
from evalset_tui.ui.external_editor import edit_text
from support.agents import set_command, wait_until
from support.files import read_json
from support.platforms import needs_windows

AWKWARD = ["a&b", "a & b", "x|y", "<in>", "(one)", "up^", "Hi!", "k=v,w;", "é 日本", "a b\\", ""]
FOLDER = "R&D(1)^!"  # without a space, `subprocess` would not quote it
needs_cmd = needs_windows("cmd.exe")


def write_batch_file(folder, source):
    """It passes all its arguments to a Python script, as the shims of pyenv and VS Code do."""
    folder.mkdir()
    (script := folder.parent / "script.py").write_text(source, encoding="utf-8")
    (path := folder / "tool.cmd").write_text(f'@"{sys.executable}" "{script}" %*\n', "utf-8")
    return path


@pytest.fixture
def set_temporary_folder(tmp_path, monkeypatch):
    def use(name):
        (folder := tmp_path / name).mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(folder))
        return folder

    return use


def test_only_words_that_need_quotes_get_them():
    words = ["C:\\bin\\up.cmd", "eval", "--no-report", "R&D", "a b\\", "k=v", ""]
    expected = 'C:\\bin\\up.cmd eval --no-report "R&D" "a b\\\\" "k=v" ""'
    assert quote_for_batch_file(words) == expected


@pytest.mark.parametrize("word", ["%PATH%", "100%", 'say "hi"', "one\ntwo"])
def test_what_quotes_cannot_protect_is_refused(word):
    with pytest.raises(EvalSetError, match=r"cannot be passed to up\.cmd: .* remove it"):
        quote_for_batch_file(["up.cmd", word])


def test_a_program_in_the_working_folder_is_found_only_by_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "planted.cmd").touch(0o755)
    assert find_program("planted.cmd") is None
    assert os.path.samefile(find_program("./planted.cmd"), "planted.cmd")


@needs_cmd
def test_a_runner_gets_every_argument_as_it_is(project, cli, tmp_path, set_temporary_folder):
    record = "import json, sys; json.dump(sys.argv[1:], open('arguments.json', 'w'))"
    set_command(str(write_batch_file(tmp_path / "tools&(x86)", record)))
    temporary = set_temporary_folder(FOLDER)
    cli("run", project.v1, "--entrypoint=a&b", *(f"--runner-arg={each}" for each in AWKWARD))
    entry_point, path, *others = read_json(project.root / "arguments.json")
    assert (entry_point, others[-len(AWKWARD) :]) == ("a&b", AWKWARD)
    assert path.startswith(str(temporary)) and path.endswith("set.json")


@needs_cmd
def test_the_real_runner_scores_through_a_batch_file(project, cli, tmp_path, set_temporary_folder):
    shim = write_batch_file(tmp_path / "shims", "from uipath._cli import cli; cli()")
    set_command(str(shim), "eval")
    temporary = set_temporary_folder(FOLDER)
    document = Document.open(project.v1)
    with Run(document, [document.find("Greeting")], RunOptions("chat")) as running:
        wait_until(running.poll)
        assert [each.outcome.score for each in running.results().cases] == [100]
    assert (running.log.current, running.progress) == ("Greeting", "1/1")  # its lines are whole
    assert os.listdir(temporary) == []

    temporary = set_temporary_folder("%OS%")
    code, _, error = cli("run", project.v1)
    assert code == 2 and "set TEMP to another folder" in error and os.listdir(temporary) == []


@needs_cmd
def test_an_editor_gets_its_file(tmp_path, monkeypatch, set_temporary_folder):
    append = "import sys; open(sys.argv[2], 'a').write(sys.argv[1])"
    write_batch_file(tmp_path / "VS Code & more", append)
    monkeypatch.setenv("PATH", str(tmp_path / "VS Code & more"), prepend=os.pathsep)
    monkeypatch.setenv("VISUAL", "tool --wait")
    set_temporary_folder(FOLDER)
    assert edit_text("Hi", ".md") == "Hi--wait"


@needs_windows("only there is the runner's Python adjusted")
def test_the_users_own_sitecustomize_still_runs(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("OWNER = 'user'", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    set_command(sys.executable, "-c", "import sitecustomize; print(sitecustomize.OWNER)")
    runner = find_runner(tmp_path)
    done = subprocess.run(runner.command, env=runner.environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("user\n", "")
