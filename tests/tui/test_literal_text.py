"""Users' text is shown as it is, and comes back as it was."""

import pytest

from support.files import agent, legacy_case, legacy_set, user
from support.sdk import sdk_load

MARKUP = "[/] [@click=app.quit]x[/]"
ODD = "a\r\nb\nc\rd\u2028e\x85f\x0cg\x0bh\x1b]52;c;aGk=\x07 \ud83d\ttab"


async def test_markup_is_shown_literally_everywhere(editor):
    call = {"name": MARKUP, "arguments": {MARKUP: 1}, "result": {"value": MARKUP}}
    case = legacy_case(
        [[user("a", **{MARKUP: 1}), agent("", toolCalls=[call])]], MARKUP, name=MARKUP
    )
    async with editor(legacy_set(case, name=MARKUP), case="one", size=(220, 50)) as ui:
        for pane in ("cases", "outline", "preview"):
            assert MARKUP in await ui.pane(pane)
        await ui.select(": 1}")
        await ui.press("enter", "ctrl+a", "backspace")
        assert f"arguments of {MARKUP}" in await ui.screen()
        await ui.press("ctrl+z", "escape", "f12", "v")
        assert f'case "{MARKUP}"' in await ui.screen()
        await ui.press("escape", "escape", "delete")
        assert f'Deleted "{MARKUP}"' in await ui.screen()


@pytest.mark.parametrize("keys", [["enter", "!"], ["enter", "ctrl+a", "ctrl+x", "ctrl+v", "!"]])
async def test_odd_characters_survive_an_edit_and_never_reach_the_terminal(editor, keys):
    text = ODD if len(keys) == 2 else "a\u2028b\x1b"
    async with editor(legacy_set(legacy_case(prompt=text, name=ODD)), case="one") as ui:
        await ui.press(*keys, "ctrl+s")
        assert all(line.isprintable() for line in (await ui.screen()).split("\n"))
    assert (
        ui.saved["evaluations"][0]["conversationalInputs"]["currentUserPrompt"]["text"]
        == text + "!"
    )
    assert sdk_load(ui.path).evaluations[0].name == ODD


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        (["up", "end", "x", "y"], "axy\r\nb"),
        (["home", "backspace"], "ab"),
        (["up", "end", "delete"], "ab"),
    ],
)
async def test_a_windows_line_end_is_not_parted(editor, keys, text):
    async with editor(legacy_set(legacy_case(prompt="a\r\nb")), case="one") as ui:
        await ui.press("enter", *keys, "ctrl+s")
    assert ui.saved["evaluations"][0]["conversationalInputs"]["currentUserPrompt"]["text"] == text


@pytest.mark.parametrize(
    ("old", "keys", "new"),
    [
        ("a\u2028b\x1b", ["ctrl+a", "ctrl+x", "ctrl+v", "!"], "a\u2028b\x1b!"),
        ("a\x1b", ["ctrl+a", "ctrl+c", "end", "ctrl+v"], "a\x1ba\x1b"),
        ("a\r\nb", ["home", "backspace"], "ab"),
    ],
)
async def test_a_form_keeps_odd_characters_as_a_field_does(editor, old, keys, new):
    async with editor(legacy_set(legacy_case(prompt=None, inputs={"a": old})), case="one") as ui:
        await ui.press("f9", *keys, "ctrl+s")
    assert ui.saved["evaluations"][0]["inputs"] == {"a": new}
