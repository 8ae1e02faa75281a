"""The order in which the canonical features, of every version, see the suits and the cards.

Whatever is set beside those features, such as a target to predict, must be in this order too.
Otherwise two positions with equal features would have different targets.
"""

from typing import cast

import numpy as np

from wizard_agents.counting.base import count_cards
from wizard_agents.counting.specials import SpecialCount
from wizard_agents.features.canonical_v1 import base, extreme
from wizard_env import View, cards, games
from wizard_env.games.anniversary.view import AnniversaryView
from wizard_env.games.extreme import cards as extreme_cards
from wizard_env.support.arrays import Ints


def suit_order(view: View) -> Ints:
    """[table, place] the suit at each place: trump first, and then by what the seat holds."""
    if view.rules.spec is games.EXTREME:
        return extreme.sorted_suits(view)
    if view.rules.spec is games.ANNIVERSARY:
        return base.sorted_suits(SpecialCount(cast(AnniversaryView, view)).stand_ins)
    return base.sorted_suits(count_cards(view))


def card_order(view: View) -> Ints:
    """[table, position] the card at each position of the features' field `hand`.

    The suits are in `suit_order`. Each has the cards that the seat holds or has not seen, from the
    highest down, and then its other cards. Cards without a suit follow, at their own numbers.
    """
    suits = suit_order(view)[:, :, None]
    ranks = extreme_cards.RANKS if view.rules.spec is games.EXTREME else cards.RANKS
    downwards = suits * ranks + np.arange(ranks)[::-1]  # [table, place, rank]
    tables = np.arange(len(view))[:, None, None]
    is_gone = (view.hand + view.unseen)[tables, downwards] == 0
    suited = np.take_along_axis(downwards, is_gone.argsort(2, kind="stable"), 2)
    order = np.tile(np.arange(view.hand.shape[1]), (len(view), 1))
    order[:, : suits.shape[1] * ranks] = suited.reshape(len(view), suits.shape[1] * ranks)
    return order
