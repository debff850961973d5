import json
import re
import sys
from itertools import groupby

import pytest

from support.checks import legacy_evaluator, project
from support.files import SAMPLES, agent, legacy_case, legacy_set, user, write_json, write_settings
from support.platforms import needs_pty
from support.sdk import sdk_accepts
from support.term import Term

WRONG_ROLE = [[user("a"), {"role": "assistant", "text": "b"}]]


@pytest.fixture
def faulty(tmp_path):
    second = legacy_case(WRONG_ROLE, id="two", name="Two")
    return project(tmp_path, legacy_set(legacy_case(prompt=""), second))


def line_of(path, text):
    lines = path.read_text(encoding="utf-8").split("\n")
    return next(at for at, line in enumerate(lines, 1) if text in line)


def test_the_samples_are_clean(cli):
    code, out, err = cli("check", "--strict", SAMPLES)
    assert (code, out, err.endswith(" sets: no problems.\n")) == (0, "", True)


def test_every_finding_names_its_line(cli, faulty):
    code, out, err = cli("check", faulty)
    note, total = err.splitlines()
    assert (code, total) == (1, "Checked 1 set: 1 error, 1 warning. 1 fixable with --fix.")
    assert note.startswith(f"{faulty}: note: Its evaluators were not checked")
    assert out.splitlines() == [
        f'{faulty}:{line_of(faulty, "currentUserPrompt")}: warning: case "One", prompt:'
        " the prompt is empty [empty-prompt]",
        f'{faulty}:{line_of(faulty, "assistant")}: error: case "Two", exchange 1:'
        ' role "assistant" is spelled "agent" in legacy sets [role-spelling] (fixable)',
    ]


def test_json(cli, faulty):
    report = json.loads(cli("check", "--json", faulty)[1])
    assert report.pop("findings")[1] == {
        "file": str(faulty),
        "line": line_of(faulty, "assistant"),
        "severity": "error",
        "code": "role-spelling",
        "message": 'role "assistant" is spelled "agent" in legacy sets',
        "case": "Two",
        "caseId": "two",
        "path": "conversationalInputs.conversationHistory[0][1].role",
        "fixable": True,
    }
    assert report == {"sets": 1, "errors": 1, "warnings": 1, "fixed": 0}


def test_strict_and_switching_rules_off(cli, faulty):
    assert cli("check", faulty, "--ignore", "role-spelling")[0] == 0
    assert cli("check", faulty, "--ignore", "role-spelling", "--strict")[0] == 1
    assert cli("check", faulty, "--ignore", "role-spelling,empty-prompt", "--strict")[0] == 0
    code, _, err = cli("check", faulty, "--ignore", "role-speling")
    assert (code, 'did you mean "role-spelling"?' in err) == (2, True)
    write_settings('[check]\nignore = ["role-spelling"]\n')
    before = faulty.read_bytes()
    assert (cli("check", faulty, "--fix")[0], faulty.read_bytes()) == (0, before)


def test_fix_touches_nothing_else(cli, tmp_path):
    call = {"name": "f", "arguments": {"n": 1}, "result": {"value": "é"}}
    case = legacy_case([[user("a"), agent("b", toolCalls=[call])]])
    good = json.dumps(legacy_set(case), indent="\t").replace("\n", "\r\n")
    good = good.replace('"n": 1', '"n" : [1.10,  1e3]')
    bad = good.replace("toolCalls", "tool_calls").replace('"agent"', '"assistant"')
    (path := tmp_path / "set.json").write_bytes(bad.encode())
    assert cli("check", "--fix", path)[:2] == (0, "")
    assert path.read_bytes() == good.encode()


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_an_encoding_that_the_sdk_refuses(cli, tmp_path, codec):
    text = json.dumps(legacy_set(legacy_case(name="é")), ensure_ascii=False)
    (path := tmp_path / "set.json").write_bytes(text.encode(codec))
    assert not sdk_accepts(path)
    assert cli("check", path)[1].endswith("[encoding] (fixable)\n")
    assert (cli("check", "--fix", path)[0], path.read_bytes()) == (0, text.encode())
    assert sdk_accepts(path)


def test_a_broken_file_does_not_hide_the_others(cli, faulty):
    (faulty.parent / "a.json").write_text('{\n"evaluations": [],\n}', encoding="utf-8")
    write_json(faulty.parent / "b.json", {"id": "b", "evaluations": None})
    write_json(faulty.parent / "notes.json", {"a": 1})
    code, out, _ = cli("check", "--json", faulty.parent, faulty)
    found = [(each["file"][-6:], each["code"]) for each in json.loads(out)["findings"]]
    assert (code, len(found)) == (1, 4)
    assert {("a.json", "unreadable"), ("b.json", "unreadable")} < set(found)


def test_what_cannot_be_done_is_exit_2(cli, faulty, tmp_path):
    code, out, err = cli("check", tmp_path / "absent.json", faulty)
    assert (code, "role-spelling" in out, "no such file" in err) == (2, True, True)
    (tmp_path / "empty").mkdir()
    assert cli("check", tmp_path / "empty")[0] == cli("check", "--fix", "-")[0] == 2
    faulty.chmod(0o444)
    code, out, err = cli("check", "--fix", faulty)
    assert (code, "role-spelling" in out, "read-only" in err) == (2, True, True)


def test_an_evaluator_file_is_named_once(cli, tmp_path):
    source = legacy_set(legacy_case(), evaluatorRefs=["a"])
    path = project(tmp_path, source, legacy_evaluator("a", type=2), legacy_evaluator("z", 2))
    write_json(path.with_name("other.json"), source)
    file = tmp_path / "evaluators" / "a-file.json"
    (line,) = cli("check", path, path.with_name("other.json"))[1].splitlines()
    assert line.startswith(f"{file}:{line_of(file, 'type')}: error: ")
    assert "z-file.json" in cli("check", tmp_path)[1]


def test_standard_input_and_control_characters(cli, stdin):
    text = json.dumps(legacy_set(legacy_case(prompt="", name="\x1b[2J\n\ud800")))
    stdin(text.encode())
    code, out, _ = cli("check", "-")
    assert (code, out[:10], out[:-1].isprintable()) == (0, "<stdin>:1:", True)


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_pipe_is_told_too_that_evaluators_were_not_checked(cli, tmp_path, flags):
    path = write_json(tmp_path / "sets" / "set.json", legacy_set(legacy_case()))
    code, out, err = cli("check", "--strict", path, *flags)
    assert (code, "not checked" in out) == (0, False)
    assert err.startswith(f"{path}: note: Its evaluators were not checked")


def test_without_a_path_it_checks_this_folder(cli, tmp_path, monkeypatch):
    write_json(tmp_path / "set.json", legacy_set(legacy_case(), legacy_case()))
    monkeypatch.chdir(tmp_path)
    assert cli("check") == cli("check", ".") and "[duplicate-id]" in cli("check", "--strict")[1]


@needs_pty
@pytest.mark.parametrize("no_color", [None, "1"])
def test_a_terminal_gets_the_same_findings_grouped_by_file(cli, tmp_path, monkeypatch, no_color):
    twin = legacy_case(name="[red]\x1b[2J")
    for name in "ab":
        write_json(tmp_path / f"{name}.json", legacy_set(twin, twin))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FORCE_COLOR", "1")
    piped = [
        re.fullmatch(r"(\S+):(\d+): (\w+): (.*)", line) for line in cli("check")[1].splitlines()
    ]
    command = [sys.executable, "-m", "evalset", "check"]
    with Term(command, cols=60, rows=100, env={"NO_COLOR": no_color}) as term:
        assert term.wait_exit(60) == 1
        shown, is_coloured = term.screen(), b"\x1b[31m" in term.raw
    expected = ""
    for file, found in groupby(piped, lambda each: each[1]):
        signs = {"error": "✗", "warning": "!"}
        expected += file + "".join(f"{f[2]}{signs[f[3]]}{f[3]}{f[4]}" for f in found)
        expected += f"{file}: note: Its evaluators were not checked: there is no evaluators folder"
        expected += " beside the set's folder."
    assert "".join(shown.split()).startswith("".join(expected.split()) + "Checked2sets")
    assert is_coloured == (no_color is None)
