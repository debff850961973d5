import re

from evalset._features.importers.fields import ColumnField
from support.chats import HELLO
from support.driver import via_palette
from support.files import SAMPLE, SAMPLES
from support.sdk import assert_agent_can_read, transcript
from support.workbooks import sheet, workbook


async def test_a_file_is_previewed_and_is_one_undo_step(editor, format):
    async with editor(SAMPLE[format]) as ui:
        await ui.run("import")
        await ui.paste(f"'{SAMPLES / 'chats' / 'openai.jsonl'}'")
        await ui.press("enter")
        shown = await ui.screen()
        for text in ("2 cases from OpenAI", "line 2: an image", "Prompt  Can I still cancel it?"):
            assert text in shown
        assert not ui.document.dirty
        await ui.press("e")
        await ui.shows("Add 3 cases")
        await ui.press("enter", "ctrl+s")
        assert ui.session.case.name == "Where is order 1042?"
        assert transcript(ui.path, 14)[0] == "user: Is this the Névé tent?"
        assert_agent_can_read(ui.path)
        await ui.press("ctrl+z", "ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_a_paste_keeps_every_character(editor):
    async with editor(SAMPLE["v1"]) as ui:
        await ui.run("import")
        await ui.paste("User: [/] a\u2028b\rAgent: 你好")
        await ui.press("enter", "ctrl+s")
    assert transcript(ui.path, 12) == ["user: [/] a\u2028b", "=>", "assistant: 你好"]


async def test_a_bad_paste_names_its_line_and_cancel_adds_nothing(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.run("import")
        await ui.paste('[\n{"role": "robot", "content": ""}]')
        await ui.shows('pasted text:2: the role "robot"')
        await ui.paste("User: Hi")
        await ui.shows("Add 1 case")
        await ui.press("escape")
        assert not ui.document.dirty and ui.app.screen is ui.editor


async def test_the_system_clipboard_is_read(editor, monkeypatch):
    monkeypatch.setattr("pyperclip.paste", lambda: "prompt\tanswer\r\nHi\tHello\r\n")
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press(*via_palette("import"), "ctrl+v")
        await ui.shows("1 case from CSV")


async def test_a_paste_too_long_for_a_case_a_turn_can_still_be_added(editor):
    async with editor(SAMPLE["v1"]) as ui:
        await ui.run("import")
        await ui.paste("User: Hi\nAgent: Hello\n" * 400)
        await ui.shows("Add 1 case")
        await ui.press("e")
        await ui.shows("limit of 100 MB")
        await ui.press("a", "ctrl+s")
    assert len(transcript(ui.path, 12)) == 801


async def preview(ui, path, content):
    path.write_bytes(content)
    await ui.run("import")
    await ui.paste(str(path))
    await ui.press("enter")


async def test_unknown_columns_are_chosen_by_keyboard(editor, tmp_path):
    async with editor(SAMPLE["v1"]) as ui:
        await preview(ui, tmp_path / "a.csv", b"text,[/]x,label\nHi,No,Hello")
        await ui.shows("cannot tell which column is the prompt")
        await ui.press("c", "enter", "enter")
        await ui.shows('prompt from "text"')
        await ui.press("c", "down", "enter", *"lab", "enter")
        await ui.shows('response from "label"')
        await ui.press("a", "ctrl+s")
    assert [transcript(ui.path, 12)] == HELLO


async def test_sheet_column_and_answered_are_chosen_by_mouse(editor, tmp_path):
    first = sheet(["Question", "Answer"], ["Old", "Older"])
    second = sheet(["Chat ID", "Question", "Wanted"], [1, "Hi", "Hello"], [1, "Bye"])
    async with editor(SAMPLE["legacy"]) as ui:
        await preview(ui, tmp_path / "a.xlsx", workbook(First=first, Second=second))
        await ui.shows('1 case from the sheet "First"')
        for text in ("Choose the sheet", "3 rows", "Choose the columns", "← (none)", "Wanted"):
            await ui.shows(text)
            await ui.click(text)
        for text in ("End each chat", "Add 1 case"):
            await ui.shows(text)
            await ui.click(text)
        await ui.press("ctrl+s")
    assert [transcript(ui.path, 12)] == HELLO


async def choose_column(ui, field, heading):
    await ui.press("c")
    await ui.click(field)
    await ui.press(*heading, "enter")


async def test_a_row_for_each_message_is_set_up_in_the_preview(editor, tmp_path):
    table = b"ticket,nth,side,said\n7,2,bot,Hello\n7,1,me,Hi"
    async with editor(SAMPLE["v1"]) as ui:
        await preview(ui, tmp_path / "a.csv", table)
        await choose_column(ui, "who speaks", "side")
        await choose_column(ui, "what they say", "said")
        await choose_column(ui, "the id that joins", "ticket")
        await choose_column(ui, "number or time", "nth")
        await ui.press("a", "ctrl+s")
    assert [transcript(ui.path, 12)] == HELLO


async def test_every_field_is_offered_in_the_preview(editor, tmp_path):
    async with editor(SAMPLE["v1"]) as ui:
        await preview(ui, tmp_path / "a.csv", b"prompt,words\nHi,welcome")
        await ui.press("c")
        shown = await ui.screen()
        assert [field for field in ColumnField if not re.search(rf"[^\w-]{field} +←", shown)] == []
        await ui.press(*"say", "enter", *"words", "enter")
        await ui.shows('Must    say "welcome"')


async def test_a_later_turn_is_added_in_the_preview(editor, tmp_path):
    async with editor(SAMPLE["v1"]) as ui:
        await preview(ui, tmp_path / "a.csv", b"prompt,then\nHi,Bye")
        await ui.press("c", *"one more", "enter", "enter", *"then", "enter", "a", "ctrl+s")
    assert transcript(ui.path, 12) == ["user: Hi", "user: Bye", "=>"]


async def test_duplicates_are_skipped_in_the_preview(editor, tmp_path):
    async with editor(SAMPLE["v1"]) as ui:
        await preview(ui, tmp_path / "a.csv", b"prompt,answer\nHi,Hello\nHi,Hello")
        await ui.shows("Add 2 cases")
        await ui.press("d")
        await ui.shows("[x] Skip 1 duplicate")
        await ui.press("a")
        assert len(ui.document.cases) == 13


async def test_a_wrongly_guessed_encoding_is_changed(editor, tmp_path):
    async with editor(SAMPLE["v1"]) as ui:
        await preview(ui, tmp_path / "a.csv", "prompt,answer\nDeğişiklik,OK".encode("cp1254"))
        await ui.shows("Choose the encoding")
        await ui.press("n")
        await ui.click("Turkish")
        await ui.shows("Prompt  Değişiklik")
