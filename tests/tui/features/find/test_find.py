"""The find box goes to a match inside a case, and shows it."""

import json

import pytest
from textual import events

from evalset_tui.features.find import finder
from support.files import SAMPLE, agent, legacy_case, legacy_set, user, v1_case, v1_set
from support.past_runs import numbered_set, record
from support.sdk import transcript

LONG_ANSWER = "\n".join(f"Line {number} of the answer." for number in range(200))


def cases(**prompts):
    listed = [legacy_case(prompt=text, id=name, name=name) for name, text in prompts.items()]
    return legacy_set(*listed)


async def marked(ui, *, current=True):
    """The highlighted text on screen, with the text of the line on which it starts."""
    found, line = "", ""
    for strip in (await ui._steady_frame())[2:-2]:
        for segment in strip:
            style = segment.style
            if style and style.reverse and bool(style.underline) == current:
                found, line = found + segment.text, line or strip.text
    return found, line


async def status(ui):
    return (await ui.screen()).split("\n")[-2]


@pytest.mark.parametrize("width", [80, 120])
async def test_a_word_deep_in_a_folded_answer_is_scrolled_to_and_highlighted(editor, width):
    answer = LONG_ANSWER.replace("Line 150 of", "Line 150 Space")  # the fold's hint has it too
    source = legacy_set(legacy_case(), legacy_case([[user("Hi"), agent(answer)]], id="2", name="B"))
    async with editor(source, size=(width, 30)) as ui:
        await ui.press("ctrl+f", *"space")
        text, line = await marked(ui)
        assert (text, "Line 150 Space" in line) == ("Space", True)
        assert "1 of 1 · in case 2: B" in await status(ui)
        assert not ui.document.dirty


async def test_a_word_of_an_actual_answer_is_found_in_each_case_that_has_it(editor, tmp_path):
    path = numbered_set(tmp_path, 4)
    record(path, [100, 44, 100, 20])
    assert "free" not in path.read_text(encoding="utf-8")
    async with editor(path) as ui:
        await ui.shows("2 failing")
        await ui.press("ctrl+f", *"free")
        assert "1 of 2 · in case 2" in await status(ui)
        await ui.press("enter")
        assert "2 of 2 · in case 4" in await status(ui)
        text, line = await marked(ui)
        assert (text, "a free return" in line) == ("free", True)


async def test_next_and_previous_go_round_every_case(editor):
    async with editor(cases(A="cat, cat", B="dog", C="a Cat"), case="B") as ui:
        await ui.press("ctrl+f", *"cat")
        seen = [await status(ui)]
        for key in ("enter", "down", "f3", "up", "shift+enter", "shift+f3"):
            await ui.press(key)
            seen.append(await status(ui))
    for shown, number in zip(seen, "3123213", strict=True):
        assert f"{number} of 3 · in case {'3: C' if number == '3' else '1: A'}" in shown


async def test_the_other_matches_are_marked_but_not_our_own_labels(editor):
    async with editor(cases(A="user one, USER two")) as ui:
        await ui.press("ctrl+f", *"user", "enter")
        assert [(await marked(ui, current=each))[0] for each in (True, False)] == ["USER", "user"]


@pytest.mark.parametrize("text", ["word " * 40, "已经发货了" * 30])
async def test_a_match_is_highlighted_across_wrapped_lines(editor, text):
    async with editor(cases(A=f"<{text}>"), size=(120, 30)) as ui:
        await ui.press("ctrl+f")
        await ui.paste(f"<{text}>")
        assert (await marked(ui))[0] == f"<{text}>"


@pytest.mark.parametrize(
    ("fields", "query", "tab"),
    [
        ({"inputs": {"needle": 1}}, "needle", "conversation"),
        ({"inputs": {"data": json.dumps({"city": "Tromsø"})}}, '"city": "tromsø', "conversation"),
        ({"expectedOutput": {"rows": [*range(500), 70707]}}, "70707", "conversation"),
        ({"simulateTools": True, "simulationInstructions": "a needle"}, "needle", "simulation"),
        ({"toolsToSimulate": [{"name": "Needle"}]}, "needle", "simulation"),
        ({"description": "a [needle]"}, "[needle]", "details"),
    ],
)
async def test_every_kind_of_text_is_found_in_its_tab(editor, fields, query, tab):
    source = legacy_set(legacy_case(), legacy_case(prompt=None, id="two", name="Two", **fields))
    async with editor(json.dumps(source)) as ui:
        await ui.press("ctrl+f")
        await ui.paste(query)
        assert ((await marked(ui))[0].lower(), ui.document.selection.tab) == (query, tab)
        assert "1 of 1" in await status(ui)


@pytest.mark.parametrize("query", ["Find_Order", "orderId", "shipped"])
async def test_the_parts_of_a_tool_call_are_found(editor, query):
    call = {"name": "Find_Order", "arguments": {"orderId": 7}, "result": {"value": "shipped"}}
    case = legacy_case([[user("Hi"), agent("", toolCalls=[call])]])
    async with editor(legacy_set(case)) as ui:
        await ui.press("ctrl+f", *query)
        assert (await marked(ui))[0] == query and "1 of 1" in await status(ui)


async def test_both_formats_count_the_copies_of_an_answer_once(editor, format):
    async with editor(SAMPLE[format]) as ui:
        await ui.press("ctrl+f", *"Hello! I can help")
        assert "1 of 1 · in case 2: Greeting" in await status(ui)


async def test_a_version_that_only_one_evaluator_expects_is_found(editor):
    criteria = {name: {"expectedOutput": {"city": name}} for name in ("Oslo", "Bergen")}
    async with editor(v1_set(v1_case(evaluationCriterias=criteria))) as ui:
        await ui.press("ctrl+f", *"bergen")
        assert (await marked(ui))[0] == "Bergen" and "1 of 1" in await status(ui)


async def test_a_name_is_found_and_ids_are_not(editor):
    async with editor(SAMPLE["v1"]) as ui:
        await ui.press("ctrl+f", *"off topic")
        assert "in the name of case" in await status(ui)
        assert (ui.session.case.name, ui.document.selection.tab) == ("Off topic", "conversation")
        await ui.press("ctrl+f", *"messageId")
        assert "No results" in await status(ui) and await marked(ui) == ("", "")


async def test_the_match_is_selected_when_its_row_is_edited(editor):
    async with editor(cases(A="teh cat and teh dog")) as ui:
        await ui.press("ctrl+f", *"teh", "enter", "escape", "enter", *"the", "f3")
        assert "1 of 1" in await status(ui)
        await ui.press("ctrl+s")
    assert transcript(ui.path)[0] == "user: teh cat and the dog"


async def test_it_works_from_a_field_and_returns_there(editor):
    async with editor(cases(A="a cat", B="no cat"), case="A") as ui:
        await ui.press("enter", "!", "left", "ctrl+f", "escape", "s")
        await ui.press("left", *["shift+left"] * 3, "ctrl+f")
        assert "1 of 2" in await status(ui)
        await ui.press("escape", *"dog", "ctrl+f", *"cat", "escape")
        assert (ui.session.case.name, ui.session.field) == ("B", None)
        await ui.press("ctrl+s")
    assert transcript(ui.path)[0] == "user: a dogs!"


async def test_the_highlight_goes_when_the_user_moves_on(editor):
    async with editor(cases(A="a cat")) as ui:
        await ui.press("ctrl+f", *"cat", "escape")
        assert (await marked(ui))[0] == "cat"
        await ui.press("down", "up")
        assert (await marked(ui))[0] == ""


async def test_a_search_that_takes_long_goes_on_in_the_background(editor, monkeypatch):
    monkeypatch.setattr(finder, "_SECONDS_IN_SMALL_SET", 0)
    async with editor(cases(A="x", B="x", C="x", D="cat", E="cat")) as ui:
        await ui.press("ctrl+f", *"cat")
        assert "1 of 2 · in case 4: D" in await status(ui)


async def test_shift_f3_works_where_it_looks_like_a_report_of_the_cursor(editor):
    async with editor(cases(A="cat", B="cat", C="cat")) as ui:
        await ui.press("ctrl+f", *"cat", events.CursorPosition(1, 0))
        assert "3 of 3" in await status(ui)
