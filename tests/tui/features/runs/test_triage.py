"""Going through a run's results in the editor. They come from the history or from a file."""

import json
from contextlib import asynccontextmanager

import pytest

from evalset._document.document import Document
from evalset._features.gate.reports import report_to_json
from evalset._features.gate.verdicts import Minimums, SetReport, decide
from evalset_tui.features.runs import latest
from evalset_tui.features.runs.status import trend_bars
from support.files import RESPONSE, legacy_case, legacy_set, read_json, v1_message, write_json
from support.past_runs import (
    EXACT,
    RIGHT,
    WRONG,
    entry,
    numbered_set,
    output_file,
    record,
    scored,
)


@pytest.fixture
def path(tmp_path):
    """Cases 2, 4 and 5 fail, and the last of those crashed."""
    path = numbered_set(tmp_path, 6)
    record(path, [100, 44, 100, 20, None, 100])
    return path


@pytest.fixture
def restored(editor, monkeypatch):
    monkeypatch.setattr(latest, "_POLL_SECONDS", 0.05)

    @asynccontextmanager
    async def opened(path, header="✗ 3 failing", **options):
        async with editor(path, **options) as ui:
            await ui.shows(header)
            yield ui

    return opened


def expected_texts(path):
    cases = read_json(path)["evaluations"]
    return [case["conversationalExpectedOutput"]["agentResponse"][0]["text"] for case in cases]


def marked_words(ui):
    return [
        (row.text[part.start : part.stop], style)
        for row in ui.session.rows
        for part, style in row.marks
    ]


async def open_file(ui, file):
    await ui.run("open_results")
    await ui.paste(str(file))
    await ui.press("enter")


async def test_the_answer_is_under_the_expected_one_with_its_differences(restored, path):
    async with restored(path, case="Case 2") as ui:
        shown = await ui.pane("outline")
        assert shown.index(RIGHT) < shown.index("ACTUAL  ✗ 44") < shown.index("a free return")
        assert marked_words(ui) == [("free ", "added"), ("[- today-]", "removed")]
        assert "✗ 44" in await ui.pane("cases") and "✗ crashed" in await ui.pane("cases")
        await ui.press("ctrl+down")
        assert "ACTUAL  100" in await ui.pane("outline") and marked_words(ui) == []


async def test_a_plain_case_shows_its_output(editor):
    case = legacy_case(prompt=None, expectedOutput={"total": "3", "gone": True, "same": 1})
    async with editor(legacy_set(case), case="One") as ui:
        file = output_file(ui.path, {"One": 44})
        value = read_json(file)
        result = value["evaluationSetResults"][0]["agentExecutionOutput"]["result"]
        result["output"] = {"total": "4", "same": 1}
        await open_file(ui, write_json(file, value))
        assert "ACTUAL  ✗ 44" in await ui.pane("outline")
        assert marked_words(ui) == [("4", "added"), ("[-true-]", "removed")]


async def test_a_result_from_ci_is_compared_with_its_baseline_and_not_itself(restored, path, cli):
    file = output_file(path, {"Case 2": 44})
    written = json.loads(cli("results", path, file, "--json")[1])
    written["cases"][0]["baseline"] = 90
    async with restored(path, case="Case 2") as ui:
        await open_file(ui, write_json(file, written))
        assert "Last run: 44 · baseline 90" in await ui.pane("outline")
        assert "change 0" not in await ui.screen()


async def test_the_next_failure_is_scrolled_into_view(restored, tmp_path):
    path = numbered_set(tmp_path, 2, [f"Line {at}" for at in range(40)])
    record(path, [100, 44])
    async with restored(path, "✗ 1 failing", size=(120, 30)) as ui:
        await ui.press("f7")
        assert "ACTUAL  ✗ 44" in await ui.screen() and ui.session.row.text == "Ask 2"


async def test_failures_are_visited_and_filtered(restored, path):
    async with restored(path) as ui:
        visited = []
        for key in ["f7"] * 4 + ["shift+f7"]:
            await ui.press(key)
            visited.append(ui.session.case.name[-1])
        assert visited == list("24525") and "3 of 3 cases to look at" in await ui.screen()
        await ui.run("filter_failures")
        listed = await ui.pane("cases")
        assert [at for at in range(1, 7) if f"Case {at}" in listed] == [2, 4, 5]


async def test_one_key_adopts_and_moves_on(restored, path):
    async with restored(path) as ui:
        await ui.press("f7", "f10", "f10", "f10")
        shown = await ui.screen()
        assert "The run recorded no answer: boom" in shown and "✗ 1 failing, 2 stale" in shown
        await ui.press("ctrl+s")
    assert expected_texts(path) == [RIGHT, WRONG, RIGHT, WRONG, RIGHT, RIGHT]


async def test_eighteen_answers_are_approved_with_two_keys_and_one_undo_step(restored, tmp_path):
    path = numbered_set(tmp_path, 18, expected=())
    record(path, [99] * 18)
    async with restored(path, "18 no expectation") as ui:
        shown = await ui.screen()
        assert "ACTUAL  ? no expectation" in shown and "99" not in await ui.pane("cases")
        assert marked_words(ui) == []
        await ui.press("ctrl+a", "ctrl+u")
        assert "Adopted 18 answers." in await ui.screen()
        await ui.press("ctrl+z")
        assert not ui.document.dirty
        await ui.press("ctrl+y", "ctrl+s")
    assert expected_texts(path) == [WRONG] * 18


async def test_marked_cases_without_a_usable_answer_are_named_and_left_out(restored, path):
    async with restored(path, case="Case 2") as ui:
        await ui.press("enter", "!", "escape", "escape", "ctrl+a", "ctrl+u")
        await ui.shows('"Case 2" is left out: the prompt')
        await ui.shows('"Case 5" is left out: it has no answer')
        await ui.press("a", "ctrl+s")
    assert expected_texts(path) == [RIGHT, RIGHT, RIGHT, WRONG, RIGHT, RIGHT]


async def test_the_table_shows_the_differences_and_keeps_its_cursor(restored, path):
    async with restored(path) as ui:
        await ui.press("f6", "down")
        shown = await ui.screen()
        assert "Ask 4" in shown and f"- Agent  {RIGHT}" in shown and f"+ Agent  {WRONG}" in shown
        for keys in (["=", "escape"], ["escape", "f6"], ["enter", "ctrl+up", "f6"]):
            await ui.press(*keys)
            assert "Ask 4" in await ui.screen() and "Scores:" in await ui.screen()
        await ui.press("f10")
        assert "Ask 2" in await ui.screen() and ui.document.dirty
        await ui.press("ctrl+z")
        assert "Ask 4" in await ui.screen() and not ui.document.dirty


async def test_a_restored_result_is_stale_if_its_case_changed_meanwhile(restored, path):
    value = read_json(path)
    value["evaluations"][1]["conversationalInputs"]["currentUserPrompt"]["text"] = "Other"
    value["evaluations"][3] |= {"name": "Renamed", "updatedAt": "2030-01-01T00:00:00Z"}
    write_json(path, value)
    async with restored(path, "✗ 2 failing, 1 stale", case="Case 2") as ui:
        await ui.shows("stale since the case was edited")
        await ui.press("ctrl+u")
        await ui.shows("The prompt, history or inputs have changed")


async def test_results_are_stale_while_their_evaluators_differ(restored, path):
    file = path.parent.parent / "evaluators/a.json"
    async with restored(path) as ui:
        write_json(file, {**EXACT, "targetOutputKey": "text"})
        await ui.shows("6 stale")
        await ui.shows("stale since its evaluators changed")
        write_json(file, {**EXACT, "description": "Only words"})
        await ui.shows("✗ 3 failing")
    write_json(path, {**read_json(path), "evaluatorRefs": ["a", "b"]})
    async with restored(path, "6 stale") as ui:
        assert "failing" not in await ui.screen()


async def test_a_pass_without_all_its_evaluators_is_not_shown_as_one(restored, tmp_path):
    path = numbered_set(tmp_path, 2)
    write_json(path.parent.parent / "evaluators/b.json", {**EXACT, "id": "b"})
    record(write_json(path, {**read_json(path), "evaluatorRefs": ["a", "b"]}), [100, 44])
    async with restored(path, "✗ 1 failing, 1 stale") as ui:
        await ui.shows("only some of its evaluators ran")


def test_only_a_full_score_gets_a_full_bar():
    assert trend_bars([0, 50, 99.9, 100]) == "▁▄▇█"
    assert trend_bars([100]) == "" and trend_bars([0] * 5 + [100] * 10) == "█" * 10


async def test_any_two_runs_are_compared(restored, path):
    record(path, [50, 44, 100, 20])
    record(path, [100, 100, 10, 20])
    async with restored(path) as ui:
        await ui.shows("trend █▄█")
        await ui.run("compare_runs")
        await ui.press("end", "enter", "enter")  # the first run, with the last
        lines = (await ui.screen()).split("\n")
        assert "change -8.5 over 4 unedited cases" in lines[0]
        assert "-90  Case 3" in lines[2] and "+56  Case 2" in lines[3]
        await ui.shows(f"+ Agent  {WRONG}")
        await ui.shows("Not shown: 2 cases")
        await ui.press("enter")
        assert ui.session.case.name == "Case 3" and ui.app.screen is ui.editor


async def test_a_report_from_ci_opens_with_its_flaky_cases(editor, tmp_path):
    path = numbered_set(tmp_path, 2)
    document = Document.open(path)
    first, second = document.cases
    runs = [(first, 100), (first, 20), (second, 30), (second, 30)]
    answer = {RESPONSE: [v1_message("assistant", WRONG)]}
    results = scored(document, [(case, entry({"a": score}, answer)) for case, score in runs])
    written = report_to_json(
        decide(SetReport("set.json", document.state.header, results), Minimums())
    )
    report = write_json(tmp_path / "ci.json", written)
    value = read_json(path)
    value["evaluations"][1]["conversationalInputs"]["currentUserPrompt"]["text"] = "Other"
    async with editor(write_json(path, value)) as ui:
        await open_file(ui, report)
        await ui.shows("✗ 1 failing (1 flaky), 1 stale")
        await ui.shows("Passed 1 of 2 runs (100, 20)")
        await ui.press("ctrl+down", "f10")
        await ui.shows("The results file is for another version")
        assert not ui.document.dirty
