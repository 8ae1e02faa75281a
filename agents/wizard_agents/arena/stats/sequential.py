"""A sequential test of paired differences, which stays valid however often one looks.

A *confidence sequence* is a series of intervals that, with probability 95%, all hold the true mean.
This one comes from the method of mixtures (Robbins 1970; Lai 1976): a mean is ruled out once the
data are 20 times as likely under a mixture of other means as under it. The variance is estimated,
so the guarantee is approximate, like that of a t-test.
"""

from math import inf, log, sqrt
from typing import Literal

import numpy as np
from scipy.special import logsumexp

from wizard_agents.arena.running.schedule import MIN_DEALS
from wizard_agents.arena.stats.intervals import ALPHA, Estimate
from wizard_env.support.arrays import Floats

Verdict = Literal["a", "b", "equal", "undecided"]

# Most of the mixture's weight is on the two means that lie one effect away, as in Wald's sequential
# probability ratio test. The rest is on normal distributions of these scales, in standard
# deviations, so that a difference of any size is found soon.
_WEIGHT_OF_EFFECT = 0.75
_SCALES = 1 / np.array([2, 8, 32, 128])
_LARGEST_T = 1e6


def confidence_sequence(differences: Floats, effect: float, swing: float) -> Estimate:
    """The mean of `[deal]` differences, and the sequence's latest interval, which may be infinite.

    Args:
        differences: All that have been seen.
        effect: The size of mean that the test is to be quickest for, or 0.
        swing: The size of a large difference. Agents that seldom differ may show none for a while,
            so the variance is estimated as if there had been one more.
    """
    count, mean = len(differences), float(differences.mean())
    if count < 2:
        return Estimate(mean, -inf, inf)
    deviation = sqrt((np.square(differences - mean).sum() + swing**2) / (count - 1))
    reach = _critical_t(count, effect / deviation) * deviation / sqrt(count)
    return Estimate(mean, mean - reach, mean + reach)


def verdict(interval: Estimate, effect: float, deals: int) -> Verdict:
    """What the confidence sequence of A's margin less B's shows after this many `deals`."""
    if deals >= MIN_DEALS:
        if interval.low > 0 or interval.high < 0:
            return "a" if interval.low > 0 else "b"
        if -effect < interval.low and interval.high < effect:
            return "equal"
    return "undecided"


def _critical_t(count: int, effect: float) -> float:
    """The t statistic at which the mixture's likelihood ratio is 1 / ALPHA.

    The `effect` is in standard deviations.
    """
    from scipy.optimize import brentq  # It is slow to load, and only comparisons need it.

    first = _WEIGHT_OF_EFFECT * (effect > 0)
    weights = [first / 2, first / 2, *[(1 - first) / len(_SCALES)] * len(_SCALES)]
    shifts, widening = np.array([-effect, effect]) * sqrt(count), 1 + count * _SCALES**2

    def excess(t: float) -> float:
        squares = t * t / (count - 1)
        normals = count * (np.log1p(squares) - np.log1p(squares / widening)) - np.log(widening)
        # The effect's ratios take the variance as known, so they wait for enough deals.
        points = shifts * (2 * t - shifts) if count >= MIN_DEALS else [-inf, -inf]
        return logsumexp(np.append(points, normals) / 2, b=weights) + log(ALPHA)

    return brentq(excess, 0, _LARGEST_T) if excess(_LARGEST_T) > 0 else inf
