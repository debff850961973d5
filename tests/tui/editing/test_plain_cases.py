"""Sets whose cases are inputs and an output, and no conversation."""

import pytest

from support.driver import Do
from support.files import legacy_case, legacy_set, v1_case, v1_set, write_json
from support.sdk import sdk_load, transcript

INPUTS, OUTPUT = {"topic": "two\nlines", "n": 1}, {"answer": 2.0}
PLAIN = {
    "legacy": legacy_set(legacy_case(prompt=None, inputs=INPUTS, expectedOutput=OUTPUT)),
    "v1": v1_set(
        v1_case(
            inputs=INPUTS,
            evaluationCriterias={
                name: {"expectedOutput": OUTPUT, "expectedAgentBehavior": ""} for name in "ab"
            },
        )
    ),
}


async def test_enter_finishes_every_field_but_json_that_is_not_complete(editor):
    case = {"id": "1", "name": "Sum", "inputs": {"a": 2, "op": "+"}, "expectedOutput": {}}
    async with editor(legacy_set(case), case="Sum") as ui:
        await ui.press("enter", "5", "enter", "down", "enter", "enter")
        assert ui.session.case.node.value["inputs"] == {"a": 25, "op": "+"}
        await ui.press("up", "enter", "ctrl+a", "[", "enter")
        assert ui.session.field.text == "[\n  "
        await ui.press("]", "enter")
        assert ui.session.field is None and ui.session.case.node.value["inputs"]["a"] == []


def coded(*inputs, kind="string"):
    schema = {"type": "object", "properties": {name: {"type": kind} for name in inputs}}
    return "entry-points.json", {"entryPoints": [{"filePath": "main", "input": schema}]}


@pytest.mark.parametrize(
    ("file", "value", "is_chat"),
    [
        ("agent.json", {"type": "lowCode"}, False),
        ("agent.json", {"type": "lowCode", "metadata": {"isConversational": True}}, True),
        (*coded("city"), False),
        (*coded("messages", kind="array"), True),
        (*coded("messages"), False),
        ("no-project.json", {}, True),
    ],
)
async def test_the_first_case_is_of_the_agents_kind(editor, tmp_path, file, value, is_chat):
    write_json(tmp_path / "project" / file, value)
    async with editor(legacy_set()) as ui:
        await ui.press(Do("new_case"), "enter", "enter")
        assert ui.session.view.is_conversation == is_chat


SUM = {"id": "1", "name": "Sum", "inputs": {"a": 2, "b": "2"}, "expectedOutput": {"sum": 4}}


async def test_plain_values_keep_their_names_and_show_their_types(editor):
    async with editor(legacy_set(SUM), case="Sum") as ui:
        assert 'a 2 │ │ b "2"' in " ".join((await ui.pane("outline")).split())
        assert "New chat" not in await ui.footer()
        await ui.press("enter")
        assert "a 2 │ │▌ ✓ valid JSON" in " ".join((await ui.pane("outline")).split())


async def test_a_new_plain_case_asks_for_what_the_others_have(editor):
    async with editor(legacy_set(SUM)) as ui:
        await ui.press("ctrl+n")
        await ui.type("\n1\n2\n3\n")
        await ui.press("ctrl+s")
    case = ui.saved["evaluations"][1]
    assert (case["inputs"], case["expectedOutput"]) == ({"a": 1, "b": "2"}, {"sum": 3})


async def test_tab_stops_at_an_empty_expected_output(editor):
    async with editor(legacy_set(SUM | {"expectedOutput": {}}), case="Sum") as ui:
        await ui.press("enter", "tab", "tab")
        assert ui.session.row.text == "+ Add an expected value"


async def test_inputs_output_and_behaviour(editor, format):
    async with editor(PLAIN[format], case="One") as ui:
        await ui.press("enter", "!", "tab", "0", "tab", "5", "tab", *"Adds", "escape")
        await ui.select("Add an input")
        await ui.type("\nextra\ntmore")
        await ui.press("escape", "alt+up", "up", "delete", "ctrl+s")
    [case] = sdk_load(ui.path).evaluations
    assert list(case.inputs.items()) == [("extra", "more"), ("n", 10)]
    assert list(case.evaluation_criterias.values()) == 2 * [
        {"expectedOutput": {"answer": 2.05}, "expectedAgentBehavior": "Adds"}
    ]


async def test_a_text_output_and_other_criteria(editor):
    case = v1_case(inputs={}, expectedOutput="yes", evaluationCriterias={"a": {"searchText": "y"}})
    async with editor(v1_set(case), case="One") as ui:
        await ui.select("yes")
        await ui.press("enter", "!", "tab", "e", "ctrl+s")
    [case] = sdk_load(ui.path).evaluations
    assert (case.expected_output, case.evaluation_criterias) == (
        "yes!",
        {"a": {"searchText": "ye"}},
    )


async def test_the_name_and_description_of_the_set(editor, format):
    async with editor(PLAIN[format], case="One") as ui:
        ui.session.select(ui.session.case.key, tab="details")
        await ui.select("Set")
        await ui.press("enter", "s", "tab", *"Why", "ctrl+s")
    assert ui.saved == PLAIN[format] | {"name": "Sets", "description": "Why"}


async def test_the_first_case_of_an_empty_set(editor, format):
    async with editor(PLAIN[format] | {"evaluations": []}) as ui:
        assert "Press ctrl+n" in await ui.screen()
        await ui.press(Do("new_case"), "c", "enter", *"Hi", "ctrl+s")
    assert transcript(ui.path) == ["user: Hi", "=>"]
