"""Laws of comparing and reverting, on generated and public sets, with the real SDK as the judge."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalset._base.errors import EvalSetError
from evalset._document.set_conversion import convert_set
from evalset._features.diff.revert import revert_change
from evalset._features.diff.sets import compare_sets
from evalset._features.diff.transcript import transcript
from evalset._json.values import get_at, remove_at, set_at, walk, without
from support.diffs import (
    DUMPS,
    assert_same,
    compared,
    converted,
    dumped,
    loaded,
    opened,
    reverted,
)
from support.files import RESPONSE, SAMPLE, legacy_case, legacy_set, read_json, real_sets
from support.sdk import sdk_accepts, sdk_view
from support.strategies import examples, json_values, legacy_sets


@examples(20)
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
    state, losses = convert_set(document, "v1" if document.format == "legacy" else "legacy")
    other = "".join(state.chunks())
    if document.format == "legacy":
        assert_same(text, dumped(text))
    if document.format == "legacy" or not losses:
        assert_same(text, other)
    else:
        named = {case.case.label for case in compared(text, other).differing}
        assert named <= {loss.case for loss in losses}


@examples(20)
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


@pytest.mark.slow
@examples(40)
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


@examples(20)
@given(
    legacy_sets, legacy_sets, st.sampled_from(["legacy", "v1"]), st.sampled_from(["legacy", "v1"])
)
def test_reverting_change_by_change_restores_what_the_sdk_loads(one, other, old, new):
    for value in (one, other):
        for number, case in enumerate(value["evaluations"]):
            case["id"] = f"case-{number}"
    before, after = converted(one, old), converted(other, new)
    assert loaded(reverted(before, after)) == loaded(before)


@examples(75)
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


@pytest.mark.parametrize(
    ("on", "off"),
    [
        ({"simulateInput": True, "inputGenerationInstructions": "Odd"}, key)
        for key in ("simulateInput", "inputGenerationInstructions")
    ]
    + [({"simulateTools": True, "simulationInstructions": "Fail"}, "simulateTools")],
)
def test_a_strategy_that_one_legacy_key_switched_off_reverts_from_either_change(on, off):
    before = converted(legacy_set(legacy_case(**on)), "v1")
    for at in range(2):
        document = opened(legacy_set(legacy_case(**without(on, off))))
        diff = compare_sets(opened(before).state, document.state)
        [case] = diff.cases
        with document.edit("Revert") as transaction:
            revert_change(transaction, diff, case, case.changes[at], document.context)
        assert loaded("".join(document.state.chunks())) == loaded(before)
