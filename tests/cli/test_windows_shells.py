"""What Windows and its shells leave to the program."""

import os
import shutil

import pytest

from evalset._cli.commands import COMMANDS, make_parser
from evalset._cli.main import PATH_LISTS
from support.driver import private_copy
from support.files import SAMPLE, SAMPLES, read_json
from support.platforms import needs_windows

OTHER_SET = SAMPLES / "evaluations/eval-sets/tool-calls.json"


@pytest.mark.parametrize(
    "words",
    [
        ["show", SAMPLE["legacy"]],
        ["export", SAMPLE["legacy"], "--as", "markdown"],
        ["export", SAMPLE["v1"], "--as", "openai"],
        ["schema", "v1"],
        ["completion", "powershell"],
        ["check", SAMPLE["legacy"], "--json"],
        ["diff", *SAMPLE.values(), "--json"],
        ["diff", SAMPLE["v1"], OTHER_SET],
        ["import", SAMPLE["legacy"], "--into", "-", "--dry-run"],
    ],
)
def test_a_document_is_written_as_it_is_printed(cli, tmp_path, monkeypatch, words):
    code, printed, messages = cli(*words)
    assert printed and cli(*words, "-o", "-") == (code, printed, messages)
    monkeypatch.setenv("FORCE_COLOR", "1")  # as CI services set it
    assert cli(*words, "-o", tmp_path / "out") == (code, "", messages)
    assert (tmp_path / "out").read_bytes() == printed.encode()


def test_every_command_that_prints_a_document_can_name_a_file():
    lacking = {name for name in COMMANDS if "-o OUT" not in make_parser(name).format_help()}
    # All but help write the files that they are given.
    assert lacking == {"help", "demo", "merge", "new", "attach"}


def test_the_results_of_a_run_can_be_written_and_read_again(cli, tmp_path):
    path = shutil.copytree(SAMPLES, tmp_path / "project") / SAMPLE["v1"].relative_to(SAMPLES)
    results, table = tmp_path / "new folder/results.json", tmp_path / "table.txt"
    assert "already uses it" in cli("run", path, "--junit", table, "-o", table)[2]
    os.link(path, other_name := tmp_path / "other name")  # as a name in another case is on macOS
    assert "already uses it" in cli("run", path, "--junit", other_name)[2]
    assert cli("run", path, "--json", "-o", results)[:2] == (0, "")
    assert cli("results", path, results, "-o", table)[:2] == (0, "")
    assert read_json(path)["evaluations"][0]["name"] in table.read_text("utf-8")
    assert "a file that the command reads" in cli("results", path, results, "-o", results)[2]


def test_an_old_report_is_replaced_by_an_empty_one_but_not_by_an_error(cli, tmp_path):
    (report := tmp_path / "report.txt").write_text("old")
    for command in ("check", "show"):
        assert cli(command, tmp_path / "missing.json", "-o", report)[0] == 2
    assert report.read_text() == "old"
    assert cli("check", SAMPLE["legacy"], "-o", report)[0] == 0
    assert report.read_text() == ""


def test_a_command_that_changes_a_set_takes_an_output_file_only_in_a_dry_run(cli, tmp_path):
    code, _, error = cli("import", SAMPLE["v1"], "--into", tmp_path / "a", "-o", tmp_path / "b")
    assert code == 2 and "add --dry-run" in error and not os.listdir(tmp_path)


@pytest.mark.parametrize("command", ["show", "check", "audit", "review"])
def test_a_document_never_replaces_its_set(cli, tmp_path, command):
    path = private_copy(tmp_path, SAMPLE["legacy"])
    code, _, error = cli(command, path if command == "show" else tmp_path, "-o", path)
    assert code == 2 and "the set itself" in error
    assert path.read_bytes() == SAMPLE["legacy"].read_bytes()


def test_wildcards_are_expanded_and_brackets_are_not(cli, tmp_path):
    (folder := tmp_path / "[new]").mkdir()
    for name in ("a.json", "b.json", "c.txt"):
        shutil.copy(SAMPLE["legacy"], folder / name)
    assert cli("check", folder / "*.json") == cli("check", folder / "a.json", folder / "b.json")
    assert "*.yaml" in cli("check", folder / "*.yaml")[2]


@needs_windows("an open file cannot be replaced")
def test_a_file_that_another_program_has_open_is_named_as_such(cli, tmp_path):
    path = private_copy(tmp_path, SAMPLE["legacy"])
    with open(path, "rb"):
        code, _, error = cli("convert", path, "--to", "v1", "--in-place")
    assert code == 2 and "another program has it open" in error
    assert not [name for name in os.listdir(path.parent) if name.startswith(".evalset")]


@needs_windows("an open file cannot be replaced")
def test_a_file_that_is_open_for_a_moment_is_saved(cli, tmp_path, monkeypatch):
    path = private_copy(tmp_path, SAMPLE["legacy"])
    with open(path, "rb") as scanner:
        monkeypatch.setattr("time.sleep", lambda _: scanner.close())
        assert cli("convert", path, "--to", "v1", "--in-place")[0] == 0
    assert read_json(path)["version"] == "1.0"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_with_several_paths_expands_wildcards(name):
    lists = [action.dest for action in make_parser(name)._actions if action.nargs in ("+", "*")]
    assert set(lists) <= set(PATH_LISTS)
