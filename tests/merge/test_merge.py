import copy
import json

import pytest

from evalset._json.values import walk
from support.files import (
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
from support.sdk import assert_agent_can_read, sdk_accepts, sdk_load, sdk_view, transcript

HISTORY = [[user("one"), agent("uno")], [user("two"), agent("dos")]]
BASE = legacy_set(*(legacy_case(copy.deepcopy(HISTORY), id=n.lower(), name=n) for n in "ABC"))
GUID = "AAAAAAAA-0000-4000-8000-000000000000"


@pytest.fixture
def merge(cli, tmp_path):
    """Versions are values, text or bytes. Gives the exit code, the result and the messages."""

    def run(*versions):
        paths = [tmp_path / name for name in ("base", "ours", "theirs")]
        for path, version in zip(paths, versions, strict=True):
            data = json.dumps(version, indent=2) if isinstance(version, dict) else version
            path.write_bytes(data.encode() if isinstance(data, str) else data)
        code, out, err = cli("merge", *paths)
        assert out == ""
        run.data = paths[1].read_bytes()
        run.text = run.data.decode("utf-8-sig")
        return code, json.loads(run.text), err

    return run


@pytest.fixture
def migrate(cli, tmp_path):
    def run(value, to="v1", by="us"):
        if by != "us":
            return sdk_load(json.dumps(value)).model_dump(mode="json", by_alias=by == "sdk")
        (path := tmp_path / "set.json").write_text(json.dumps(value))
        return json.loads(cli("convert", path, "--to", to, "--allow-loss")[1])

    return run


def edited(value, *edits):
    value = copy.deepcopy(value)
    for edit in edits:
        edit(value)
    return value


def keys(at, **values):
    return lambda value: value["evaluations"][at].update(values)


def prompt(at, text):
    return lambda value: conversation(value, at)["currentUserPrompt"].update(text=text)


def conversation(value, at=0):
    return value["evaluations"][at]["conversationalInputs"]


def history(change):
    return lambda value: change(conversation(value)["conversationHistory"])


def add(name, at=99, **values):
    case = legacy_case(**{"id": name.lower(), "name": name, **values})
    return lambda value: value["evaluations"].insert(at, case)


def delete(at):
    return lambda value: value["evaluations"].pop(at)


def move(source, target):
    return lambda value: value["evaluations"].insert(target, value["evaluations"].pop(source))


def header(**values):
    return lambda value: value.update(values)


def names(value):
    return [case["name"] for case in value["evaluations"]]


@pytest.mark.parametrize(
    ("ours", "theirs", "order"),
    [
        (add("X"), add("Y"), "ABCXY"),
        (add("X"), add("X"), "ABCX"),
        (add("X", 0), add("Y", 2), "XABYC"),
        (delete(1), add("Y", 2), "AYC"),
        (delete(1), delete(1), "AC"),
        (delete(0), keys(0, updatedAt="2027-01-01T00:00:00Z"), "BC"),
        (add("X"), move(2, 0), "CABX"),
        (move(2, 0), add("Y"), "CABY"),
        (keys(0, name="Z"), move(0, 2), "BCZ"),
    ],
)
def test_cases_come_go_and_move(merge, ours, theirs, order):
    code, result, err = merge(BASE, edited(BASE, ours), edited(BASE, theirs))
    assert (code, "".join(names(result)), err) == (0, order, "")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (prompt(0, "ours"), prompt(1, "theirs")),
        (prompt(0, "ours"), keys(0, name="Theirs", source="manual")),
        (keys(0, simulateTools=True), keys(0, simulationInstructions="Be slow")),
        (history(lambda h: h[1][0].update(text="x")), history(lambda h: h[1][1].update(text="y"))),
        (history(lambda h: h[1][0].update(text="x")), history(lambda h: h.insert(0, [user("y")]))),
        (history(lambda h: h[1][0].update(text="x")), history(lambda h: h.pop(0))),
        (header(name="Ours"), header(batchSize=3)),
    ],
)
def test_different_fields_merge(merge, ours, theirs):
    expected = (0, edited(BASE, ours, theirs), "")
    assert merge(BASE, edited(BASE, ours), edited(BASE, theirs)) == expected
    assert merge(BASE, edited(BASE, theirs), edited(BASE, ours)) == expected


def test_our_formatting_stays_and_nothing_is_restamped(merge):
    def ours(value):
        text = json.dumps(value, indent="\t").replace('"B"', '  "\\u0042"').replace("\n", "\r\n")
        return b"\xef\xbb\xbf" + text.encode()

    changes = (prompt(1, "theirs"), add("Y"))
    theirs = json.dumps(edited(BASE, *changes), separators=(",", ":"))
    assert merge(BASE, ours(BASE), theirs)[0] == 0
    assert merge.data == ours(edited(BASE, *changes))


@pytest.mark.parametrize("swap", [1, -1])
def test_the_later_stamp_wins(merge, swap):
    early, late = "2026-05-01T12:00:00+02:00", "2026-05-01T11:00:00Z"
    sides = [
        edited(BASE, keys(0, name="Z", updatedAt=early), header(updatedAt=late)),
        edited(BASE, prompt(0, "x"), keys(0, updatedAt=late), header(updatedAt=early)),
    ]
    code, result, _ = merge(BASE, *sides[::swap])
    assert (code, result["updatedAt"], result["evaluations"][0]["updatedAt"]) == (0, late, late)


def test_a_date_in_the_data_is_no_stamp(merge):
    base, ours, theirs = (edited(BASE, keys(0, inputs={"updatedAt": f"202{n}"})) for n in range(3))
    code, _, err = merge(base, ours, theirs)
    assert (code, 'case "A", inputs.updatedAt:' in err) == (1, True)


def test_a_conflict_in_every_evaluators_copy_is_named_once(merge, migrate):
    sides = [edited(BASE, keys(0, expectedOutput={"n": n})) for n in range(3)]
    _, _, err = merge(*(migrate(side | {"evaluatorRefs": ["x", "y"]}) for side in sides))
    assert 'case "A", evaluationCriterias.*.expectedOutput.n: both sides' in err


def test_a_conflict_keeps_both_versions_and_all_other_edits(merge):
    ours = edited(BASE, prompt(0, "ours"), keys(0, source="manual"))
    theirs = edited(BASE, prompt(0, "theirs"), keys(0, expectedAgentBehavior="Kind"), add("Y"))
    code, result, err = merge(BASE, ours, theirs)
    assert (code, names(result)) == (1, ["A", "A (theirs)", "B", "C", "Y"])
    assert 'conflict: case "A", conversationalInputs.currentUserPrompt.text: both sides' in err
    assert [transcript(merge.text, at)[4] for at in (0, 1)] == ["user: ours", "user: theirs"]
    kept, copied = result["evaluations"][:2]
    assert (kept["id"], len(copied["id"])) == ("a", 36)
    for case in (kept, copied):
        assert (case["source"], case["expectedAgentBehavior"]) == ("manual", "Kind")
    assert merge(BASE, ours, theirs)[1] == result


def test_a_second_conflict_gets_its_own_id_and_name(merge):
    _, base, _ = merge(BASE, edited(BASE, prompt(0, "1")), edited(BASE, prompt(0, "2")))
    _, result, _ = merge(base, edited(base, prompt(0, "3")), edited(base, prompt(0, "4")))
    assert names(result)[:3] == ["A", "A 2 (theirs)", "A (theirs)"]
    assert len({case["id"] for case in result["evaluations"]}) == 5


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda h: h.append([user("x")]), lambda h: h.append([user("y")])),
        (lambda h: h.pop(0), lambda h: h[0][1].update(text="y")),
        (lambda h: h.reverse(), lambda h: h.clear()),
        (lambda h: h.clear(), lambda h: h.insert(1, [user("y")])),
        (lambda h: h[0].append(agent("x")), lambda h: h[0].append(agent("y"))),
    ],
)
def test_histories_that_collide(merge, ours, theirs):
    ours, theirs = edited(BASE, history(ours)), edited(BASE, history(theirs))
    code, result, _ = merge(BASE, ours, theirs)
    assert code == 1
    assert [conversation(result, at) for at in (0, 1)] == [conversation(ours), conversation(theirs)]


def test_delete_against_edit(merge):
    deleted, changed = edited(BASE, delete(0)), edited(BASE, prompt(0, "new"))
    code, result, err = merge(BASE, deleted, changed)
    assert (code, names(result)) == (1, ["A (theirs)", "B", "C"])
    assert conversation(result) == conversation(changed)
    assert 'case "A", conversationalInputs: they changed it and we deleted' in err
    code, result, err = merge(BASE, changed, deleted)
    assert (code, names(result)) == (1, ["A", "A: deleted (theirs)", "B", "C"])
    assert result["evaluations"][0] == changed["evaluations"][0]


def test_an_empty_base(merge):
    ours = edited(BASE, add("X"))
    theirs = edited(BASE, delete(0), add("Y"), header(createdAt="2027", evaluatorRefs=["b", "c"]))
    code, result, _ = merge("", ours, theirs)
    assert (code, sorted(names(result)), result["evaluatorRefs"]) == (0, [*"ABCXY"], [*"abc"])
    code, result, _ = merge("\n", ours, edited(BASE, prompt(1, "other")))
    assert (code, names(result)) == (1, ["A", "B", "B (theirs)", "C", "X"])


def test_two_new_cases_with_one_id_are_not_mixed(merge):
    ours, theirs = edited(BASE, add("X", id="4")), edited(BASE, add("Y", id="4", source="manual"))
    code, result, _ = merge(BASE, ours, theirs)
    assert (code, result["evaluations"][3]) == (1, ours["evaluations"][3])
    assert names(result)[4] == "Y (theirs)"


def test_cases_that_share_an_id_are_told_apart(merge):
    base = edited(BASE, keys(1, id="a"), keys(2, id="a"))
    code, result, _ = merge(base, edited(base, delete(0)), edited(base, prompt(1, "x")))
    assert (code, result) == (0, edited(base, prompt(1, "x"), delete(0)))


def test_a_conflict_in_the_sets_own_keys(merge, migrate, format):
    base = migrate(BASE, format)
    code, result, err = merge(base, edited(base, header(name="O")), edited(base, header(name="T")))
    assert (code, result["name"], "conflict: the set, name: " in err) == (1, "O", True)
    holder = sdk_load(merge.text).evaluations[-1]
    assert (holder.name, holder.inputs) == ("Set keys (theirs)", {"name": "T"})


def test_evaluators_are_attached_and_detached_by_both(merge):
    sides = (edited(BASE, header(evaluatorRefs=[*refs])) for refs in ("abx", "by"))
    code, result, _ = merge(BASE, *sides)
    assert (code, result["evaluatorRefs"]) == (0, ["b", "x", "y"])


def test_detaching_an_evaluator_does_not_conflict_with_a_new_response(merge):
    ours = v1_set(v1_case(response=[v1_message("assistant", "New")]))
    theirs = v1_set(v1_case(), evaluatorRefs=["a"])
    del theirs["evaluations"][0]["evaluationCriterias"]["b"]
    code, result, _ = merge(v1_set(v1_case()), ours, theirs)
    assert (code, [*result["evaluations"][0]["evaluationCriterias"]]) == (0, ["a"])
    assert transcript(merge.text)[-1] == "assistant: New"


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


@pytest.mark.parametrize("bad", [0, 2])
def test_an_unreadable_version_changes_nothing(merge, bad):
    versions = [BASE, edited(BASE, add("X")), edited(BASE, add("Y"))]
    versions[bad] = '{\n"id": <<<<<<<'
    code, result, err = merge(*versions)
    assert (code, result, err.count("\n")) == (2, versions[1], 1)
    assert ":2:" in err
    assert ("the base" if bad == 0 else "their side") in err


@pytest.mark.parametrize("path", real_sets(lambda value: "version" not in value))
def test_real_sets_take_a_migration_and_a_deletion(merge, migrate, path):
    base = read_json(path)
    if not sdk_accepts(path):
        pytest.skip("the SDK refuses this set")
    ours = edited(base, header(name="Ours", evaluations=base["evaluations"][1:]))
    assert merge(path.read_bytes(), ours, migrate(base))[0] == 0
    assert json.loads(merge.text) == migrate(ours)
