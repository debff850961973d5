"""What passes and fails against a baseline, for given scores."""

import shutil

import pytest

from evalset._base.errors import EvalSetError
from evalset._cli.run import _totals_text
from evalset._features.gate.baseline_match import match_baseline
from evalset._features.gate.baseline_update import save_baseline
from evalset._features.gate.reports import report_to_json
from evalset._features.runs.scoring import score_cases
from support.baselines import case
from support.files import write_json
from support.past_runs import entry


@pytest.mark.parametrize(
    ("before", "now", "tolerance", "verdict"),
    [
        (100, 100, 0, ""),
        (100, 99.99, 0, "✗ regressed"),
        (100, 95, 5, "within tolerance"),
        (100, 94.9, 5, "✗ regressed"),
        (200 / 3, 200 / 3, 0, "known failure"),
        (60, 40, 0, "✗ regressed"),
        (60, 100, 0, "fixed"),
        (0, "crashed", 100, "✗ regressed"),
        ("crashed", "crashed", 0, "known failure"),
        ("crashed", "error", 0, "✗ "),
        (0, "error", 0, "✗ "),
        (0, "unscored", 100, "✗ regressed"),
        (100, {"a": 100}, 100, "✗ regressed"),
        ({"a": 50}, {"a": 40, "b": 100}, 0, "✗ regressed, edited"),
        ({"a": 100}, {"a": 100, "b": 0}, 0, "✗ regressed, edited"),
        ({"a": 100, "b": 0}, {"a": 0, "b": 100}, 0, "✗ regressed"),
        (100, [100, 0, 100], 0, "✗ flaky"),
        (100, [100, 0, 100], 34, "flaky"),
        (100, [50, 0, 50], 0, "✗ regressed"),
        (90, [90, 60], 0, "✗ flaky"),
        (100, [100, "crashed"], 0, "✗ flaky"),
        (100, [100, "unscored"], 0, "✗ flaky"),
        ("crashed", ["crashed", "error"], 0, "✗ "),
        ([100, 0], 0, 0, "flaky in the baseline"),
        ([100, 0], 100, 0, "flaky in the baseline"),
        ([100, 0], [0] * 4, 0, "flaky in the baseline"),
        ([100, 0], [0] * 5, 0, "✗ regressed"),
        ([100, 50], 40, 0, "✗ regressed"),
        ([90, 90, 90], [90] * 3, 0, "known failure"),
    ],
)
def test_a_case_against_its_baseline(sets, before, now, tolerance, verdict):
    sets.save(before)
    assert sets.check(now, tolerance=tolerance) == [verdict]
    assert sets.report(now, tolerance=tolerance).failures or "✗" not in verdict


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("before", "now", "verdict"),
    [
        ([90, 90, 10], [10, 10, 10], "✗ regressed"),
        ([90, 90, 10], [10] * 5, "✗ regressed"),
        ([90, 90, "crashed"], ["crashed"] * 3, "✗ regressed"),
        ([100, 100, "crashed"], ["crashed"] * 3, "✗ regressed"),
        ([90, 90, 10], [10, 90, 10], "known failure"),
        ([90, 90, 90, 90, 10], [90] * 5, "known failure"),
        ([90, 10, 10], [10, 10, 10], "known failure"),
        (["crashed"] * 3, ["crashed"] * 3, "known failure"),
        ([90, 90, 10], 10, "flaky in the baseline"),
    ],
)
def test_what_was_rare_in_the_baseline_is_no_known_failure(sets, version, before, now, verdict):
    sets.save(before, version=version)
    assert sets.check(now) == [verdict]


def test_a_single_low_run_of_an_unsteady_case_is_said_to_be_undecided(sets):
    sets.save([90, 90, 10])
    assert 'tell chance from a regression in "X"' in sets.report(10).results.notes[-1]


def test_a_second_line_for_a_case_is_refused_with_its_line(sets):
    sets.write(case("x"), case("y"))
    lines = sets.save(100, 100).decode().splitlines()
    at = next(at for at, line in enumerate(lines) if '"name": "X"' in line)
    lines.insert(at, lines[at].replace("100", "0"))
    sets.baseline.write_text("\n".join(lines), "utf-8")
    with pytest.raises(EvalSetError, match='2 lines for the case "X"') as error:
        sets.check(0, 100)
    assert error.value.line == at + 2


def test_the_change_is_since_the_baseline_and_not_the_last_run(sets):
    sets.write(case("x"), case("y"))
    sets.save(100, 60)
    report = sets.report(100, 80)
    past = sets.run([0, 0])[1].cases
    pairs = zip(report.results.cases, past, strict=True)
    cases = [now.with_previous_score(old.as_past_score()) for now, old in pairs]
    report = report.with_results(report.results._replace(cases=cases))
    assert (
        report.summary() == "2 cases, mean 90, change +10 over 2 unedited cases since the baseline"
    )
    assert report_to_json(report)["change"] == 10


def test_new_edited_and_removed_cases_are_listed_and_an_edit_hides_no_drop(sets):
    sets.write(*map(case, "wxyz"))
    sets.save(100, 100, 100, 100)
    sets.write(case("w", prompt="1"), case("x", prompt="2"), case("y", "Renamed"), case("new"))
    assert sets.check(100, 0, 100, 0) == ["edited", "✗ regressed, edited", "", "new"]
    assert sets.report(100, cases=["y"]).removed == ["Z"]


def test_a_case_that_lost_its_expectation_regressed(sets):
    sets.write(case("x"), case("y"))
    sets.save(100, 100)
    blank = {"evaluationCriterias": {id: {"expectedOutput": {}} for id in "ab"}}
    sets.write(case("x") | blank, case("y"), case("z") | blank)
    assert sets.check(100, 100, 100) == ["✗ regressed, edited", "", "new"]


def test_cases_are_found_among_duplicates_and_under_new_ids(sets):
    good, bad = case("x", prompt="good"), case("x", prompt="bad")
    sets.write(bad, good, case("1", "One", "one"), case("2", "Two", "two"))
    sets.save(0, 100, 0, 100)
    sets.write(good, bad, case("1", "Two", "two"), case("7", "One", "one"))
    assert sets.check(0, 0, 0, 0) == ["✗ regressed", "known failure"] * 2


def test_a_filter_compares_what_ran_but_a_detached_evaluator_fails(sets):
    sets.save({"a": 40, "b": 100})
    assert sets.check(40, evaluators=["a"]) == ["known failure"]
    assert sets.check(90, evaluators=["b"]) == ["✗ regressed"]
    sets.save(100, evaluators=["b"])
    assert sets.check(100, evaluators=["b"]) == [""]
    with pytest.raises(EvalSetError, match="it was saved without a; run with the same"):
        sets.check(100)
    sets.save(100)
    sets.write(case("x"), evaluatorRefs=["a"])
    assert sets.report(100).verdicts[0].failure == "it is no longer scored by b"


def test_a_baseline_is_stable_and_works_in_a_windows_checkout_elsewhere(sets, project, tmp_path):
    own = {"version": "1.0", "id": "a", "evaluatorSchema": "file://own.py:Own"}
    write_json(project.evaluators / "a.json", own)
    (project.evaluators / "own.py").write_bytes(b"class Own:\n    pass\n")
    sets.write(case("x"), case("y"))
    saved = sets.save([100, 0, 50], 100)
    sets.write(case("y"), case("x"))
    assert sets.save(100, [50, 100, 0]) == saved and str(tmp_path).encode() not in saved
    copy = shutil.copytree(project.root / "evaluations", tmp_path / "other place/evaluations")
    shutil.copy(project.root / "uipath.json", copy.parent)
    for path in (sets.baseline, *copy.rglob("*.*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    sets.path = (copy / "eval-sets/set.json").rename(copy / "eval-sets/renamed.json")
    assert sets.check(100, 100) == ["", "flaky in the baseline"]
    (copy / "evaluators/own.py").write_bytes(b"class Own: ...")
    assert sets.check(100, 100)[0] == "edited"


def test_copies_of_a_set_in_two_agents_keep_their_own_scores(sets, project, tmp_path):
    copy = shutil.copytree(project.root, tmp_path / "copy") / "evaluations/eval-sets/set.json"
    first, sets.path = sets.run([0]), copy
    save_baseline(sets.baseline, [first, second := sets.run([100])])
    assert sets.check(0) == ["✗ regressed"]
    [other] = match_baseline(sets.baseline, [first[0]]).others
    assert other.file == "copy/evaluations/eval-sets/set.json"
    assert "project/evaluations/eval-sets/set.json" in save_baseline(sets.baseline, [second])


def test_a_classifiers_score_for_the_set_counts_every_repeat(sets, project):
    config = {"positiveClass": "spam", "metricType": "recall"}
    kind = {"evaluatorTypeId": "uipath-binary-classification", "evaluatorConfig": config}
    write_json(project.evaluators / "a.json", {"version": "1.0", "id": "a", **kind})
    sets.write(case("x") | {"evaluationCriterias": {"a": {"expectedClass": "spam"}}})
    plan = sets.run([0])[0]
    runs = [
        entry({"a": label == "spam"}, reasons={"a": {"expected": "spam", "actual": label}})
        for label in ("spam", "ham", "spam", "spam")
    ]
    results = score_cases([(plan.cases[0], run) for run in runs], "v1", plan.snapshot, "chat")
    assert (results.mean, results.cases[0].grade) == (75, "flaky")


@pytest.mark.parametrize(("before", "now", "code"), [(100, 40, 1), ("crashed", "crashed", 0)])
def test_results_exits_as_the_gate_did(sets, project, cli, before, now, code):
    sets.save(before)
    written = report_to_json(sets.report(now))
    assert cli("results", sets.path, write_json(project.root / "out.json", written))[0] == code


def test_a_set_with_a_new_name_and_id_is_not_taken_for_a_new_one(sets):
    first, sets.path = sets.run([100]), sets.path.with_name("other.json")
    sets.write(case("y"), id="other")
    save_baseline(sets.baseline, [first, sets.run([100])])
    sets.path.unlink()
    sets.path = sets.path.with_name("renamed.json")
    sets.write(case("z"), id="new")
    assert match_baseline(sets.baseline, [first[0], sets.run([0])[0]]).sets[1].lines == {}
    sets.write(case("y"), id="new")
    assert sets.check(0) == ["✗ regressed, moved"]


def test_the_last_line_counts_the_cases_that_checked_nothing(sets):
    sets.write(*map(case, "xyz"))
    sets.save(100, 100, 100)
    sets.write(case("x"), case("y"), case("new") | {"evaluationCriterias": {"a": {"n": ""}}})
    total = "1 set, 3 cases, 0 failing or flaky, 1 without a score, 1 removed"
    assert _totals_text([sets.report(100, 100, {"a": 100})]) == total
