"""What Windows and its shells leave to the program."""

import os
import shutil
import sys

import pytest

from support.driver import private_copy
from support.files import SAMPLE


@pytest.mark.parametrize(
    "words",
    [
        ["show", SAMPLE["legacy"]],
        ["export", SAMPLE["legacy"], "--as", "markdown"],
        ["export", SAMPLE["v1"], "--as", "openai"],
        ["schema", "v1"],
    ],
)
def test_a_document_is_written_as_it_is_printed(cli, tmp_path, words):
    printed = cli(*words)[1]
    assert cli(*words, "-o", tmp_path / "out")[:2] == (0, "")
    assert (tmp_path / "out").read_bytes() == printed.encode()


def test_a_document_never_replaces_its_set(cli, tmp_path):
    path = private_copy(tmp_path, SAMPLE["legacy"])
    code, _, error = cli("show", path, "-o", path)
    assert code == 2 and "the set itself" in error
    assert path.read_bytes() == SAMPLE["legacy"].read_bytes()


def test_wildcards_are_expanded_and_brackets_are_not(cli, tmp_path):
    (folder := tmp_path / "[new]").mkdir()
    for name in ("a.json", "b.json", "c.txt"):
        shutil.copy(SAMPLE["legacy"], folder / name)
    assert cli("check", folder / "*.json") == cli("check", folder / "a.json", folder / "b.json")
    assert "*.yaml" in cli("check", folder / "*.yaml")[2]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace an open file")
def test_a_file_that_another_program_has_open_is_named_as_such(cli, tmp_path):
    path = private_copy(tmp_path, SAMPLE["legacy"])
    with open(path, "rb"):
        code, _, error = cli("convert", path, "--to", "v1", "--in-place")
    assert code == 2 and "another program has it open" in error
    assert not [name for name in os.listdir(path.parent) if name.startswith(".evalset")]
