"""Every text box has the keys and clicks that people know from other editors."""

import pytest
from textual import events

from evalset_tui.panes.click_offset import clicked_offset
from support.driver import Do
from support.files import agent, legacy_case, legacy_set, user
from support.sdk import transcript

BOXES = {
    "field": ["enter"],
    "one line": [Do("new_case")],
    "name": ["ctrl+t"],
    "form": ["ctrl+t", "T", "enter"],
    "result": ["ctrl+t", "T", "enter", "enter"],
}
KEYS = [
    (["ctrl+a", "x"], "x"),
    (["ctrl+home", "x", "ctrl+end", "y"], "xone two threey"),
    (["ctrl+left", "ctrl+left", "x"], "one xtwo three"),
    (["ctrl+shift+left", "x"], "one two x"),
    (["ctrl+left", "ctrl+shift+home", "x"], "xthree"),
    (["ctrl+left", "ctrl+shift+end", "x"], "one two x"),
    (["ctrl+backspace"], "one two "),
    ([events.Key("backspace", "\b")], "one two "),  # ctrl+backspace in Windows Terminal
    (["ctrl+left", "ctrl+delete"], "one two "),
    (["ctrl+left", "ctrl+u", "ctrl+k", "ctrl+d"], "one two three"),
]
LONG = " ".join(f"word{number}" for number in range(120))


def text_in_box(ui):
    box = ui.app.focused
    return box.exact_text if hasattr(box, "exact_text") else box.value


async def place_in_outline(ui, text):
    lines = (await ui.pane("outline")).split("\n")
    y = next(y for y, line in enumerate(lines) if text in line)
    region = ui.editor.query_one("#outline").region
    return region.x + lines[y].index(text), region.y + y


async def click_in_outline(ui, text):
    await ui.pilot.click(offset=await place_in_outline(ui, text))
    await ui.press()


@pytest.mark.parametrize("opening", BOXES.values(), ids=BOXES)
async def test_keys_and_double_click(editor, opening):
    async with editor(legacy_set(legacy_case()), case="One") as ui:
        await ui.press(*opening)
        for keys, text in KEYS:
            await ui.replace("one two three")
            await ui.press(*keys)
            assert text_in_box(ui) == text, keys
        await ui.screen()
        await ui.pilot.click(
            ui.app.focused, (ui.app.focused.gutter.left + 5, ui.app.focused.gutter.top), times=2
        )
        await ui.press("2")
        assert text_in_box(ui) == "one 2 three"


async def test_ctrl_home_and_end_cross_lines(editor):
    async with editor(legacy_set(legacy_case(prompt="a\nb")), case="One") as ui:
        await ui.press("enter", "ctrl+home", "1", "ctrl+end", "2")
        assert text_in_box(ui) == "1a\nb2"


STARTS = {
    "another row": [],
    "the list of cases": ["escape"],
    "the preview": ["tab"],
    "another field": ["enter", "!"],
    "the find box": ["ctrl+f", *"word1"],
}


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
async def test_one_click_opens_a_text_at_that_character(editor, start):
    case = legacy_case(response=[agent(LONG)])
    async with editor(legacy_set(case), case="One", size=(120, 30)) as ui:
        await ui.press(*start)
        await click_in_outline(ui, "rd77")
        await ui.press("X")
        assert text_in_box(ui) == LONG.replace("word77", "woXrd77")


async def test_typing_after_a_click_replaces_empty_arguments(editor):
    answer = agent("Wait", toolCalls=[{"name": "Sky", "arguments": {}}])
    async with editor(legacy_set(legacy_case(response=[answer])), case="One") as ui:
        await click_in_outline(ui, "{}")
        await ui.type('{"city": "Oslo"}')
        assert text_in_box(ui) == '{"city": "Oslo"}'


async def test_a_click_on_the_speaker_selects_the_row_for_deleting(editor):
    async with editor(legacy_set(legacy_case(response=[agent("Yes")])), case="One") as ui:
        await ui.click("Agent  Yes")
        assert ui.session.field is None
        await ui.press("delete")
        assert not ui.session.view.expected


async def test_a_click_below_an_empty_new_message_opens_the_clicked_one(editor):
    history = [[user("Q1"), agent("A1")], [user("Q2"), agent("A2")]]
    async with editor(legacy_set(legacy_case(history)), case="One") as ui:
        await ui.select("A1")
        await ui.press("ctrl+l", "e")
        await click_in_outline(ui, "Q2")
        await ui.press("X", "ctrl+s")
    assert transcript(ui.path)[:4] == ["user: Q1", "assistant: A1", "user: XQ2", "assistant: A2"]


@pytest.mark.parametrize("ends", [("word3 ", "word12"), ("word12", "word3 ")])
async def test_a_drag_over_a_closed_row_selects_the_text(editor, ends):
    case = legacy_case(response=[agent(LONG)])
    async with editor(legacy_set(case), case="One", size=(120, 30)) as ui:
        for kind, text in zip((events.MouseDown, events.MouseUp), ends, strict=True):
            x, y = await place_in_outline(ui, text)
            await ui.app.on_event(kind(None, x, y, 0, 0, 1, False, False, False))
        await ui.screen()
        await ui.press("X")
        assert text_in_box(ui).startswith("word0 word1 word2 Xword12 ")


@pytest.mark.parametrize("is_selected", [False, True])
async def test_a_double_click_on_a_closed_row_selects_the_word(editor, is_selected):
    case = legacy_case(response=[agent(LONG)])
    async with editor(legacy_set(case), case="One", size=(120, 30)) as ui:
        if is_selected:
            await ui.select("word0")
        await ui.click("rd77", times=2)
        await ui.press("X")
        assert text_in_box(ui) == LONG.replace("word77", "X")


@pytest.mark.parametrize(
    ("lines", "line", "cell", "text", "before"),
    [
        (["no no ", "no no"], 1, 1, "no no no no", "no no n"),
        (["one two"], 0, 3, "one two", "one"),
        (["one", "two"], 0, 30, "one\r\ntwo", "one"),
        (["one", "two"], 1, 0, "one\r\ntwo", "one\r\n"),
        (["注文です"], 0, 5, "注文です", "注文"),
        (
            ["(JSON in a string)", '{"a": [1, 1]}'],
            1,
            10,
            '{\n "a": [\n 1,\n 1\n]}',
            '{\n "a": [\n 1,\n ',
        ),
        (["(empty)"], 0, 2, "", ""),
    ],
)
def test_the_clicked_character_is_found_in_the_fields_text(lines, line, cell, text, before):
    assert text[: clicked_offset(lines, line, cell, text)] == before


TALL = "\n".join(f"line{number}." for number in range(60))


async def test_a_clicked_line_of_a_tall_field_stays_in_sight_with_those_above(editor):
    async with editor(legacy_set(legacy_case(prompt=TALL)), case="One", size=(120, 30)) as ui:
        await ui.press("enter", "escape")
        await ui.click("line15.")
        assert ui.session.field and "line10." in await ui.pane("outline")


async def test_a_click_from_another_field_keeps_its_line_of_a_tall_field_in_sight(editor):
    case = legacy_case([[user("Hi"), agent(TALL)]])
    async with editor(legacy_set(case), case="One", size=(120, 30)) as ui:
        await ui.select("Hi")
        await ui.press("enter")
        await click_in_outline(ui, "line15.")
        assert "line10." in await ui.pane("outline")
        field = ui.editor.field
        assert field.cursor_location == (15, 0)
        assert field.region.contains_point(field.cursor_screen_offset)


async def test_a_new_last_line_of_a_tall_field_is_scrolled_into_sight(editor):
    async with editor(
        legacy_set(legacy_case(prompt=None, inputs={"n": list(range(60))})),
        case="One",
        size=(120, 30),
    ) as ui:
        await ui.press("enter")
        for key in ("backspace", "backspace", "enter"):
            await ui.screen()
            await ui.press(key)
        await ui.screen()
        field = ui.editor.field
        assert field.region.contains_point(field.cursor_screen_offset)


async def test_a_click_on_the_fold_line_unfolds(editor):
    async with editor(legacy_set(legacy_case(prompt=TALL)), case="One", size=(160, 90)) as ui:
        await ui.click("more lines")
        assert ui.session.field is None and "line59." in await ui.pane("outline")
