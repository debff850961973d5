"""The rule of `--retries`: which cases run again, and what is a regression and not chance.

1. A case that scores lower than in its baseline runs again, until one run is good enough. If none
   of its retries is, it has regressed.
2. While the set as a whole looks worse, every case runs again, up to `EXTRA_ROUNDS` times. The set
   has regressed once chance cannot explain its scores.

Nothing here runs anything. The command and the simulation call `next_step` until it is final.
"""

import math
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from statistics import fmean
from typing import NamedTuple

from evalset._features.gate.set_drop import (
    ROUNDING,
    CaseScores,
    DropTest,
    chance_of_drop,
    smallest_sure_drop,
)

EXTRA_ROUNDS = 3
MISS_RISK = 0.1
_EVALUATOR_RETRIES = 2  # a broken evaluator must not use up the agent's calls
_LARGEST_NOISE = 25  # points; a larger drop always counts

# Limits for the chance that an unchanged agent scores so low.
_CASE_FAILS = 0.01
_SET_LOOKS_WORSE = 0.13
_SET_STILL_LOOKS_WORSE = 0.06
_SET_LOOKS_BROKEN = 0.01
_SET_FAILS_EARLY = 0.001
_SET_FAILS = 0.005


class RunScore(NamedTuple):
    """One run of a case, in the baseline or now."""

    mean: float
    by_evaluator: Mapping[str, float] = {}
    has_answer: bool = True  # without one, all its scores are 0


class CaseRuns(NamedTuple):
    before: Sequence[RunScore]  # empty if the baseline has nothing to compare with
    now: Sequence[RunScore]  # in the order in which they ran
    evaluator_errors: int = 0  # further runs, which say nothing about the agent
    may_be_judged: bool = False  # a model may score it, so even a full score can be luck


class Rule(NamedTuple):
    retries: int
    repeat: int = 1  # the runs of each case before any retry
    tolerance: float = 0
    case_minimum: float | None = None

    @property
    def most_runs(self) -> int:
        return self.repeat + self.retries

    @property
    def most_rounds(self) -> int:
        return self.repeat + min(self.retries, EXTRA_ROUNDS)


class Doubt(Enum):
    """What is wrong with every run of a case so far."""

    LOWER = auto()
    NO_ANSWER = auto()
    UNDER_MINIMUM = auto()
    NOT_SCORED = auto()  # its evaluators failed too often


class RetryStep(NamedTuple):
    """What to do next. It is the verdict once no case is left to run."""

    run_again: list[int]  # the positions of the cases that need one more run
    doubts: list[Doubt | None]  # for each case
    rounds: int  # how many runs of each case count for the set; the others are retries
    has_set_dropped: bool = False

    @property
    def fails(self) -> bool:
        return self.has_set_dropped or any(self.doubts)


def next_step(cases: Sequence[CaseRuns], rule: Rule) -> RetryStep:
    doubts = [doubt_about(case, rule) for case in cases]
    rounds, chance = _test_set(cases, rule)
    if _has_set_dropped(rounds, chance, rule):
        return RetryStep(run_again=[], doubts=doubts, rounds=rounds, has_set_dropped=True)

    retries = []
    for position, case in enumerate(cases):
        if doubts[position] and _may_run(case, rule):
            retries.append(position)
    next_round = []
    if _needs_another_round(rounds, chance, rule):
        next_round = _cases_missing_round(rounds + 1, cases, rule)

    # Retries come first: they cost less than a round, and may be enough for a verdict. But if much
    # is broken, one more round gives the verdict sooner.
    if next_round and (chance <= _SET_LOOKS_BROKEN or not any(doubts)):
        return RetryStep(next_round, doubts, rounds)
    return RetryStep(retries, doubts, rounds)


def _may_run(case: CaseRuns, rule: Rule) -> bool:
    has_retries_left = len(case.now) + case.evaluator_errors < rule.most_runs
    return has_retries_left and not _has_broken_evaluator(case, rule)


def _has_broken_evaluator(case: CaseRuns, rule: Rule) -> bool:
    return case.evaluator_errors >= rule.repeat + _EVALUATOR_RETRIES


# One case


def doubt_about(case: CaseRuns, rule: Rule) -> Doubt | None:
    """Say why the case fails if it does not run again."""
    if not case.now:
        return Doubt.NOT_SCORED
    needed = _better_runs_needed(len(case.before), rule.most_runs)
    if case.before and is_lower(case, needed, rule.tolerance):
        doubt = Doubt.LOWER
    elif has_stopped_answering(case, needed):
        doubt = Doubt.NO_ANSWER
    elif max(run.mean for run in case.now) + ROUNDING < (rule.case_minimum or 0):
        doubt = Doubt.UNDER_MINIMUM
    else:
        return None
    return Doubt.NOT_SCORED if _has_broken_evaluator(case, rule) else doubt


def is_too_unsteady(before: Sequence[RunScore], rule: Rule) -> bool:
    """Whether the case scored sometimes, but so rarely that failing every run proves nothing."""
    scoring_runs = sum(run.mean > 0 for run in before)
    return 0 < scoring_runs < _better_runs_needed(len(before), rule.most_runs)


def _better_runs_needed(baseline_runs: int, new_runs: int) -> int:
    """Count how many of the baseline's runs must be better than every new run for a regression.

    That is all but one of them, or fewer if so many would rarely be the best runs by chance.
    """
    chance = 1.0
    for drawn in range(baseline_runs - 1):
        chance *= (baseline_runs - drawn) / (baseline_runs + new_runs - drawn)
        if chance <= _CASE_FAILS:
            return drawn + 1
    return max(baseline_runs - 1, 1)


def has_stopped_answering(case: CaseRuns, needed: int) -> bool:
    """Whether no new run has an answer, although `needed` old runs had one, or there are none."""
    if any(run.has_answer for run in case.now):
        return False
    return not case.before or sum(run.has_answer for run in case.before) >= needed


def is_lower(case: CaseRuns, needed: int, tolerance: float) -> bool:
    """Whether `needed` of the baseline's runs are clearly better than every new run."""
    before, now = case.before, case.now
    gap = _clear_gap([run.mean for run in before], [run.mean for run in now], needed, case)
    if len(before[0].by_evaluator) > 1:  # a gain with one cannot make up for a drop with another
        gaps = []
        for id in before[0].by_evaluator:
            old = [run.by_evaluator[id] for run in before]
            new = [run.by_evaluator.get(id, 0) for run in now]
            gaps.append(_clear_gap(old, new, needed, case))
        gap = max(gap, fmean(gaps))
    return gap > tolerance + ROUNDING


def _clear_gap(before: Sequence[float], now: Sequence[float], needed: int, case: CaseRuns) -> float:
    """Return how far the best new run is below the baseline's `needed` best runs.

    A gap that may be only noise gives 0.
    """
    best_before = sorted(before)[-needed:]
    gap = best_before[0] - max(now)
    if gap <= 0:
        return 0
    if best_before[0] == 100 and not case.may_be_judged:
        return gap  # it was exactly right, and must be so again
    noise = max(3 * _deviation(best_before), 2 * _deviation(now))
    return gap if gap > min(noise, _LARGEST_NOISE) else 0


def _deviation(scores: Sequence[float]) -> float:
    mean = fmean(scores)
    return math.sqrt(sum((score - mean) ** 2 for score in scores) / max(len(scores) - 1, 1))


# The whole set


def _test_set(cases: Sequence[CaseRuns], rule: Rule) -> tuple[int, float]:
    """Return the last round that was needed and is complete, and the chance of its scores.

    A round takes equally many runs of each case. Retries alone would bias it, as they stop at the
    first pass.
    """
    rounds = rule.repeat
    chance = _chance_after(rounds, cases, rule)
    while _needs_another_round(rounds, chance, rule) and not _cases_missing_round(
        rounds + 1, cases, rule
    ):
        rounds += 1
        chance = _chance_after(rounds, cases, rule)
    return rounds, chance


def _chance_after(rounds: int, cases: Sequence[CaseRuns], rule: Rule) -> float:
    scores = []
    for case in cases:
        if case.before and case.now:
            now = [run.mean for run in case.now[:rounds]]
            scores.append(CaseScores([run.mean for run in case.before], now))
    return chance_of_drop(scores, rule.tolerance)


def _has_set_dropped(rounds: int, chance: float, rule: Rule) -> bool:
    if rounds == rule.repeat:
        return False  # nothing fails before it was tried again
    limit = _SET_FAILS if rounds == rule.most_rounds else _SET_FAILS_EARLY
    return chance <= limit


def _needs_another_round(rounds: int, chance: float, rule: Rule) -> bool:
    is_decided = rounds == rule.most_rounds or _has_set_dropped(rounds, chance, rule)
    limit = _SET_LOOKS_WORSE if rounds == rule.repeat else _SET_STILL_LOOKS_WORSE
    return chance <= limit and not is_decided


def _cases_missing_round(rounds: int, cases: Sequence[CaseRuns], rule: Rule) -> list[int]:
    """List the positions of the cases that have fewer runs than `rounds`, and may run again."""
    positions = []
    for position, case in enumerate(cases):
        if case.before and len(case.now) < rounds and _may_run(case, rule):
            positions.append(position)
    return positions


def missable_drop(cases: Sequence[CaseRuns], rule: Rule) -> int | None:
    """Find the drop of the set's mean, in points, that is missed only with `MISS_RISK`.

    A smaller one is missed more often. The result is None if the set is too small to say.
    """
    baseline = []
    for case in cases:
        if case.before:
            baseline.append([run.mean for run in case.before])
    tests = [DropTest(rule.repeat, _SET_LOOKS_WORSE), DropTest(rule.most_rounds, _SET_FAILS)]
    return smallest_sure_drop(baseline, tests, rule.tolerance, MISS_RISK)
