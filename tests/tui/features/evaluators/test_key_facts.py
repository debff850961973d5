"""Key facts in the editor."""

import asyncio

from evalset_tui.features.runs.latest import LatestResults
from support.driver import Do
from support.facts import fact_case, saved_facts, says, write_fact_set
from support.files import (
    agent,
    legacy_case,
    legacy_set,
    v1_set,
    write_json,
)

FREE = "Returns are **free of charge** for 145 days."


async def saved(ui):
    await ui.press("ctrl+s")
    return saved_facts(ui.document.path)


async def test_attaching_asks_for_the_words_of_cases_that_got_none(editor, tmp_path):
    cases = [
        fact_case("It costs $145.", name="Price"),
        fact_case("Hello there!", name="Greeting"),
        fact_case([says("It is cancelled.", ("cancel", {}))], name="Cancel"),
    ]
    path = write_json(tmp_path / "p/eval-sets/a.json", v1_set(*cases, evaluatorRefs=[]))
    async with editor(path, case="Price") as ui:
        await ui.run("starter_evaluator")
        await ui.shows("Is the agent a language model")
        await ui.press("enter")
        await ui.shows("1 case got no fact")
        await ui.press("enter")
        await ui.shows("1 of 2: Greeting")
        await ui.press("enter")
        await ui.paste("canceled")
        await ui.press("enter")
        await ui.shows('does not say "canceled"')
        await ui.paste(" | cancelled; it")
        await ui.press("enter")
        await ui.shows("1 left")
        cancel = {"say": [["canceled", "cancelled"], "it"], "calls": [{"name": "cancel"}]}
        assert await saved(ui) == [{"say": ["145"]}, {}, cancel]


async def test_a_legacy_set_is_offered_migration(editor, tmp_path):
    value = legacy_set(legacy_case(response=[agent("Pay 145.")]), evaluatorRefs=[])
    async with editor(write_json(tmp_path / "p/eval-sets/a.json", value), case="One") as ui:
        await ui.press("ctrl+b")
        await ui.shows("A legacy set has no place for key facts")
        await ui.press("enter")
        assert type(ui.app.screen).__name__ == "ReviewScreen"
        await ui.press("escape")
        assert not (ui.document.path.parent.parent / "evaluators").exists()


async def test_one_key_requires_the_selected_words_and_typing_goes_on(editor, tmp_path):
    path = write_fact_set(tmp_path / "p", fact_case(FREE, {"say": ["145"]}))
    async with editor(path, case="One") as ui:
        await ui.select("Returns are")
        await ui.press("enter", "home", *["right"] * 9, *["shift+right"] * 11)
        assert "Require words" in await ui.footer()
        await ui.press("ctrl+b", "end", *" Pay 177", "escape")
        assert await saved(ui) == [{"say": ["145", "are free of", "177"]}]
        row = ui.session.row
        assert [row.text[at.start : at.stop] for at, _ in row.marks] == [
            "are **free of",
            "145",
            "177",
        ]


async def test_alternatives_forbidden_words_and_deleting(editor, tmp_path):
    path = write_fact_set(tmp_path / "p", fact_case(FREE, {"say": ["145", "free"]}))
    async with editor(path, case="One") as ui:
        await ui.select("Must say  free")
        await ui.press(Do("add"), *"gratis", "enter", "up", "delete")
        await ui.press("ctrl+b", "n", *"refund; fee", "enter")
        await ui.press("ctrl+b", "t", *"cancel", "enter")
        facts = {"say": [["free", "gratis"]], "notSay": ["refund", "fee"], "notCall": ["cancel"]}
        assert await saved(ui) == [facts]


async def test_an_argument_is_ignored_and_required_again(editor, tmp_path):
    arguments = {"id": 7, "to": {"city": "Oslo"}}
    facts = {"calls": [{"name": "send", "arguments": arguments}]}
    path = write_fact_set(tmp_path / "p", fact_case([says("", ("send", arguments))], facts))
    async with editor(path, case="One") as ui:
        await ui.select("to.city")
        await ui.press("delete")
        assert await saved(ui) == [{"calls": [{"name": "send", "arguments": {"id": 7}}]}]
        await ui.select("(any value)")
        await ui.press("enter")
        assert await saved(ui) == [facts]


async def test_a_composed_case_gets_the_facts_of_its_last_answer(editor, tmp_path):
    async with editor(write_fact_set(tmp_path / "p", fact_case(FREE, {})), case="One") as ui:
        await ui.press("ctrl+n", *"Price?", "enter", *"It is 145", "enter", *"And two?", "enter")
        await ui.press(*"Then 18", "ctrl+s", "8", "escape")
        assert (await saved(ui))[1] == {"say": ["188"]}


async def test_malformed_facts_can_be_corrected_as_json(editor, tmp_path):
    path = write_fact_set(tmp_path / "p", fact_case(FREE, {"says": ["free"]}))
    async with editor(path, case="One") as ui:
        await ui.select('{"says"')
        await ui.press("enter")
        await ui.replace('{"say": ["free"]}')
        await ui.press("escape")
        assert "Must say  free" in await ui.screen()


async def score_becomes(ui, score):
    latest = ui.session.service(LatestResults)
    async with asyncio.timeout(180):
        while not (latest.selected and latest.selected.outcome.score == score):
            await asyncio.sleep(0.05)


async def test_a_right_answer_is_accepted_in_one_step_and_scored_again(editor, project):
    call = {"name": "Find_Order", "arguments": {"orderId": 1042}}
    strict = {"say": ["tent", "on its way"], "calls": [call], "notSay": ["order"]}
    case = fact_case("The tent is on its way.", strict, prompt="Where is order 1042?")
    async with editor(write_fact_set(project.root, case), case="One") as ui:
        await ui.press("f5")
        await score_becomes(ui, 0)
        await ui.shows("2 of 4 missed")
        await ui.click("This answer is right too")
        await ui.shows('Remove: must not say "order"')
        await ui.press("1", *"has shipped", "enter", "enter")
        await score_becomes(ui, 100)
        assert ui.session.service(LatestResults).selected.is_rescored
        relaxed = {"say": ["tent", ["on its way", "has shipped"]], "calls": [call]}
        assert await saved(ui) == [relaxed]
        await ui.press("ctrl+z")
        assert await saved(ui) == [strict]


async def test_relaxing_is_not_the_default_if_any_words_would_then_pass(editor, project):
    facts = {"say": ["on its way"], "calls": [{"name": "Find_Order"}]}
    case = fact_case("It is on its way.", facts, prompt="Where is order 1042?")
    async with editor(write_fact_set(project.root, case), case="One") as ui:
        await ui.press("f5")
        await score_becomes(ui, 0)
        await ui.press("ctrl+b", "r")
        await ui.shows("Any words would then pass.")
        await ui.press("enter", *"shipped", "enter", "enter")
        assert await saved(ui) == [facts | {"say": [["on its way", "shipped"]]}]
