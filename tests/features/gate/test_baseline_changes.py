"""What `--strict` names when the sets change, and how `--update-baseline` accepts it."""

import pytest

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._features.gate.baseline import compare
from evalset._features.gate.baseline_match import match_baseline
from evalset._features.gate.baseline_update import (
    outdated_cases,
    save_baseline,
    update_baseline,
    usual_run_count,
)
from evalset._features.gate.mismatches import name_mismatches
from evalset._features.gate.reports import markdown_text
from evalset._features.runs.plan import RunFilter, make_plans
from support.baselines import case, results_for
from support.files import read_json, v1_set, write_json

JUDGE = "uipath-llm-judge-output-semantic-similarity"


class TwoSets:
    def __init__(self, project):
        self.project = project
        self.baseline = project.root / "baseline.json"
        self.evaluator("a", "one")
        self.write("first", case("x"), case("y"))
        self.write("second", case("z"))
        runs = [
            (plan, results_for(plan, [[100, 0, 100]] * len(plan.cases))) for plan in self.plans()
        ]
        save_baseline(self.baseline, runs)

    def evaluator(self, id, setting):
        write_json(self.project.evaluators / f"{id}.json", {"id": id, "setting": setting})

    def path(self, name):
        return self.project.sets / f"own-{name}.json"

    def write(self, name, *cases, **keys):
        write_json(self.path(name), v1_set(*cases, id=name, **keys))

    def plans(self, name="*", **selection):
        paths = sorted(self.project.sets.glob(f"own-{name}.json"))
        return make_plans(list(map(Document.open, paths)), RunFilter(**selection))

    def mismatches(self, name="*"):
        match = match_baseline(self.baseline, self.plans(name))
        found = match.other_mismatches()
        for each in match.sets:
            found += each.mismatches()
        return name_mismatches(found).replace("evaluations/eval-sets/own-", "")

    def update(self, name="*", **selection):
        """Return the names of the cases that ran."""
        match = match_baseline(self.baseline, self.plans(name, **selection), to_update=True)
        plans = [each.plan._replace(cases=outdated_cases(each, ())) for each in match.sets]
        runs = [100] * usual_run_count(match.file)
        results = [results_for(plan, [runs] * len(plan.cases)) for plan in plans]
        update_baseline(self.baseline, match, results)
        return "".join(each.name for plan in plans for each in plan.cases)


@pytest.fixture
def two(project):
    return TwoSets(project)


def move_y(two):
    two.write("first", case("x"))
    two.write("second", case("z"), case("y"))


CHANGES = {
    "": (lambda two: two.write("first", case("y"), case("x", "Renamed")), ""),
    '1 removed case: "Y"': (lambda two: two.write("first", case("x")), ""),
    '1 removed set: "second.json"': (lambda two: two.path("second").unlink(), ""),
    '1 edited case: "Z"': (lambda two: two.write("second", case("z", prompt="Other")), "Z"),
    '1 new case: "N"': (lambda two: two.write("second", case("z"), case("n")), "N"),
    '1 moved case: "Y"': (move_y, ""),
    '2 edited evaluators: "a", "a"': (lambda two: two.evaluator("a", "two"), "XYZ"),
    '1 detached evaluator: "b"': (
        lambda two: two.write("second", case("z"), evaluatorRefs=["a"]),
        "",
    ),
}


@pytest.mark.parametrize("mismatch", CHANGES)
def test_a_change_is_named_and_an_update_runs_only_what_it_must(two, mismatch):
    change, cases_to_run = CHANGES[mismatch]
    change(two)
    assert two.mismatches() == mismatch
    assert two.update() == cases_to_run
    assert two.mismatches() == ""


def test_an_update_changes_one_line_and_keeps_windows_line_ends(two):
    two.baseline.write_bytes(two.baseline.read_bytes().replace(b"\n", b"\r\n"))
    before = two.baseline.read_bytes().split(b"\r\n")
    two.write("first", case("x", prompt="Other"), case("y"))
    two.update("first")
    after = two.baseline.read_bytes().split(b"\r\n")
    [changed] = [new for old, new in zip(before, after, strict=True) if old != new]
    assert b'"name": "X"' in changed and b'"a": [100, 100, 100]' in changed


@pytest.mark.parametrize("updated", ["first", "second", "*"])
def test_a_moved_case_keeps_its_scores_whichever_set_runs(two, updated):
    move_y(two)
    [baseline] = match_baseline(two.baseline, two.plans("second")).sets
    compared = compare(baseline, results_for(baseline.plan, [100, [0] * 5]), 0)
    assert list(compared.cases.values())[1].tags == ("regressed", "moved")
    assert two.mismatches("first") == '1 skipped set: "second.json"'
    assert two.update(updated) == ""
    first, second = read_json(two.baseline)["sets"]
    assert [line["name"] for line in (*first["cases"], *second["cases"])] == ["X", "Y", "Z"]
    assert second["cases"][0]["runs"]["a"] == [0, 100, 100]


def test_a_moved_case_is_not_compared_with_the_scores_of_another_judge(two):
    judge = {"id": "a", "version": "1.0", "evaluatorTypeId": JUDGE, "evaluatorConfig": {}}
    write_json(two.project.evaluators / "a.json", judge)
    saved = read_json(two.baseline)
    saved["sets"][0]["judgeModel"] = "small"
    write_json(two.baseline, saved)
    move_y(two)
    with pytest.raises(EvalSetError, match='judged by "small"'):
        two.mismatches("second")


def test_cases_that_share_only_their_numbering_have_not_moved(two):
    two.write("first", case("x"), case("test-2", "Test 2", "One"))
    two.update()
    two.write("first", case("x"))
    two.write("second", case("z"), case("test-2", "Test 2", "Two"))
    assert two.mismatches() == '1 removed case: "Test 2"; 1 new case: "Test 2"'


def test_a_file_that_is_no_longer_a_set_counts_as_removed(two):
    write_json(two.path("second"), {})
    assert two.mismatches("first") == '1 removed set: "second.json"'


def test_an_update_adds_a_new_set_and_leaves_the_others(two):
    two.write("third", case("n"))
    assert two.update("third") == "N"
    assert two.mismatches() == ""


def test_an_update_refuses_to_drop_the_scores_of_an_evaluator_that_is_left_out(two):
    with pytest.raises(EvalSetError, match="has scores from b"):
        two.update(evaluators=["a"])


def test_the_headline_of_a_pass_says_what_was_not_compared(sets):
    sets.write(case("x"), case("y"))
    sets.save(100, 0)
    sets.write(case("x"))
    [baseline] = match_baseline(sets.baseline, [sets.plan()]).sets
    report = sets.report(100)._replace(mismatches=baseline.mismatches())
    headline = markdown_text([report], []).splitlines()[0]
    assert headline.endswith("✓ passed, but not everything was compared: 1 removed case")
