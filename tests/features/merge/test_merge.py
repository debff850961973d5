import json

import pytest

from evalset._json.values import ABSENT, get_at, set_or_remove
from evalset._model.keys import snake_case
from support.files import RESPONSE, agent, user, v1_case, v1_message, v1_set
from support.merges import (
    BASE,
    add,
    conversation,
    delete,
    edited,
    header,
    history,
    keys,
    move,
    names,
    prompt,
)
from support.sdk import sdk_load, sdk_view, transcript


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


@pytest.mark.parametrize("bad", [0, 2])
def test_an_unreadable_version_changes_nothing(merge, bad):
    versions = [BASE, edited(BASE, add("X")), edited(BASE, add("Y"))]
    versions[bad] = '{\n"id": <<<<<<<'
    code, result, err = merge(*versions)
    assert (code, result, err.count("\n")) == (2, versions[1], 1)
    assert ":2:" in err
    assert ("the base" if bad == 0 else "their side") in err


MESSAGE = ("inputs", "messages", 0)
EXPECTED = ("evaluationCriterias", "a", "expectedOutput", RESPONSE, 0)


def mock(value):
    behavior = {"function": "f", "then": [{"type": "return", "value": value}]}
    return {"type": "mockito", "behaviors": [behavior]}


def history_call(output):
    return [{"name": "f", "input": {}, "result": {"output": output}}]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (("inputs", "n"), 10, 10.0),
        (("mockingStrategy",), mock(10), mock(10.0)),
        ((*MESSAGE, "toolCalls"), history_call(10.0), history_call(10)),
        ((*MESSAGE, "toolCalls"), history_call(""), history_call([])),
        ((*EXPECTED, "toolCalls"), ABSENT, []),
        ((*EXPECTED, "spanId"), None, ABSENT),
        ((*EXPECTED, "messageId"), "m", ABSENT),
    ],
    ids=lambda value: value[-1] if isinstance(value, tuple) else "",
)
def test_a_small_change_that_a_run_can_see_is_an_edit(merge, path, before, after):
    def version(value, **keys):
        return v1_set(set_or_remove(v1_case(**keys), path, value))

    base, theirs = version(before), version(after)
    for other in ({}, {"name": "Renamed"}):
        for swap in (1, -1):
            code, result, _ = merge(base, *[version(before, **other), theirs][::swap])
            assert (code, json.dumps(result)) == (0, json.dumps(version(after, **other)))
    assert merge(base, v1_set(), theirs)[0] == 1
    assert merge(base, version("other"), theirs)[0] == 1


@pytest.mark.parametrize("key", ["expectedOutput", "evalSetId", "conversationalInputs", "fileName"])
def test_each_side_removes_one_spelling_of_a_key(merge, key):
    path = () if key == "fileName" else ("evaluations", 0)
    base = set_or_remove(BASE, (*path, snake_case(key)), get_at(BASE, (*path, key)))
    ours, theirs = (set_or_remove(base, (*path, each), ABSENT) for each in (key, snake_case(key)))
    assert merge(base, ours, theirs)[0] == 0
    assert sdk_view(merge.text) == sdk_view(json.dumps(BASE))


@pytest.mark.parametrize(
    ("path", "alias", "values"),
    [
        (("expectedAgentBehavior",), "expected_agent_behavior", ("x", "y")),
        (("evaluationCriterias", "a", "searchText"), "search_text", ("x", "y")),
        (("mockingStrategy", "config"), "behaviors", [mock(n)["behaviors"] for n in (1, 2)]),
        (("simulateTools",), "simulate_tools", (True, False)),
    ],
)
def test_two_spellings_with_different_values_conflict(merge, path, alias, values):
    base = v1_case(mockingStrategy={"type": "mockito"})
    ours = set_or_remove(base, path, values[0])
    theirs = set_or_remove(base, (*path[:-1], alias), values[1])
    assert merge(*map(v1_set, (base, ours, theirs)))[0] == 1
