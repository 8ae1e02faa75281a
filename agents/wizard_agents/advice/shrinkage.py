"""Weighing a judge's values against real results, by Bayes' rule.

A player's margin in a round is the sum of five terms: the judge's values for its bids and for its
cards, what the real deal added to each of those, and what the agent itself made of the same deal
and totals. The last three have means near 0 and much noise. Their means get a prior, whose width
is the judge's error as measured on other players. So a few games give about the judge's figure,
and many give the real result.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # It loads its parts on first use.

from wizard_agents.arena.intervals import ALPHA, Estimate
from wizard_env import Rules
from wizard_env.support.arrays import Floats

KINDS = ("bids", "cards")
PARTS = ("margin", *KINDS)


class Error(NamedTuple):
    """The standard deviation of a judge's bias, for one kind of decision."""

    relative: float  # as a share of its figure
    near: float  # in reward scales a choice, for a player whose departures it finds harmless


_ERRORS = {"bids": Error(0.06, 0.005), "cards": Error(0.06, 0.006)}
_NEAR = 0.007  # A player is near the agent if it gives away fewer reward scales than this a choice.
_RARE = 0.03  # If it departs in a smaller share of its choices, the bias shrinks with that share.
_STANDING = 0.03  # how much the totals that a player leaves itself matter, as a share of its figure
# A few players are unlike all that were measured, so the prior has a second, wider part.
_WIDTHS = {1: 0.95, 4: 0.05}


def estimate(
    rounds: pd.DataFrame, rules: Rules, is_real: bool
) -> tuple[dict[str, Estimate], pd.DataFrame]:
    """The `PARTS` in points a game, and their means by hand size.

    Args:
        rounds: Rows from `rating.examine`.
        rules: Those of the games.
        is_real: Whether the real results are those of the agent's table, and so count.
    """
    judged = rounds[[f"{kind}_judged" for kind in KINDS]].to_numpy(float)
    real = np.diff(rounds[["before", "after_bids", "real"]].to_numpy(float))
    terms = np.column_stack([judged, real - judged, rounds["before"]])  # [row, term]
    if not is_real:
        terms[:, 2:] = 0
    numbers = rounds["round"].to_numpy()
    weights = 1 / np.bincount(numbers)[numbers]  # Each round of the schedule counts once.
    means = weights @ terms
    noise = _covariance(terms, numbers, rounds["game"].to_numpy(), rules.reward_scale)
    if not is_real:
        noise[2:], noise[:, 2:] = 0, 0
        noise[2:, 2:] = np.eye(3) * 1e12
    prior = np.diag(_prior_errors(rounds, weights, rules.reward_scale) ** 2)

    # The last term is neither bids nor cards, and is shared between them as the judge's figure is.
    share = (abs(means[0]) + 1e-9) / (abs(means[:2]).sum() + 2e-9)
    parts = np.array([[1, 1, 1, 1, 1], [1, 0, 1, 0, share], [0, 1, 0, 1, 1 - share]])
    odds, maps, variances = [], [], []
    for width, chance in _WIDTHS.items():
        spread = noise[2:, 2:] + width**2 * prior
        gain = np.pad(np.linalg.solve(spread, noise[2:]).T, ((0, 0), (2, 0)))  # Kalman's
        odds.append(np.log(chance) + scipy.stats.multivariate_normal.logpdf(means[2:], cov=spread))
        maps.append(parts - parts @ gain)  # [part, term] from the means to the estimates
        variances.append(
            np.diag(maps[-1] @ noise @ maps[-1].T + width**2 * _carried(parts @ gain, prior))
        )
    chances = scipy.special.softmax(odds)
    centres, deviations = np.array(maps) @ means, np.sqrt(variances)  # [width, part]
    estimates = {
        name: _interval(chances, centres[:, index], deviations[:, index])
        for index, name in enumerate(PARTS)
    }
    shares = weights[:, None] * terms @ np.tensordot(chances, maps, 1).T
    return estimates, pd.DataFrame(shares, rounds["hand_size"], PARTS).groupby("hand_size").sum()


def _carried(gain: Floats, prior: Floats) -> Floats:
    return gain[:, 2:] @ prior @ gain[:, 2:].T


def _prior_errors(rounds: pd.DataFrame, weights: Floats, scale: float) -> Floats:
    """[term] how far the means of the last three terms may be from 0."""
    errors, total = [], 0.0
    for kind, error in _ERRORS.items():
        columns = [f"{kind}_{name}" for name in ("judged", "departures", "choices")]
        figure, departures, choices = weights @ rounds[columns].to_numpy(float)
        stakes = scale * max(choices, 1)
        near = np.exp(min(figure / stakes, 0) / _NEAR) * np.tanh(
            departures / max(choices, 1) / _RARE
        )
        errors.append(np.hypot(error.relative * figure, error.near * stakes * near))
        total += figure
    return np.array([*errors, _STANDING * abs(total)])


def _covariance(terms: Floats, numbers: Floats, games: Floats, scale: float) -> Floats:
    """[term, term] the covariance of the terms' means a game, from their spread between rounds."""
    frame = pd.DataFrame(terms)
    counts = np.bincount(numbers)[numbers, None]
    # A round that only one game has is compared with all the other rounds.
    centres = np.where(counts > 1, frame.groupby(numbers).transform("mean"), terms.mean(0))
    residuals = (terms - centres) / np.sqrt(counts * np.maximum(counts - 1, 1))
    covariance = residuals.T @ residuals
    # A player may be better in some games than in others, as a mixture is.
    by_game = np.square(pd.DataFrame(residuals[:, :2]).groupby(games).sum().to_numpy()).sum(0)
    covariance[:2, :2] += np.diag(np.maximum(by_game - np.diag(covariance)[:2], 0))
    # A player that seldom departs may show no spread at all, so each term gets one more departure.
    return covariance + np.diag(np.square(scale * np.array([0.1, 0.1, 1, 1, 1]) / counts.max()))


def _interval(chances: Floats, centres: Floats, deviations: Floats) -> Estimate:
    """The mean and the central interval of a mixture of normal distributions."""
    reach = np.abs(centres).max() + 10 * deviations.max()

    def quantile(share: float) -> float:
        def excess(x: float) -> float:
            return chances @ scipy.special.ndtr((x - centres) / deviations) - share

        return scipy.optimize.brentq(excess, -reach, reach)

    return Estimate(float(chances @ centres), quantile(ALPHA / 2), quantile(1 - ALPHA / 2))
