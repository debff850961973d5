"""Making a set from the editor."""

import pytest

from support.files import SAMPLE, legacy_case, legacy_set, write_json
from support.sdk import sdk_load


async def test_a_new_v1_set_without_evaluators_keeps_the_response(editor, tmp_path):
    async with editor(tmp_path) as ui:
        await ui.press("enter", "enter", "enter")
        await ui.shows("Made a v1 set. No evaluator is attached")
        await ui.press("ctrl+n", "a", "enter", "b", "enter", "c", "enter", "d", "ctrl+s")
        [case] = sdk_load(ui.document.path).evaluations
    [[message]] = case.expected_output.values()
    assert (message["contentParts"][0]["data"]["inline"], len(case.inputs["messages"])) == ("d", 3)


async def test_a_new_set_suits_its_project(editor):
    async with editor(SAMPLE["v1"]) as ui:
        await ui.command("new set")
        await ui.press("enter", "enter")
        await ui.shows("Made a legacy set. Attached evaluators: Exact match, JSON similarity")
        assert ui.document.path == ui.path.with_name("evaluation-set.json")
        assert {"exact-match", "json-similarity"} <= set(sdk_load(ui.document.path).evaluator_refs)


@pytest.mark.parametrize("name", ["refunds", "refunds.json"])
async def test_a_name_alone_makes_a_json_file_among_the_sets(editor, name):
    async with editor(legacy_set(legacy_case())) as ui:
        await ui.press("f12")
        await ui.type(f"lmy-{name}\n")
        await ui.command("new set")
        await ui.type(f"{name}\n\n")
    names = {path.name for path in ui.path.parent.iterdir()}
    assert names == {"set.json", "my-refunds.json", "refunds.json"}


@pytest.mark.parametrize(
    ("key", "refs"), [("s", ["same-answer"]), ("a", ["judge"]), ("l", []), ("escape", None)]
)
async def test_without_a_sibling_the_editor_asks_for_evaluators(editor, tmp_path, key, refs):
    write_json(tmp_path / "uipath.json", {"agents": {"chat": "main.py:main"}})
    write_json(tmp_path / "evals/evaluators/judge.json", {"id": "judge", "category": 3, "type": 7})
    async with editor(tmp_path) as ui:
        await ui.press("enter", "enter", "enter")
        await ui.shows("what should score it?")
        await ui.press(key)
    made = [sdk_load(path).evaluator_refs for path in tmp_path.glob("evals/eval-sets/*")]
    assert made == ([] if refs is None else [refs])
    assert (tmp_path / "evals/evaluators/custom/same_answer.py").exists() == (key == "s")


async def test_a_low_code_agent_gets_its_first_set_in_evals(editor, tmp_path):
    write_json(tmp_path / "agent.json", {"type": "lowCode"})
    async with editor(tmp_path) as ui:
        await ui.press("enter", "enter", "enter", "s")
        await ui.shows("Made a legacy set. Attached evaluators: Exact match.")
        assert ui.document.path == tmp_path / "evals/eval-sets/evaluation-set.json"
        header = ui.document.state.header
    assert (header["batchSize"], header["modelSettings"]) == (10, [])
