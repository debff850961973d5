"""The palette knows users' words, and never runs a destructive command by accident."""

import json
import re
from itertools import product
from string import ascii_lowercase

import pytest

from evalset_tui.app import REGISTRY
from evalset_tui.features.help.recent_commands import recent_commands_path
from evalset_tui.features.help.search import safe_matches
from evalset_tui.shell.actions import PANES
from support.files import SAMPLE, legacy_case, legacy_set

IN_EDITOR = [action for action in REGISTRY.actions if action.scopes & PANES]
FIRST = {
    "migrate": "migrate",
    "convert to v1": "migrate",
    "legacy": "convert_to_legacy",
    "diff": "review",
    "simulate": "simulation_tab",
    "simulation": "simulation_tab",
    "mock": "simulation_tab",
    "coverage": "coverage",
    "export": "export",
    "exprot": "export",
    "attach": "attach_evaluator",
    "attachment": "add",
    "dark": "dark_theme",
    "Dark mode": "dark_theme",
    "light": "light_theme",
    "theme": "theme",
    "csv": "import",
    "validate": "problems",
    "delete case": "delete_case",
    "remove the case": "delete_case",
    "add a case": "new_case",
    "run": "run_cases",
    "run all": "run_all",
    "exit": "quit",
    "save": "save",
}


def first(query, actions=IN_EDITOR):
    return next(iter(safe_matches(query, actions)), None)


def test_users_words_lead_to_their_commands():
    assert {query: first(query).id for query in FIRST} == FIRST
    assert first("eaoi") is None  # letters scattered over a title are no match


def test_a_title_finds_its_own_command():
    assert [each.id for each in IN_EDITOR if first(each.title) != each] == []


@pytest.mark.parametrize("scopes", [PANES, {"review"}, {"compare"}, {"log"}], ids=min)
def test_a_destructive_command_is_first_only_when_it_is_named(scopes):
    actions = [action for action in REGISTRY.actions if action.scopes & scopes]
    words = {
        w for each in actions for w in re.findall(r"\w+", f"{each.title} {each.words}".lower())
    }
    loose = {*map("".join, product(ascii_lowercase, ["", *"aeiou"])), "dark", "dlt", "dlete"}
    for query in words | loose:
        if (action := first(query, actions)) and action.is_destructive:
            verb = action.title.lower().split()[0]
            assert (len(query) > 2 and verb.startswith(query)) or query in action.words.split(", ")


def test_whatever_says_that_it_removes_something_is_marked_destructive():
    verbs = ("Delete", "Discard", "Revert", "Remove", "Detach", "Adopt", "Cancel the")
    unmarked = [
        a.id for a in REGISTRY.actions if a.title.startswith(verbs) and not a.is_destructive
    ]
    assert unmarked == []


async def test_dark_and_light_change_the_theme_and_nothing_else(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.command("light")
        assert not ui.app.current_theme.dark
    async with editor(SAMPLE["legacy"]) as ui:
        assert not ui.app.current_theme.dark
        await ui.command("dark")
        assert ui.app.current_theme.dark and not ui.document.dirty


async def test_mock_opens_the_simulation_and_attach_attaches(editor):
    async with editor(SAMPLE["v1"]) as ui:
        await ui.command("mock")
        assert (ui.document.selection.tab, ui.session.scope) == ("simulation", "outline")
        before = ui.saved["evaluatorRefs"]
        await ui.command("attach")
        await ui.press(*"count", "enter", "ctrl+s")
    assert ui.saved["evaluatorRefs"] == [*before, "tool-call-count"]


@pytest.mark.parametrize(
    ("key", "form", "suffix"), [("m", "markdown", "md"), ("o", "openai", "jsonl")]
)
async def test_export_writes_what_the_command_prints(
    editor, cli, tmp_path, monkeypatch, key, form, suffix
):
    monkeypatch.chdir(tmp_path)
    async with editor(legacy_set(legacy_case(note="mine"))) as ui:
        await ui.press("ctrl+d")
        await ui.command("export")
        await ui.press(key, "enter")
        await ui.shows('"note" is left out')
        await ui.press("escape")
        await ui.shows(f"Exported 2 cases to set.{suffix}")
        await ui.press("ctrl+s")
        await ui.command("export")
        await ui.press(key, "ctrl+a", "backspace", *"set.json", "enter")
        await ui.shows("does not end in .json")
    assert (tmp_path / f"set.{suffix}").read_text("utf-8") == cli("export", ui.path, "--as", form)[
        1
    ]


async def test_recent_commands_come_first_except_destructive_ones(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        for query in ("zoom", "duplicate", "delete case"):
            await ui.command(query)
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+p")
        assert re.search(
            "Recent.*\n.*Duplicate the case.*\n.*Zoom the pane.*\n.*Editing", await ui.screen()
        )
        await ui.click("Editing")
        await ui.press("down", "down", "up", "up", "up", "enter")
        assert len(ui.document.cases) == 13


@pytest.mark.parametrize(
    ("text", "is_newer"), [('{"version": 2, "commands": {}}', True), ("[", False)]
)
async def test_a_newer_list_of_recent_commands_is_kept_and_a_broken_one_replaced(
    editor, text, is_newer
):
    (path := recent_commands_path()).parent.mkdir(parents=True)
    path.write_text(text, "utf-8")
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+p")
        assert ("newer" in await ui.screen()) == is_newer
        await ui.type("zoom\n")
    expected = json.loads(text) if is_newer else {"version": 1, "commands": ["zoom"]}
    assert json.loads(path.read_bytes()) == expected
