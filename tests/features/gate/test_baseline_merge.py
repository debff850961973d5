"""`evalset merge` on baselines."""

import pytest

from evalset._features.gate.baseline_file import read_baseline
from support.baselines import saved_line, saved_set, write_baseline

X, Y, Z = map(saved_line, "xyz")
BASE = [saved_set(X, Y)]
LOW_X = saved_line("x", 50)
EDITED = {"evaluators": {"a": "2"}}


@pytest.fixture
def merge(tmp_path, cli):
    def run(base, ours, theirs):
        versions = {"base": base, "ours": ours, "theirs": theirs}
        paths = [write_baseline(tmp_path / name, *sets) for name, sets in versions.items()]
        if not base:
            paths[0].write_text("")
        code, _, err = cli("merge", *paths)
        return code, read_baseline(paths[1]).sets, err

    return run


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        ([saved_set(LOW_X, Y)], [saved_set(X)], [saved_set(LOW_X)]),
        ([saved_set(LOW_X, Y)], [saved_set(LOW_X, Y, Z)], [saved_set(LOW_X, Y, Z)]),
        ([saved_set(X, Y, Z)], [saved_set(X, Y, Z)], [saved_set(X, Y, Z)]),
        (
            [saved_set(LOW_X, Y)],
            [saved_set(saved_line("x", name="New"), Y)],
            [saved_set(saved_line("x", 50, name="New"), Y)],
        ),
        (
            [saved_set(LOW_X, Y)],
            [saved_set(X, name="other"), saved_set(Y)],
            [saved_set(LOW_X, name="other"), saved_set(Y)],
        ),
        (
            [saved_set(LOW_X, Y)],
            [saved_set(X, Y, file="renamed.json")],
            [saved_set(LOW_X, Y, file="renamed.json")],
        ),
        ([saved_set(Z, name="other")], [saved_set(X)], [saved_set(Z, name="other")]),
        ([saved_set(LOW_X, Y, **EDITED)], [saved_set(X)], [saved_set(LOW_X, **EDITED)]),
    ],
)
def test_changes_to_different_things_merge_in_either_direction(merge, one, other, merged):
    assert merge(BASE, one, other) == (0, merged, "")
    assert merge(BASE, other, one) == (0, merged, "")


@pytest.mark.parametrize(
    ("one", "other", "merged", "cause"),
    [
        (saved_set(LOW_X, Y), saved_set(saved_line("x", 0), Y), saved_set(LOW_X, Y), "higher"),
        (saved_set(LOW_X, Y), saved_set(Y), saved_set(LOW_X, Y), "one side removed it"),
        (saved_set(LOW_X, Y), saved_set(X, Y, **EDITED), saved_set(Y, **EDITED), "dropped"),
        (
            saved_set(X, Y, Z),
            saved_set(X, Y, judge_model="small"),
            saved_set(X, Y, judge_model="small"),
            "dropped",
        ),
    ],
)
def test_a_conflict_is_named_and_leaves_a_valid_file(merge, one, other, merged, cause):
    for sides in (([one], [other]), ([other], [one])):
        code, sets, err = merge(BASE, *sides)
        assert (code, sets) == (1, [merged])
        assert cause in err and "1 conflict" in err and "--update-baseline" in err


def test_both_sides_added_the_file(merge):
    assert merge([], [saved_set(X, Y)], [saved_set(X, Z)]) == (0, [saved_set(X, Y, Z)], "")


def test_our_file_stays_if_theirs_is_broken(tmp_path, cli):
    base, ours = (write_baseline(tmp_path / name, *BASE) for name in ("base", "ours"))
    (tmp_path / "theirs").write_text("{}")
    code, _, err = cli("merge", base, ours, tmp_path / "theirs")
    assert code == 2 and "in their side; nothing was merged" in err
    assert ours.read_bytes() == base.read_bytes()
