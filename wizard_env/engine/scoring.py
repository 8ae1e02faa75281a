"""Who won and by how much, and the kinds of reward that can be made of a game's points."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from wizard_env.support.arrays import Floats, Ints

Reward = Literal["points", "margin", "bid", "win"]
Episode = Literal["game", "round"]


def margins(scores: Ints) -> Floats:
    """[..., seat] each score less the mean of the others'."""
    players = scores.shape[-1]
    return (players * scores - scores.sum(-1, keepdims=True)) / (players - 1)


def win_shares(scores: Ints) -> Floats:
    """[..., seat] 1 for the highest score; k tied leaders get 1/k each."""
    leads = scores == scores.max(-1, keepdims=True)
    return leads / leads.sum(-1, keepdims=True)


def winners(scores: Sequence[int] | Ints) -> list[int]:
    """The seats that share the win, given one table's totals."""
    return win_shares(np.asarray(scores)).nonzero()[0].tolist()
