import json
import re

import pytest

from evalset._features.check.problem import RULES
from evalset._json.values import remove_at, set_at, walk
from support.checks import (
    codes,
    legacy_evaluator,
    problems,
    project,
    repaired,
    trajectory_judge,
    v1_evaluator,
)
from support.files import (
    DATE,
    RESPONSE,
    ROOT,
    SAMPLE,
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
from support.sdk import assert_agent_can_read, sdk_view

CALL = {"name": "Find", "arguments": {}}
MADE = {**CALL, "result": {"value": 1}}
V1_MADE = {"name": "f", "result": {}, "toolCallId": "t", "createdAt": DATE, "updatedAt": DATE}
HI = v1_message("user", "Hi")
EXACT = legacy_evaluator("a")


def legacy(*arguments, **keys):
    return legacy_set(legacy_case(*arguments, **keys), evaluatorRefs=["a"])


def v1(*arguments, **keys):
    return v1_set(v1_case(*arguments, **keys))


def scored(criteria, **keys):
    return v1_set(v1_case(evaluationCriterias={"a": criteria}, **keys), evaluatorRefs=["a"])


def calling(name, **arguments):
    return legacy(
        response=[agent("", toolCalls=[{"name": name, "arguments": arguments}]), agent("x")]
    )


def twice(value, key, first):
    return json.dumps(value).replace(f'"{key}":', f'"{key}": {json.dumps(first)}, "{key}":', 1)


# Each has exactly one problem. True: its certain fix leaves a clean set that UiPath reads.
ALONE = [
    ("version", True, {**v1(), "version": "1.0.0"}),
    ("version", True, {**v1(), "version": 1.0}),
    ("version", True, remove_at(v1(), ("version",))),
    ("version", False, {**v1(), "version": "2.0"}),
    ("refused", True, legacy(id=7)),
    ("refused", True, legacy(expectedAgentBehavior=None)),
    ("refused", True, legacy(simulateTools=True, toolsToSimulate=["Find"])),
    ("refused", True, remove_at(legacy(), ("evaluations", 0, "evalSetId"))),
    ("refused", True, legacy([[user("a"), {"role": "agent", "toolCalls": [MADE]}]])),
    ("refused", True, legacy([[user("a"), agent("", toolCalls=[{**MADE, "arguments": "{}"}])]])),
    ("refused", False, legacy([[{"role": "system", "text": "a"}]])),
    ("refused", False, legacy_set("not a case")),
    ("refused", False, legacy([[agent("", toolCalls=[{**MADE, "arguments": '{"a":1,"a":2}'}])]])),
    ("duplicate-key", False, twice(legacy(), "text", "lost")),
    ("duplicate-key", False, twice(legacy(), "evaluations", [1])),
    ("unused-key", True, twice(legacy(), "text", "Hi")),
    ("unused-key", True, twice(legacy(), "fileName", "set.json")),
    ("misspelt-key", True, legacy([[user("a"), agent("", tool_calls=[MADE])]])),
    ("misspelt-key", True, json.dumps(legacy()).replace("conversationalInputs", "chat")),
    ("misspelt-key", True, json.dumps(legacy()).replace('"text"', '"content"', 1)),
    ("misspelt-key", False, json.dumps(legacy()).replace("evaluations", "evaluatons")),
    ("misspelt-key", False, json.dumps(legacy()).replace("evaluations", "cases")),
    ("misspelt-key", True, legacy(expectedBehavior="Be brief")),
    ("misspelt-key", True, legacy(expected_behaviour="Be brief")),
    ("misspelt-key", True, json.dumps(legacy_set()).replace("evaluatorRefs", "evaluators")),
    ("ignored-key", False, legacy([[user("a", toolCalls=[MADE])]])),
    ("ignored-key", False, legacy(response=[agent("", toolCalls=[MADE]), agent("x")])),
    ("ignored-key", False, legacy(inputs={"messages": [HI]})),
    ("ignored-key", False, legacy(expected_output={"lost": 1})),
    ("ignored-key", False, legacy(expectedOuput={"lost": 1})),
    ("wrong-format", False, legacy(mockingStrategy={"type": "llm"})),
    ("wrong-format", False, legacy(evaluationCriterias={"a": {"searchText": "x"}})),
    ("wrong-format", False, {**legacy(), "evaluatorConfigs": ["c"]}),
    ("wrong-format", False, v1(simulateTools=True)),
    ("wrong-format", False, v1(inputs={}, conversationalInputs={"conversationHistory": []})),
    ("missing-role", True, legacy(prompt={"text": "a"})),
    ("missing-role", True, legacy([[user("a"), {"text": "", "toolCalls": [MADE]}]])),
    ("missing-role", False, legacy([[user("a"), {"text": "b"}]])),
    ("role-spelling", True, legacy([[user("a"), {"role": "assistant", "text": "b"}]])),
    ("role-spelling", True, legacy(prompt={"role": "User", "text": "b"})),
    ("role-spelling", True, v1([HI, v1_message("agent", "b"), HI])),
    ("role-spelling", True, v1(response=[v1_message("agent", "b")])),
    ("wrong-role", False, v1([v1_message("system", "b"), HI])),
    ("bad-message", False, v1([v1_message("user", {"data": {"inline": "a"}})])),
    (
        "incomplete-call",
        True,
        v1([v1_message("assistant", toolCalls=[remove_at(V1_MADE, ("toolCallId",))]), HI]),
    ),
    ("duplicate-message-id", True, v1([{**HI, "messageId": "m"}] * 2)),
    ("bad-mock", False, v1(mockingStrategy={"type": "llm", "toolsToSimulate": []})),
    ("duplicate-id", False, legacy_set(legacy_case(), legacy_case(name="Two"))),
    ("merge-copy", False, legacy(name="One (theirs)")),
    ("duplicate-name", False, legacy_set(legacy_case(), legacy_case(id="two"))),
    ("unused-key", False, legacy(prompt=user("a", mood="cross"))),
    ("no-evaluator", False, {**legacy(), "evaluatorRefs": []}),
    ("unused-criteria", False, {**v1(), "evaluatorRefs": ["a"]}),
    ("empty-prompt", False, legacy(prompt=" ")),
    ("empty-prompt", False, v1([HI, v1_message("assistant", "b")])),
    ("empty-expectation", False, legacy(response=[agent("")])),
    ("ends-on-call", False, legacy(response=[agent("", toolCalls=[CALL])])),
    (
        "no-result",
        False,
        v1([v1_message("assistant", toolCalls=[{**V1_MADE, "result": None}]), HI]),
    ),
    ("unseen-part", False, v1([v1_message("user", {"mimeType": "a/b", "data": {"inline": "a"}})])),
    (
        "expected-shape",
        True,
        json.dumps(v1()).replace('"mimeType": "text/m', '"mime_type": "text/m'),
    ),
    ("simulation-off", False, legacy(simulationInstructions="Pretend")),
    ("simulation-off", False, legacy(simulateInput=True)),
]
ORDER = v1_evaluator("a", "tool-call-order")
REPLY = {RESPONSE: [v1_message("assistant", "Hello")]}
WITH_EVALUATOR = [
    ("missing-evaluator", legacy(), legacy_evaluator("other")),
    ("bad-evaluator", legacy(), legacy_evaluator("a", type=2)),
    ("bad-evaluator", legacy(), v1_evaluator("a", "llm-judge-output")),
    ("bad-criteria", legacy(prompt=None), v1_evaluator("a", "contains")),
    ("bad-criteria", scored(None), v1_evaluator("a", "contains")),
    ("bad-criteria", scored({"expectedOutput": REPLY}), EXACT),
    (
        "ignored-key",
        scored({"expected_output": {"a": 1}}, expectedOutput={"a": 2}),
        v1_evaluator("a", "exact-match"),
    ),
    (
        "bad-criteria",
        scored({"expectedClass": "c"}),
        v1_evaluator("a", "multiclass-classification", classes=["A"]),
    ),
    ("target-key", legacy(), v1_evaluator("a", "exact-match", targetOutputKey="")),
    ("no-model", legacy(), v1_evaluator("a", "llm-judge-output-semantic-similarity")),
    ("no-behavior", legacy(prompt=None), trajectory_judge("a")),
    ("target-key", legacy(), legacy_evaluator("a", targetOutputKey=f"{RESPONSE}[1].role")),
    ("tool-spelling", calling("Web Search"), EXACT),
]
TOOL = {"$resourceType": "tool", "name": "Find Order"}
TOOL["inputSchema"] = {"properties": {"id": {"type": "integer"}, "n": {"minimum": 1}}}
AGENT = {"type": "lowCode", "resources": [TOOL], "metadata": {"isConversational": True}}
WITH_AGENT = [
    ("unknown-tool", calling("Find_Ordr")),
    ("unknown-tool", legacy(simulateTools=True, toolsToSimulate=[{"name": "Other"}])),
    ("tool-spelling", legacy(simulateTools=True, toolsToSimulate=[{"name": "Find_Order"}])),
    ("tool-arguments", calling("Find_Order", id="7")),
    ("bad-message", v1(inputs={"messages": "Hi"})),
    ("bad-message", v1([{"role": "user"}])),
    ("empty-prompt", v1(inputs={"chat": "Hi"})),
]
TOPIC = {"properties": {"topic": {}}, "required": ["topic"]}
MESSAGES = {"properties": {"messages": {"type": "array", "minItems": 1}}, "required": ["messages"]}
HISTORY = [[user("a"), agent("b")]]


def entry_point(schema):
    return {"entryPoints": [{"filePath": "main", "input": schema}]}


WITH_PROJECT_FILE = [
    (
        "agent-schema",
        legacy(prompt=None, expectedOutput={"a": 1}),
        "agent.json",
        {"inputSchema": TOPIC},
    ),
    ("agent-schema", legacy(), "agent.json", {**AGENT, "inputSchema": TOPIC}),
    ("unchecked-schema", legacy(), "agent.json", {**AGENT, "inputSchema": {"type": "blob"}}),
    ("not-conversational", legacy(), "agent.json", {"inputSchema": TOPIC}),
    ("not-conversational", v1(), "entry-points.json", entry_point(TOPIC)),
    ("unseen-history", legacy(HISTORY), "llama_index.json", {}),
    ("unseen-history", v1([HI, HI]), "llama_index.json", {}),
    (None, legacy(), "llama_index.json", {}),
    (None, legacy(HISTORY), "langgraph.json", {}),
    (None, legacy(), "agent.json", "not an object"),
    (None, v1(), "entry-points.json", entry_point(MESSAGES)),
    (None, v1(), "entry-points.json", entry_point({"type": "object", "properties": {}})),
]


@pytest.mark.parametrize(("code", "is_fixable", "source"), ALONE, ids=[row[0] for row in ALONE])
def test_one_fault_is_one_finding(code, is_fixable, source):
    assert [(each.code, each.is_fixable) for each in problems(source)] == [(code, is_fixable)]
    if is_fixable:
        text = repaired(source)
        assert codes(text) == []
        assert_agent_can_read(text)


@pytest.mark.parametrize(("code", "source", "evaluator"), WITH_EVALUATOR)
def test_against_an_evaluator(tmp_path, code, source, evaluator):
    assert codes(project(tmp_path, source, evaluator)) == [code]


@pytest.mark.parametrize(("code", "source"), WITH_AGENT)
def test_against_the_agent(tmp_path, code, source):
    write_json(tmp_path / "agent.json", AGENT)
    assert codes(project(tmp_path, source)) == [code]


@pytest.mark.parametrize(("code", "source", "file", "content"), WITH_PROJECT_FILE)
def test_against_the_kind_of_agent(tmp_path, code, source, file, content):
    write_json(tmp_path / file, content)
    assert codes(project(tmp_path, source)) == ([code] if code else [])


@pytest.mark.parametrize("configs", [[], ["a-file.json"], [{"ref": "a-file.json", "weight": 2}]])
def test_only_a_flow_project_names_an_evaluator_by_its_file(tmp_path, configs):
    by_id = scored({"expectedOutput": REPLY, "expectedAgentBehavior": ""})
    by_file = json.loads(json.dumps(by_id).replace('"a"', '"a-file.json"'))
    path = project(tmp_path, {**by_file, "evaluatorConfigs": configs}, EXACT)
    assert codes(path) == ["missing-evaluator"]
    assert repaired(path) == path.read_text().replace('"a-file.json"', '"a"')
    write_json(tmp_path / "project.uiproj", {"ProjectType": "Flow"})
    assert codes(path) == []


def using(call, simulated, number):
    history = [[user("a"), agent("", toolCalls=[{**MADE, "name": call}])]]
    keys = {"simulateTools": True, "toolsToSimulate": [{"name": simulated}]}
    return legacy_case(history, id=str(number), name=str(number), **keys)


RIGHT = ("Web_Search", "Web Search")


@pytest.mark.parametrize(
    ("spellings", "wrong"),
    [
        ([RIGHT, RIGHT], []),
        ([("Web Search", "Web Search")] * 2, []),  # as Studio Web exports it
        ([("Web Search", "Web Search"), RIGHT], ["Web_Search"]),
        ([RIGHT, ("web_search", "Web Search"), RIGHT], ["Web_Search"]),
        ([("Web_Search", "Web_Search"), RIGHT], ["Web Search"]),
        ([("Web Search", "Web_Search")], ["Web Search"]),
    ],
)
def test_one_tool_spelled_in_two_ways(spellings, wrong):
    found = problems(legacy_set(*(using(*pair, at) for at, pair in enumerate(spellings))))
    assert [(each.code, each.fix.edits[0].value) for each in found] == [
        ("tool-spelling", right) for right in wrong
    ]


def test_arguments_that_passed_do_not_excuse_others(tmp_path):
    write_json(tmp_path / "agent.json", AGENT)
    arguments = [{"id": 1, "n": 1}, {"id": 2, "n": 0}, {"id": True, "n": 1}, {"id": 3, "n": 1}]
    calls = [{"name": "Find_Order", "arguments": each} for each in arguments]
    found = problems(project(tmp_path, legacy(response=[agent("", toolCalls=calls), agent("x")])))
    assert [each.path[-3:] for each in found] == [(1, "arguments", "n"), (2, "arguments", "id")]


def test_criteria_that_drift(tmp_path):
    source = scored({"toolCallsOrder": ["f"]}, expectedOutput=REPLY)
    assert codes(project(tmp_path, source, ORDER)) == ["criteria-drift"]


def test_what_is_harmless_is_not_reported(tmp_path):
    case = legacy_case(prompt=user("a", attachments=[{"ID": "x", "FullName": "", "MimeType": ""}]))
    case |= {"source": "manual", "tags": ["x"], "ids": [1], "simulations": [], "evalSetId": "other"}
    case = {key.replace("edAt", "ed_at"): item for key, item in case.items()}
    source = legacy_set(case, fileName="other.json", evaluatorRefs=["a"], category=1)
    target = legacy_evaluator("a", targetOutputKey=f"{RESPONSE}[0].contentParts[0].data.inline")
    assert codes(project(tmp_path, source, target, legacy_evaluator("spare", type=2))) == []
    own = [{"role": "system", "content": "a", "tool_calls": []}]
    assert codes(v1(inputs={"messages": own})) == []
    older = {"interrupts": [], "spanId": None}
    assert codes(v1([HI | older])) == []


def test_the_samples_and_the_sdks_own_output_are_clean(format):
    assert codes(SAMPLE[format]) == []
    assert "misspelt-key" not in codes(sdk_view(SAMPLE[format]))


def test_legacy_messages_in_a_v1_conversation():
    messages = [user("a"), agent("b"), user("c")]
    assert set(codes(v1(messages), "error")) >= {"bad-message", "role-spelling"}
    own_input = v1(messages, evaluationCriterias={name: {"expectedOutput": "x"} for name in "ab"})
    assert codes(own_input) == []


def test_an_error_hides_no_other_problem_of_its_case():
    history = [[{"text": "a"}, {"role": "assistant", "text": "b"}]]
    source = legacy(history, "", [agent("")], id=7, simulationInstructions="Pretend")
    assert sorted(codes(source)) == [
        *("empty-expectation", "empty-prompt", "missing-role"),
        *("refused", "role-spelling", "simulation-off"),
    ]


def test_fixes_that_uncover_others_all_apply():
    history = [[user("a"), {"role": "assistant", "text": "", "tool_calls": [MADE]}]]
    text = json.dumps(legacy(history)).replace("conversationalInputs", "conversationalInput")
    assert repaired(text) == json.dumps(legacy([[user("a"), agent("", toolCalls=[MADE])]]))


def test_no_broken_case_crashes_a_check(tmp_path, format):
    write_json(tmp_path / "agent.json", read_json(ROOT / "samples" / "agent.json"))
    whole = read_json(SAMPLE[format])
    case = min(
        whole["evaluations"], key=lambda each: ('"result"' not in (t := json.dumps(each)), len(t))
    )
    odd = (None, 7, "\ud800", [[]], {"a": {}})
    cases = [set_at(case, path, new) for path, _ in walk(case) for new in odd]
    first, second = whole["evaluatorRefs"]
    evaluators = legacy_evaluator(first, targetOutputKey="a[0]"), {**ORDER, "id": second}
    path = project(tmp_path, {**whole, "evaluations": cases}, *evaluators)
    assert len(codes(path, "error")) > len(cases)
    assert len(json.loads(repaired(path))["evaluations"]) == len(cases)


def test_every_rule_is_documented_and_tested():
    page = (ROOT / "docs" / "checks.md").read_text(encoding="utf-8")
    errors, warnings = page.split("## Errors")[1].split("## Warnings")
    documented = {
        code: severity
        for severity, text in (("error", errors), ("warning", warnings))
        for code in re.findall(r"^\| `([a-z-]+)` \| \S.{20,}", text, re.MULTILINE)
    }
    assert documented == RULES
    tested = {row[0] for row in (*ALONE, *WITH_EVALUATOR, *WITH_AGENT, *WITH_PROJECT_FILE)}
    on_their_own = {"unreadable", "encoding", "criteria-drift", "evaluator-mismatch"}
    on_their_own |= {"unseen-calls", "outdated-evaluator", "contradicted-fact"}
    on_their_own |= {"conflicting-copies", "unused-evaluator", "found-elsewhere"}
    assert RULES.keys() - tested == on_their_own
