import json

import pytest

from evalset._model.evaluator_kinds import creatable_kinds
from support.checks import v1_evaluator
from support.driver import Do, via_palette
from support.files import (
    RESPONSE,
    SAMPLE,
    legacy_case,
    legacy_set,
    read_json,
    v1_case,
    v1_set,
    write_json,
)
from support.sdk import sdk_evaluator, sdk_load

TAB = ("right", "right")


def folder(ui):
    return ui.path.parent.parent / "evaluators"


def put(tmp_path, name, kind, **config):
    path = tmp_path / f"project/evaluators/{name}.json"
    return write_json(path, v1_evaluator(name, kind, **config))


def criteria(ui):
    return sdk_load(ui.path).evaluations[0].evaluation_criterias


async def test_every_kind_that_can_be_created_is_built_by_the_sdk(editor, format):
    async with editor(SAMPLE[format], case="Late order") as ui:
        before = set(folder(ui).iterdir())
        await ui.press(*TAB)
        for key, _ in zip("123456789abcd", creatable_kinds(format), strict=False):
            await ui.press("ctrl+l", key, "ctrl+s")
        await ui.press("ctrl+s")
    made = [sdk_evaluator(path) for path in set(folder(ui).iterdir()) - before]
    assert len({type(each) for each in made}) == {"legacy": 4, "v1": 13}[format]
    assert {each.id for each in made} < set(sdk_load(ui.path).evaluator_refs)
    for evaluator in made:
        if (given := criteria(ui).get(evaluator.id)) is not None:
            evaluator.evaluation_criteria_type.model_validate(given)
    skipped = {type(each).__name__ for each in made if each.id not in criteria(ui)}
    assert skipped == (
        {"ContainsEvaluator", "ToolCallOutputEvaluator"} if format == "v1" else set()
    )


async def test_a_legacy_set_is_offered_only_what_works_in_it(editor, tmp_path):
    put(tmp_path, "has", "contains")
    async with editor(legacy_set(legacy_case()), case="One") as ui:
        await ui.press(*TAB, "enter")
        assert "Weights need a v1 set" in await ui.screen()
        await ui.press("ctrl+n", "escape", "ctrl+l")
        assert "Tool call order" not in await ui.screen()
        await ui.press("escape", "end", "ctrl+l")
        assert "cannot be attached" in await ui.screen()
        await ui.run("derive_criteria")
        assert "need a v1 set" in await ui.screen()
        assert not ui.document.dirty


async def test_settings_are_saved_at_once_in_the_files_own_style(editor, tmp_path):
    path = put(tmp_path, "a", "llm-judge-output-semantic-similarity")
    config = {"name": "J", "model": "old", "target_output_key": "*", "odd": 1}
    text = json.dumps(read_json(path) | {"evaluatorConfig": config}, separators=(",", ":"))
    path.write_text(text := text.replace(":1}", ":1.10}"), encoding="utf-8")
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(
            *TAB, "f9", "tab", "backspace", *"reply", "tab", "ctrl+a", "backspace", "ctrl+s"
        )
        shown = await ui.screen()
        assert "saved immediately" in shown and '"model" is required' in shown
        await ui.press(*"new", "escape")
        assert "Keep your changes?" in await ui.screen()
        assert path.read_text(encoding="utf-8") == text
        await ui.press("escape", "escape", "enter")
        assert not ui.document.dirty
    assert path.read_text(encoding="utf-8") == text.replace("old", "new").replace("*", "reply")
    assert sdk_evaluator(path).evaluator_config.target_output_key == "reply"


async def test_detaching_takes_back_what_attaching_gave(editor):
    async with editor(SAMPLE["v1"], case="Order status") as ui:
        await ui.press(*TAB, "end", "ctrl+l")
        assert "12 cases got criteria" in await ui.screen()
        await ui.press("delete", "ctrl+s")
    assert sdk_load(ui.path) == sdk_load(SAMPLE["v1"])


async def test_weights_and_detaching_the_last_weighted_one(editor):
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(*TAB, "enter", "w", *"-1", "enter")
        assert "zero or more" in await ui.screen()
        await ui.press(*"2.5", "enter", "ctrl+s")
        configs = sdk_load(ui.path).evaluator_configs
        assert [(each.ref, each.weight) for each in configs] == [("a", 2.5), ("b", 1)]
        await ui.press("delete", "home", "delete", "ctrl+s")
    loaded = sdk_load(ui.path)
    assert loaded.evaluator_refs == loaded.evaluator_configs == []
    assert loaded.evaluations[0].expected_output[RESPONSE][0]["contentParts"]


async def test_deriving_offers_the_evaluators_and_follows_the_response(editor):
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(
            *via_palette("derive_criteria"),
            "a",
            "ctrl+t",
            *"Find Order",
            "enter",
            *"orderId=7",
        )
        await ui.press("escape")
        await ui.select("1. Find_Order")
        await ui.press("delete", "ctrl+s")
        assert criteria(ui)["tool-call-order"] == {"toolCallsOrder": []}
        await ui.press(*via_palette("derive_criteria"), "ctrl+s")
    assert criteria(ui)["tool-call-order"] == {"toolCallsOrder": ["Find_Order"]}
    assert criteria(ui)["tool-call-count"] == {"toolCallsCount": {"Find_Order": ["=", 1]}}
    calls = [{"name": "Find_Order", "args": {"orderId": 7}}]
    assert criteria(ui)["tool-call-arguments"] == {"toolCalls": calls}


ADD = ["enter", "enter", *"Log", "enter"]


@pytest.mark.parametrize(
    ("kind", "keys", "expected"),
    [
        ("contains", ["enter", *"ok"], {"searchText": "ok"}),
        ("tool-call-order", [*ADD], {"toolCallsOrder": ["Log"]}),
        (
            "tool-call-count",
            [*ADD, ">", "=", "2"],
            {"toolCallsCount": {"Log": [">=", 2]}},
        ),
        (
            "tool-call-args",
            [*ADD, "left", *'"a":1'],
            {"toolCalls": [{"name": "Log", "args": {"a": 1}}]},
        ),
        (
            "tool-call-output",
            [*ADD, *"ok"],
            {"toolOutputs": [{"name": "Log", "output": "ok"}]},
        ),
        ("llm-judge-trajectory-similarity", ["enter", *"ok"], {"expectedAgentBehavior": "ok"}),
    ],
)
async def test_criteria_are_edited_in_the_form_each_takes(editor, tmp_path, kind, keys, expected):
    path = put(tmp_path, "c", kind)
    async with editor(v1_set(v1_case(), evaluatorRefs=[*"abc"]), case="One") as ui:
        await ui.press(*TAB)
        await ui.select("Skipped")
        await ui.press(*keys, "ctrl+s")
    assert criteria(ui)["c"] == expected
    sdk_evaluator(path).evaluation_criteria_type.model_validate(expected)


async def test_skipping_asks_before_it_deletes_the_only_copy(editor, tmp_path):
    put(tmp_path, "a", "contains")
    case = v1_case(evaluationCriterias={"a": {"searchText": "x"}})
    async with editor(v1_set(case, evaluatorRefs=["a"]), case="One") as ui:
        await ui.press(*TAB, "end", "up", "delete", "enter")
        assert not ui.document.dirty
        await ui.press("delete", "d", "ctrl+s")
    assert criteria(ui) == {}


async def test_a_custom_evaluator_is_listed_and_left_alone(editor, tmp_path):
    path = put(tmp_path, "mine", "x")
    write_json(path, read_json(path) | {"evaluatorSchema": "file://mine.py:Mine"})
    before = path.read_bytes()
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(*TAB, "end", "f9", "enter")
        shown = await ui.screen()
        assert "Custom code" in shown and "Settings" not in shown
        await ui.press("a", "ctrl+s")
    assert sdk_load(ui.path).evaluator_refs == ["a", "b", "mine"]
    assert path.read_bytes() == before


async def test_read_only_writes_no_evaluator(editor):
    async with editor(SAMPLE["v1"], case="Greeting", read_only=True) as ui:
        before = {path: path.read_bytes() for path in folder(ui).iterdir()}
        await ui.press(
            *TAB, "a", "1", "f9", "x", "d", *via_palette("derive_criteria"), "a", "ctrl+s"
        )
        assert not ui.document.dirty
    assert {path: path.read_bytes() for path in folder(ui).iterdir()} == before


async def test_a_draft_of_whole_criteria_stays_in_sight(editor, tmp_path):
    put(tmp_path, "a", "exact-match")
    async with editor(v1_set(v1_case(), evaluatorRefs=["a"]), case="One") as ui:
        await ui.press(*TAB, "end", "up", "enter", "j", "x", "escape")
        assert "draft, not valid yet" in await ui.pane("outline")
        await ui.press("down", Do("discard_draft"))
        assert not ui.document.dirty


async def test_a_default_text_serves_every_case_and_can_be_taken_away(editor):
    async with editor(SAMPLE["v1"], case="Late order") as ui:
        await ui.press(*TAB, "ctrl+l", "2", *["down"] * 4, *"order", "ctrl+s", "ctrl+s")
        path = folder(ui) / "contains.json"
        config = sdk_evaluator(path).evaluator_config
        assert config.default_evaluation_criteria.search_text == "order"
        assert criteria(ui)["contains"] is None
        await ui.press("f9", *["down"] * 4, *["backspace"] * 5, "ctrl+s")
        assert sdk_evaluator(path).evaluator_config.default_evaluation_criteria is None


async def test_a_composed_case_does_not_skip_the_tool_call_evaluators(editor):
    async with editor(SAMPLE["v1"].with_name("tool-calls.json")) as ui:
        await ui.press("ctrl+n", *"Hi", "enter", *"Yes", "ctrl+s")
        assert sdk_load(ui.path).evaluations[1].evaluation_criterias["tool-call-order"] == {
            "toolCallsOrder": []
        }
        await ui.press("ctrl+t", *"fi", "tab", "enter", "7", "enter", "escape", "escape")
        await ui.press("ctrl+s")
    criteria = sdk_load(ui.path).evaluations[1].evaluation_criterias
    assert criteria["tool-call-order"] == {"toolCallsOrder": ["Find_Order"]}
    assert criteria["tool-call-args"]["toolCalls"][0]["args"] == {"orderId": 7}


async def test_a_fork_expects_the_calls_that_followed(editor):
    async with editor(SAMPLE["v1"].with_name("tool-calls.json")) as ui:
        await ui.press(Do("continue_case"), "enter", *"More", "escape")
        await ui.select("User")
        await ui.press(*via_palette("fork_case"), "ctrl+s")
    first, _, fork = sdk_load(ui.path).evaluations[:3]
    assert fork.name.endswith("(turn 1)")
    for evaluator in ("tool-call-order", "tool-call-args", "tool-call-count"):
        assert fork.evaluation_criterias[evaluator] == first.evaluation_criterias[evaluator]


JUDGE = "llm-judge-output-semantic-similarity"
EDIT_NAME_AND_MODEL = (*TAB, "f9", "2", "tab", "tab", *"-mine")


def name_and_model(path):
    config = sdk_evaluator(path).evaluator_config
    return config.name, config.model


@pytest.mark.parametrize(("choice", "model"), [("o", "m-mine"), ("k", "[/]theirs")])
async def test_a_setting_that_changed_on_disk_is_not_overwritten_unasked(
    editor, tmp_path, choice, model
):
    path = put(tmp_path, "a", JUDGE, model="m")
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(*EDIT_NAME_AND_MODEL)
        theirs = put(tmp_path, "a", JUDGE, model="[/]theirs", temperature=0.5).read_bytes()
        await ui.press("ctrl+s", "ctrl+s")
        shown = await ui.screen()
        assert "changed on disk" in shown and "[/]theirs" in shown and "m-mine" in shown
        await ui.press("enter")  # the default goes back to the form
        assert "m-mine" in await ui.screen() and path.read_bytes() == theirs
        await ui.press("ctrl+s", choice)
        await ui.shows("Saved a.json")
        assert ui.app.screen is ui.editor
    assert name_and_model(path) == ("2", model)
    assert sdk_evaluator(path).evaluator_config.temperature == 0.5


async def test_keeping_every_value_on_disk_is_not_called_saving(editor, tmp_path):
    path = put(tmp_path, "a", JUDGE, model="m")
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(*EDIT_NAME_AND_MODEL)
        changed = read_json(path) | {"evaluatorConfig": {"name": "Renamed", "model": "other"}}
        theirs = write_json(path, changed).read_bytes()
        await ui.press("ctrl+s", "k")
        await ui.shows("Renamed")
        assert ui.app.screen is ui.editor and "Saved" not in await ui.screen()
    assert path.read_bytes() == theirs


async def test_a_change_made_while_the_question_is_open_is_asked_about_too(editor, tmp_path):
    path = put(tmp_path, "a", JUDGE, model="m")
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(*EDIT_NAME_AND_MODEL)
        put(tmp_path, "a", JUDGE)
        await ui.press("ctrl+s")
        await ui.shows("(not set)")
        put(tmp_path, "a", JUDGE, model="second")
        await ui.press("o")
        await ui.shows("second")
        path.unlink()
        await ui.press("o")
        assert "m-mine" in await ui.screen() and not path.exists()


@pytest.mark.parametrize("theirs", [{"model": "m", "temperature": 0.5}, {"model": "m-mine"}])
async def test_changes_on_disk_that_do_not_conflict_need_no_question(editor, tmp_path, theirs):
    path = put(tmp_path, "a", JUDGE, model="m")
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(*EDIT_NAME_AND_MODEL)
        put(tmp_path, "a", JUDGE, **theirs)
        await ui.press("ctrl+s")
        await ui.shows("Saved a.json")
    assert read_json(path)["evaluatorConfig"] == theirs | {"name": "2", "model": "m-mine"}


async def test_settings_are_not_written_into_another_kind_of_evaluator(editor, tmp_path):
    path = put(tmp_path, "a", JUDGE, model="m")
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(*EDIT_NAME_AND_MODEL)
        theirs = put(tmp_path, "a", "contains").read_bytes()
        await ui.press("ctrl+s")
        shown = await ui.words("dialog")  # where the message wraps depends on the file's path
        assert "no longer" in shown and "m-mine" in shown
    assert path.read_bytes() == theirs


@pytest.mark.parametrize("leave", ["escape", "ctrl+q"])
async def test_changed_settings_are_discarded_only_by_choice(editor, tmp_path, leave):
    path = put(tmp_path, "a", "contains")
    before = path.read_bytes()
    async with editor(v1_set(v1_case()), case="One") as ui:
        await ui.press(*TAB, "f9", "x", leave)
        assert "Keep your changes?" in await ui.screen()
        await ui.press("d")
        assert ui.app.screen is ui.editor
    assert path.read_bytes() == before
