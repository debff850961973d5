"""Random keys, clicks and hostile text.

EVALSET_MONKEY_SEEDS=20 makes it a long hunt, with that many seeds and more steps for each.
"""

import json
import os
import sys
from functools import partial

import pytest
from textual.screen import Screen

from evalset._base.settings import settings_path
from evalset._features.runs.results import Outcome, Score, Status
from support.drafts import drafts_arrive, obedient
from support.driver import Do, via_palette
from support.files import RESPONSE, SAMPLE, v1_message, write_json
from support.monkey import HOSTILE, LEAVING, SIZES, Monkey
from support.past_runs import record

pytestmark = pytest.mark.slow
SEEDS = range(int(os.environ.get("EVALSET_MONKEY_SEEDS", "1")))
ROAMING_STEPS, STEPS_ON_A_SCREEN = 600, 70
GENERATE = [*via_palette("generate"), "tab", "3", "enter", "s", partial(drafts_arrive, count=3)]


async def paste_table_path(ui):
    path = ui.path.with_name("table.csv")
    path.write_text("Question,Answer,[/]x\nHi,Hello,\x1b[2J\n", encoding="utf-8")
    await ui.press()
    await ui.paste(str(path))


# The keys that lead to each screen, from a case's prompt.
WAYS = {
    "EditorScreen": ["enter"],
    "Ask": [Do("new_case")],
    "AskName": ["ctrl+n", "a", "ctrl+t"],
    "AskPlan": [*via_palette("generate")],
    "AskReplace": ["ctrl+r"],
    "AskResult": ["ctrl+n", "a", "ctrl+t", "T", "enter", "enter"],
    "AskSource": [*via_palette("import")],
    "AuditDialog": [*via_palette("audit")],
    "Choose": ["f12"],
    "ComparePage": [Do("compare")],
    "Coverage": [*via_palette("coverage")],
    "EditDraft": [*GENERATE, "e", "c"],
    "Form": ["ctrl+n", "a", "ctrl+t", *"Find_Order", "enter"],
    "HistoryPage": [*via_palette("compare_runs"), "enter", "enter"],
    "KeyHelp": ["f1"],
    "Palette": ["ctrl+p"],
    "LogPage": ["ctrl+f5", *via_palette("run_log")],
    "PreviewChanges": ["ctrl+r", "e", "tab", "[", "/", "]", "enter"],
    "ProjectView": [*via_palette("open")],
    "Read": [*via_palette("export"), "m", "enter"],
    "ReviewDrafts": GENERATE,
    "ReviewScreen": ["delete", "enter", "x", "escape", Do("review")],
    "ScoresPage": ["f6"],
    "TalkScreen": [*via_palette("talk")],
    "_ChooseField": [*via_palette("import"), paste_table_path, "enter", "c"],
}


def pass_every_answer(document, answers, own_model):
    """Scores that give an audit findings and remedies, with no runner to wait for."""

    def outcome(audited, answer):
        ids = (check.evaluator.id for check in audited.checks)
        scores = tuple(Score(id, "[/] \x1b[2J", 100) for id in ids)
        return Outcome(Status.SCORED, "", scores, answer.output)

    return [outcome(*pair) for pair in answers]


@pytest.fixture(autouse=True)
def cage(tmp_path, monkeypatch, model_server):
    monkeypatch.setattr("evalset._features.audit.scoring.score_answers", pass_every_answer)
    model_server.replies = [partial(obedient, name="[/] \x1b[2J", response="[/] \x1b[2J")]
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" -c pass')
    settings_path().parent.mkdir(parents=True)
    runner = json.dumps([sys.executable, "-c", "print('[/] \\x1b[2J'); raise SystemExit(1)"])
    keys = "".join(f"{action} = []\n" for action in LEAVING)
    settings_path().write_text(f"[run]\ncommand = {runner}\n[keys]\n{keys}", encoding="utf-8")


async def follow(ui, way):
    for step in way:
        await (step(ui) if callable(step) else ui.send(step))
    await ui.press()


async def open_hostile_results(ui, chance):
    def entry(case):
        answer = {RESPONSE: [v1_message("assistant", chance.choice(HOSTILE))]}
        result = {"score": chance.random(), "details": chance.choice(HOSTILE)}
        return {
            "evaluationName": case.name,
            "evaluationRunResults": [{"evaluatorId": "exact-match", "result": result}],
            "agentExecutionOutput": {"result": {"status": "successful", "output": answer}},
        }

    name, entries = ui.document.state.header["name"], list(map(entry, ui.document.cases))
    path = ui.path.with_name("results.txt")
    write_json(path, {"evaluationSetName": name, "evaluationSetResults": entries})
    await ui.command("open a results file")
    await ui.paste(str(path))
    await ui.press("enter")


@pytest.mark.parametrize("seed", SEEDS)
async def test_roaming_the_editor(editor, format, seed, tmp_path):
    async with editor(SAMPLE[format], size=SIZES[(seed + (format == "v1")) % 2]) as ui:
        monkey = Monkey(ui, f"{format} {seed}", tmp_path)
        await open_hostile_results(ui, monkey.chance)
        for _ in range(ROAMING_STEPS):
            await monkey.step()
            if ui.app._exit:  # chosen in the palette
                break
    monkey.assert_nothing_is_lost()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("screen", WAYS)
async def test_staying_on_one_screen(editor, screen, seed, tmp_path):
    format = ("legacy", "v1")[(seed + len(screen)) % 2]
    async with editor(SAMPLE[format], case="Late order") as ui:
        monkey, home = Monkey(ui, f"{screen} {seed}", tmp_path), ui.editor

        def is_there():
            return type(ui.app.screen).__name__ == screen

        await open_hostile_results(ui, monkey.chance)
        for score in (100, 44) if screen == "HistoryPage" else ():
            record(ui.path, [score, None])
        await follow(ui, WAYS[screen])
        assert is_there()
        for _ in range(STEPS_ON_A_SCREEN):
            await monkey.step()
            if not is_there() and not ui.app._exit and monkey.chance.random() < 0.4:
                for _ in range(6):
                    if ui.app.screen is not home or ui.session.field:
                        await ui.press("escape")
                if ui.app.screen is home:
                    ui.session.enter("outline")
                    await follow(ui, WAYS[screen])
            if ui.app._exit or ui.editor is not home:
                break
    monkey.assert_nothing_is_lost()


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def test_there_is_a_way_to_every_screen():
    ours = {each.__name__ for each in descendants(Screen) if "evalset_tui" in each.__module__}
    bases = {"Dialog", "PagedDialog", "ActionScreen", "RunPage", "TablePage"}
    assert ours - bases == WAYS.keys()
