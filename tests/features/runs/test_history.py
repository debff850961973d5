import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from platformdirs import user_cache_path

from evalset._document.document import Document
from evalset._features.runs import history as history_module
from evalset._features.runs.history import RunHistory
from evalset._project.cache_files import old_scores_file, run_files
from support.files import write_json
from support.past_runs import load_results, numbered_set, output_file, record, record_run


@pytest.fixture
def path(tmp_path):
    return numbered_set(tmp_path, 3)


def history_of(path):
    return RunHistory(path, Document.open(path).state)


def latest(history):
    """Each case's last score and the one before."""
    return {
        result.case.name: (result.outcome.score, result.previous and result.previous.score)
        for result, _ in history.last_results().values()
    }


def test_a_result_comes_back_whole(path):
    document = Document.open(path)
    data = output_file(path, {"Case 1": 44, "Case 2": None}).read_bytes()
    odd = data.replace(b"free", rb"\ud83d \u2028 \r\n \u0085 \u00e9")
    results = load_results(odd, document)
    assert record_run(results, document) == ""
    history = RunHistory(path, document.state)
    restored = history.results(history.runs[0]).cases
    assert restored == results.cases


def test_each_case_has_its_own_last_run(path):
    state = Document.open(path).state
    assert not RunHistory(path, state).last_runs()
    record(path, [10, 20])
    record(path, {"Case 1": 100})
    assert latest(history_of(path)) == {"Case 1": (100, 10), "Case 2": (20, None)}
    assert RunHistory(path, state).last_failures() == {state.cases[1].key}


def test_the_scores_of_earlier_releases_start_the_history(path):
    write_json(old_scores_file(path), {"version": 2, "cases": {"c1#1": {"score": 40}}})
    record(path, [50])
    assert latest(history_of(path)) == {"Case 1": (50, 40)}


def test_the_oldest_runs_go_first_but_not_a_cases_last_result(path, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_RUNS", 3)
    record(path, [2, 20, 30])
    for score in range(10, 16):
        record(path, [score])
    assert [run.summary.mean for run in history_of(path).runs] == [15, 14, pytest.approx(52 / 3)]


def test_the_history_is_bounded_in_bytes(path, monkeypatch):
    record(path, [10])
    size = run_files(path)[0].stat().st_size
    monkeypatch.setattr(history_module, "MAX_BYTES", size * 5 // 2)
    for score in (20, 30, 40):
        record(path, [score])
    assert [run.summary.mean for run in history_of(path).runs] == [40, 30]
    monkeypatch.setattr(history_module, "MAX_BYTES", size // 2)
    assert "over the history's limit" in record(path, [50])
    assert len(run_files(path)) == 2


def test_only_the_sets_that_ran_last_keep_a_history(tmp_path, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_SETS", 2)
    paths = [numbered_set(tmp_path / name, 1) for name in "abc"]
    for each in paths:
        record(each, [10])
    assert [len(run_files(each)) for each in paths] == [0, 1, 1]


def test_writers_at_the_same_time_lose_nothing(path):
    document = Document.open(path)
    results = load_results(output_file(path, {"Case 1": 10}).read_bytes(), document)
    record_run(results, document)
    with ThreadPoolExecutor(4) as pool:
        warnings = set(pool.map(lambda _: record_run(results, document), range(12)))
    assert warnings == {""} and len(history_of(path).runs) == 13


def newer(data):
    head, rest = gzip.decompress(data).split(b"\n", 1)
    return gzip.compress(json.dumps({**json.loads(head), "version": 2}).encode() + b"\n" + rest)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: b"text", "damaged"),
        (lambda data: data[:-30], "damaged"),
        (lambda data: gzip.compress(gzip.decompress(data).split(b"\n")[0]), "damaged"),
        (lambda data: gzip.compress(b'{"version": 1}'), "damaged"),
        (newer, "a newer evalset wrote it"),
    ],
)
def test_a_file_that_cannot_be_read_loses_only_its_own_run(path, damage, message):
    record(path, [10, 20])
    record(path, [90])
    file = run_files(path)[0]
    file.write_bytes(damage(file.read_bytes()))
    history = history_of(path)
    assert latest(history) == {"Case 1": (10, None), "Case 2": (20, None)}
    assert message in str(history.recent_problem()) and file.name in str(history.recent_problem())
    assert record(path, [30, 40]) == "" and file.exists()
    assert history_of(path).recent_problem() is None


def test_a_cache_that_cannot_be_written_is_reported(path):
    cache = user_cache_path("evalset", appauthor=False)
    cache.parent.mkdir(parents=True, exist_ok=True)
    cache.write_text("in the way", "utf-8")
    assert "This run was not added to the history" in record(path, [10])
