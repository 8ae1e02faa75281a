"""The base game's encoder, which sorts the suits and then describes tables and choices."""

import numpy as np

from wizard_agents.counting.base import Count
from wizard_agents.features.canonical_v1 import base_choices, base_table
from wizard_agents.features.layout import Encoder
from wizard_env import NO_SUIT, View
from wizard_env.cards import (
    RANKS,
)
from wizard_env.support.arrays import Array, Floats, Ints


def encode(view: View, rows: Ints, actions: Ints) -> tuple[list[Array], Floats]:
    return describe(Count(view), rows, actions)


def describe(count: Count, rows: Ints, actions: Ints) -> tuple[list[Array], Floats]:
    """`encode` from a count, so that a game with special cards can pass its stand-ins."""
    # Suits are sorted by these bits: trump, length, the ranks held, and the ranks unseen.
    holding = (
        count.own_ranks.length << 2 * RANKS
        | count.own_ranks.bits << RANKS
        | count.unseen_ranks.bits
    )[:, :-1]
    holding |= (np.arange(NO_SUIT) == count.trump[:, None]).astype(np.int64) << 3 * RANKS
    suits = (-holding).argsort(1, kind="stable")  # [table, place] the suit there
    places = np.full((len(count.view), NO_SUIT + 1), NO_SUIT)  # [table, suit] its place
    places[count.tables[:, None], suits] = np.arange(NO_SUIT)

    return base_table.encode(count, suits, places), base_choices.encode(
        count, places, rows, actions
    )


ENCODER = Encoder(base_table.FIELDS, base_choices.FIELDS, base_table.OPTIONAL.size, encode)
