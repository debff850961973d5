import json
import subprocess
import sys

import pytest

from support.driver import private_copy
from support.files import (
    SAMPLE,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    user,
    v1_message,
    write_json,
)

LOSSY = legacy_set(legacy_case([[user("a", note="x")]], name="\x1b[2J"))


def test_standard_output_by_default(cli):
    code, out, err = cli("convert", SAMPLE["legacy"], "--to", "v1")
    assert (code, out) == (0, SAMPLE["v1"].read_text("utf-8"))
    low_code, overrides = err.splitlines()
    assert "warning: this is a low-code agent's set" in low_code
    assert "warning: UiPath will not apply --input-overrides" in overrides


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


FILE = {"ID": "old-id", "FullName": "a.pdf", "MimeType": "application/pdf"}
WITH_FILE = user("Read this", attachments=[FILE])
V1_WITH_FILE = v1_message(
    "user", {"mimeType": "application/pdf", "name": "a.pdf", "data": {"uri": "urn:old-id"}}
)


@pytest.mark.parametrize(
    ("case", "is_affected"),
    [
        (legacy_case(prompt=WITH_FILE), True),
        (legacy_case([[WITH_FILE, agent("Done")]]), True),
        (legacy_case(prompt=user("attachments", attachments=[])), False),
        (legacy_case([[user("a"), agent("b", attachments=[FILE])]]), False),
        (legacy_case(prompt=None, inputs={"attachments": [FILE]}), False),
        (legacy_case(prompt=None, inputs={"messages": [V1_WITH_FILE]}), False),
    ],
)
def test_a_warning_exactly_when_the_sdk_stops_overriding_files(cli, tmp_path, case, is_affected):
    from uipath.eval.helpers import EvalHelpers

    def is_overridden(path):
        overrides = {"one": {"file": {**FILE, "ID": "new-id"}}}
        loaded, _ = EvalHelpers.load_eval_set(str(path), input_overrides=overrides)
        return "new-id" in json.dumps(loaded.evaluations[0].inputs)

    old, new = write_json(tmp_path / "old.json", legacy_set(case)), tmp_path / "new.json"
    code, _, err = cli("convert", old, "--to", "v1", "-o", new, "--allow-loss")
    assert (is_overridden(old), is_overridden(new)) == (is_affected, False)
    assert (code, "--input-overrides" in err) == (0, is_affected)
    assert "--input-overrides" not in cli("convert", new, "--to", "legacy", "--allow-loss")[2]


async def test_save_as_warns_about_input_overrides(editor):
    async with editor(legacy_set(legacy_case(prompt=WITH_FILE))) as ui:
        await ui.press("f12", "v")
        await ui.shows("will not apply --input-overrides")
        await ui.press("enter")
    assert read_json(ui.path.with_name("set-v1.json"))["version"] == "1.0"
