"""`evalset apply`: what each key changes, and what stays."""

import copy
import json

import pytest
import yaml

import evalset
from support.checks import codes, project, v1_evaluator
from support.facts import fact_case, saved_facts, write_fact_set
from support.files import (
    RESPONSE,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    user,
    v1_case,
    v1_message,
    v1_set,
    write_json,
)
from support.openai_chats import EXACT_MATCH, openai_set, says
from support.sdk import assert_agent_can_read, sdk_accepts, transcript

LATE_ORDER = "34a31a60-a5ec-4400-8e07-ca6ef22185d9"
NEW_CASE = """
cases:
  - name: Cancel    # a comment
    history:
      - user: Where is order 1042?
      - agent: Let me look.
        calls:
          - {name: Find_Order, arguments: {orderId: 1042}, result: {status: shipped, zip: 007}}
      - agent: no
    prompt: 21:30
    expected:
      - calls: [{name: Start_Return, arguments: {orderId: 1042, reason: late}}]
      - agent: |-
          1.50
            Done.
"""


def cases_in(path):
    return read_json(path)["evaluations"]


def test_a_new_case_has_its_texts_as_typed_and_its_data_with_types(sample, apply):
    before = cases_in(sample)
    code, out, _ = apply(NEW_CASE, sample)
    assert code == 0 and '+ case "Cancel" added' in out and cases_in(sample)[:-1] == before
    case = evalset.load(sample).case("Cancel")
    texts = [case.history[2].text, case.prompt.text, case.expected_response[1].text]
    assert texts == ["no", "21:30", "1.50\n  Done."]
    call = case.history[1].tool_calls[0]
    assert (call.arguments, call.result) == ({"orderId": 1042}, {"status": "shipped", "zip": "007"})
    assert_agent_can_read(sample)


def test_applying_a_file_twice_does_not_add_its_cases_twice(sample, apply):
    apply(NEW_CASE, sample)
    code, _, err = apply(NEW_CASE, sample)
    assert code == 2 and f'add "id: {cases_in(sample)[-1]["id"]}"' in err


def test_an_edit_reaches_every_copy_and_nothing_else(sample, export, apply):
    before = sample.read_text("utf-8")
    text = export(sample, "--case", "Late order").replace("a free return", "a swap")
    code, out, err = apply(text, sample)
    assert code == 0 and "a swap" in out and "1 changed" in err
    wanted = before.replace("I can start a free return", "I can start a swap")
    lines = zip(wanted.split("\n"), sample.read_text("utf-8").split("\n"), strict=True)
    assert all(old == new or '"updatedAt"' in old for old, new in lines)


def test_keys_that_are_not_mentioned_stay(sample, export, apply):
    before = export(sample)
    assert apply(f"cases: [{{id: {LATE_ORDER.upper()}, name: Later}}]", sample)[0] == 0
    assert export(sample) == before.replace("name: Late order", "name: Later")


def test_a_dry_run_shows_the_difference_and_writes_nothing(sample, apply):
    before = sample.read_bytes()
    code, out, err = apply(f"cases: [{{id: {LATE_ORDER}, delete: true}}]", sample, "--dry-run")
    assert (code, sample.read_bytes()) == (0, before)
    assert '- case "Late order" removed' in out and "nothing is written" in err


def test_a_case_can_be_deleted_and_its_name_used_again(sample, apply):
    text = f"cases: [{{name: Late order, prompt: Hi}}, {{id: {LATE_ORDER}, delete: true}}]"
    assert apply(text, sample)[0] == 0
    assert LATE_ORDER not in sample.read_text("utf-8")
    assert cases_in(sample)[-1]["name"] == "Late order"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("from_file", [True, False])
def test_files_as_windows_saves_them(tmp_path, cli, apply, encoding, from_file):
    path = write_json(tmp_path / "set.json", legacy_set(legacy_case()))
    data = "cases:  \r\n  - id: one  \r\n    prompt: |-\r\n      Größe\r\n      🙂\r\n"
    (file := tmp_path / "cases.yaml").write_bytes(data.encode(encoding))
    done = cli("apply", file, "--to", path) if from_file else apply(file.read_bytes(), path)
    assert done[0] == 0 and evalset.load(path).cases[0].prompt.text == "Größe\n🙂"


def test_yaml_as_it_is_copied_from_a_chat(sample, apply):
    assert apply("```yaml\ncases:\n  - prompt: Pasted\n```\n", sample)[0] == 0
    assert ":3:5:" in apply("```yaml\ncases:\n  - promt: Pasted\n```\n", sample)[2]
    error = apply("cases:\n  - name:\xa0Copied\n    prompt: Hi\n", sample)[2]
    assert ":2:10: error: a no-break space" in error


def test_an_emoji_that_json_escaped_is_one_character(tmp_path, apply):
    path = write_json(tmp_path / "set.json", legacy_set(legacy_case(prompt="🙂")))
    text = json.dumps({"cases": [{"id": "one", "prompt": "🙂"}]})
    assert apply(text, path)[2].endswith("no change\n")


MISTAKES = {
    "    promt: Hi": 'has no key "promt"; did you mean "prompt"?',
    "    name: B": 'the key "name" is there twice',
    "  - id: two": 'no case has the id "two"',
    "  - id: One": "the case with that name has the id one",
    "  - id: one": 'the id "one" is there twice',
    "  - name: C": 'a new case needs a "prompt" or "inputs"',
    "  - delete: true": 'to delete a case, give its "id"',
    "    delete: perhaps": "must be true or false",
    "    prompt: [a]": "must be text, not a list",
    "    prompt: Note: hello": "put the text in quotes",
    "    prompt: Order #1042": "would drop the rest of the line",
    "    prompt: 'open": "invalid YAML",
    "    prompt: a\x1b": "write it as \\u001B",
    "    prompt: !x hello": "tags (!) are not read",
    "    prompt: &a [*a, *a]": "aliases (*)",
    "\tprompt: Hi": "a tab; indent with spaces",
    "---": "a second document",
    "other: 1": 'the file has no key "other"',
    "    inputs: text": 'must have "key: value" pairs',
    "    inputs: {n: .nan}": "JSON has no .nan",
    "    inputs: {n: " + "9" * 5000 + "}": "longer than the limit",
    "    inputs: " + "[" * 100_000: "deeper than the limit of 200",
    "    expected: Hello": '"- agent: TEXT"',
    "    expected: [{user: Hi}]": 'only "agent" messages',
    "    expected: [{calls: [{name: f, result: 1}]}]": "an expected call has no result",
    "    history: [{calls: [{name: f}]}]": 'needs a "result"',
    "    history: [{user: a, agent: b}]": 'one "user" or one "agent"',
    "    history: [{user: a, calls: [{name: f, result: 1}]}]": "only the agent's messages",
    "    attachments: [{name: a.pdf}]": 'needs an "id"',
    "    say: [hello]": "evalset convert SET --to v1",
    "    criteria: {a: skip}": "a legacy set cannot hold criteria",
}


@pytest.mark.parametrize("line", MISTAKES, ids=lambda line: ascii(line.strip()[:30]))
def test_a_mistake_gives_its_line_and_changes_nothing(tmp_path, apply, line):
    path = write_json(tmp_path / "set.json", legacy_set(legacy_case()))
    before = path.read_bytes()
    code, out, err = apply(f"cases:\n  - id: one\n    name: One\n{line}\n".encode(), path)
    assert (code, out, path.read_bytes()) == (2, "", before)
    assert err.startswith("<stdin>:4:") and MISTAKES[line] in err


def test_a_file_past_the_limit_is_refused(sets, apply):
    code, _, err = apply(b"#" * (21 << 20), sets / "tool-calls.json")
    assert code == 2 and "limit of 20 MB" in err


# What the YAML does not show


def long_history():
    messages = []
    for at in range(6):
        cited = {"mimeType": "text/markdown", "data": {"inline": f"Item {at} is in stock."}}
        cited["citations"] = [{"offset": 13, "length": 5, "citationId": f"c{at}"}]
        call = {"name": "stock", "input": {"item": at}, "toolCallId": f"t{at}", "mine": at}
        call["result"] = {"output": 1.5}
        messages.append(v1_message("user", f"Is item {at} there?", messageId=f"u{at}", mine=at))
        messages.append(v1_message("assistant", cited, messageId=f"a{at}", toolCalls=[call]))
    return [*messages, v1_message("user", "Thanks", messageId="last")]


@pytest.mark.parametrize("change", ["nothing else", "insert", "remove", "move"])
def test_an_edited_message_keeps_its_ids_citations_and_keys(tmp_path, export, apply, change):
    messages = long_history()
    path = write_json(tmp_path / "set.json", v1_set(v1_case(messages)))
    cases, wanted = yaml.safe_load(export(path)), copy.deepcopy(messages)
    history = cases["cases"][0]["history"]
    history[5]["agent"] = "Yes! Item 2 is in stock."
    history[5]["calls"][0]["arguments"]["item"] = 22
    wanted[5]["contentParts"][0]["data"]["inline"] = "Yes! Item 2 is in stock."
    wanted[5]["contentParts"][0]["citations"][0]["offset"] = 18
    wanted[5]["toolCalls"][0]["input"]["item"] = 22
    if change == "insert":
        history.insert(5, {"agent": "One moment."})
    elif change == "remove":
        del history[3:5], wanted[3:5]
    elif change == "move":
        history.insert(8, history.pop(0))
        wanted.insert(8, wanted.pop(0))

    assert apply(yaml.safe_dump(cases), path)[0] == 0
    saved = cases_in(path)[0]["inputs"]["messages"]
    if change == "insert":
        assert saved.pop(5)["contentParts"][0]["data"]["inline"] == "One moment."
    assert saved == wanted


def test_an_edit_keeps_the_text_parts_of_a_message(tmp_path, export, apply):
    def case(second):
        return v1_case(response=[v1_message("assistant", "One.\n\nTwo.", second, "Four.")])

    path = write_json(tmp_path / "set.json", v1_set(case("Three.")))
    assert apply(export(path).replace("Three.", "Drei."), path)[0] == 0
    assert cases_in(path) == [case("Drei.")]


def test_an_edit_keeps_unusual_exchanges(tmp_path, export, apply):
    history = [[user("A", mine=1), user("B"), agent("C")], [agent("D")]]
    path = write_json(tmp_path / "set.json", legacy_set(legacy_case(history)))
    assert apply(export(path).replace("user: A", "user: Z"), path)[0] == 0
    history[0][0]["text"] = "Z"
    assert cases_in(path)[0]["conversationalInputs"]["conversationHistory"] == history


# Criteria


def test_tool_criteria_follow_the_expected_calls(sets, export, apply):
    path = sets / "tool-calls.json"
    text = export(path, "--case", "Order status").replace("orderId: 1103", "orderId: 7")
    assert apply(text, path)[0] == 0 and apply(NEW_CASE, path)[0] == 0
    criteria = [case["evaluationCriterias"]["tool-call-args"] for case in cases_in(path)]
    assert criteria[0] == {"toolCalls": [{"name": "Find_Order", "args": {"orderId": 7}}]}
    assert criteria[-1]["toolCalls"][0]["name"] == "Start_Return"
    assert "criteria-drift" not in codes(path)


def test_tool_criteria_follow_in_the_python_api_too(sets):
    eval_set = evalset.load(sets / "tool-calls.json")
    call = evalset.ToolCall("Track_Parcel", {"tracking": "PX-1"})
    reply = [evalset.Message("agent", "", [call]), evalset.Message("agent", "Soon.")]
    eval_set.case("Order status").expected_response = reply
    eval_set.save()
    criteria = cases_in(eval_set.path)[0]["evaluationCriterias"]
    assert criteria["tool-call-order"] == {"toolCallsOrder": ["Track_Parcel"]}
    assert "criteria-drift" not in codes(eval_set.path)


@pytest.fixture
def plain_set(tmp_path):
    evaluators = [v1_evaluator("exact", "exact-match"), v1_evaluator("has", "contains")]
    criteria = {"exact": {"expectedOutput": {"sum": 3}}}
    case = {"id": "one", "name": "One", "inputs": {"a": 1}, "evaluationCriterias": criteria}
    return project(tmp_path, v1_set(case, evaluatorRefs=["exact", "has"]), *evaluators)


def test_a_case_that_is_no_chat(plain_set, export, apply):
    entry = "{name: Two, inputs: {a: 2}, output: {sum: 4}, criteria: {has: {searchText: 4}}}"
    assert apply(f"cases: [{entry}]", plain_set)[0] == 0
    criteria = {"exact": {"expectedOutput": {"sum": 4}}, "has": {"searchText": "4"}}
    assert cases_in(plain_set)[1]["evaluationCriterias"] == criteria and sdk_accepts(plain_set)
    assert yaml.safe_load(export(plain_set))["cases"][0]["criteria"] == {"has": "skip"}


def test_an_evaluator_is_switched_off_and_on_without_losing_the_output(plain_set, apply):
    apply("cases: [{id: one, criteria: {exact: skip}}]", plain_set)
    [case] = cases_in(plain_set)
    assert (case["evaluationCriterias"], case["expectedOutput"]) == ({}, {"sum": 3})
    apply("cases: [{id: one, criteria: {exact: {}}}]", plain_set)
    assert cases_in(plain_set)[0]["evaluationCriterias"] == {"exact": None}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("criteria: {exakt: skip}", 'did you mean "exact"?'),
        ("criteria: {has: {text: a}}", "searchText"),
        ("criteria: {has: {}}", '"has" needs "searchText"'),
        ("say: [three]", "evalset attach SET --evaluator key-facts"),
        ("history: [{user: Hi}]", 'before a "prompt"'),
        ("simulation: {mocks: [{function: f}]}", "each mock must look like"),
    ],
)
def test_what_the_set_cannot_use_is_refused(plain_set, apply, given, message):
    code, _, err = apply(f"cases: [{{id: one, {given}}}]", plain_set)
    assert code == 2 and message in err


def test_an_evaluator_that_expects_something_else_shows_it(tmp_path, export, apply):
    criteria = {"a": {"expectedOutput": "red"}, "b": {"expectedOutput": "green"}}
    path = write_json(tmp_path / "set.json", v1_set(v1_case(evaluationCriterias=criteria)))
    assert apply(export(path).replace("green", "blue"), path)[0] == 0
    criteria["b"]["expectedOutput"] = "blue"
    assert cases_in(path)[0]["evaluationCriterias"] == criteria


def test_key_facts(tmp_path, export, apply):
    path = write_fact_set(tmp_path, fact_case(facts={"say": ["hello"], "notCall": ["pay"]}))
    text = """
        cases:
          - id: One
            say: [30, [free, no charge]]
            not-say: [no]
            call: [find, {name: start_return, arguments: {order: 1042}}]
    """
    assert apply(text, path)[0] == 0
    calls = [{"name": "find"}, {"name": "start_return", "arguments": {"order": 1042}}]
    facts = {"say": ["30", ["free", "no charge"]], "notSay": ["no"], "calls": calls}
    assert saved_facts(path) == [facts | {"notCall": ["pay"]}]
    assert apply(export(path), path)[2].endswith("no change\n")
    assert "splits this number" in apply("cases: [{id: One, say: [1,250]}]", path)[2]
    assert '"say" has a text with no word' in apply("cases: [{id: One, say: ['?']}]", path)[2]


def test_key_facts_may_have_their_stored_names(tmp_path, apply):
    path = write_fact_set(tmp_path, fact_case(facts={"say": ["hello"]}))
    facts = {"say": ["hi"], "notSay": ["no"], "calls": [{"name": "find"}], "notCall": ["pay"]}
    assert apply(json.dumps({"cases": [{"id": "One", **facts}]}), path)[0] == 0
    assert saved_facts(path) == [facts]
    assert "two spellings" in apply("cases: [{id: One, notSay: [a], not-say: [b]}]", path)[2]


def test_derived_facts_follow_the_answer_unless_the_yaml_changes_them(tmp_path, export, apply):
    path = write_fact_set(tmp_path, fact_case("It costs 440.", {"say": ["440"]}))
    _, _, err = apply(export(path).replace("costs 440", "costs 450"), path)
    assert saved_facts(path) == [{"say": ["450"]}] and "export again" in err
    apply("cases: [{id: One, expected: [{agent: It costs 60.}], say: [costs]}]", path)
    assert saved_facts(path) == [{"say": ["costs"]}]


def test_simulation_and_attachments(sample, export, apply):
    entry = {"id": LATE_ORDER, "attachments": [{"id": "7", "name": "a.pdf", "type": "text/plain"}]}
    entry["simulation"] = {"tools": ["Find Order"], "instructions": "Fail.", "inputs": "Be rude."}
    assert apply(json.dumps({"cases": [entry]}), sample)[0] == 0
    shown = yaml.safe_load(export(sample))["cases"][0]
    assert {key: shown[key] for key in entry} == entry and sdk_accepts(sample)
    apply(f"cases: [{{id: {LATE_ORDER}, simulation: {{}}}}]", sample)
    assert "simulation" not in yaml.safe_load(export(sample))["cases"][0]


def test_a_new_chat_is_in_the_form_of_its_agent(tmp_path, apply):
    path = openai_set(tmp_path, evaluators=[EXACT_MATCH])
    assert apply("cases: [{prompt: Hi, expected: [{agent: Hello}]}]", path)[0] == 0
    [case] = cases_in(path)
    assert (case["name"], case["inputs"]) == ("Hi", {"messages": [says("user", "Hi")]})
    assert case["evaluationCriterias"] == {"exact": {"expectedOutput": {"result": "Hello"}}}
    assert RESPONSE not in path.read_text()


def test_only_the_problems_that_an_edit_brings_are_reported(sample, apply):
    reply = "[{calls: [{name: Find_Ordr}]}, {agent: Done.}]"
    code, _, err = apply(f"cases: [{{id: {LATE_ORDER}, expected: {reply}}}]", sample)
    assert code == 0 and 'did you mean "Find_Order"? [unknown-tool]' in err
    assert transcript(sample)[-1] == "assistant: Done."
    assert "unknown-tool" not in apply(f"cases: [{{id: {LATE_ORDER}, name: X}}]", sample)[2]
