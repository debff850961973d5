import codecs
import json

from evalset._features.check import checker
from support.driver import Do, via_palette
from support.files import agent, legacy_case, legacy_set, user, v1_case, v1_message, v1_set

WRONG_ROLE = [[user("a"), {"role": "assistant", "text": "Misnamed"}]]
FAULTY = legacy_set(
    legacy_case(),
    legacy_case(WRONG_ROLE, id="two", name="Two"),
    legacy_case(prompt="", id="three", name="Three"),
)


async def test_marks_follow_the_edits(editor):
    async with editor(FAULTY, case="Three") as ui:
        await ui.shows("1 error, 1 warning")
        lines = (await ui.pane("cases")).split("\n")
        assert ["✗" in lines[2], "!" in lines[3], "✗" in lines[1]] == [True, True, False]
        lines = (await ui.pane("outline")).split("\n")
        at = next(at for at, line in enumerate(lines) if "(no text)" in line)
        assert "! the prompt is empty" in lines[at + 1]
        await ui.press("enter", "x", "enter")
        await ui.shows("1 error (")
        assert "the prompt is empty" not in await ui.screen()


async def test_the_list_jumps_and_the_key_fixes(editor):
    async with editor(FAULTY, size=(80, 24)) as ui:
        await ui.press(Do("problems"), "enter")
        assert (ui.session.case.name, ui.session.row.text) == ("Two", "Misnamed")
        await ui.press(Do("fix"), "ctrl+s")
        first, second, third = ui.saved["evaluations"]
        assert second["conversationalInputs"]["conversationHistory"][0][1] == agent("Misnamed")
        assert [first, third] == FAULTY["evaluations"][::2]
        await ui.press("ctrl+z", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes


async def test_next_problem_goes_round(editor):
    async with editor(FAULTY) as ui:
        for name in ("Two", "Three", "Two"):
            await ui.press("f8")
            assert ui.session.case.name == name


async def test_a_jump_shows_the_copy_that_has_the_problem(editor):
    case = v1_case()
    other = v1_case(response=[v1_message("agent", "Other")])["evaluationCriterias"]["b"]
    case["evaluationCriterias"] = {**case["evaluationCriterias"], "b": other}
    async with editor(v1_set(case)) as ui:
        await ui.press("f8")
        assert ui.session.row.text == "Other"


async def test_fix_all_is_one_step_with_the_encoding_in_it(editor):
    async with editor(codecs.BOM_UTF8 + json.dumps(FAULTY).encode()) as ui:
        await ui.press(*via_palette("fix_all"), "ctrl+s")
        assert ui.saved_bytes.startswith(b"{") and b"assistant" not in ui.saved_bytes
        await ui.press("ctrl+z", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes


async def test_the_encoding_alone_counts_as_a_change(editor):
    async with editor(json.dumps(legacy_set()).encode("utf-16")) as ui:
        await ui.shows("UTF-16")
        await ui.press(Do("fix"))
        assert ui.document.dirty


async def test_a_suggested_fix_needs_its_own_key(editor):
    async with editor(legacy_set(legacy_case(), legacy_case(name="Two")), case="Two") as ui:
        await ui.run("fix_all")
        assert not ui.document.dirty
        await ui.press(Do("fix"))
        assert len({case.id for case in ui.document.cases}) == 2


async def test_a_key_that_has_no_row_can_be_removed(editor):
    async with editor(legacy_set(legacy_case(prompt=user("Hi", mood="cross"))), case="One") as ui:
        await ui.press(Do("fix"), "ctrl+s")
        assert ui.saved["evaluations"][0]["conversationalInputs"]["currentUserPrompt"] == user("Hi")


async def test_read_only_fixes_nothing(editor):
    async with editor(FAULTY, case="Two", read_only=True) as ui:
        await ui.press(Do("fix"), *via_palette("fix_all"))
        assert not ui.document.dirty


async def test_only_the_edited_case_is_checked_again(editor, monkeypatch):
    async with editor(FAULTY, case="Three") as ui:
        await ui.shows("1 error, 1 warning")
        seen = []

        def watch(subject):
            seen.append(subject.case["name"])
            return ()

        monkeypatch.setattr(checker, "CASE_CHECKS", (*checker.CASE_CHECKS, watch))
        await ui.press("enter", "x", "enter")
        await ui.shows("1 error (")
        assert seen == ["Three"]


async def test_a_note_stays_on_the_tab_that_it_is_about(editor):
    case = legacy_case(prompt="", simulateTools=True, simulationInstructions=7)
    async with editor(legacy_set(case), case=case["name"]) as ui:
        await ui.shows("See the problems in")
        shown = {}
        for _ in range(4):
            notes = [row.text for row in ui.session.rows if row.path is None]
            shown[ui.document.selection.tab] = " ".join(notes)
            await ui.press("right")
    assert [tab for tab, text in shown.items() if "prompt is empty" in text] == ["conversation"]
    assert [tab for tab, text in shown.items() if "simulationInstr" in text] == ["simulation"]
    assert "Simulation." in shown["conversation"]


async def test_the_list_ends_with_applying_the_certain_fixes(editor):
    async with editor(legacy_set(legacy_case(WRONG_ROLE))) as ui:
        await ui.press(Do("problems"))
        await ui.click("Apply 1 certain fix")
        await ui.press("ctrl+s")
    [case] = ui.saved["evaluations"]
    assert case["conversationalInputs"]["conversationHistory"][0][1] == agent("Misnamed")


async def test_no_problems_is_not_said_of_evaluators_that_are_not_there(editor):
    async with editor(legacy_set(legacy_case(), evaluatorRefs=["a"])) as ui:
        await ui.press(Do("problems"))
        await ui.shows("Its evaluators were not checked")
        await ui.press("escape")
        await ui.press(Do("fix_all"))
        await ui.shows("Its evaluators were not checked")
