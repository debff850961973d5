import json

import pytest

import evalset
from support.driver import Do
from support.files import RESPONSE, SAMPLE, agent, legacy_case, legacy_set, user


def marked(pane):
    return "\n".join(line for line in pane.split("\n") if "▌" in line)


async def test_it_follows_each_key_in_either_format(editor, format):
    async with editor(SAMPLE[format], case="Choosing a tent, long chat") as ui:
        await ui.select("Green and orange")
        await ui.press("enter")
        for typed in ("1", "12"):
            await ui.press(typed[-1])
            assert f'"Green and orange.{typed}"' in marked(await ui.pane("preview"))
        await ui.press(Do("preview_format"), "3")
        assert '"text": "Green and orange.123"' in marked(await ui.pane("preview"))


@pytest.mark.parametrize("target", ["legacy", "v1"])
async def test_unfolded_it_is_what_conversion_saves(editor, format, target):
    wanted = json.loads(evalset.load(SAMPLE[format]).convert(target).dumps())["evaluations"][5]
    async with editor(SAMPLE[format], case="Tracking service down", size=(200, 400)) as ui:
        await ui.press(
            "tab",
            "space",
            Do("toggle_ids"),
            Do("zoom"),
            *[Do("preview_format")] * (target == "legacy"),
        )
        lines = (await ui.pane("preview")).split("\n")[1:-1]
    assert json.loads("".join(line.strip("│▌ ") for line in lines)) == wanted


async def test_the_typed_end_of_a_long_text_stays_in_sight(editor):
    async with editor(legacy_set(legacy_case(prompt="word " * 3000)), case="One") as ui:
        await ui.press("enter", *"END")
        assert 'END"' in await ui.pane("preview")


async def test_copies_fold_and_ids_are_hidden_at_first(editor):
    async with editor(SAMPLE["legacy"], case="Greeting", size=(200, 90)) as ui:
        shown = await ui.pane("preview")
        assert (shown.count(RESPONSE), "messageId" in shown) == (1, False)
        assert '"json-similarity": { … same as "exact-match" }' in shown
        assert not any(key in shown for key in ("createdAt", '"id"'))
        await ui.press(Do("toggle_ids"))
        shown = await ui.pane("preview")
        assert all(key in shown for key in ("messageId", "createdAt", '"id"'))


async def test_losses_show_beside_it(editor):
    async with editor(legacy_set(legacy_case([[user("a", note="x")]]))) as ui:
        assert "1 loss in v1" in await ui.pane("preview")
        await ui.press(Do("preview_format"))
        assert "loss" not in await ui.pane("preview")


async def test_a_long_result_folds(editor):
    call = {"name": "t", "arguments": {}, "result": {"value": [f"row {n}" for n in range(90)]}}
    async with editor(legacy_set(legacy_case([[agent("", toolCalls=[call])]])), case="One") as ui:
        await ui.select("row 0")
        assert "row 89" not in await ui.pane("outline")
        await ui.press("space")
        assert "row 89" in await ui.pane("outline")


async def test_panes_are_tabs_on_a_small_screen(editor):
    async with editor(SAMPLE["legacy"], size=(80, 24)) as ui:
        assert "Off topic" in await ui.screen()
        await ui.press("enter", "enter", *" Now")
        assert "Off topic" not in await ui.screen()
        await ui.press("f4", "!")
        assert 'cancel it? Now!"' in await ui.screen()


async def test_a_key_costs_no_more_conversions_in_a_long_case(editor, monkeypatch):
    from evalset._model.v1_messages import V1Messages

    built, build = [], V1Messages.build
    monkeypatch.setattr(V1Messages, "build", lambda *args: built.append(1) or build(*args))
    cases = [legacy_case([[user("a"), agent("b")]] * 100, id=str(n)) for n in range(20)]
    async with editor(legacy_set(*cases), case="0") as ui:
        await ui.press("enter", "x")
        built.clear()
        await ui.press("y")
        assert len(built) == 1


@pytest.mark.parametrize("target", ["legacy", "v1"])
async def test_one_key_shows_the_text_that_is_saved(editor, format, target):
    saved = evalset.load(SAMPLE[format]).convert(target).dumps()
    async with editor(SAMPLE[format], case="Greeting", size=(200, 200)) as ui:
        await ui.press(
            "tab", Do("exact_text"), Do("zoom"), *[Do("preview_format")] * (target == "legacy")
        )
        lines = (await ui.pane("preview")).split("\n")[1:-1]
    shown = "\n".join(line[2:-1].rstrip() for line in lines).rstrip()
    assert "Greeting" in shown and shown in saved


@pytest.mark.parametrize("size", [(90, 30), (120, 30), (160, 45)])
async def test_the_prompt_and_the_expected_response_are_in_view_together(editor, size):
    async with editor(SAMPLE["legacy"], case="Order status", size=size) as ui:
        shown = await ui.pane("preview")
        assert "inputs › messages[0]" in shown.split("\n")[0]
        assert "Has order" in shown and "Let me" in shown


async def test_the_expected_response_of_a_long_chat_is_one_click_or_key_away(editor):
    case = legacy_case([[user("a"), agent("b")]] * 50, "word " * 300)
    async with editor(legacy_set(case), case="One", size=(120, 30)) as ui:
        assert RESPONSE not in await ui.pane("preview")
        await ui.click("expected ·")
        assert f"{RESPONSE}[0]" in (await ui.pane("preview")).split("\n")[0]
        await ui.press("enter")
        assert "messages[100]" in (await ui.pane("preview")).split("\n")[0]


async def test_a_long_string_of_json_is_folded_until_it_is_edited(editor):
    records = json.dumps([{"id": number} for number in range(40)] + ["LAST"])
    case = legacy_case(prompt=None, inputs={"records": records}, expectedOutput={"ok": "SEEN"})
    async with editor(legacy_set(case), size=(100, 30)) as ui:
        await ui.select("records")
        shown = await ui.pane("preview")
        assert "SEEN" in shown and "LAST" not in shown
        await ui.press("enter")
        assert "LAST" in await ui.pane("preview")


async def test_a_short_history_does_not_push_the_expected_response_out_of_view(editor):
    case = legacy_case([[user("a"), agent("b")]] * 2, "c", [agent("The answer")])
    async with editor(legacy_set(case), case="One", size=(100, 30)) as ui:
        assert "The answer" in await ui.pane("preview")
