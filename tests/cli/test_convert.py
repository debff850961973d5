import json
import subprocess
import sys

import pytest

from support.driver import private_copy
from support.files import SAMPLE, agent, legacy_case, legacy_set, read_json, user, write_json

LOSSY = legacy_set(legacy_case([[user("a", note="x")]], name="\x1b[2J"))


def test_standard_output_by_default(cli):
    code, out, err = cli("convert", SAMPLE["legacy"], "--to", "v1")
    assert (code, out) == (0, SAMPLE["v1"].read_text("utf-8"))
    assert err.count("\n") == 1 and "warning: this is a low-code agent's set" in err


def test_standard_input():
    command = [sys.executable, "-m", "evalset", "convert", "-", "--to", "v1"]
    output = subprocess.check_output(command, input=SAMPLE["legacy"].read_bytes())
    assert output == SAMPLE["v1"].read_bytes()


def test_the_same_format_comes_back_unchanged(cli, format):
    assert cli("convert", SAMPLE[format], "--to", format)[1] == SAMPLE[format].read_text("utf-8")


def test_in_place_and_dry_run(cli, tmp_path):
    path = private_copy(tmp_path, SAMPLE["legacy"])
    assert cli("convert", path, "--to", "v1", "--in-place", "--dry-run")[0] == 0
    assert path.read_bytes() == SAMPLE["legacy"].read_bytes()
    assert cli("convert", path, "--to", "v1", "--in-place")[0] == 0
    assert path.read_bytes() == SAMPLE["v1"].read_bytes()


def test_legacy_gets_the_name_of_its_file(cli, tmp_path):
    source = write_json(
        tmp_path / "a.json", {"version": "1.0", "id": "s", "name": "n", "evaluations": []}
    )
    assert cli("convert", source, "--to", "legacy", "-o", tmp_path / "b.json")[0] == 0
    saved = read_json(tmp_path / "b.json")
    assert (saved["fileName"], saved["createdAt"]) == ("b.json", "1970-01-01T00:00:00.000Z")


def test_a_loss_is_listed_and_refused(cli, tmp_path):
    path = write_json(tmp_path / "set.json", LOSSY)
    code, out, err = cli("convert", path, "--to", "v1", "--in-place")
    assert (code, out, read_json(path)) == (1, "", LOSSY)
    assert (
        f'{path}:24: loss: case "␛[2J", conversationalInputs.conversationHistory[0][0].note' in err
    )
    code, out, err = cli("convert", path, "--to", "v1", "--allow-loss")
    assert (code, json.loads(out)["version"], "loss:" in err) == (0, "1.0", True)


def test_a_set_that_the_sdk_refuses_is_not_converted(cli, tmp_path):
    path = write_json(
        tmp_path / "set.json", legacy_set(legacy_case([[{**agent("a"), "role": "assistant"}]]))
    )
    code, out, err = cli("convert", path, "--to", "v1")
    assert (code, out) == (2, "")
    assert err == (
        f'{path}:22: error: cannot convert: case "One": '
        '"role" must be "user" or "agent", not "assistant"\n'
    )


@pytest.mark.parametrize("command", [(), ("convert", "--to", "v1")])
@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (None, "", "no such file"),
        ('{\n  "id": x\n}', ":2:9", "invalid JSON"),
        ("[]", ":1", "not an evaluation set"),
        ('{"name": "a package"}', ":1", "not an evaluation set"),
    ],
)
def test_unreadable_input_is_one_line_and_exit_2(cli, tmp_path, command, text, place, cause):
    path = tmp_path / "set.json"
    if text is not None:
        path.write_text(text, "utf-8")
    code, out, err = cli(*command, path)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"{path}{place}: error: {cause}")


def test_an_unknown_case_is_named(cli):
    code, _, err = cli(SAMPLE["v1"], "--case", "Nope")
    assert (code, 'no case has the name or id "Nope"' in err) == (2, True)
