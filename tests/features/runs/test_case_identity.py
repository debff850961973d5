"""Results stay with their own cases when ids are renumbered."""

import json

import pytest

from evalset._document.case_matching import RecordedIdentity, identities, match_cases
from evalset._document.document import Document
from evalset._features.runs.history import RunHistory
from support.files import read_json, write_json
from support.past_runs import numbered_set, output_file, record
from support.uipath_runs import run_uipath

FAILING = ["Late order", "Damaged item, with photo"]


def renumber(path, *, delete=0, names=None):
    value = read_json(path)
    del value["evaluations"][:delete]
    for number, case in enumerate(value["evaluations"], 1):
        case["id"] = f"test-{number}"
        case["name"] = names.format(number) if names else case["name"]
    write_json(path, value)


def scores(out):
    return {case["name"]: case["score"] for case in json.loads(out)["cases"]}


def test_the_failure_is_rerun_and_each_file_keeps_its_scores(project, cli):
    renumber(project.legacy)
    ours, theirs = project.root / "ours.json", project.root / "theirs.json"
    cli("run", project.legacy, "--json", "-o", ours)
    flags = ["--no-report", "--verbose", "--output-file", theirs]
    run_uipath(project.root, "eval", "chat", project.legacy, *flags)
    before = scores(ours.read_text("utf-8"))
    del before[FAILING[0]]
    renumber(project.legacy, delete=1)
    for file in (ours, theirs):
        _, out, err = cli("results", project.legacy, file, "--json")
        assert scores(out) == before and f'no single case matches: "{FAILING[0]}"' in err
    assert list(scores(cli("run", project.legacy, "--failed", "--json")[1])) == FAILING[1:]


def last_scores(path):
    history = RunHistory(path, Document.open(path).state)
    return [last.result.outcome.score for last in history.last_results().values()]


def test_the_history_follows_cases_whose_names_were_renumbered_too(tmp_path):
    path = numbered_set(tmp_path, 3)
    renumber(path, names="Case {}")
    record(path, [10, 20, 30])
    renumber(path, delete=1, names="Case {}")
    assert last_scores(path) == [20, 30]


def test_a_case_that_took_a_deleted_cases_id_does_not_get_its_result(tmp_path):
    path = numbered_set(tmp_path, 3)
    renumber(path)
    record(path, {"Case 1": 10})
    renumber(path, delete=1)
    assert last_scores(path) == []


@pytest.mark.parametrize("ran", [[2], [3], [2, 3], [1, 2, 3]])
def test_a_file_with_only_ids_and_names_follows_the_names(tmp_path, ran):
    path = numbered_set(tmp_path, 3)
    renumber(path, delete=1)
    recorded = [RecordedIdentity(f"test-{number}", f"Case {number}") for number in ran]
    cases = Document.open(path).cases
    pairs = match_cases(recorded, identities(cases))
    names = [(recorded[old].name, cases[new].name) for new, old in pairs.items()]
    assert names == [(f"Case {number}",) * 2 for number in ran if number > 1]


def test_a_pass_with_an_edit_that_was_discarded_leaves_the_failure(tmp_path):
    def failures():
        return RunHistory(path, Document.open(path).state).last_failures()

    path = numbered_set(tmp_path, 1)
    record(path, [0])
    numbered_set(tmp_path, 1, expected=["Anything"])
    record(path, [100])
    assert not failures()
    numbered_set(tmp_path, 1)
    assert len(failures()) == 1
    record(path, [100])
    assert not failures()


@pytest.mark.parametrize(
    ("ran", "is_doubtful"), [([1, 2, 3, 4], True), ([1, 2], True), ([1, 2, 3], False), ([2], False)]
)
def test_a_file_that_has_only_numbers_to_match_by_says_so(tmp_path, cli, ran, is_doubtful):
    path = numbered_set(tmp_path, 3)
    file = output_file(path, {f"Case {number}": 100 for number in ran})
    assert ("If you renumbered them" in cli("results", path, file)[2]) == is_doubtful
