"""The scale and the errors of a project's own evaluator, with the real runner."""

import json
import shutil
import sys

import pytest
from platformdirs import user_cache_path

from support.agents import set_command
from support.files import read_json, v1_set, write_json

AGENT = """
import json

def main(input):
    with open("answers.json") as file:
        return {"rating": json.load(file)[input["n"]]}
"""
RATING = """
from uipath.eval.evaluators import BaseEvaluationCriteria, BaseEvaluator, BaseEvaluatorConfig
from uipath.eval.models import (
    BooleanEvaluationResult, ErrorEvaluationResult, NumericEvaluationResult
)

class Criteria(BaseEvaluationCriteria):
    about: str

class Config(BaseEvaluatorConfig[Criteria]):
    name: str = "Rating"

class Rating(BaseEvaluator[Criteria, Config, str]):
    @classmethod
    def get_evaluator_id(cls):
        return "Rating"

    async def evaluate(self, execution, criteria):
        rating = execution.workload_output["rating"]
        if isinstance(rating, bool):
            return BooleanEvaluationResult(score=rating)
        if isinstance(rating, str):
            return ErrorEvaluationResult(details=rating or None)
        return NumericEvaluationResult(score=rating)
"""


class RatedAgent:
    """Each case gets the rating that it is given here."""

    def __init__(self, project, cli):
        self.project, self.cli = project, cli
        self.baseline = project.root / "baseline.json"
        project.script(AGENT)
        (project.evaluators / "rating.py").write_text(RATING, "utf-8")
        self.configure()

    def configure(self, **config):
        header = {"version": "1.0", "id": "rating", "evaluatorTypeId": "Rating"}
        keys = {"evaluatorConfig": config, "evaluatorSchema": "file://rating.py:Rating"}
        write_json(self.project.evaluators / "rating.json", header | keys)

    def run(self, ratings, *flags):
        write_json(self.project.root / "answers.json", ratings)
        criteria = {"evaluationCriterias": {"rating": {"about": "tone"}}}
        cases = [
            {"id": f"c{n}", "name": f"C{n}", "inputs": {"n": n}, **criteria}
            for n in range(len(ratings))
        ]
        path = write_json(self.project.sets / "set.json", v1_set(*cases, evaluatorRefs=["rating"]))
        self.code, out, self.messages = self.cli("run", path, "--json", *flags)
        self.results = json.loads(out)
        return [case["score"] for case in self.results["cases"]]

    def save_on_another_machine(self, ratings):
        self.run(ratings, "--save-baseline", self.baseline)
        shutil.rmtree(user_cache_path("evalset", appauthor=False) / "runs")

    def gate(self, ratings):
        self.run(ratings, "--baseline", self.baseline)
        return self.code, [case["tags"] for case in self.results["cases"]]


@pytest.fixture
def agent(project, cli):
    return RatedAgent(project, cli)


@pytest.mark.parametrize("records_scales", [True, False])
def test_a_rating_that_falls_to_1_has_regressed(agent, records_scales):
    agent.save_on_another_machine([5])
    if not records_scales:  # as the first baselines did not
        baseline = read_json(agent.baseline)
        del baseline["sets"][0]["guessedMaximums"]
        write_json(agent.baseline, baseline)
    assert agent.gate([1]) == (1, [["regressed"]])


def test_a_rating_that_rises_from_1_has_not_regressed(agent):
    agent.save_on_another_machine([1])
    assert agent.gate([5]) == (0, [["known failure"]])
    assert "on another scale" in agent.messages


def test_stating_the_scale_hides_no_drop(agent):
    agent.save_on_another_machine([5])
    agent.configure(maxScore=5)
    assert agent.gate([4]) == (1, [["regressed", "edited"]])


def test_the_history_keeps_the_scale(agent):
    assert agent.run([5]) == [5]
    assert (agent.run([1]), agent.results["change"]) == ([1], -4)


def test_scores_on_two_scales_are_not_compared(agent):
    agent.run([1])
    assert (agent.run([5]), agent.results["change"]) == ([5], None)


def test_a_rounding_error_does_not_change_the_scale_and_the_guess_is_shown(agent):
    assert agent.run([1.0000000000000002, 0.9]) == [100, 90]
    assert agent.results["evaluators"][0]["scale"] == "guessed"
    assert "guessed. Its scores are read as 0 to 1." in agent.messages


def test_a_stated_scale_is_no_guess(agent):
    agent.configure(maxScore=5)
    assert (agent.run([5, 1]), agent.messages) == ([100, 20], "")


def test_yes_or_no_is_no_guess(agent):
    assert (agent.run([True, False]), agent.messages) == ([100, 0], "")


@pytest.mark.parametrize(("details", "shown"), [("No model", "No model"), ("", "gave no score")])
def test_an_error_result_is_an_evaluator_error_and_is_not_saved(agent, details, shown):
    agent.run([details, 0], "--save-baseline", agent.baseline)
    failed, low = agent.results["cases"]
    assert (failed["status"], low["status"]) == ("error", "scored") and shown in failed["error"]
    assert agent.code == 1 and not agent.baseline.exists()


@pytest.mark.parametrize(
    ("config", "rating"), [({}, 150), ({"maxScore": 5}, 6), ({"maxScore": 1}, 5)]
)
def test_a_score_over_the_scale_is_an_error_and_not_a_pass(agent, config, rating):
    agent.configure(**config)
    agent.run([rating])
    [case] = agent.results["cases"]
    assert (agent.code, case["status"]) == (1, "error")
    assert f"it gave {rating}, but" in case["error"] and "maxScore" in case["error"]


@pytest.mark.slow
@pytest.mark.usefixtures("cold_start")
def test_a_runner_that_cannot_be_followed_makes_a_zero_doubtful(agent):
    set_command(sys.executable, "-E", "-c", "from uipath._cli import cli; cli()", "eval")
    agent.configure(maxScore=5)
    assert agent.run(["No model", True]) == [0, 100]
    assert "may be an ErrorEvaluationResult" in agent.messages
