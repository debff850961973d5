"""The right pane of the Evaluators tab explains the selected evaluator."""

import pytest

from support.checks import v1_evaluator
from support.files import SAMPLE, v1_case, v1_set, write_json

JUDGE = "llm-judge-output-semantic-similarity"


async def explanation(ui, name, occurrence=0):
    ui.session.select_in_case(tab="evaluators")
    await ui.select(name, occurrence)
    return await ui.words("preview")


@pytest.mark.parametrize(
    ("config", "criteria", "told"),
    [
        ({}, {"expectedOutput": {"city": "Oslo"}}, 'this expected output: {"city": "Oslo"}'),
        (
            {"targetOutputKey": "city"},
            {"expectedOutput": {"city": "Oslo", "wind": 3}},
            "The agent's output at city, with this expected output: Oslo LAST",
        ),
        ({"targetOutputKey": "town"}, {"expectedOutput": {"city": "Oslo"}}, 'no field "town"'),
        ({"defaultEvaluationCriteria": {"expectedOutput": "Rome"}}, None, "its default: Rome"),
        ({}, None, "nothing to compare with"),
        ({"prompt": "Be [/] strict.", "model": "m1"}, None, "PROMPT Model: m1 Be [/] strict."),
    ],
)
async def test_it_says_what_is_compared_and_how(editor, tmp_path, config, criteria, told):
    write_json(tmp_path / "project/evaluators/judge.json", v1_evaluator("judge", JUDGE, **config))
    case = {"id": "one", "name": "One", "inputs": {}, "evaluationCriterias": {"judge": criteria}}
    async with editor(v1_set(case, evaluatorRefs=["judge"]), case="One") as ui:
        assert told in await explanation(ui, "judge")


async def test_it_says_why_nothing_is_compared(editor, tmp_path):
    for name in ("skipped", "spare"):
        write_json(tmp_path / f"project/evaluators/{name}.json", v1_evaluator(name, JUDGE))
    source = v1_set(v1_case(evaluationCriterias={}), evaluatorRefs=["skipped", "lost"])
    async with editor(source, case="One") as ui:
        assert "this case skips it" in await explanation(ui, "skipped", 1)
        assert "not attached" in await explanation(ui, "spare")
        assert "No evaluator file has this id" in await explanation(ui, "lost")


async def test_a_chat_shows_its_expected_response_and_no_json(editor, format):
    async with editor(SAMPLE[format], case="Greeting") as ui:
        shown = await explanation(ui, "Exact match")
        assert "with this expected response: Hello! I can help" in shown
        assert "contentParts" not in shown
        await ui.press("left", "left")
        assert "contentParts" in await ui.pane("preview")


async def test_key_facts_are_listed_in_words(editor, tmp_path):
    evaluator = {"version": "1.0", "id": "key-facts", "evaluatorConfig": {"notCall": ["Refund"]}}
    evaluator["evaluatorSchema"] = "file://key_facts.py:KeyFactsEvaluator"
    write_json(tmp_path / "project/evaluators/key-facts.json", evaluator)
    case = v1_case(evaluationCriterias={"key-facts": {"notSay": ["sorry"]}})
    async with editor(v1_set(case, evaluatorRefs=["key-facts"]), case="One") as ui:
        facts = (await explanation(ui, "key-facts")).partition("with these facts:")[2]
        assert 'Must not say "sorry" Must not call Refund' in facts


async def test_it_shows_the_last_reason_and_when_that_is_stale(editor, tmp_path):
    write_json(tmp_path / "project/evaluators/judge.json", v1_evaluator("judge", JUDGE))
    case = v1_case(evaluationCriterias={"judge": {"expectedOutput": {"city": "Oslo"}}})
    row = {"evaluatorId": "judge", "result": {"score": 0.4, "details": "The city differs."}}
    entry = {"evaluationName": "One", "evaluationRunResults": [row]}
    async with editor(v1_set(case, evaluatorRefs=["judge"]), case="One") as ui:
        assert "It has not scored this case." in await explanation(ui, "judge")
        results = {"evaluationSetName": "Set", "evaluationSetResults": [entry]}
        await ui.command("open a results file")
        await ui.paste(str(write_json(ui.path.with_name("out.txt"), results)))
        await ui.press("enter")
        assert "Score: 40 The city differs." in await explanation(ui, "judge")
        await ui.press("left", "left")
        await ui.select("Oslo")
        await ui.press("enter", "!", "escape")
        assert "Score: 40 ! Stale, since" in await explanation(ui, "judge")
