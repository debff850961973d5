"""What is a difference and what is none, with the real SDK as the judge."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalset._base.errors import EvalSetError
from evalset._document.converting import convert
from evalset._document.document import Document
from evalset._features.review.reverting import revert_case, revert_change, revert_in_header
from evalset._features.review.sets import compare_sets
from evalset._features.review.transcript import transcript
from evalset._json.values import get_at, remove_at, set_at, walk
from support.files import (
    RESPONSE,
    SAMPLE,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    real_sets,
    user,
    v1_case,
    v1_message,
    v1_set,
)
from support.sdk import sdk_accepts, sdk_load, sdk_view
from support.strategies import json_values, legacy_sets

DUMPS = [{"by_alias": True}, {"by_alias": True, "exclude_none": True}, {"by_alias": False}]


def opened(source):
    return Document.from_bytes(
        (source if isinstance(source, str) else json.dumps(source)).encode(), "x"
    )


def compared(before, after):
    return compare_sets(opened(before).state, opened(after).state)


def told(before, after):
    diff = compared(before, after)
    return [*map(str, diff.changes), *(str(each) for case in diff.cases for each in case.changes)]


def converted(source, target):
    return "".join(convert(opened(source), target).state.chunks())


def dumped(source, **options):
    text = source if isinstance(source, str) else json.dumps(source)
    return json.dumps(sdk_load(text).model_dump(mode="json", **(options or DUMPS[0])))


def loaded(text):
    """The SDK's view, less two keys where they say what their absence says."""
    blanks = [("isError", False), ("expectedAgentBehavior", "")]
    return json.loads(
        json.dumps(sdk_view(text)),
        object_pairs_hook=lambda pairs: dict(pair for pair in pairs if pair not in blanks),
    )


def assert_same(one, other):
    assert (told(one, other), told(other, one)) == ([], [])
    assert compared(one, other).is_same


def reverted(before, after):
    """Revert one change at a time, until none is left."""
    earlier, document = opened(before), opened(after)
    for _ in range(60):
        diff = compare_sets(earlier.state, document.state)
        if diff.is_same:
            return "".join(document.state.chunks())
        with document.edit("Revert") as transaction:
            if diff.changed:
                revert_in_header(transaction, diff, diff.changes[:1], document.context)
            elif (case := diff.differing[0]).changes:
                revert_change(transaction, diff, case, case.changes[0], document.context)
            else:
                revert_case(transaction, diff, case, document.context)
    raise AssertionError(f"reverting never ends: {told(before, ''.join(document.state.chunks()))}")


@settings(max_examples=40)
@given(legacy_sets, st.booleans(), st.sampled_from(DUMPS))
def test_reformatting_and_lossless_conversion_are_no_difference(value, has_evaluators, options):
    value = value if has_evaluators else {**value, "evaluatorRefs": []}
    ours = converted(value, "v1")
    assert_same(value, json.dumps(value, indent=3, sort_keys=True, ensure_ascii=False))
    assert_same(value, ours)
    assert_same(value, converted(ours, "legacy"))
    assert_same(value, dumped(value, **options))
    assert_same(dumped(value), dumped(value))  # each has its own ids and timestamps


@pytest.mark.parametrize("path", [*real_sets(), *SAMPLE.values()])
def test_public_sets_equal_their_conversions(path):
    text = path.read_text(encoding="utf-8")
    assert_same(text, json.dumps(json.loads(text), indent=1))
    if not sdk_accepts(path):
        return
    document = opened(text)
    state, losses = convert(document, "v1" if document.format == "legacy" else "legacy")
    other = "".join(state.chunks())
    if document.format == "legacy":
        assert_same(text, dumped(text))
    if document.format == "legacy" or not losses:
        assert_same(text, other)
    else:
        named = {case.case.label for case in compared(text, other).differing}
        assert named <= {loss.case for loss in losses}


@settings(max_examples=40)
@given(legacy_sets)
def test_a_migration_changes_one_line_of_the_transcript(value):
    for case in value["evaluations"]:
        case["expectedOutput"].pop(RESPONSE, None)
        case["inputs"].pop("messages", None)
    lines = [list(transcript(opened(each).state)) for each in (value, converted(value, "v1"))]
    assert [pair for pair in zip(*lines, strict=True) if pair[0] != pair[1]] == [
        ("  format: legacy", "  format: v1")
    ]


def place_of(value, path):
    """The section and turn of a path in a legacy case."""
    if path[:2] == ("conversationalInputs", "conversationHistory"):
        earlier = get_at(value, path[:2])[: path[2]]
        return "history", sum(map(len, earlier)) + path[3] + 1
    if path[0] == "conversationalInputs":
        return "prompt", 1
    if path[0] == "conversationalExpectedOutput":
        return "response", path[2] + 1
    sections = {"name": "case", "inputs": "inputs", "expectedOutput": "output"}
    return (sections | {"expectedAgentBehavior": "behavior"}).get(path[0], "simulation"), None


def another(value):
    return not value if isinstance(value, bool) else f"{value} edited"


@settings(max_examples=80)
@given(legacy_sets, st.data())
def test_any_single_edit_of_meaning_is_reported_at_its_case_and_turn(value, data):
    at = data.draw(st.integers(0, len(value["evaluations"]) - 1))
    for number, each in enumerate(value["evaluations"]):
        each["id"] += f"-{number}"
    case = value["evaluations"][at]
    leaves = [
        (path, leaf)
        for path, leaf in walk(case)
        if not isinstance(leaf, dict | list)
        and path[-1] not in ("role", "id", "evalSetId")
        and not path[0].endswith("edAt")
    ]
    path, leaf = data.draw(st.sampled_from(leaves[::-1]))
    edited = set_at(value, ("evaluations", at, *path), another(leaf))
    has_meaning = sdk_view(json.dumps(value)) != sdk_view(json.dumps(edited))
    for before, after in (
        (value, edited),
        (value, converted(edited, "v1")),
        (dumped(value), edited),
        (dumped(value), dumped(edited)),
    ):
        diff = compared(before, after)
        if has_meaning:
            assert [each.after for each in diff.differing] == [diff.after.cases[at]]
            places = {change.place[:2] for change in diff.differing[0].changes}
            assert places == {place_of(case, path)}
            text = before if isinstance(before, str) else json.dumps(before)
            assert sdk_view(reverted(before, after)) == sdk_view(text)
        else:
            assert diff.is_same == (after is not edited or before is not value)


@settings(max_examples=40)
@given(
    legacy_sets, legacy_sets, st.sampled_from(["legacy", "v1"]), st.sampled_from(["legacy", "v1"])
)
def test_reverting_change_by_change_restores_what_the_sdk_loads(one, other, old, new):
    for value in (one, other):
        for number, case in enumerate(value["evaluations"]):
            case["id"] = f"case-{number}"
    before, after = converted(one, old), converted(other, new)
    assert loaded(reverted(before, after)) == loaded(before)


@settings(max_examples=150)
@given(st.sampled_from(["legacy", "v1"]), st.booleans(), st.data())
def test_damage_anywhere_is_compared_shown_and_reverted(format, across, data):
    value = read_json(SAMPLE[format])
    value["evaluations"] = [data.draw(st.sampled_from(value["evaluations"]))]
    paths = [
        path
        for path, _ in walk(value)
        if path and path[0] != "version" and path != ("evaluations",)
    ]
    path = data.draw(st.sampled_from(paths))
    damaged = data.draw(
        st.just(remove_at(value, path)) | json_values.map(lambda v: set_at(value, path, v))
    )
    assert list(transcript(opened(damaged).state))
    whole = converted(value, "v1" if format == "legacy" else "legacy") if across else value
    for before, after in ((whole, damaged), (damaged, whole)):
        diff = compared(before, after)
        assert all(row.texts() for case in diff.cases for row in diff.rows(case))
        try:
            reverted(before, after)
        except EvalSetError:
            assert across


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
    assert told(before, after) == expected
    assert loaded(reverted(before, after)) == loaded(json.dumps(before))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (chat(user("a"), agent("b")), legacy_set(legacy_case([[user("a")], [], [agent("b")]]))),
        (PLAIN, legacy_set(legacy_case(updatedAt="2030", evalSetId="x"), createdAt="2030")),
        (PLAIN, legacy_set(legacy_case(simulateTools=False), evaluatorRefs=["b", "a"])),
        (legacy_set(legacy_case(inputs={"n": 10})), legacy_set(legacy_case(inputs={"n": 10.0}))),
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


def test_dates_inside_arguments_are_data():
    before, after = (chat(agent("", toolCalls=[call("f", createdAt=day)])) for day in "12")
    assert told(dumped(before), dumped(after)) == [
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
    from evalset._json.tree import Node

    before, after = opened(cases(*"abc")).state, opened(cases("a", "b2", "c")).state
    before.header, after.header  # noqa: B018
    read, peek = [], Node.peek
    monkeypatch.setattr(Node, "peek", lambda node: read.append(node) or peek(node))
    compare_sets(before, after)
    assert read == [before.cases[1].node, after.cases[1].node]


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
        [change] = told(*pair)
        assert path[-1] in change
    assert sdk_accepts(reverted(good, bad))
    assert_same(bad, json.dumps(bad, indent=1))


@pytest.mark.parametrize("key", [("toolCalls",), ("contentParts", 0, "citations")])
def test_an_empty_list_counts_where_it_is_matched_exactly(key):
    good = v1_set(v1_case())
    path = ("evaluations", 0, "evaluationCriterias", "a", "expectedOutput", RESPONSE, 0, *key)
    [change] = told(good, bad := remove_at(good, path))
    assert key[-1] in change and json.loads(reverted(good, bad)) == good
    assert_same(good, remove_at(good, ("evaluations", 0, "inputs", "messages", 0, *key)))


@pytest.mark.parametrize("criteria", [None, {"expectedAgentBehavior": ""}, 7])
def test_the_transcript_shows_an_evaluator_losing_its_copy(criteria):
    before = v1_set(v1_case())
    after = set_at(before, ("evaluations", 0, "evaluationCriterias", "b"), criteria)
    old, new = (set(transcript(opened(each).state)) for each in (before, after))
    assert any(line.startswith("    b: ") for line in new - old)
