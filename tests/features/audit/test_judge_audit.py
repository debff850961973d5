"""`evalset audit --judge-model`, with the real runner and scripted judges on loopback."""

import json

import pytest

from support.files import write_settings
from support.judges import EXPECTED, write_legacy_project, write_v1_project
from support.model_server import failure, tool_call


def judge_giving(right, wrong):
    def reply(request):
        is_right = request.text.count(str(EXPECTED)) == 2  # as the expected and the actual output
        return tool_call(justification="Because.", score=right if is_right else wrong)

    return reply


def audit(cli, path, *flags):
    code, out, err = cli("audit", path, "--json", "--judge-model", "mine", *flags)
    return code, json.loads(out), err


def test_a_good_judge_is_sound_and_takes_the_calls_that_were_announced(cli, model_server, tmp_path):
    model_server.replies = [judge_giving(right=95, wrong=10)]
    code, report, err = audit(cli, write_v1_project(tmp_path))
    [summary] = report["sets"]
    assert (code, summary["verdict"], summary["judgeModel"]) == (0, "sound", "mine")
    assert summary["caught"] == summary["wrongAnswers"] > 0
    assert f"takes about {len(model_server.requests)} calls to mine at 127.0.0.1" in err


@pytest.mark.parametrize(
    ("right", "wrong", "cause"), [(100, 90, "lenient-judge"), (1, 1, "harsh-judge")]
)
def test_a_bad_judge_is_a_finding(cli, model_server, tmp_path, right, wrong, cause):
    model_server.replies = [judge_giving(right, wrong)]
    code, report, _ = audit(cli, write_v1_project(tmp_path))
    assert code == 1 and {finding["cause"] for finding in report["findings"]} == {cause}


def test_a_judge_that_fails_on_wrong_answers_catches_nothing(cli, model_server, tmp_path):
    model_server.replies = [judge_giving(100, 0), failure(401)]
    code, report, _ = audit(cli, write_v1_project(tmp_path))
    assert (code, report["sets"][0]["caught"]) == (2, 0)
    assert "a judge failed" in report["notAudited"][0]["reason"]


def test_a_legacy_judge_is_tried_but_no_trajectory_judge(cli, model_server, tmp_path):
    model_server.replies = [judge_giving(right=100, wrong=0)]
    [summary] = audit(cli, write_legacy_project(tmp_path))[1]["sets"]
    assert summary["verdict"] == "partly-audited" and summary["caught"] > 0
    assert [each["evaluator"] for each in summary["evaluatorsNotRun"]] == ["steps"]


def test_neither_a_dry_run_nor_the_setting_calls_the_model(cli, model_server, tmp_path):
    write_settings('[llm]\njudge_model = "mine"')
    path = write_v1_project(tmp_path)
    code, out, err = cli("audit", path, "--judge-model", "mine", "--dry-run")
    assert (code, out) == (0, "") and "takes about 4 calls" in err
    assert "an LLM judge needs a model" in cli("audit", path)[1]
    assert not model_server.requests
