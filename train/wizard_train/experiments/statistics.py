"""95% intervals and tests in which each seed gives one number.

The measures are those of Agarwal et al. (2021), "Deep reinforcement learning at the edge of the
statistical precipice". Their bootstrap needs many tasks: from one task and five seeds its
intervals are too short, as `benchmarks/seeds.py` shows. So each interval here is a formula.
"""

import warnings
from collections.abc import Sequence
from math import comb, nan, sqrt
from typing import NamedTuple

import numpy as np
import scipy  # It loads `scipy.stats`, which is slow, only on first use.

from wizard_agents.arena.intervals import ALPHA, Estimate, holm, student
from wizard_env.support.arrays import Floats

MIN_SEEDS = 3  # fewer get no interval and no test


def _trimmed_mean(values: Floats, cut: int) -> Estimate:
    """The mean without the `cut` lowest and highest values, with a winsorized t interval."""
    kept = np.sort(values)[cut : len(values) - cut]
    centre = float(kept.mean())
    if len(values) < MIN_SEEDS:
        return Estimate(centre, nan, nan)
    winsorized = np.clip(values, kept[0], kept[-1])
    error = sqrt(winsorized.var() * len(values) / (len(kept) * (len(kept) - 1)))
    reach = student(len(kept)) * error
    return Estimate(centre, centre - reach, centre + reach)


def mean(values: Floats) -> Estimate:
    """The mean of `[seed]` values, with Student's interval."""
    return _trimmed_mean(values, 0)


def interquartile_mean(values: Floats) -> Estimate:
    """The mean of `[seed]` values without the lowest and the highest quarter, rounded down."""
    return _trimmed_mean(values, len(values) // 4)


def probability_of_improvement(first: Floats, second: Floats) -> Estimate:
    """The probability that a run of the first group beats one of the second; a tie counts half.

    The interval is Newcombe's score interval for the Mann-Whitney statistic. Unlike a bootstrap's,
    it does not shrink to a point when every run of one group beats every run of the other.
    """
    if min(len(first), len(second)) < MIN_SEEDS:
        return Estimate(nan, nan, nan)  # One run each could only give 0% or 100%.
    share = float(np.sign(first[:, None] - second).mean() + 1) / 2
    pairs, size = len(first) * len(second), (len(first) + len(second)) / 2
    z = scipy.special.ndtri(1 - ALPHA / 2)

    def lower_bound(seen: float) -> float:
        def excess(p: float) -> float:
            variance = p * (1 - p) * (1 + (size - 1) * ((1 - p) / (2 - p) + p / (1 + p))) / pairs
            return seen - p - z * sqrt(variance)

        return scipy.optimize.brentq(excess, 0, seen - 1e-9) if seen else 0.0

    return Estimate(share, lower_bound(share), 1 - lower_bound(1 - share))


class Difference(NamedTuple):
    """The first group's mean less the second's. `p` is NaN where there are too few seeds."""

    estimate: Estimate
    p: float


def welch(first: Floats, second: Floats) -> Difference:
    """Welch's two-sided t-test, which does not assume that the groups vary equally."""
    lead, sizes = float(first.mean() - second.mean()), np.array([len(first), len(second)])
    if sizes.min() < MIN_SEEDS:
        return Difference(Estimate(lead, nan, nan), nan)
    if np.ptp(first) == np.ptp(second) == 0:
        # Nothing varies, so t is undefined. This is the p-value of the permutation test.
        p = 1.0 if first[0] == second[0] else 2 / comb(sizes.sum(), sizes[0])
        return Difference(Estimate(lead, nan, nan), p)
    # scipy warns of a group whose seeds all agree, which does this test no harm.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        test = scipy.stats.ttest_ind(first, second, equal_var=False)
    return Difference(Estimate(lead, *test.confidence_interval(1 - ALPHA)), test.pvalue)


def differences(pairs: Sequence[tuple[Floats, Floats]]) -> list[Difference]:
    """Welch's test of each pair of groups, with p adjusted for the number of tests (Holm)."""
    tests = [welch(first, second) for first, second in pairs]
    p_values = np.array([test.p for test in tests])
    tested = ~np.isnan(p_values)
    p_values[tested] = holm(p_values[tested])
    return [Difference(test.estimate, float(p)) for test, p in zip(tests, p_values, strict=True)]
