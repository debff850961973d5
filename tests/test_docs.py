"""The manual's generated pages are current, its examples run, and its links lead somewhere."""

import re

from evalset_tui.app import REGISTRY
from evalset_tui.shell.base_app import load_preferences
from support import command_reference, key_reference
from support.driver import private_copy
from support.files import ROOT, SAMPLES, write_settings
from support.sdk import transcript

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[1]


def test_the_key_reference_is_current():
    page = key_reference.PAGE.read_text("utf-8")
    assert page == key_reference.key_reference(), "run tests/support/key_reference.py"


def test_the_command_reference_is_current():
    page = command_reference.PAGE.read_text("utf-8")
    assert page == command_reference.command_reference(), "run tests/support/command_reference.py"


def test_the_api_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(project := private_copy(tmp_path, SAMPLES))
    exec(example("api.md", "python"), {})
    migrated = project / "evaluations/eval-sets/migrated.json"
    assert transcript(migrated, -1)[-1] == "assistant: Yes, we have it."


def test_the_settings_example_is_accepted(cli):
    write_settings(example("keys.md", "toml"))
    assert load_preferences(REGISTRY.actions, ["textual-light"]).error is None
    assert cli("check", SAMPLES)[0] == 0


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return {((page.parent / file).resolve() if file else page, anchor) for file, anchor in found}


def anchors(page):
    """As GitHub makes them from the headings."""
    text = re.sub("```.*?```", "", page.read_text("utf-8"), flags=re.S)
    headings = re.findall(r"^#+ (.+)", text, re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_to_files_and_headings():
    broken = [
        f"{page.name} -> {file.name}#{anchor}"
        for page in [README, SAMPLES / "README.md", *PAGES]
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES) <= {file for file, _ in links(README)}
