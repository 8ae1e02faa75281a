"""95% confidence intervals and tests for games on duplicate deals.

Games on one deal are correlated, so the deal is the sampling unit, as in cluster sampling.

- Means: Student's t interval around the ratio estimator (Cochran, Sampling Techniques, 1977).
- Shares: the score interval of Wilson (1927), at the effective sample size.
- Many comparisons: the step-down correction of Holm (1979).
- Many looks: a confidence sequence by the method of mixtures (Robbins 1970; Lai 1976).
"""

from math import inf, log, nan, sqrt
from typing import Literal, NamedTuple

import numpy as np
import scipy  # It loads its parts on first use, so workers do not wait for them.

from wizard_env.support.arrays import Floats

ALPHA = 0.05  # the significance level
POWER = 0.8  # the probability of detecting a true difference, for `deals_needed`
MIN_DEALS = 20  # with fewer, an interval's own width is too uncertain
_ROUND_OFF = 1e-11  # a sum this much smaller than its terms is taken for rounding error
# Most of the mixture's weight is on the two means that lie one effect away, as in Wald's sequential
# probability ratio test. The rest is on normal distributions of these scales, in standard
# deviations, so that a difference of any size is found soon.
_WEIGHT_OF_EFFECT = 0.75
_SCALES = 1 / np.array([2, 8, 32, 128])
_LARGEST_T = 1e6

Verdict = Literal["a", "b", "equal", "undecided"]


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def share_of_alpha(look: int) -> float:
    """The share of ALPHA that the tests of a contest may spend when it is judged the `look`th time.

    Whoever plays on until a difference shows gives chance many tries. The shares after the first
    sum to 1/5, so that equal players are told apart in under 6% of contests however often they
    grow. This is alpha spending, as in Lan and DeMets (1983).
    """
    return 1 if look == 1 else 1 / (5 * look * (look - 1))


def student(deals: int, alpha: float = ALPHA) -> float:
    """Student's critical value: an interval's half-width in standard errors. NaN for one deal."""
    return float(scipy.special.stdtrit(deals - 1, 1 - alpha / 2))


def _sum(values: Floats) -> float:
    """Exactly 0 where the values cancel, so that a tie is never taken for a tiny lead."""
    total = float(values.sum())
    return 0.0 if abs(total) <= _ROUND_OFF * np.abs(values).sum() else total


def _mean_and_error(sums: Floats, counts: Floats) -> tuple[float, float]:
    """The overall mean, and its standard error between deals (the ratio estimator's)."""
    deals, total, overall = len(sums), float(counts.sum()), _sum(sums)
    if deals < 2:
        return overall / total if deals else nan, nan
    residuals = sums - overall * counts / total
    # Deals that agree must leave exactly 0, also where ties have split a win into thirds.
    residuals[np.abs(residuals) <= _ROUND_OFF * np.abs(sums).max()] = 0
    return overall / total, sqrt(deals / (deals - 1) * (residuals**2).sum()) / total


def mean_interval(sums: Floats, counts: Floats, alpha: float = ALPHA) -> Estimate:
    """Student's interval from `[deal]` sums and counts. One deal gives NaN bounds."""
    mean, error = _mean_and_error(sums, counts)
    reach = student(len(sums), alpha) * error
    return Estimate(mean, mean - reach, mean + reach)


def share_interval(sums: Floats, counts: Floats) -> Estimate:
    """Wilson's interval at the effective sample size, which holds up near 0 and 1."""
    share, error = _mean_and_error(sums, counts)
    deals = len(sums)
    if deals < 2:
        return Estimate(share, 0.0, 1.0)
    if error == 0:
        # All deals gave the same share. Wilson's bound for 0 out of n says how many might differ.
        unlike = 1 / (1 + deals / student(deals) ** 2)
        return Estimate(share, share * (1 - unlike), share + (1 - share) * unlike)
    size = share * (1 - share) / error**2  # the effective sample size
    pull = student(deals) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = np.clip([centre - reach, centre + reach], [0, share], [share, 1]).tolist()
    return Estimate(share, low, high)


def p_value(differences: Floats) -> float:
    """The two-sided p-value of the paired t-test that `[deal]` differences have mean 0."""
    mean, error = _mean_and_error(differences, np.ones(len(differences)))
    if not error > 0:
        return float(np.isnan(error) or mean == 0)
    return 2 * float(scipy.special.stdtr(len(differences) - 1, -abs(mean) / error))


def holm(p_values: Floats) -> Floats:
    """Holm's adjusted p-values, which keep the family-wise error rate at ALPHA or less."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()]


def deals_needed(differences: Floats, tests: int, alpha: float = ALPHA) -> float:
    """Deals needed to detect a true difference of the size seen, with probability POWER.

    This is the normal approximation, with Bonferroni's correction for the number of `tests`.
    It is NaN for a tie, which no number of deals would settle, and for a single deal.
    """
    if len(differences) < 2 or _sum(differences) == 0:
        return nan
    z = scipy.special.ndtri(1 - alpha / 2 / tests) + scipy.special.ndtri(POWER)
    needed = np.ceil((z * differences.std(ddof=1) / differences.mean()) ** 2)
    return float(max(needed, len(differences) + 1))


def confidence_sequence(differences: Floats, effect: float, swing: float) -> Estimate:
    """The mean of `[deal]` differences, and the sequence's latest interval, which may be infinite.

    With probability 95%, all intervals of the sequence hold the true mean. A mean is ruled out once
    the data are 20 times as likely under a mixture of other means as under it. The variance is
    estimated, so the guarantee is approximate, like that of a t-test.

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
    first = _WEIGHT_OF_EFFECT * (effect > 0)
    weights = [first / 2, first / 2, *[(1 - first) / len(_SCALES)] * len(_SCALES)]
    shifts, widening = np.array([-effect, effect]) * sqrt(count), 1 + count * _SCALES**2

    def excess(t: float) -> float:
        squares = t * t / (count - 1)
        normals = count * (np.log1p(squares) - np.log1p(squares / widening)) - np.log(widening)
        # The effect's ratios take the variance as known, so they wait for enough deals.
        points = shifts * (2 * t - shifts) if count >= MIN_DEALS else [-inf, -inf]
        return scipy.special.logsumexp(np.append(points, normals) / 2, b=weights) + log(ALPHA)

    return scipy.optimize.brentq(excess, 0, _LARGEST_T) if excess(_LARGEST_T) > 0 else inf
