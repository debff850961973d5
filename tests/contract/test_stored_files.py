"""Files that a release stored must open in every later one, from where it put them."""

import hashlib
import json
import os
import shutil
from pathlib import Path

from platformdirs import user_cache_path, user_config_path, user_state_path

from support.driver import private_copy
from support.files import SAMPLE, write_json
from support.sdk import sdk_load

FIXTURES = Path(__file__).parent / "fixtures"


def digest(text):
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def install_settings():
    """Every released action has a key of its own there, and every check code is ignored."""
    (folder := user_config_path("evalset", appauthor=False)).mkdir(parents=True)
    shutil.copy(FIXTURES / "settings.toml", folder)


async def test_settings_with_every_action_name(editor):
    install_settings()
    async with editor(SAMPLE["legacy"]) as ui:
        assert ui.app.theme == "textual-light"
        assert "default settings" not in await ui.screen()
        await ui.press("f10", "f11")
    assert len(ui.saved["evaluations"]) == 11


def test_settings_with_every_check_code(cli, tmp_path):
    faulty = write_json(tmp_path / "set.json", {"id": 1, "evaluations": [{}]})
    assert cli("check", faulty)[0] == 1
    install_settings()
    assert cli("check", "--strict", faulty)[0] == 0


async def test_settings_may_give_the_palette_a_key_of_the_review(editor):
    (folder := user_config_path("evalset", appauthor=False)).mkdir(parents=True)
    (folder / "settings.toml").write_text('[keys]\npalette = "x"\nreview_close = "x"', "utf-8")
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("x", *"saved", "enter")
        await ui.shows("[saved file]")
        await ui.press("x")
        assert "x Commands" in await ui.footer()


async def test_recovery_file_of_version_1(editor, tmp_path):
    path = private_copy(tmp_path, FIXTURES / "set.json")
    (folder := user_state_path("evalset", appauthor=False) / "recovery").mkdir(parents=True)
    prefix = digest(os.path.normcase(os.path.realpath(path)))[:16]
    shutil.copy(FIXTURES / "recovery-1.json", folder / f"{prefix}-0.json")
    async with editor(path) as ui:
        await ui.shows("Restore unsaved edits?")
        await ui.press("enter", "ctrl+s")
        assert ui.document.state.drafts == {(ui.document.cases[2].key, ("inputs",)): '{"half'}
    prompts = [
        (case["name"], case["conversationalInputs"]["currentUserPrompt"]["text"])
        for case in ui.saved["evaluations"]
    ]
    assert (ui.saved["name"], prompts) == ("Renamed", [("C", "Hi"), ("D", "New"), ("A", "Edited")])


def test_last_scores(cli, tmp_path):
    path = private_copy(tmp_path, FIXTURES / "set.json")
    name = digest(os.path.realpath(path))[:32]
    write_json(user_cache_path("evalset", appauthor=False) / f"scores/{name}.json", {"a#1": 40.5})
    row = {"evaluatorId": "a", "result": {"score": 1, "evaluationTime": 0.1}}
    entries = [{"evaluationName": name, "evaluationRunResults": [row]} for name in "AB"]
    output = {"evaluationSetName": "Set", "evaluationSetResults": entries}
    out = cli("results", path, write_json(tmp_path / "out.json", output), "--json")[1]
    assert [case["previous"] for case in json.loads(out)["cases"]] == [40.5, None]


def test_a_released_set_opens_and_is_written_back_unchanged(cli, format):
    code, out, _ = cli("convert", SAMPLE[format], "--to", format)
    assert (code, out) == (0, SAMPLE[format].read_text("utf-8"))
    assert len(sdk_load(out).evaluations) == 12
