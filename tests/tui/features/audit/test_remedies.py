"""Remedies in the editor: each is one undo step, and the real runner then finds nothing."""

from support.audits import (
    FIND,
    POOL,
    REFUSAL,
    case,
    chat,
    expects,
    record_answers,
    reply,
    write_project,
)
from support.checks import legacy_evaluator, project
from support.facts import saved_facts
from support.files import agent, legacy_case, legacy_set
from support.sdk import sdk_accepts

PATIENCE = 150
TIME = ["21:30", "9:30 pm", "9.30 pm", "9:30 in the evening"]


async def test_each_remedy_clears_its_findings(editor, tmp_path):
    found = expects(reply("Gefunden.", FIND))
    path = write_project(
        tmp_path / "project",
        case("Drifted", {"exact": found, "order": {"toolCallsOrder": ["Other"]}}),
        case("Lenient [/]", {"similar": expects(reply(POOL))}),
    )
    async with editor(path) as ui:
        await ui.run("audit")
        await ui.shows("1 case cannot pass", PATIENCE)
        await ui.shows("Derive the tool-call criteria")
        await ui.press("r")
        await ui.shows("Applied the remedy", PATIENCE)
        assert "cannot pass" not in await ui.screen()

        await ui.shows('"Lenient [/]": a changed time scores 9')
        await ui.click("Apply remedy")
        await ui.shows("Saved key-facts.json and key_facts.py", PATIENCE)
        await ui.shows("Sound for fixed wording only. Audited 2 of 2 cases.")

        await ui.press("escape", "ctrl+s")
        drifted, lenient = (each["evaluationCriterias"] for each in ui.saved["evaluations"])
        assert drifted["order"] == {"toolCallsOrder": ["Find_Order"]}
        assert "key-facts" not in drifted
        assert lenient["key-facts"] == {"say": [TIME]}
        assert sdk_accepts(ui.path)
        await ui.press("ctrl+z", "ctrl+z", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes


async def test_key_facts_replaces_what_fails_a_rewording_agent_in_one_step(editor, tmp_path):
    path = write_project(
        tmp_path / "project",
        chat("Same", {"same-answer": expects(reply(POOL))}),
        chat("Search", {"contains": {"searchText": "pool"}}, "Pool?", expectedOutput=reply(POOL)),
        is_langgraph=True,
    )
    record_answers(path, {"messages": [{"type": "ai", "content": POOL}]}, reply("At 21:30."))
    async with editor(path) as ui:
        await ui.run("audit")
        await ui.shows("1 case rejects other words", PATIENCE)
        await ui.press("r")
        await ui.shows("Sound. Audited 2 of 2 cases.", PATIENCE)
        await ui.press("escape", "ctrl+s")
        assert ui.saved["evaluatorRefs"] == ["key-facts"]
        same, search = ui.saved["evaluations"]
        assert same["expectedOutput"] == reply(POOL)
        assert search["evaluationCriterias"] == {"key-facts": {"say": [TIME, "pool"]}}
        await ui.press("ctrl+z", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes


async def test_a_legacy_set_is_migrated_for_key_facts(editor, tmp_path):
    value = legacy_set(legacy_case(response=[agent(POOL)]), evaluatorRefs=["similar"])
    path = project(tmp_path / "project", value, legacy_evaluator("similar", 0, 6))
    async with editor(path) as ui:
        await ui.run("audit")
        await ui.shows("Score with Key facts", PATIENCE)
        await ui.press("r")
        await ui.shows("Key facts needs a v1 set")
        await ui.press("m")
        await ui.shows("Nothing is written yet.")
        await ui.press("M", "enter")
        await ui.shows("Sound. Audited 1 of 1 case.", PATIENCE)
        await ui.press("escape", "ctrl+s")
        assert saved_facts(ui.path) == [{"say": [TIME]}]


async def test_a_read_only_set_can_raise_the_threshold_and_open_a_case(editor, tmp_path):
    strict = case("Strict", {"exact": expects({"a": 1})})
    path = write_project(tmp_path, strict, case("Lenient", {"similar": expects(reply(REFUSAL))}))
    async with editor(path, read_only=True) as ui:
        await ui.run("audit")
        await ui.shows("Pass at 100", PATIENCE)
        assert "Apply remedy" not in await ui.screen()
        assert "pgdn" not in await ui.screen()
        await ui.pilot.resize_terminal(80, 14)
        await ui.shows("pgdn read more")
        await ui.pilot.resize_terminal(160, 45)
        await ui.press("r", "enter")
        assert ui.session.case.name == "Lenient"
        await ui.run("audit")
        await ui.shows("Pass at 100", PATIENCE)
        await ui.press("t")
        await ui.shows("Sound for fixed wording only. Audited 2 of 2 cases.")
        await ui.shows("--min-case-score 100")
