"""Weighing a judge's values against rollouts and real results, by Bayes' rule.

A player's margin in a round is the sum of five terms: the judge's values for its bids and for its
cards; what the real deal added to each of those; and its *standing*, which is what the agent itself
made of the same deal and totals. The last three have much noise, and means that are small. Those
means get a normal prior, whose width is the judge's error as measured on other players. So a few
games give about the judge's figure, and many give the real result.

Some players, such as a search, see more in the last tricks than the judge does. So the prior is a
mixture, whose second part allows for much such *insight*. A sixth term, what rollouts in sampled
worlds added to the judge's values, tells the parts apart long before the real result can.
"""

import numpy as np
import pandas as pd
import scipy  # It loads its parts on first use.

from wizard_agents.arena.intervals import ALPHA, Estimate
from wizard_env import Rules
from wizard_env.support.arrays import Bools, Floats

KINDS = ("bids", "cards")
PARTS = ("margin", *KINDS)

# The prior, from the players under `tuning` in benchmarks/rating.py. Points are in reward scales.
_RELATIVE_ERRORS = np.array([0.07, 0.03])  # the judge's in bids and cards, as shares of its figures
_DEPARTURE_ERRORS = np.array([0.02, 0.01])  # and for one departure; those of several add in squares
_STANDING = 0.02  # its deviation, as a share of the whole figure
# The mean and deviation of insight for each choice of card, and the share of players with those
_INSIGHTS = {(0.0005, 0.0009): 0.9, (0.007, 0.008): 0.1}
_RARE = 0.02  # A player that departs in a smaller share of its choices has less room for insight.
_FOUND = 0.7, 0.2  # the share of that insight which the rollouts find, and its deviation
_ROLLOUT_ERROR = 0.003  # for each departure in cards


def estimate(
    rounds: pd.DataFrame, rules: Rules, is_real: bool
) -> tuple[dict[str, Estimate], pd.DataFrame]:
    """The `PARTS` in points a game, and their means by hand size.

    Args:
        rounds: Rows from `rating.examine`.
        rules: Those of the games.
        is_real: Whether the games were played at the agent's table. If not, only the judge counts.
    """
    judged = rounds[[f"{kind}_judged" for kind in KINDS]].to_numpy(float)
    real = np.diff(rounds[["before", "after_bids", "real"]].to_numpy(float))
    terms = np.column_stack([judged, real - judged, rounds["before"], rounds["checked"]])
    seen = np.array([False, False, is_real, is_real, is_real, is_real and rounds["checked"].any()])
    weights = 1 / np.bincount(rounds["round"])[rounds["round"]]  # Each round counts once a game.
    means, noise = weights @ terms, _noise(terms, rounds, rules.reward_scale)

    # The standing is neither bids nor cards, and is shared between them as the judge's figure is.
    share = (abs(means[0]) + 1e-9) / (abs(means[:2]).sum() + 2e-9)
    parts = np.array([[1, 1, 1, 1, 1, 0], [1, 0, 1, 0, share, 0], [0, 1, 0, 1, 1 - share, 0]])
    priors = _priors(rounds, weights, rules.reward_scale)
    posteriors = [_posterior(means, noise, seen, *prior) for prior in priors]
    evidence, centres, spreads, slopes = map(np.array, zip(*posteriors, strict=True))
    chances = scipy.special.softmax(evidence + np.log(list(_INSIGHTS.values())))
    estimates = {
        name: _interval(chances, centres @ part, np.sqrt(part @ spreads @ part))
        for name, part in zip(PARTS, parts, strict=True)
    }

    # An estimate is linear in the rounds' terms, but for the prior's part, which goes by tricks.
    sizes = rounds["hand_size"].to_numpy()
    shares = weights[:, None] * terms @ (parts @ np.tensordot(chances, slopes, 1)).T
    rest = [estimates[name].mean for name in PARTS] - shares.sum(0)
    shares += np.outer(weights * sizes / (weights @ sizes), rest)
    return estimates, pd.DataFrame(shares, rounds["hand_size"], PARTS).groupby("hand_size").sum()


def _priors(rounds: pd.DataFrame, weights: Floats, scale: float) -> list[tuple[Floats, Floats]]:
    """The `[term]` means and `[term, term]` covariances, for each of the `_INSIGHTS`."""
    figures, departures, choices = (
        weights @ rounds[[f"{kind}_{name}" for kind in KINDS]].to_numpy(float)
        for name in ("judged", "departures", "choices")
    )
    errors = np.hypot(_RELATIVE_ERRORS * figures, _DEPARTURE_ERRORS * scale * np.sqrt(departures))
    standing = _STANDING * figures.sum()
    deviations = [0, 0, *errors, standing, _ROLLOUT_ERROR * scale * departures[1]]
    covariance = np.diag(np.square(deviations))

    room = scale * choices[1] * np.tanh(departures[1] / max(choices[1], 1) / _RARE)
    (found, missed), priors = _FOUND, []
    shows = np.array([0, 0, 0, 1, 0, found])  # how much of the insight each term has
    for insight, spread in room * np.array(list(_INSIGHTS)):
        wider = covariance + spread**2 * np.outer(shows, shows)
        wider[-1, -1] += missed**2 * (insight**2 + spread**2)
        priors.append((insight * shows, wider))
    return priors


def _posterior(
    means: Floats, noise: Floats, seen: Bools, expected: Floats, prior: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """Conditions a normal prior on the `seen` terms' means. The first two terms' prior is flat.

    Returns:
        The log-likelihood of those means, up to a constant; the posterior's `[term]` mean and
        `[term, term]` covariance; and the `[term, term]` slope of that mean in `means`.
    """
    is_flat = np.arange(len(means)) < len(KINDS)
    surprise, spread = (means - expected)[seen], (noise + prior)[seen][:, seen]
    # What the seen terms say about the judged ones is that their noise is correlated.
    links = np.where(is_flat[:, None], -noise, prior)[:, seen]
    gain = np.linalg.solve(spread, links.T).T
    centre = np.where(is_flat, means, expected) + gain @ surprise
    covariance = np.outer(is_flat, is_flat) * noise + prior - gain @ links.T
    slope = np.diag(is_flat) + gain @ np.eye(len(means))[seen]
    evidence = -(surprise @ np.linalg.solve(spread, surprise) + np.linalg.slogdet(spread)[1]) / 2
    return evidence, centre, covariance, slope


def _noise(terms: Floats, rounds: pd.DataFrame, scale: float) -> Floats:
    """[term, term] the covariance of the terms' means a game, from their spread between rounds."""
    numbers, games, sizes = (rounds[name].to_numpy() for name in ("round", "game", "hand_size"))
    counts = np.bincount(numbers)[numbers, None]
    # A round that only one game has is compared with the other rounds, trick for trick.
    by_round = pd.DataFrame(terms).groupby(numbers).transform("mean")
    centres = np.where(counts > 1, by_round, np.outer(sizes / sizes.sum(), terms.sum(0)))
    residuals = (terms - centres) / np.sqrt(counts * np.maximum(counts - 1, 1))
    covariance = residuals.T @ residuals
    # A player may be better in some games than in others, as a mixture is.
    by_game = np.square(pd.DataFrame(residuals[:, :2]).groupby(games).sum().to_numpy()).sum(0)
    covariance[:2, :2] += np.diag(np.maximum(by_game - np.diag(covariance)[:2], 0))
    # Few rounds or few departures may show no spread at all, so each term gets one more swing.
    swings = scale * np.array([0.25, 0.25, 1, 1, 1, 0.5])
    swings[:2] += np.abs(terms[:, :2]).mean(0)
    has_choices = rounds[[f"{kind}_choices" for kind in KINDS]].any().to_numpy()
    swings[:4] *= np.where(np.tile(has_choices, 2), 1, 1e-6)
    return covariance + np.diag(np.square(swings / counts.max()))


def _interval(chances: Floats, centres: Floats, deviations: Floats) -> Estimate:
    """The mean and the central interval of a mixture of normal distributions."""
    reach = np.abs(centres).max() + 10 * deviations.max()

    def quantile(share: float) -> float:
        def excess(x: float) -> float:
            return chances @ scipy.special.ndtr((x - centres) / deviations) - share

        return scipy.optimize.brentq(excess, -reach, reach)

    return Estimate(float(chances @ centres), quantile(ALPHA / 2), quantile(1 - ALPHA / 2))
