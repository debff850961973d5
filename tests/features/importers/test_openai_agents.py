"""However a chat comes into a set for OpenAI Agents, it has the form that the agent takes."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

import evalset
from evalset._document.document import Document
from evalset._features.diff.revert import revert_change
from evalset._features.diff.sets import compare_sets
from support.checks import codes, problems, repaired
from support.diffs import assert_same, converted, reverted
from support.drafts import obedient
from support.files import RESPONSE, SAMPLE, read_json, v1_case, v1_message, v1_set, write_json
from support.openai_chats import CHAT, EXACT_MATCH, call, openai_set, result, says
from support.sdk import sdk_load

PROJECT = Path(__file__).parent / "fixtures" / "openai-agents"


@pytest.fixture
def snow(tmp_path):
    """The set of an agent whose output has only the field "response"."""
    return shutil.copytree(PROJECT, tmp_path / "snow") / "evaluations/eval-sets/default.json"


def last_case(path):
    return sdk_load(path).evaluations[-1]


def expected_output(path, evaluator):
    return last_case(path).evaluation_criterias[evaluator]["expectedOutput"]


def test_an_imported_row_fits_both_schemas(cli, snow):
    assert cli("import", PROJECT / "qa.csv", "--into", snow)[0] == 0
    (entry,) = read_json(PROJECT / "entry-points.json")["entryPoints"]
    assert last_case(snow).inputs == {"messages": [says("user", "When do you open?")]}
    assert expected_output(snow, "judge") == {"response": "At nine."}
    jsonschema.validate(last_case(snow).inputs, entry["input"])
    assert codes(snow) == []


def test_check_reports_and_fixes_a_case_that_does_not_fit(snow):
    criteria = {"judge": {"expectedOutput": {RESPONSE: [v1_message("assistant", "At nine.")]}}}
    write_json(snow, read_json(snow) | {"evaluations": [v1_case(evaluationCriterias=criteria)]})
    crash, idle, misfit = sorted(problems(snow), key=lambda problem: problem.severity)
    assert (crash.code, misfit.code) == ("bad-message", "agent-schema")
    assert idle.code == "unused-evaluator"  # the case has criteria only for the judge
    assert misfit.fix.edits[0].value == {"judge": {"expectedOutput": {"response": "At nine."}}}
    (case,) = json.loads(repaired(snow))["evaluations"]
    assert case["inputs"] == {"messages": [says("user", "Hi")]}


def test_exact_match_gets_the_reply_where_the_agent_puts_it(cli, tmp_path):
    path = openai_set(tmp_path, evaluators=[EXACT_MATCH])
    cli("import", PROJECT / "qa.csv", "--into", path)
    assert expected_output(path, "exact") == {"result": "At nine."}
    assert codes(path) == []


def test_same_answer_keeps_expected_messages_in_both_formats(cli, tmp_path, format):
    path = openai_set(tmp_path).with_name("new.json")
    cli("new", path, "--with-evaluators", "--format", format)
    cli("import", PROJECT / "qa.csv", "--into", path)
    assert last_case(path).inputs == {"messages": [says("user", "When do you open?")]}
    assert list(expected_output(path, "same-answer")) == [RESPONSE]
    assert codes(path) == []


def test_the_cases_of_another_agents_set_are_rewritten(cli, tmp_path, format):
    path = openai_set(tmp_path)
    code, _, err = cli("import", SAMPLE[format], "--into", path)
    assert code == 0 and "an attachment is left out" in err
    assert set(codes(path)) == {"no-evaluator"}
    copies, originals = evalset.load(path).cases, evalset.load(SAMPLE[format]).cases
    for copy, original in zip(copies, originals, strict=True):
        assert [each.text for each in copy.history] == [each.text for each in original.history]


def test_its_cases_become_uipath_messages_for_another_agent(cli, tmp_path):
    source = openai_set(tmp_path / "openai", "Hi")
    write_json(tmp_path / "other/pydantic_ai.json", {"agents": {"agent": "main.py:agent"}})
    target = tmp_path / "other/eval-sets/set.json"
    cli("import", source, "--into", target)
    assert last_case(target).inputs["messages"][0]["contentParts"][0]["data"] == {"inline": "Hi"}


def test_generated_cases(cli, snow, model_server):
    model_server.replies = [obedient]
    assert cli("generate", snow, "--count", 2, "--model", "m")[0] == 0
    assert last_case(snow).inputs["messages"][-1].keys() == {"role", "content"}
    assert list(expected_output(snow, "judge")) == ["response"]


def test_the_python_api(snow):
    cases = evalset.load(snow)
    assert cases.cases[0].prompt.text == "Is there snow on the north slope?"
    case = cases.add_case("New")
    case.prompt = "Hi"
    case.expected_response = [evalset.Message("agent", "Hello.")]
    assert case.inputs == {"messages": [says("user", "Hi")]}
    assert case.expected_output == {"response": "Hello."}
    case.inputs = {"messages": CHAT}
    assert case.prompt.text == "Can I return it?"


def test_converting_leaves_the_messages_alone(cli, tmp_path):
    path = openai_set(tmp_path, CHAT[1:])
    assert cli("convert", path, "--to", "legacy", "--in-place")[0] == 0
    assert last_case(path).inputs == {"messages": CHAT[1:]}


def test_a_legacy_conversation_is_reported_and_moved_to_the_inputs(cli, tmp_path):
    path = shutil.copy(SAMPLE["legacy"], openai_set(tmp_path))
    assert codes(path).count("bad-message") == 12
    first = json.loads(repaired(path))["evaluations"][0]
    assert "conversationalInputs" not in first
    assert first["inputs"]["messages"][0].keys() == {"role", "content"}


def test_show_and_export(cli, tmp_path):
    path = openai_set(tmp_path, CHAT, "Hi")
    assert "call: find_order" in cli("show", path)[1]
    chat, bare = map(json.loads, cli("export", path, "--as", "openai")[1].splitlines())
    assert {"role": "tool", "tool_call_id": "call_1", "content": "shipped"} in chat["messages"]
    assert bare == {"messages": [says("user", "Hi")]}


@pytest.mark.parametrize(
    ("after", "field"),
    [
        ([*CHAT[:5], result("a", "lost"), *CHAT[6:]], "tool call 1"),
        ([*CHAT[:3], call("a") | {"status": "incomplete"}, *CHAT[4:]], "tool call 1"),
        ([*CHAT[:-1], CHAT[-1] | {"name": "Ann"}], "name"),
        ([*CHAT[:5], result("other"), *CHAT[6:]], "tool call 1"),
    ],
)
def test_diff_names_the_part_that_changed(cli, tmp_path, after, field):
    old, new = openai_set(tmp_path / "old", CHAT), openai_set(tmp_path / "new", after)
    (case,) = json.loads(cli("diff", old, new, "--json")[1])["cases"]
    assert field in case["changes"][0]["field"]


@pytest.mark.parametrize(
    "after",
    [
        [*CHAT[:3], call("new"), CHAT[4], *CHAT[6:]],
        [*CHAT[:2], *CHAT[7:]],
        [*CHAT[:3], *CHAT[7:]],
        [says("user", [{"type": "input_image"}, {"type": "input_text", "text": "Hi"}])],
        [v1_message("user", "Hi")],
    ],
)
def test_every_change_can_be_reverted(after):
    before, after = v1_set(v1_case(CHAT)), v1_set(v1_case(after))
    assert_same(before, reverted(before, after))
    assert_same(after, reverted(after, before))


@pytest.mark.parametrize("format", ["v1", "legacy"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([call("b"), call("a", "track"), result("a")], [call("a"), call("a", "track")]),
        ([call("b"), result("a"), result("b")], [call("a"), call("a")]),
        ([call("b"), result("a"), call("a")], [call("a"), call("a")]),
    ],
)
def test_reverting_ends_although_ids_repeat(before, after, format):
    before, after = (v1_set(v1_case([*chat, says("user", "Hi")])) for chat in (before, after))
    before = converted(before, format)
    assert_same(before, reverted(before, after))


def test_a_string_is_shown_and_compared_as_a_prompt(cli, tmp_path):
    old = openai_set(tmp_path / "old", "Any snow?")
    new = openai_set(tmp_path / "new", "Any rain?")
    assert "  Prompt\n    User: Any snow?\n" in cli("show", old)[1]
    code, out, _ = cli("diff", old, new)
    assert code == 1 and "prompt" in out and "inputs" not in out


@pytest.mark.parametrize(("before", "after"), [("Hi", "Bye"), ("Hi", CHAT), (CHAT, "Hi")])
def test_review_reverts_a_prompt_that_is_a_string(tmp_path, before, after):
    earlier = Document.open(openai_set(tmp_path / "old", before))
    document = Document.open(openai_set(tmp_path / "new", after))
    diff = compare_sets(earlier.state, document.state, document)
    [case] = diff.cases
    assert case.changes[-1].place.section == "prompt"
    with document.edit("Revert") as transaction:
        revert_change(transaction, diff, case, case.changes[-1], document.context)
    assert document.cases[0].node.value["inputs"] == {"messages": before}


def test_diff_tells_the_two_forms_apart(cli, tmp_path):
    old = openai_set(tmp_path / "old", [says("user", "Hi")])
    new = openai_set(tmp_path / "new", [v1_message("user", "Hi")])
    code, out, _ = cli("diff", old, new)
    assert code == 1 and "form of the messages" in out


def test_merge_keeps_the_edits_of_both_sides(cli, tmp_path):
    ours_chat = [*CHAT[:-1], says("user", "Can I swap it?")]
    theirs_chat = [*CHAT[:5], result("a", "lost"), *CHAT[6:]]
    chats = {"base": CHAT, "ours": ours_chat, "theirs": theirs_chat}
    base, ours, theirs = (openai_set(tmp_path / name, chat) for name, chat in chats.items())
    assert cli("merge", base, ours, theirs)[0] == 0
    assert last_case(ours).inputs["messages"] == [*theirs_chat[:-1], ours_chat[-1]]


async def test_editing_a_string_changes_only_its_text(editor, snow):
    async with editor(snow, case="Snow") as ui:
        await ui.select("Is there snow")
        await ui.press("enter")
        await ui.replace("Any ice?")
        await ui.press("escape", "ctrl+s")
    old = b"Is there snow on the north slope?"
    assert ui.saved_bytes == ui.original_bytes.replace(old, b"Any ice?")


async def test_composing_a_chat(editor, tmp_path):
    async with editor(openai_set(tmp_path)) as ui:
        await ui.press("ctrl+n")
        await ui.type("Hi\nHello\nBye\nSee you")
        await ui.press("escape", "ctrl+s")
    chat = [says("user", "Hi"), says("assistant", "Hello"), says("user", "Bye")]
    assert last_case(ui.path).inputs == {"messages": chat}


async def test_composing_for_an_agent_that_answers_in_a_field(editor, snow):
    async with editor(snow) as ui:
        await ui.press("ctrl+n")
        await ui.type("Hi\nHello")
        await ui.press("escape", "ctrl+s")
    assert last_case(snow).inputs == {"messages": [says("user", "Hi")]}
    assert expected_output(snow, "judge") == {"response": "Hello"}
