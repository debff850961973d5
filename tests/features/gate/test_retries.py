"""Telling chance from a regression with `--retries`."""

import itertools
import json
import random
import re
import shlex

import pytest

from evalset._features.gate.retry_rule import CaseRuns, Rule, RunScore
from evalset._features.gate.set_drop import CaseScores, chance_of_drop
from evalset._features.gate.verdicts import Minimums
from support import gate_simulation as simulation
from support.baselines import case, verdict_texts
from support.files import ROOT, agent, legacy_case, legacy_set, write_json
from support.platforms import needs_linux

STEADY = [100] * 5
SCORE_KINDS = [simulation.pass_or_fail, simulation.judge]


@pytest.mark.parametrize(
    ("before", "now", "verdict", "calls"),
    [
        (STEADY, 100, "", 1),
        (STEADY, [0, 100], "passed on a retry", 2),
        (STEADY, [0] * 7 + [100], "passed on a retry", 8),
        (STEADY, 0, "✗ regressed", 8),
        (STEADY, 99, "✗ regressed", 8),
        ([100, 100, 100, 100, 0], 0, "✗ regressed", 8),
        (100, 0, "✗ regressed", 8),
        ([90, 90, 10], 10, "✗ regressed", 8),
        ([90, 90, "crashed"], "crashed", "✗ regressed", 8),
        ([0, 0, "crashed"], "crashed", "✗ regressed", 8),
        (STEADY, ["crashed", 100], "passed on a retry", 2),
        (STEADY, "unscored", "✗ regressed", 8),
        (0, ["crashed", 0], "answered on a retry", 2),
        (0, 0, "known failure", 1),
        ("crashed", "crashed", "known failure", 1),
        ([100, 0, 0, 0, 0], 0, "flaky in the baseline", 1),
        ([84, 88, 90, 93, 96], 87, "known failure", 1),
        ([84, 88, 90, 93, 96], [55, 62, 58], "✗ regressed", 8),
        (STEADY, ["error", 100], "", 2),
        (STEADY, "error", "✗ ", 3),
        (STEADY, {"a": 100}, "✗ regressed", 1),
        ({"a": 100, "b": 0}, {"a": 0, "b": 100}, "✗ regressed", 8),
    ],
)
def test_a_case_runs_again_only_while_it_is_in_doubt(sets, before, now, verdict, calls):
    sets.save(before)
    report = sets.retry(now)
    assert (verdict_texts(report), sets.calls) == ([verdict], calls)
    assert bool(report.failures) == ("✗" in verdict)


@pytest.mark.parametrize(
    ("before", "now", "verdict"),
    [
        (STEADY, 0, "✗ regressed"),
        ([100, 100, 0], 0, "✗ regressed"),
        ([90, 90, 10], 10, "✗ regressed"),
        ([90, 90, "crashed"], "crashed", "✗ regressed"),
        ([90, 90, 90, 90, 10], 90, "known failure"),
    ],
)
def test_retries_work_with_a_baseline_of_version_1(sets, before, now, verdict):
    sets.save(before, version=1)
    report = sets.retry(now)
    assert verdict_texts(report) == [verdict]
    assert "lacks the score of each run" in report.results.notes[-1]


def test_a_drop_within_the_tolerance_is_not_retried(sets):
    sets.save(STEADY)
    assert (verdict_texts(sets.retry(95, tolerance=5)), sets.calls) == (["within tolerance"], 1)


def test_a_new_case_fails_only_if_it_always_crashes_or_misses_the_minimum(sets):
    sets.save(100)
    sets.write(case("x"), case("new"))
    assert not sets.retry(100, ["crashed", 0]).failures
    assert sets.retry(100, "crashed").verdicts[1].failure == "it crashed"
    assert not sets.retry(100, [0, 90], minimums=Minimums(for_case=80)).failures
    assert "did not reach" in sets.retry(100, 70, minimums=Minimums(for_case=80)).failures[0]


def test_retries_do_not_raise_the_sets_mean(sets):
    sets.write(case("x"), case("y"))
    sets.save(STEADY, STEADY)
    report = sets.retry(100, [0, 100], minimums=Minimums(for_set=60))
    assert report.failures == ["the mean, 50, is under --min-score 60"]


def test_a_set_fails_if_many_cases_pass_less_often(sets):
    sets.write(*(case(f"c{number}") for number in range(12)))
    sets.save(*[STEADY] * 12)
    report = sets.retry(*[[0, 100]] * 4, *[[100, 0]] * 4, *[100] * 4)
    assert "the set as a whole regressed: its mean fell from 100 to 66.7" in report.failures[0]
    assert (verdict_texts(report), sets.calls) == (["✗ flaky"] * 8 + [""] * 4, 24)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("score", [200 / 3, 100 / 3, {"a": 200 / 3, "b": 100 / 7}])
def test_the_rounding_of_the_baseline_is_no_drop(sets, score, version):
    sets.write(*(case(f"c{number}") for number in range(12)))
    sets.save(*[[score] * 5] * 12, version=version)
    assert (sets.retry(*[score] * 12).failures, sets.calls) == ([], 12)


def test_a_pass_says_what_it_cannot_vouch_for(sets):
    sets.write(case("x"), case("y"))
    sets.save(STEADY, [100, 0, 0, 0, 0])
    notes = sets.retry([0, 100], 0).results.notes
    assert 'Passed only on a retry: "X".' in notes
    assert 'Failed too often in the baseline to fail the gate alone: "Y".' in notes
    assert "could have missed a drop of any size" in notes[-1]


def test_the_chance_of_a_drop_errs_on_the_safe_side_of_the_exact_one():
    cases = [CaseScores([100, 100, 100, 100, 0], [0, 100]), CaseScores(STEADY, [0, 100])] * 2
    cases.append(CaseScores([90, 80, 85, 95, 90], [30, 85]))
    observed = sum(sum(each.now) for each in cases)
    sums = [map(sum, itertools.combinations([*each.before, *each.now], 2)) for each in cases[:-1]]
    others = list(map(sum, itertools.product(*sums)))
    last = list(map(sum, itertools.combinations([*cases[-1].before, *cases[-1].now], 2)))
    low = sum(sum(total <= observed - own for total in others) for own in last)
    exact = low / len(others) / len(last)
    assert exact <= chance_of_drop(cases, 0) <= 3 * exact


@pytest.mark.parametrize("score", SCORE_KINDS)
@pytest.mark.parametrize("pass_rate", [0.8, 0.95])
def test_an_unchanged_noisy_agent_passes_cheaply(score, pass_rate):
    figures = simulation.simulate(simulation.even(pass_rate, pass_rate), score, trials=150)
    assert figures.fail_rate <= 0.02 and figures.calls_a_case <= 1.5


@pytest.mark.slow
@pytest.mark.parametrize("score", SCORE_KINDS)
def test_a_worse_noisy_agent_fails(score):
    assert simulation.simulate(simulation.one_broken(0.95), score, trials=200).fail_rate >= 0.95
    assert simulation.simulate(simulation.even(0.95, 0.75), score, trials=800).fail_rate >= 0.9


def test_the_drop_that_a_report_states_is_caught_nine_times_in_ten():
    unchanged = simulation.even(0.95, 0.95)
    drop, caught = simulation.simulate_stated_drop(unchanged, simulation.pass_or_fail, trials=100)
    assert 15 <= drop <= 25 and caught >= 0.9


# It logs each call, and gives each prompt's answers in turn.
AGENT = """
import json, os, pathlib

def main(input):
    prompt = input["messages"][-1]["contentParts"][0]["data"]["inline"]
    with open("calls.txt", "a+") as log:
        log.seek(0)
        turn = log.read().split().count(prompt)
        print(prompt, os.getpid(), file=log)
    answers = json.loads(pathlib.Path("answers.json").read_text()).get(prompt, ["Yes."])
    part = {"mimeType": "text/markdown", "citations": []}
    part["data"] = {"inline": answers[min(turn, len(answers) - 1)]}
    reply = {"role": "assistant", "contentParts": [part], "toolCalls": []}
    return {"uipath__agent_response_messages": [reply]}
"""


class Shop:
    """Two sets of three cases, run by the real runner."""

    def __init__(self, project, cli):
        self.project, self.cli = project, cli
        project.script(AGENT)
        for path in project.sets.iterdir():
            path.unlink()
        self.write("a", "a1", "a2", "a3")
        self.write("b", "b1", "b2", "b3")

    def write(self, name, *prompts):
        cases = [legacy_case(None, each, [agent("Yes.")], id=each, name=each) for each in prompts]
        value = legacy_set(*cases, id=name, evaluatorRefs=["exact-match"])
        write_json(self.project.sets / f"{name}.json", value)

    def run(self, command, **answers):
        """Sets `prompts` and `starts` to what the agent was asked, and in how many processes."""
        log = self.project.root / "calls.txt"
        log.write_text("")
        write_json(self.project.root / "answers.json", answers)
        ending = self.cli(*shlex.split(command)[1:])
        words = log.read_text().split()
        self.prompts, self.starts = words[::2], len(set(words[1::2]))
        return ending


def test_the_documented_recipe_with_the_real_runner(project, cli, monkeypatch):
    manual = (ROOT / "docs/ci.md").read_text("utf-8")
    save, gate, update = re.findall("```sh\n(.*)", manual)[:3]
    monkeypatch.chdir(project.root)
    shop = Shop(project, cli)
    assert shop.run(save)[0] == 0

    code, _, err = shop.run(gate, a1=["No.", "Yes."], b2=[None, "Yes."])
    assert (code, shop.prompts[6:], shop.starts) == (0, ["a1", "b2"], 3)
    assert 'Passed only on a retry: "a1".' in err
    assert 'Passed only on a retry: "b2".' in (project.root / "summary.md").read_text("utf-8")
    assert "<failure" not in (project.root / "junit.xml").read_text("utf-8")
    code, out, _ = cli("results", project.sets / "a.json", "results.json", "--json")
    shown = json.loads(out)
    assert (code, shown["cases"][0]["runs"], shown["cases"][0]["retries"]) == (0, [0, 100], 1)
    assert shown["mean"] == pytest.approx(200 / 3)

    shop.write("a", "a1", "a2", "a4")
    code, _, err = shop.run(gate)
    assert code == 1 and '1 removed case: "a3"; 1 new case: "a4"' in err and update in err
    assert "<failure" in (project.root / "junit.xml").read_text("utf-8")
    assert (shop.run(update)[0], shop.prompts) == (0, ["a4"] * 5)

    code, _, err = shop.run(gate.replace("--retries 20", "--retries 2"), a4=["No."])
    assert code == 1 and '1 case regressed: "a4"' in err and "out of date" not in err
    assert shop.prompts[6:] == ["a4", "a4"]


def draw_scores(chance, pass_rates):
    """Draw enough scores for every retry of each case."""
    return [[simulation.pass_or_fail(chance, rate) for _ in range(21)] for rate in pass_rates]


def as_answers(scores):
    answers = {}
    for number, own_scores in enumerate(scores):
        answers[f"c{number}"] = ["Yes." if score else "No." for score in own_scores]
    return answers


def simulated_ending(before, now):
    """Give the exit code and the number of calls that the simulation has for these scores."""
    cases = [CaseRuns(list(map(RunScore, scores[:5])), []) for scores in before]
    fails = simulation.gate_fails(cases, lambda at: now[at][len(cases[at].now)], Rule(20))
    return int(fails), sum(len(each.now) for each in cases)


@pytest.mark.slow
@needs_linux("the fork server, since it starts the runner so often")
@pytest.mark.parametrize(
    ("pass_rates", "trials", "failures"),
    [([0.95] * 30, 10, [0]), ([0] + [0.95] * 29, 1, [1]), ([0.75] * 30, 10, [8, 9, 10])],
    ids=["unchanged", "one broken", "all worse"],
)
def test_the_real_runner_agrees_with_the_simulation(
    project, cli, monkeypatch, pass_rates, trials, failures
):
    monkeypatch.chdir(project.root)
    chance = random.Random(1)
    before = draw_scores(chance, [0.95] * 30)
    shop = Shop(project, cli)
    shop.write("a", *as_answers(before))
    command = "evalset run evaluations/eval-sets/a.json"
    shop.run(f"{command} --repeat 5 --save-baseline baseline.json", **as_answers(before))
    gate = f"{command} --baseline baseline.json --retries 20 --strict"
    codes = []
    for _ in range(trials):
        now = draw_scores(chance, pass_rates)
        code, _, _ = shop.run(gate, **as_answers(now))
        assert (code, len(shop.prompts)) == simulated_ending(before, now)
        codes.append(code)
    assert sum(codes) in failures
