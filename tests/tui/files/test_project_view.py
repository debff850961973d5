"""`evalset` with a folder: its sets by agent."""

import json
import threading

import pytest

from evalset_tui.files.project_listing import ProjectListing
from support.files import REAL, legacy_case, legacy_set, needs_real, write_json


@pytest.fixture
def solution(tmp_path):
    """Agents as Studio Web makes them: every set has the same name and file name."""
    for count, name in enumerate(("Billing", "Claims [/]", "Triage"), 1):
        root = tmp_path / "solution" / f"agent-{count}"
        write_json(root / "agent.json", {"type": "lowCode", "name": name})
        cases = [legacy_case(prompt=None, id=str(n), name=f"{name} {n}") for n in range(count)]
        value = legacy_set(*cases, name="Default Evaluation Set")
        write_json(root / "evals/eval-sets/evaluation-set-default.json", value)
    return tmp_path / "solution"


@pytest.mark.parametrize("size", [(120, 30), (80, 24)])
async def test_sets_are_grouped_by_agent_with_their_facts(editor, solution, size):
    (solution / "agent-3/evals/eval-sets/torn.json").write_text("{", encoding="utf-8")
    async with editor(solution, size=size) as ui:
        await ui.shows("legacy 3 ✗ 2")
        lines = [" ".join(line.strip("│ ").split()) for line in (await ui.screen()).split("\n")]
        at = lines.index("Claims [/] low-code agent · agent-2")
        assert lines[at + 1].startswith("Default Evaluation Set") and "legacy 2" in lines[at + 1]
        assert "4 sets · 6 cases · 3 legacy sets" in lines
        assert any("torn.json" in line and "✗ cannot be read" in line for line in lines)


async def test_the_list_does_not_wait_for_the_checks(editor, solution, monkeypatch):
    go, check = threading.Event(), ProjectListing.count_problems
    monkeypatch.setattr(ProjectListing, "count_problems", lambda self: go.wait(60) and check(self))
    async with editor(solution) as ui:
        await ui.shows("legacy 3 checking…")
        go.set()
        await ui.shows("legacy 3 ✗ 2 errors")


async def test_a_set_whose_evaluators_are_not_found_is_not_called_fine(editor, tmp_path):
    write_json(tmp_path / "loose/set.json", legacy_set(legacy_case(), evaluatorRefs=["a"]))
    async with editor(tmp_path / "loose") as ui:
        await ui.shows("legacy 1 ? evaluators not checked")


async def test_long_names_show_where_they_differ(editor, tmp_path):
    for number, place in enumerate(("Norway", "Sweden")):
        name = f"Regression checks for orders from {place} that arrived late or damaged"
        write_json(tmp_path / f"sets/{number}.json", legacy_set(name=name))
    async with editor(tmp_path / "sets", size=(80, 24)) as ui:
        await ui.shows("Norway")
        await ui.shows("Sweden")


async def test_a_set_opens_by_filter_arrows_or_click(editor, solution):
    async with editor(solution) as ui:
        await ui.type("triage\n")
        assert len(ui.document.cases) == 3
        await ui.press("ctrl+o", "down", "enter")
        assert len(ui.document.cases) == 2
        await ui.press("ctrl+o")
        await ui.click("evaluation-set-default.json  ")
        assert len(ui.document.cases) == 1


async def test_migrating_from_another_set_covers_the_whole_folder(editor, solution):
    async with editor(solution) as ui:
        await ui.press("enter", "ctrl+o", "tab", "enter")
        await ui.shows("6 cases in 3 sets mean the same in v1")
        await ui.shows("Low-code agents own 3 of these sets")
        assert "agent-2/" in await ui.screen()


@needs_real
def test_the_counts_are_those_of_the_check_command(cli):
    listing = ProjectListing(REAL / "uipath-python/samples")
    listing.search()
    listing.count_problems()
    assert any(listed.counts != (0, 0) for listed in listing.sets)
    for listed in listing.sets:
        found = json.loads(cli("check", listed.path, "--json")[1])
        assert listed.counts == (found["errors"], found["warnings"])
