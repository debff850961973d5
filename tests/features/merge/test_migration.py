"""Merging when a side has changed the file's format."""

import json

import pytest

from evalset._json.values import walk
from support.files import agent, read_json, real_sets, user
from support.merges import BASE, add, delete, edited, header, history, keys, names, prompt
from support.sdk import assert_agent_can_read, sdk_accepts, sdk_load, sdk_view, transcript

GUID = "AAAAAAAA-0000-4000-8000-000000000000"


@pytest.mark.parametrize("by", ["us", "sdk"])
@pytest.mark.parametrize("swap", [1, -1])
def test_one_side_migrated(merge, migrate, by, swap):
    base = edited(BASE, keys(0, id=GUID), keys(2, simulateTools=True, source="manual"))
    plain = (
        history(lambda h: h.insert(0, [user("zero"), agent("cero")])),
        prompt(0, "New prompt"),
        keys(0, updatedAt="2027-01-01T00:00:00Z", simulateTools=True, expectedAgentBehavior="Kind"),
        add("X"),
        delete(2),
        header(name="Renamed"),
    )
    before = (keys(0, name="Z"), history(lambda h: h[-1][1].update(text="DOS")), add("Y", 0))
    sides = [edited(base, *plain), migrate(edited(base, *before), by=by)]
    code, result, err = merge(base, *sides[::swap])
    assert (code, err, result["version"]) == (0, "", "1.0")
    assert sdk_view(merge.text) == sdk_view(json.dumps(edited(base, *plain, *before)))
    assert_agent_can_read(merge.text)


def test_messages_added_by_both_get_different_ids(merge, migrate):
    ours = edited(BASE, history(lambda h: h.insert(0, [user("first"), agent("a")])))
    theirs = migrate(edited(BASE, history(lambda h: h.insert(1, [user("middle"), agent("b")]))))
    assert merge(BASE, ours, theirs)[0] == 0
    assert transcript(merge.text)[:8:2] == [f"user: {t}" for t in ("first", "one", "middle", "two")]
    assert_agent_can_read(merge.text)


def test_an_evaluator_attached_in_legacy_runs_in_the_sdks_migration(merge, migrate):
    ours = edited(BASE, header(evaluatorRefs=[*"ac"]), prompt(0, "x"))
    theirs = (keys(0, expectedOutput={"n": 1}), add("Y"))
    assert merge(BASE, ours, migrate(edited(BASE, *theirs), by="sdk"))[0] == 0
    assert sdk_view(merge.text) == sdk_view(json.dumps(edited(ours, *theirs)))


@pytest.mark.parametrize("by", ["sdk", "sdk in snake case"])
@pytest.mark.parametrize(
    "edit",
    [
        keys(0, expectedOutput={"n": 1}),
        keys(0, simulateTools=False),
        keys(0, toolsToSimulate=[{"name": "u"}]),
        keys(0, evalSetId="other"),
        header(evaluatorRefs=["a"], fileName="other.json"),
        header(modelSettings=[{"id": "m", "modelName": "new"}]),
        delete(0),
    ],
)
def test_the_sdks_way_of_writing_is_no_edit(merge, migrate, edit, by):
    base = edited(
        BASE,
        keys(0, simulateTools=True, toolsToSimulate=[{"name": "t"}]),
        header(modelSettings=[{"id": "m", "modelName": "old"}]),
    )
    ours = edited(base, edit)
    assert merge(base, ours, migrate(base, by=by))[0] == 0
    assert sdk_view(merge.text) == sdk_view(json.dumps(ours))


def test_an_edit_to_what_the_sdks_migration_drops_is_kept(merge, migrate):
    base = edited(BASE, header(evaluatorRefs=[], batchSize=10))
    ours = edited(base, header(batchSize=5), keys(0, expectedOutput={"n": 1}))
    code, result, _ = merge(base, ours, migrate(base, by="sdk"))
    assert (code, result["batchSize"], result["evaluations"][0]["expectedOutput"]["n"]) == (0, 5, 1)


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize(
    "edit", [keys(0, expectedOutput={"n": 1}), keys(0, expectedAgentBehavior="Be kind"), delete(0)]
)
@pytest.mark.parametrize("evaluators", ["abc", "a"])
def test_attaching_in_v1_follows_the_other_sides_edit(merge, migrate, evaluators, edit, legacy):
    attach = header(evaluatorRefs=[*evaluators])
    base, ours = (each if legacy else migrate(each) for each in (BASE, edited(BASE, edit)))
    assert merge(base, ours, migrate(edited(BASE, attach)))[0] == 0
    assert sdk_view(merge.text) == sdk_view(json.dumps(edited(BASE, edit, attach)))


def test_criteria_written_for_a_deleted_case_are_kept(merge, migrate):
    theirs = migrate(edited(BASE, header(evaluatorRefs=[*"abc"])))
    theirs["evaluations"][0]["evaluationCriterias"]["c"] = {"searchText": "typed"}
    assert merge(migrate(BASE), migrate(edited(BASE, delete(0))), theirs)[0] == 1
    assert "typed" in merge.text


def test_a_case_too_broken_to_convert_leaves_the_result_loadable(merge, migrate):
    base, ours = migrate(BASE), migrate(BASE)
    ours["evaluations"][0]["inputs"]["messages"][0]["toolCalls"] = "none"
    assert merge(base, ours, BASE)[0] == 1
    first, holder, *_ = sdk_load(merge.text).evaluations
    assert (first.name, holder.inputs) == ("A", {"original": ours["evaluations"][0]})


def test_both_migrated_or_one_went_back(merge, migrate):
    ours, theirs = edited(BASE, prompt(0, "x")), edited(BASE, keys(0, name="Z"))
    both = sdk_view(json.dumps(edited(ours, keys(0, name="Z"))))
    assert merge(BASE, migrate(ours), migrate(theirs, by="sdk"))[0] == 0
    assert sdk_view(merge.text) == both
    code, result, _ = merge(migrate(BASE), migrate(ours), theirs)
    assert (code, "version" in result, sdk_view(merge.text)) == (0, False, both)


def test_a_conflict_across_a_migration(merge, migrate):
    code, result, _ = merge(
        BASE, edited(BASE, prompt(0, "o")), migrate(edited(BASE, prompt(0, "t")))
    )
    assert (code, names(result)[:2]) == (1, ["A", "A (theirs)"])
    assert [transcript(merge.text, at)[4] for at in (0, 1)] == ["user: o", "user: t"]


def test_an_edit_that_the_migration_cannot_carry_is_kept(merge, migrate):
    ours = edited(BASE, history(lambda h: h[0][0].update(note="mine")))
    code, _, err = merge(BASE, ours, migrate(BASE))
    assert (code, "conversationHistory[0][0].note: it cannot be carried to v1" in err) == (1, True)
    holder = sdk_load(merge.text).evaluations[1]
    assert holder.name == "A: before conversion (theirs)"
    assert holder.inputs == {"original": ours["evaluations"][0]}
    # A loss that was there before was accepted by the side that migrated.
    assert merge(ours, edited(ours, prompt(0, "x")), migrate(ours))[0] == 0


@pytest.mark.parametrize("broken", [7, None, [], {"id": "b", "inputs": 1}, {"id": ["b"]}])
@pytest.mark.parametrize("to", ["legacy", "v1"])
def test_broken_cases_are_kept(merge, migrate, broken, to):
    ours = edited(BASE, lambda value: value["evaluations"].__setitem__(1, broken))
    code, result, _ = merge(BASE, ours, migrate(edited(BASE, prompt(1, "kept")), to))
    assert code in (0, 1)
    assert "kept" in merge.text
    assert broken in [value for _, value in walk(result["evaluations"])]


@pytest.mark.parametrize("path", real_sets(lambda value: "version" not in value))
def test_real_sets_take_a_migration_and_a_deletion(merge, migrate, path):
    base = read_json(path)
    if not sdk_accepts(path):
        pytest.skip("the SDK refuses this set")
    ours = edited(base, header(name="Ours", evaluations=base["evaluations"][1:]))
    assert merge(path.read_bytes(), ours, migrate(base))[0] == 0
    assert json.loads(merge.text) == migrate(ours)
