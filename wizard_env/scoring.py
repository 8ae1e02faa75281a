"""Points, wins, and the rewards that can be made of them."""

from typing import Literal

import numpy as np

from wizard_env._types import Bools, Floats, Ints

Reward = Literal["points", "margin", "bid", "win"]
Episode = Literal["game", "round"]


def points(bids: Ints, tricks: Ints) -> Ints:
    """A round's points: 20 and 10 a trick for an exact bid, else -10 a trick of difference."""
    bids = np.asarray(bids, np.int64)
    return np.where(bids == tricks, 20 + 10 * bids, -10 * np.abs(bids - tricks))


def made(points: Ints) -> Bools:
    """Whether a round with these points was a success: an exact bid, or no penalty in Extreme."""
    return points >= 0


def margins(scores: Ints) -> Floats:
    """[..., seat] each score less the mean of the others'."""
    players = scores.shape[-1]
    return (players * scores - scores.sum(-1, keepdims=True)) / (players - 1)


def win_shares(scores: Ints) -> Floats:
    """[..., seat] 1 for the highest score; k tied leaders get 1/k each."""
    leads = scores == scores.max(-1, keepdims=True)
    return leads / leads.sum(-1, keepdims=True)


def rewards(kind: Reward, paid: Ints, scores: Ints, done: Bools) -> Floats:
    """[table, seat] rewards for a round that `paid` points, from the totals and flags after it."""
    match kind:
        case "points":
            return paid.astype(np.float64)
        case "margin":
            return margins(paid)
        case "bid":
            return made(paid).astype(np.float64)
        case "win":
            return win_shares(scores) * done[:, None]
