"""A belief model: a seat that still needs many tricks holds the Wizards and the high trumps.

wizard beliefs examples/belief_model.py:model
"""

import numpy as np
from numpy.typing import NDArray

from wizard_agents import advice
from wizard_env import NO_BID, View
from wizard_env.cards import CARDS, JESTER, RANK_OF, RANKS, SUIT_OF, WIZARD


def model(view: View, weight: float = 3.0) -> NDArray[np.float64]:
    """[table, seat, card] expected copies. The lab scales them to fit the hand sizes and voids."""
    height = RANK_OF[:CARDS] / RANKS
    is_trump = view.trump[:, None] == SUIT_OF[:CARDS]
    strength = np.where(is_trump, 0.3 + 0.5 * height, 0.3 * height**3)  # [table, card]
    strength[:, WIZARD], strength[:, JESTER] = 1, 0

    left = np.maximum(view.hand_size - view.tricks.sum(1), 1)[:, None]
    need = np.clip((view.bids - view.tricks) / left, 0, 1)  # [table, seat] tricks for each card
    surplus = np.where(view.bids == NO_BID, 0, need - 1 / view.rules.players)
    tilt = np.exp(weight * surplus[:, :, None] * (strength[:, None] - 0.2))
    return advice.beliefs(view, "counting") * tilt
