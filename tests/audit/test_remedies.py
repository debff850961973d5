"""Remedies in the editor: each is one undo step, and the real runner then finds nothing."""

from support.audits import FIND, REFUSAL, case, expects, reply, write_project
from support.sdk import sdk_accepts

PATIENCE = 150


async def test_each_remedy_clears_its_findings(editor, tmp_path):
    found = expects(reply("Gefunden.", FIND))
    path = write_project(
        tmp_path / "project",
        case("Drifted", {"exact": found, "order": {"toolCallsOrder": ["Other"]}}),
        case("Lenient [/]", {"similar": expects(reply(REFUSAL))}),
    )
    async with editor(path) as ui:
        await ui.run("audit")
        await ui.shows("1 case cannot pass", PATIENCE)
        await ui.shows("Derive the tool-call criteria")
        await ui.press("r")
        await ui.shows("Applied the remedy", PATIENCE)
        assert "cannot pass" not in await ui.screen()

        await ui.shows("Require the number as a key fact")
        await ui.click("Apply remedy")
        await ui.shows("Saved key-fact.json", PATIENCE)
        assert "a changed number" not in await ui.screen()

        await ui.shows('"Lenient [/]": a negation scores 99')
        await ui.press("r")
        await ui.shows("Sound. Audited 2 of 2 cases.", PATIENCE)

        await ui.press("escape", "ctrl+s")
        drifted, lenient = (each["evaluationCriterias"] for each in ui.saved["evaluations"])
        assert drifted["order"] == {"toolCallsOrder": ["Find_Order"]}
        assert lenient["key-fact"] == {"searchText": "1077"}
        assert sdk_accepts(ui.path)
        await ui.press("ctrl+z", "ctrl+z", "ctrl+z", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes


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
        await ui.shows("Sound. Audited 2 of 2 cases.")
        await ui.shows("--min-case-score 100")
