"""`evalset adopt`."""

import pytest

import evalset
from evalset._project.cache_files import run_files
from support.past_runs import RIGHT, WRONG, numbered_set, record


def answers(path):
    return [case.expected_response[0].text for case in evalset.load(path).cases]


def test_only_the_named_cases_adopt_their_answers(cli, tmp_path):
    path = numbered_set(tmp_path, 3)
    record(path, [0, 0, 0])
    assert cli("adopt", path, "--dry-run")[0] == 0 and answers(path) == [RIGHT] * 3
    code, out, _ = cli("adopt", path, "--case", "Case 1", "--case", "c3")
    assert code == 0 and WRONG in out and answers(path) == [WRONG, RIGHT, WRONG]


def test_a_case_without_a_trustworthy_answer_is_left_out_and_named(cli, tmp_path):
    path = numbered_set(tmp_path, 4)
    record(path, [0, None, 0])
    eval_set = evalset.load(path)
    eval_set.case("Case 3").prompt = "Something else"
    eval_set.save()
    code, _, err = cli("adopt", path)
    assert code == 1 and answers(path) == [WRONG, RIGHT, RIGHT, RIGHT]
    assert '"Case 2" is left out: it has no answer' in err
    assert '"Case 3" is left out: the prompt, history or inputs have changed' in err
    assert '"Case 4" is left out: it has not been run' in err


def test_an_older_answer_is_not_adopted_in_place_of_a_damaged_run(cli, tmp_path):
    path = numbered_set(tmp_path, 1)
    assert "evalset run first" in cli("adopt", path)[2]
    record(path, [0])
    record(path, [100])
    max(run_files(path)).write_bytes(b"damaged")
    code, _, err = cli("adopt", path)
    assert code == 2 and "run the set again" in err and answers(path) == [RIGHT]


@pytest.mark.slow
def test_a_failing_case_passes_after_its_real_answer_is_adopted(cli, sets, export, apply):
    path = sets / "tool-calls.json"
    before = export(path, "--case", "Order status")
    apply(before.replace("orderId: 1103", "orderId: 1"), path)
    run = ("run", path, "--case", "Order status", "--min-score", "100")
    assert cli(*run)[0] == 1
    assert cli("adopt", path, "--case", "Order status")[0] == 0
    assert cli(*run)[0] == 0 and export(path, "--case", "Order status") == before
