"""What is a difference and what is none, example by example."""

import json

import pytest

from evalset._features.diff.sets import compare_sets
from evalset._features.diff.transcript import transcript
from evalset._json.tree import Node
from evalset._json.values import get_at, remove_at, set_at, update_at
from support.diffs import (
    assert_same,
    compared,
    converted,
    dumped,
    loaded,
    opened,
    reported,
    reverted,
)
from support.files import (
    RESPONSE,
    agent,
    legacy_case,
    legacy_set,
    user,
    v1_case,
    v1_message,
    v1_set,
)
from support.sdk import sdk_accepts, sdk_load


def chat(*turns, **keys):
    return legacy_set(legacy_case([list(turns)], **keys))


def call(name, **arguments):
    return {"name": name, "arguments": arguments, "result": {"value": "ok"}}


def cited():
    message = v1_message("assistant", "Hello")
    message["contentParts"][0]["citations"] = [{"offset": 0, "length": 2, "sources": []}]
    return message


def criteria(**by_evaluator):
    return v1_set(v1_case(evaluationCriterias=by_evaluator))


PLAIN = legacy_set(legacy_case())
SAYS = {"expectedOutput": {RESPONSE: [v1_message("assistant", "Hello")]}}
MOCKS = {
    "type": "mockito",
    "behaviors": [{"function": "f", "then": [{"type": "return", "value": None}]}],
}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            chat(user("one"), agent("tents are in stock"), user("two"), agent("stoves are not")),
            chat(user("two!"), agent("stoves are not, sorry")),
            [
                "history, turn 1: removed",
                "history, turn 2: removed",
                "history, turn 1, text: changed",
                "history, turn 2, text: changed",
            ],
        ),
        (
            chat(agent("", toolCalls=[call("Find", id=1)])),
            chat(agent("", toolCalls=[call("Stock"), call("Find", id=True)])),
            [
                "history, turn 1, tool call 1: added",
                "history, turn 1, tool call 2 arguments: changed",
            ],
        ),
        (chat(user("a")), chat(user("a", mood="glad")), ['history, turn 1, "mood": added']),
        (PLAIN, legacy_set(legacy_case(owner="me")), ["other keys, owner: added"]),
        (PLAIN, legacy_set(legacy_case(), batchSize=3), ["batchSize: added"]),
        (PLAIN, legacy_set(legacy_case(name="Two")), ["renamed"]),
        (PLAIN, legacy_set(legacy_case(), evaluatorRefs=["a"]), ["evaluators: changed"]),
        (PLAIN, v1_set(v1_case(), evaluatorRefs=["a", "b", "c"]), ["evaluators: changed"]),
        (
            PLAIN,
            v1_set(v1_case(), evaluatorConfigs=["a", {"ref": "b", "weight": 2}]),
            ["evaluators: changed"],
        ),
        (PLAIN, criteria(a=SAYS), ["criteria, b: removed"]),
        (PLAIN, criteria(a=SAYS, b=SAYS | {"searchText": "x"}), ["criteria, b searchText: added"]),
        (PLAIN, criteria(a=SAYS, b=None), ["expected response (for b), turn 1: removed"]),
        (
            criteria(a=SAYS, b=SAYS),
            criteria(a=SAYS, b={"expectedOutput": {RESPONSE: [v1_message("assistant", "Bye")]}}),
            ["expected response (for b), turn 1, text: changed"],
        ),
        (
            PLAIN,
            v1_set(v1_case(response=[cited()])),
            ['expected response, turn 1, "contentParts[0].citations": added'],
        ),
        (
            PLAIN,
            v1_set(v1_case(mockingStrategy=MOCKS)),
            ["simulation, tool simulation: added", "simulation, tool behaviors: added"],
        ),
        (
            criteria(a=SAYS),
            criteria(a={"expectedOutput": {RESPONSE: True}}),
            ["expected response, turn 1: removed", f"expected output, {RESPONSE}: added"],
        ),
        (criteria(a={"expectedOutput": {}}), criteria(a=None), ["expected output: removed"]),
    ],
)
def test_a_change_is_named_and_can_be_reverted(before, after, expected):
    assert reported(before, after) == expected
    assert loaded(reverted(before, after)) == loaded(json.dumps(before))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (chat(user("a"), agent("b")), legacy_set(legacy_case([[user("a")], [], [agent("b")]]))),
        (PLAIN, legacy_set(legacy_case(updatedAt="2030", evalSetId="x"), createdAt="2030")),
        (PLAIN, legacy_set(legacy_case(simulateTools=False), evaluatorRefs=["b", "a"])),
        tuple(legacy_set(legacy_case(expectedOutput={"n": n})) for n in (10, 10.0)),
        tuple(
            legacy_set(
                legacy_case(response=[agent("", toolCalls=[{"name": "f", "arguments": {"n": n}}])])
            )
            for n in (10, 10.0)
        ),
        (legacy_set(legacy_case(prompt=user("Hi", mood="glad"), owner="me")), v1_set(v1_case())),
        (legacy_set(legacy_case(mockingStrategy=MOCKS)), v1_set(v1_case(owner="you"))),
        (PLAIN, v1_set(v1_case(evaluationCriterias={"a": None, "b": {}}, **SAYS))),
        (PLAIN, v1_set(v1_case(expectedOutput={}))),
        (
            v1_set(v1_case()),
            v1_set(v1_case([v1_message("user", "Hi", interrupts=[], spanId=None)])),
        ),
        (v1_set(v1_case(mockingStrategy=MOCKS)), None),
    ],
)
def test_these_are_no_difference(one, other):
    assert_same(one, other or dumped(one))


def mocked(value):
    answer = {"type": "return", "value": {"n": value}}
    strategy = {"type": "mockito", "behaviors": [{"function": "f", "then": [answer]}]}
    return v1_set(v1_case(mockingStrategy=strategy))


@pytest.mark.parametrize(
    "holding",
    [
        lambda n: legacy_set(legacy_case(inputs={"deep": [{"n": n}]})),
        lambda n: chat(agent("", toolCalls=[call("f", n=n)])),
        lambda n: chat(agent("", toolCalls=[call("f") | {"result": {"value": n}}])),
        lambda n: v1_set(v1_case([v1_message("user", "Hi", score=n)])),
        mocked,
    ],
    ids=["input", "arguments", "result", "message key", "mock"],
)
def test_the_agent_can_tell_10_from_10_point_0(holding):
    whole, fraction = holding(10), holding(10.0)
    for before in (whole, converted(whole, "v1")):
        for after in (fraction, converted(fraction, "v1"))[: 1 + (before is not whole)]:
            [row] = compared(before, after).cases[0].changed_rows
            [old], [new] = row.texts()
            assert ("10.0" in old, "10.0" in new) == (False, True)
            assert "10.0" not in reverted(before, after)
    assert_same(fraction, json.dumps(fraction).replace("10.0", "1.00e1"))


EXPECTED = ("evaluations", 0, "evaluationCriterias", "a", "expectedOutput", RESPONSE, 0)


def in_snake_case(holder, key, snake):
    return {snake if each == key else each: value for each, value in holder.items()}


@pytest.mark.parametrize(
    "damage",
    [
        lambda m: m | {"interrupts": []},
        lambda m: m | {"spanId": None},
        lambda m: m | {"messageId": "m"},
        lambda m: in_snake_case(m, "toolCalls", "tool_calls"),
        lambda m: set_at(m, ("contentParts", 0, "name"), None),
        lambda m: set_at(m, ("contentParts", 0, "citations"), None),
        lambda m: set_at(m, ("contentParts", 0, "mimeType"), "text/plain"),
        lambda m: set_at(m, ("contentParts", 0, "data", "uri"), None),
        lambda m: remove_at(m, ("contentParts", 0, "citations")),
        lambda m: update_at(
            m,
            ("contentParts",),
            lambda parts: [*parts, *v1_message("assistant", "")["contentParts"]],
        ),
        lambda m: set_at(m, ("toolCalls", 0, "result"), None),
        lambda m: set_at(m, ("toolCalls", 0, "toolCallId"), "c"),
        lambda m: set_at(m, ("toolCalls", 0, "input"), None),
        lambda m: remove_at(m, ("toolCalls", 0, "input")),
    ],
)
def test_an_expected_message_is_compared_as_literally_as_an_exact_match_does(damage):
    reply = agent("Hello", toolCalls=[{"name": "f", "arguments": {}}])
    legacy = legacy_set(legacy_case(response=[reply]))
    good = json.loads(dumped(legacy))
    bad = update_at(good, EXPECTED, damage)
    for pair in ((good, bad), (bad, good), (legacy, bad), (bad, legacy)):
        changes = reported(*pair)
        assert changes and all(each.startswith("expected response (for a)") for each in changes)
    for before in (good, legacy):
        assert get_at(json.loads(reverted(before, bad)), EXPECTED) == get_at(good, EXPECTED)


@pytest.mark.parametrize(
    "damage",
    [
        lambda messages: remove_at(messages, (0, "toolCalls", 0, "toolCallId")),
        lambda messages: set_at(messages, (1, "messageId"), messages[0]["messageId"]),
    ],
)
def test_ids_count_when_the_agent_cannot_read_them(damage):
    legacy = chat(agent("", toolCalls=[call("f")]))
    good = json.loads(dumped(legacy))
    bad = update_at(good, ("evaluations", 0, "inputs", "messages"), damage)
    assert [len(reported(*pair)) for pair in ((good, bad), (bad, good), (legacy, bad))] == [1, 1, 1]
    assert json.loads(reverted(good, bad)) == good


def test_dates_inside_arguments_are_data():
    before, after = (chat(agent("", toolCalls=[call("f", createdAt=day)])) for day in "12")
    assert reported(dumped(before), dumped(after)) == [
        "history, turn 1, tool call 1 arguments: changed"
    ]


def cases(*ids):
    return legacy_set(*(legacy_case(id=each[0], name=each) for each in ids))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (cases(*"abcd"), cases(*"bcda"), [("a", "changed", (1, 4))]),
        (cases(*"abc"), cases(*"xac"), [("x", "added", None), ("b", "removed", None)]),
        (cases("a1", "a2", "a3"), cases("a1", "a3"), [("a2", "removed", None)]),
    ],
)
def test_cases_match_by_id(before, after, expected):
    found = compared(before, after).differing
    assert [(case.case.name, case.status, case.moved) for case in found] == expected
    assert json.loads(reverted(before, after)) == before


def test_cases_with_equal_text_are_not_parsed(monkeypatch):
    before, after = opened(cases(*"abc")).state, opened(cases("a", "b2", "c")).state
    before.header, after.header  # noqa: B018
    read, peek = [], Node.peek
    monkeypatch.setattr(Node, "peek", lambda node: read.append(node) or peek(node))
    compare_sets(before, after)
    assert set(read) == {before.cases[1].node, after.cases[1].node}


def test_a_mocking_strategy_comes_back_whole():
    strategy = {"type": "llm", "prompt": "Fail", "toolsToSimulate": []}
    case = v1_case(mockingStrategy=strategy)
    changes = compared(v1_set(case), v1_set(v1_case())).cases[0].changes
    assert [change.revert(v1_case()) for change in changes] == [case, case]


def test_a_message_that_comes_back_does_not_repeat_an_id():
    one, two, last = (v1_message("user", text, messageId=text) for text in "abc")
    diff = compared(v1_set(v1_case([one, two, last])), v1_set(v1_case([two, one, last])))
    removal = next(change for change in diff.cases[0].changes if change.kind == "removed")
    messages = removal.revert(v1_case([two, one, last]))["inputs"]["messages"]
    assert len({message["messageId"] for message in messages}) == 4


@pytest.mark.parametrize(
    ("path", "wrong"),
    [
        (("evaluations", 0, "toolsToSimulate"), None),
        (("evaluations", 0, "conversationalInputs", "conversationHistory"), None),
        (("evaluations", 0, "updatedAt"), ...),
        (("evaluations", 0, "inputs"), ...),
        (("fileName",), ...),
        (("modelSettings",), None),
    ],
)
def test_an_edit_that_makes_the_sdk_refuse_the_set_is_a_difference(path, wrong):
    good = legacy_set(legacy_case())
    bad = remove_at(good, path) if wrong is ... else set_at(good, path, wrong)
    assert sdk_accepts(json.dumps(good)) and not sdk_accepts(json.dumps(bad))
    for pair in ((good, bad), (bad, good), (converted(good, "v1"), bad)):
        [change] = reported(*pair)
        assert path[-1] in change
    assert sdk_accepts(reverted(good, bad))
    assert_same(bad, json.dumps(bad, indent=1))


@pytest.mark.parametrize("key", [("toolCalls",), ("contentParts", 0, "citations")])
def test_an_empty_list_counts_where_it_is_matched_exactly(key):
    good = v1_set(v1_case())
    path = ("evaluations", 0, "evaluationCriterias", "a", "expectedOutput", RESPONSE, 0, *key)
    [change] = reported(good, bad := remove_at(good, path))
    assert reported(PLAIN, bad) == [change]
    assert key[-1] in change and json.loads(reverted(good, bad)) == good
    assert_same(good, remove_at(good, ("evaluations", 0, "inputs", "messages", 0, *key)))


@pytest.mark.parametrize("criteria", [None, {"expectedAgentBehavior": ""}, 7])
def test_the_transcript_shows_an_evaluator_losing_its_copy(criteria):
    before = v1_set(v1_case())
    after = set_at(before, ("evaluations", 0, "evaluationCriterias", "b"), criteria)
    old, new = (set(transcript(opened(each).state)) for each in (before, after))
    assert any(line.startswith("    b: ") for line in new - old)


def test_an_empty_behaviour_in_criteria_counts():
    """Without the key, a legacy evaluator scores 0."""
    given = {"expectedOutput": {"n": 1}}
    lacking, whole = (
        v1_set(v1_case(evaluationCriterias={"a": criteria}))
        for criteria in (given, {**given, "expectedAgentBehavior": ""})
    )
    assert (len(reported(whole, lacking)), len(reported(lacking, whole))) == (1, 1)
    assert json.loads(reverted(whole, lacking)) == whole
    assert json.loads(reverted(lacking, whole)) == lacking


def test_criteria_in_both_spellings_equal_their_conversion():
    twice = {"expectedOutput": {"n": 1}, "expected_output": {"n": 1}}
    value = v1_set(v1_case(evaluationCriterias=dict.fromkeys("ab", twice)))
    assert_same(value, converted(value, "legacy"))


@pytest.mark.parametrize("key", ["prompt", "toolsToSimulate"])
def test_a_strategy_that_loses_an_empty_key_stops_mocking(key):
    whole = v1_set(v1_case(mockingStrategy={"type": "llm", "prompt": "", "toolsToSimulate": []}))
    lacking = remove_at(whole, ("evaluations", 0, "mockingStrategy", key))
    strategy = sdk_load(json.dumps(lacking)).evaluations[0].mocking_strategy
    assert type(strategy).__name__ == "UnknownMockingStrategy"
    assert len(reported(whole, lacking)) == 1
    assert json.loads(reverted(whole, lacking)) == whole


def test_a_batch_size_in_snake_case_is_the_same():
    camel, snake = (legacy_set(**{key: 5}) for key in ("batchSize", "batch_size"))
    assert_same(camel, snake)
    assert json.loads(reverted(camel, {**snake, "batch_size": 6})) == camel
