"""Keys in, file out: each kind of edit to a conversation, in both formats."""

import difflib

import pytest

from support.driver import via_palette
from support.files import RESPONSE, SAMPLE, STUDIO_EXPORT, needs_real, v1_case, v1_message, v1_set
from support.sdk import assert_agent_can_read, transcript

ASK, LOOK, TOLD, PROMPT, _, REPLY = ORIGINAL = [
    "user: Where is order 1042?",
    "assistant: Let me look. Find_Order({'orderId': 1042}) "
    "={'status': 'shipped', 'item': 'Ridge 2 tent', 'total': 249.0, 'tracking': 'PX-88213'}",
    "assistant: Order 1042, the Ridge 2 tent, has shipped.",
    "user: It's a week late. Can I cancel it?",
    "=>",
    "assistant: It has already shipped, so I can't cancel it. "
    "Once it arrives I can start a free return.",
]
HISTORY, REST = ORIGINAL[:3], ORIGINAL[3:]
CLEAR = ("ctrl+a", "backspace")

# The row to select, the keys to press (a list is typed as text), and what the SDK then loads.
EDITS = {
    "prompt": (
        "week late",
        ["enter", [" Now?"], "ctrl+j", ["Please"], "enter"],
        [*HISTORY, PROMPT + " Now?\nPlease", "=>", REPLY],
    ),
    "history text": ("Where is", ["enter", "backspace", ["!"]], [ASK[:-1] + "!", *ORIGINAL[1:]]),
    "empty text": ("Order 1042, the", ["enter", *CLEAR], [ASK, LOOK, "assistant:", *REST]),
    "expected text": ("already", ["enter", [" Sorry."]], [*ORIGINAL[:5], REPLY + " Sorry."]),
    "tool name": (
        "Find_Order",
        ["enter", ["s\n"]],
        [ASK, LOOK.replace("Order", "Orders"), TOLD, *REST],
    ),
    "arguments": (
        "orderId",
        ["enter", "up", "end", ["7"]],
        [ASK, LOOK.replace("1042", "10427"), TOLD, *REST],
    ),
    "result": (
        "PX-88213",
        ["enter", *CLEAR, ['"gone"']],
        [ASK, LOOK.partition("=")[0] + "=gone", TOLD, *REST],
    ),
    "error flag": (
        "PX-88213",
        via_palette("toggle_error"),
        [ASK, LOOK.replace("=", "!"), TOLD, *REST],
    ),
    "add exchange": (
        "Add an exchange",
        ["enter", ["Thanks"], "tab", ["Welcome"]],
        [*HISTORY, "user: Thanks", "assistant: Welcome", *REST],
    ),
    "add exchange above": ("Where is", ["ctrl+l", "E", ["Hi"]], ["user: Hi", *ORIGINAL]),
    "add agent message": (
        "Where is",
        ["ctrl+l", "a", ["Hm"]],
        [ASK, "assistant: Hm", *ORIGINAL[1:]],
    ),
    "add user message": ("Let me", ["ctrl+l", "u", ["Ok"]], [ASK, LOOK, "user: Ok", TOLD, *REST]),
    "add expected": ("already", ["ctrl+l", "A", ["Hm"]], [*ORIGINAL[:5], "assistant: Hm", REPLY]),
    "add history call": (
        "Order 1042, the",
        ["ctrl+t", ['Log\n{"a": 1}\ntrue']],
        [ASK, LOOK, TOLD + " Log({'a': 1}) =True", *REST],
    ),
    "add a call while typing": (
        "already",
        ["enter", "ctrl+t", ["Log\n\n\n"]],
        [*ORIGINAL[:5], REPLY + " Log({})"],
    ),
    "add a reply that only calls": (
        "Add an exchange",
        ["enter", ["Hi\n"], "ctrl+t", ["Log\n\n\n"]],
        [*HISTORY, "user: Hi", "assistant: Log({}) =", *REST],
    ),
    "add expected call": (
        "week late",
        ["ctrl+t", ["Log\n\n\n"]],
        [*ORIGINAL[:5], REPLY + " Log({})"],
    ),
    "add attachment": (
        "week late",
        ["ctrl+l", "f", ["bill.pdf\n"]],
        [*HISTORY, PROMPT + " <bill.pdf application/pdf>", "=>", REPLY],
    ),
    "edit attachment": (
        "week late",
        ["ctrl+l", "f", ["a.pdf\n"], "enter", ["x"], "tab", *CLEAR, ["a/b"]],
        [*HISTORY, PROMPT + " <a.pdfx a/b>", "=>", REPLY],
    ),
    "move and delete attachments": (
        "week late",
        [
            *("ctrl+l", "f"),
            ["a.pdf\n"],
            *("ctrl+l", "f"),
            ["b.png\n"],
            *("ctrl+l", "f"),
            ["c.txt\n"],
            "alt+up",
            "alt+up",
            "end",
            *["up"] * 5,
            "delete",
        ],
        [*HISTORY, PROMPT + " <c.txt text/plain> <a.pdf application/pdf>", "=>", REPLY],
    ),
    "delete call": ("Find_Order", ["delete"], [ASK, "assistant: Let me look.", TOLD, *REST]),
    "delete message": ("Let me", ["delete"], [ASK, TOLD, *REST]),
    "delete exchange": ("Exchange 1", ["delete"], REST),
    "delete expected": ("already", ["delete"], ORIGINAL[:5]),
    "move message": ("Let me", ["alt+down"], [ASK, TOLD, LOOK, *REST]),
    "move call": (
        "Find_Order",
        ["ctrl+t", ["Log\n\n\n"], "alt+up"],
        [ASK, LOOK.replace("Find", "Log({}) = Find"), TOLD, *REST],
    ),
    "move exchange": (
        "Add an exchange",
        ["enter", ["Hi\nHello\n"], "up", "up", "alt+up"],
        ["user: Hi", "assistant: Hello", *ORIGINAL],
    ),
}


@pytest.mark.parametrize(("row", "keys", "expected"), EDITS.values(), ids=EDITS)
async def test_an_edit_reaches_the_file_and_undoes(editor, format, row, keys, expected):
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.select(row)
        for key in keys:
            await (ui.type(key[0]) if isinstance(key, list) else ui.press(key))
        await ui.press("ctrl+s")
        assert transcript(ui.path) == transcript(ui.path, evaluator=1) == expected
        assert_agent_can_read(ui.path)
        await ui.press(*["ctrl+z"] * 7, "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


@pytest.mark.parametrize("row", ["Add an exchange", "Add an expected message"])
@pytest.mark.parametrize("ending", [[], ["escape"], ["enter"], ["x", "backspace", "tab"]])
async def test_what_is_added_and_left_empty_is_not_saved(editor, row, ending):
    async with editor(SAMPLE["legacy"], case="Late order") as ui:
        await ui.select(row)
        await ui.press("enter", *ending, "ctrl+s")
        assert not ui.document.can_undo
    assert ui.saved_bytes == ui.original_bytes


@needs_real
async def test_one_word_changes_its_line_and_the_stamp(editor):
    async with editor(STUDIO_EXPORT, case="Simulated Web Search, With Chat-History") as ui:
        await ui.press("enter", *["backspace"] * 3, *"K2?", "ctrl+s")
    lines = [data.decode().split("\n") for data in (ui.original_bytes, ui.saved_bytes)]
    stamp, text = (line[1:].strip() for line in difflib.ndiff(*lines) if line[0] == "+")
    assert len(lines[0]) == len(lines[1])
    assert stamp == f'"updatedAt":"{ui.saved["evaluations"][1]["updatedAt"]}",'
    assert text == '"text":"How many people have successfully climbed K2?"'


async def test_typing_is_one_undo_step_that_restores_the_selection(editor, format):
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.press("enter", *"abc", "escape", "ctrl+down", "ctrl+down", "ctrl+z")
        assert (ui.session.case.name, ui.session.row.turn.section) == ("Late order", "prompt")
        assert not ui.document.dirty
        await ui.press("ctrl+y", "ctrl+s")
    assert transcript(ui.path)[3] == PROMPT + "abc"


async def test_typing_back_to_the_old_text_after_a_save(editor, format):
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.press("enter", "x", "ctrl+s", "backspace", "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_the_prompt_cannot_be_deleted(editor, format):
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.press("delete")
        assert "needs its prompt" in await ui.screen()
        assert not ui.document.dirty


async def test_retyping_keeps_ids_and_citations(editor):
    part = {"mimeType": "text/x", "data": {"inline": "a"}, "citations": [1], "contentPartId": "p"}
    async with editor(v1_set(v1_case([v1_message("user", part, "b", x=1)])), case="One") as ui:
        await ui.press("enter", "backspace", "z", "tab", "y", "ctrl+s")
    assert ui.saved["evaluations"][0]["inputs"]["messages"] == [
        v1_message("user", {**part, "data": {"inline": "z"}}, "by", x=1)
    ]


async def test_copies_that_differ_are_edited_apart_or_made_one(editor):
    criteria = {
        name: {"expectedOutput": {RESPONSE: [v1_message("assistant", text)]}}
        for name, text in {"a": "Yes", "b": "No", "c": "Yes"}.items()
    }

    def saved():
        return [transcript(ui.path, evaluator=at)[-1].split()[1] for at in range(3)]

    async with editor(v1_set(v1_case(evaluationCriterias=criteria)), case="One") as ui:
        await ui.select("Yes")
        await ui.press("enter", "!", "escape", "ctrl+s")
        assert saved() == ["Yes!", "No", "Yes!"]
        await ui.select("Evaluators differ")
        await ui.press("enter", "2", "down", "enter", "?", "escape", "ctrl+s")
        assert saved() == ["Yes!", "No?", "Yes!"]
        await ui.press("up", "enter", "u", "ctrl+s")
        assert saved() == ["No?"] * 3
        assert "Evaluators differ" not in await ui.screen()
