"""A seeded simulation of `--retries`, with the rule that the command uses.

Run this file to print the figures of docs/gate.md.
"""

import argparse
import random
from statistics import fmean, median
from typing import NamedTuple

from evalset._features.gate.retry_rule import CaseRuns, Rule, RunScore, missable_drop, next_step

RETRIES = 20
# A real agent is steady on some cases, and unsteady or hopeless on others.
UNEVEN = [0.0] * 14 + [0.25] * 12 + [0.5] * 10 + [0.75] * 4 + [1.0] * 10


def pass_or_fail(chance, pass_rate):
    return 100 if chance.random() < pass_rate else 0


def judge(chance, pass_rate):
    """A right answer scores about 90, and a wrong one about 25."""
    is_right = chance.random() < pass_rate
    score = chance.gauss(90, 6) if is_right else chance.gauss(25, 12)
    return min(max(round(score), 0), 100)


class Agent(NamedTuple):
    """Each case's pass rate when the baseline was saved, and now."""

    before: list[float]
    now: list[float]
    baseline_runs: int = 5


def even(before, now, cases=30, baseline_runs=5):
    return Agent([before] * cases, [now] * cases, baseline_runs)


def one_broken(pass_rate, baseline_runs=5):
    return Agent([pass_rate] * 30, [0] + [pass_rate] * 29, baseline_runs)


AGENTS = {
    "Unchanged, passing 95% of the time": even(0.95, 0.95),
    "Unchanged, 80%": even(0.8, 0.8),
    "Unchanged, 50 cases with pass rates from 0% to 100%": Agent(UNEVEN, UNEVEN),
    "One case now always fails, of cases at 95%": one_broken(0.95),
    "One case now always fails, of cases at 80%": one_broken(0.8),
    "Every case falls from 95% to 75%": even(0.95, 0.75),
    "Every case falls from 95% to 85%": even(0.95, 0.85),
    "Baseline of one run: unchanged, 95%": even(0.95, 0.95, baseline_runs=1),
    "Baseline of one run: one case now always fails": one_broken(0.95, baseline_runs=1),
}


class Figures(NamedTuple):
    fail_rate: float
    calls_a_case: float


def save_baseline(chance, agent, score):
    cases = []
    for pass_rate in agent.before:
        runs = [RunScore(score(chance, pass_rate)) for _ in range(agent.baseline_runs)]
        cases.append(CaseRuns(runs, [], may_be_judged=score is judge))
    return cases


def gate_fails(cases, run_case, rule):
    positions = range(len(cases))
    while positions:
        for position in positions:
            cases[position].now.append(RunScore(run_case(position)))
        step = next_step(cases, rule)
        positions = step.run_again
    return step.fails


def simulate(agent, score, trials, retries=RETRIES):
    """Each trial saves a new baseline, and runs the gate once."""
    chance = random.Random(1)
    failures = calls = 0
    for _ in range(trials):
        cases = save_baseline(chance, agent, score)
        failures += gate_fails(cases, lambda at: score(chance, agent.now[at]), Rule(retries))
        calls += fmean(len(case.now) for case in cases)
    return Figures(failures / trials, calls / trials)


def simulate_stated_drop(agent, score, trials, retries=RETRIES):
    """Make the mean drop by what the report says. Return the usual drop, and the share caught."""
    chance = random.Random(1)
    rule = Rule(retries)
    drops = []
    caught = 0
    for _ in range(trials):
        cases = save_baseline(chance, agent, score)
        drop = missable_drop(cases, rule)
        if drop is None:
            continue
        mean = fmean(fmean(run.mean for run in case.before) for case in cases)

        def run_case(position, failing_share=drop / mean):
            return 0 if chance.random() < failing_share else score(chance, agent.now[position])

        drops.append(drop)
        caught += gate_fails(cases, run_case, rule)
    return median(drops), caught / len(drops)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000)
    parser.add_argument("--retries", type=int, default=RETRIES)
    options = vars(parser.parse_args())
    print("Agent | Pass or fail: gate fails | Calls | Judge: gate fails | Calls")
    for title, agent in AGENTS.items():
        cells = [title]
        for score in (pass_or_fail, judge):
            figures = simulate(agent, score, **options)
            cells += [f"{figures.fail_rate:.1%}", f"{figures.calls_a_case:.2f}"]
        print(" | ".join(cells), flush=True)
    print("\nSet | Pass or fail: stated drop | Caught | Judge: stated drop | Caught")
    sets = {"30 cases, 95%": even(0.95, 0.95), "30 cases, 80%": even(0.8, 0.8)}
    options["trials"] //= 5  # each of these takes longer
    for title, agent in sets.items():
        cells = [title]
        for score in (pass_or_fail, judge):
            drop, caught = simulate_stated_drop(agent, score, **options)
            cells += [f"{drop:g}", f"{caught:.0%}"]
        print(" | ".join(cells), flush=True)


if __name__ == "__main__":
    main()
