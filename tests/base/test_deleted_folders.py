"""git deletes and recreates folders when it switches branches, even the working folder."""

import shutil
import sys

import pytest

import evalset
from support.driver import private_copy
from support.files import SAMPLE
from support.platforms import needs_linux
from support.sdk import transcript
from support.term import Term

pytestmark = needs_linux("the terminal driver, and a working folder that can be deleted")
WAIT = 60


@pytest.fixture
def path(tmp_path):
    return private_copy(tmp_path, SAMPLE["legacy"])


@pytest.fixture
def deleted_working_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "gone").mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()


def start(name, folder):
    return Term([sys.executable, "-m", "evalset", str(name), "--case", "Greeting"], cwd=folder)


def type_and_delete_folder(term, path):
    term.wait_for("PROMPT", WAIT)
    term.send("<enter> precious")
    term.wait_for("Hello! precious", WAIT)
    shutil.rmtree(path.parent)


@pytest.mark.slow
def test_saving_after_the_folder_is_recreated(path):
    with start(path.name, path.parent) as term:
        type_and_delete_folder(term, path)
        shutil.copytree(SAMPLE["legacy"].parent, path.parent)
        term.send("<ctrl+s>")
        term.wait_for("Saved", WAIT)
        term.send("<f12>l<ctrl+a>./copy.json<enter>")
        term.wait_for("Saved copy.json", WAIT)
    for saved in (path, path.with_name("copy.json")):
        assert transcript(saved, 1)[0] == "user: Hello! precious"


@pytest.mark.slow
def test_saving_while_the_folder_is_gone(path):
    with start(path.name, path.parent) as term:
        type_and_delete_folder(term, path)
        term.send("<ctrl+s>")
        term.wait_for("writes the file again", WAIT)
        term.send("<enter><ctrl+o>")
        term.wait_for("Open a set", WAIT)
        term.send("<ctrl+q>")
        assert term.wait_exit(WAIT) == 0
    assert transcript(path, 1)[0] == "user: Hello! precious"


@pytest.mark.usefixtures("deleted_working_folder")
def test_the_editor_starts_in_a_deleted_folder(path):
    with start(path, None) as term:
        term.wait_for("PROMPT", WAIT)
        term.send("<ctrl+o>")
        term.wait_for("Open a set", WAIT)


COMMANDS = [
    "check {set}",
    "check {folder}",
    "convert {set} --to v1",
    "convert {folder} --to v1 --in-place",
    "diff {set} {set}",
    "merge {set} {set} {set}",
    "export {set} --as markdown",
    "show {set}",
    "new {folder}/new.json",
    "import {set} --into {set}",
]


@pytest.mark.usefixtures("deleted_working_folder")
@pytest.mark.parametrize("command", [*COMMANDS, "{set}", "review {folder}", "run {set}"])
def test_a_relative_path_in_a_deleted_folder_is_explained(cli, command):
    code, _, err = cli(*command.format(set="set.json", folder=".").split())
    assert (code, "the working folder was deleted" in err) == (2, True), err


@pytest.mark.usefixtures("deleted_working_folder")
@pytest.mark.parametrize("command", COMMANDS)
def test_full_paths_work_in_a_deleted_folder(cli, path, command):
    code, _, err = cli(*(word.format(set=path, folder=path.parent) for word in command.split()))
    assert code == 0, err


@pytest.mark.usefixtures("deleted_working_folder")
def test_the_api_raises_its_own_error(path):
    with pytest.raises(evalset.EvalSetError, match="working folder was deleted"):
        evalset.load(path).save("copy.json")


def test_a_folder_that_is_deleted_during_a_conversion(cli, path, monkeypatch):
    def delete_folder(*_):
        shutil.rmtree(path.parent)
        raise FileNotFoundError(2, "No such file or directory", str(path))

    monkeypatch.setattr("os.replace", delete_folder)
    code, _, err = cli("convert", path.parent, "--to", "v1", "--in-place")
    assert code == 2 and err.endswith(
        f"{path}: error: cannot write it: no such file or directory\n"
    )
