"""`evalset audit` on the samples and on public sets, with the real runner."""

import json

import pytest

from support.audits import FIND, case, expects, reply, write_project
from support.files import REAL, SAMPLE, SAMPLES, needs_real

SDK_SAMPLES = REAL / "uipath-python/sdk/samples"


def test_the_main_sample_is_sound_for_its_scripted_agent(cli):
    code, out, _ = cli("audit", SAMPLE["legacy"])
    assert code == 0
    assert "Sound for fixed wording only. Audited 12 of 12 cases." in out and "(100%)" in out


def test_the_lenient_sample_shows_a_diff_scores_a_remedy_and_a_threshold(cli):
    path = SAMPLES / "evaluations/eval-sets/tool-calls.json"
    code, out, _ = cli("audit", path, "--case", "Order status")
    assert code == 1
    for text in (
        '"Order status": nonsense text scores 93.8',
        "actual: {+zzz+}",
        "JSON similarity 75 · Tool call arguments 100",
        "Remedy: Require what is missing as a key fact",
        "Audited 1 of 1 case.",
        "--min-case-score 100",
    ):
        assert text in out


def test_an_unread_reply_and_a_passing_near_miss_are_not_called_sound(cli, tmp_path):
    criteria = {"count": {"toolCallsCount": {"Find_Order": ["=", 1]}}}
    path = write_project(tmp_path, case("One", criteria, expectedOutput=reply("Sent.", FIND)))
    other = write_project(tmp_path / "other", case("Two", {"similar": expects({"total": 250})}))
    code, out, error = cli("audit", path, other)
    assert code == 0
    assert "no evaluator reads it" in out and "only partly audited" in out
    assert 'small mistakes in 1 case ("Two")' in out and "2 sets: 2 partly audited;" in error


def test_a_set_that_cannot_be_audited_does_not_pass(cli, tmp_path):
    code, out, _ = cli("audit", write_project(tmp_path, case("One", {"judge": expects("Hi")})))
    assert code == 2
    assert 'Not audited: 1 case ("One")' in out and "Sound" not in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-"], "needs the set's path"),
        ([SAMPLE["v1"], "--pass-score", "101"], "from 0 to 100"),
        ([SAMPLE["v1"], "--case", "Nope"], '"Nope"'),
    ],
)
def test_mistakes_are_refused(cli, words, message):
    code, out, error = cli("audit", *words)
    assert (code, out) == (2, "") and message in error


@needs_real
def test_legacy_exact_match_passes_an_empty_answer_in_uipaths_sample(cli):
    path = SDK_SAMPLES / "multi-output-agent/evaluations/eval-sets/target-output-key.json"
    found = json.loads(cli("audit", path, "--json")[1])
    assert "An empty answer scores 100 on 5 of 8 evaluators" in found["sets"][0]["warnings"][0]
    assert {each["cause"] for each in found["findings"]} == {"missing-target", "outvoted"}


@needs_real
def test_columns_that_no_csv_evaluator_reads_are_left_alone(cli):
    assert cli("audit", SDK_SAMPLES / "csv_employee_generator")[0] == 0
