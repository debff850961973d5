"""Ids such as test-1 and test-2, which people renumber."""

import json

import pytest

from evalset._document import case_matching
from evalset._document.state import read_state
from support.files import agent, legacy_case, legacy_set, write_json
from support.merges import add, delete, edited, keys, move, names, prompt, renumber
from support.sdk import sdk_view

NAMES = ("Late order", "Greeting", "Refund")
BASE = edited(legacy_set(*(legacy_case(prompt=name, name=name) for name in NAMES)), renumber())
KIND = keys(1, expectedAgentBehavior="Kind")


@pytest.mark.parametrize("names_too", [False, True])
@pytest.mark.parametrize("to", ["legacy", "v1"])
@pytest.mark.parametrize("change", [add("New", 0), delete(0), move(2, 0)])
def test_an_edit_follows_a_renumbered_case(merge, migrate, change, to, names_too):
    base = edited(BASE, renumber(names_too))
    sides = [migrate(edited(base, change, renumber(names_too)), to), edited(base, KIND)]
    expected = sdk_view(json.dumps(edited(base, KIND, change, renumber(names_too))))
    for swap in (1, -1):
        assert merge(base, *sides[::swap])[0] == 0
        assert sdk_view(merge.text) == expected


@pytest.mark.parametrize("edit", [prompt(1, "Hello"), keys(1, name="Hello")])
def test_a_case_that_was_renumbered_and_edited_is_followed(merge, edit):
    ours = (edit, add("New", 0), renumber())
    assert merge(BASE, edited(BASE, *ours), edited(BASE, KIND))[:2] == (
        0,
        edited(BASE, KIND, *ours),
    )


@pytest.mark.parametrize("swap", [1, -1])
@pytest.mark.parametrize(
    "edits",
    [(delete(1), add("New", 1)), (prompt(1, "Hello"), keys(1, name="Hello"), add("New", 1))],
)
def test_an_edit_never_lands_on_the_case_that_took_the_id(merge, edits, swap):
    sides = [edited(BASE, *edits, renumber()), edited(BASE, KIND)]
    code, result, _ = merge(BASE, *sides[::swap])
    kind = [case["name"] for case in result["evaluations"] if "Kind" in json.dumps(case)]
    assert (code, [name.removesuffix(" (theirs)") for name in kind]) == (1, ["Greeting"])


def test_a_numbered_name_does_not_identify_a_case(merge):
    base = edited(BASE, renumber(names_too=True))
    new = add("New", 1, response=[agent("Other")])
    theirs = edited(base, KIND)
    assert merge(base, edited(base, delete(1), new, renumber(names_too=True)), theirs)[0] == 1
    assert merge(base, edited(base, prompt(1, "Hello")), theirs)[0] == 0


def test_deleting_a_case_that_was_only_renumbered(merge):
    code, result, _ = merge(BASE, edited(BASE, add("New", 0), renumber()), edited(BASE, delete(1)))
    assert (code, names(result)) == (0, ["New", "Late order", "Refund"])


def test_two_cases_that_end_up_with_one_id_are_a_conflict(merge):
    ours, theirs = (edited(BASE, each, renumber()) for each in (add("X", 0), add("Y")))
    code, result, err = merge(BASE, ours, theirs)
    assert (code, names(result)) == (1, ["X", *NAMES, "Y"])
    assert 'case "Y", id: "Refund" now has the id "test-4" too' in err


def test_diff_follows_renumbered_cases(cli, tmp_path):
    after = edited(BASE, add("New", 0), renumber())
    paths = [write_json(tmp_path / f"{at}.json", each) for at, each in enumerate((BASE, after))]
    out = cli("diff", *paths, "--json")[1]
    assert '"added"' in out
    assert out.count('"field": "id"') == 3
    assert '"prompt"' not in out


def test_pairing_reads_each_case_a_fixed_number_of_times(monkeypatch):
    calls = []
    for name in ("fingerprint", "scoring_digest"):
        real = getattr(case_matching, name)
        monkeypatch.setattr(case_matching, name, lambda a, real=real: calls.append(1) or real(a))
    base = edited(legacy_set(*(legacy_case(prompt=str(n)) for n in range(300))), renumber(True))
    after = edited(base, *(keys(n, source="x") for n in range(300)), delete(0), renumber(True))
    sides = [case_matching.identities(read_state(json.dumps(each)).cases) for each in (base, after)]
    pairs = case_matching.match_cases(*sides)
    assert pairs == {at: at + 1 for at in range(299)}
    assert len(calls) <= 2 * 599
