"""The statistics of a whole set: did its scores drop, and how large a drop would show?

Each case is compared with itself. If the agent has not changed, it is only chance which of a case's
runs are old and which are new. This is a stratified permutation test, computed from its first three
moments.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist, fmean
from typing import NamedTuple

ROUNDING = 1e-6  # a baseline stores rounded scores, so a smaller difference does not count
_NORMAL = NormalDist()


class CaseScores(NamedTuple):
    """The score of each run of one case. Neither list is empty."""

    before: Sequence[float]
    now: Sequence[float]


class DropTest(NamedTuple):
    """One of the tests that must all see a drop before it fails the set."""

    runs: int  # of each case
    chance: float  # the test sees the drop if `chance_of_drop` is at most this


def chance_of_drop(cases: Sequence[CaseScores], tolerance: float) -> float:
    """Return the chance that an unchanged agent scores this low: a one-sided p-value."""
    lost_points = variance = third_moment = weighted_steps = 0.0
    for before, now in cases:
        scores = sorted([*before, *now])
        count = len(scores)
        weight = len(before) * len(now) / count
        if scores[-1] - scores[0] <= ROUNDING:
            lost_points -= weight * tolerance
            continue
        lost_points += weight * (fmean(before) - fmean(now) - tolerance)
        mean = fmean(scores)
        case_variance = weight * sum((mean - score) ** 2 for score in scores) / (count - 1)
        variance += case_variance
        if count > 2:
            imbalance = (len(before) - len(now)) / (count - 2)
            cubes = sum((mean - score) ** 3 for score in scores)
            third_moment += weight * imbalance * cubes / (count - 1)
        weighted_steps += case_variance * max(high - low for low, high in pairwise(scores))
    if lost_points <= 0 or variance == 0:
        return 1.0
    half_step = weighted_steps / variance / 2  # scores move in steps: 100 for pass or fail
    deviations = (lost_points - half_step) / math.sqrt(variance)
    return _upper_tail(deviations, skew=third_moment / variance**1.5)


def _upper_tail(deviations: float, skew: float) -> float:
    """Return the chance of being at least this many standard deviations above the mean.

    Rare failures are far from normally distributed, so this uses the Wilson-Hilferty approximation.
    """
    if skew > 0.001:
        deviations = 6 / skew * (math.cbrt(1 + skew * deviations / 2) - 1) + skew / 6
    return 1 - _NORMAL.cdf(deviations)


def smallest_sure_drop(
    baseline: Sequence[Sequence[float]], tests: Sequence[DropTest], tolerance: float, risk: float
) -> int | None:
    """Find the smallest drop of the mean, in points, whose chance of being missed is within `risk`.

    The points are lost by runs that score 0 at random, which is the hardest drop to see. The
    result is None if the set is too small for any drop.
    """
    cases = _summarize(baseline)
    mean = fmean(case.mean for case in cases) if cases else 0
    for points in range(1, math.ceil(mean)):
        failing_share = points / mean
        misses = [_chance_to_miss(cases, failing_share, test, tolerance) for test in tests]
        if sum(misses) <= risk:
            return points
    return None


class _PastCase(NamedTuple):
    runs: int
    mean: float
    variance: float


def _summarize(baseline: Sequence[Sequence[float]]) -> list[_PastCase]:
    """Find each case's mean and variance."""
    means = [fmean(scores) for scores in baseline]
    set_mean = fmean(means) if means else 0
    cases = []
    for scores, mean in zip(baseline, means, strict=True):
        if len(scores) > 1:
            variance = sum((score - mean) ** 2 for score in scores) / (len(scores) - 1)
        else:  # one run shows no variance, so take the largest that the set's mean allows
            variance = set_mean * (100 - set_mean)
        cases.append(_PastCase(len(scores), mean, variance))
    return cases


def _chance_to_miss(
    cases: Sequence[_PastCase], failing_share: float, test: DropTest, tolerance: float
) -> float:
    """Return the chance that the test sees no drop when this share of the runs scores 0.

    That happens if fewer points are lost than `chance_of_drop` needs.
    """
    lost_points = lost_variance = test_variance = 0.0
    for case in cases:
        count = case.runs + test.runs
        weight = case.runs * test.runs / count
        drop = failing_share * case.mean
        new_variance = (1 - failing_share) * (case.variance + drop * case.mean)
        drop_variance = case.variance / case.runs + new_variance / test.runs
        lost_points += weight * (drop - tolerance)
        lost_variance += weight**2 * drop_variance
        squares = (case.runs - 1) * case.variance + (test.runs - 1) * new_variance
        squares += weight * (drop**2 + drop_variance)
        test_variance += weight * squares / (count - 1)
    largest_half_step = 50
    needed = _NORMAL.inv_cdf(1 - test.chance) * math.sqrt(test_variance) + largest_half_step
    return NormalDist(lost_points, math.sqrt(lost_variance)).cdf(needed)
