"""What no seat may know, for critics and auxiliary losses. It never enters a `Batch`.

Seats are numbered clockwise from the one that decides, which is 0. There are always six, so that
one critic fits every table size.
"""

from collections.abc import Sequence

import numpy as np

from wizard_agents.features import card_order
from wizard_env import NO_BID, Tables
from wizard_env.cards import MAX_PLAYERS
from wizard_env.support.arrays import Ints

# By name, the value for the seats that a smaller table lacks
PRIVILEGED = {
    "hands": 0,  # [decision, seat, card] the copies held, by the cards' numbers
    "canonical_hands": 0,  # [decision, seat, position] the same, in the features' `card_order`
    "bids": NO_BID,  # [decision, seat] secret ones too
}


def privileged_inputs(tables: Tables, rows: Ints, names: Sequence[str]) -> dict[str, Ints]:
    """The named inputs for the decisions that are due at the tables `rows`."""
    if not names:
        return {}
    truth, players, inputs = tables.privileged(rows), tables.rules.players, {}
    seats = (tables.seat[rows, None] + np.arange(players)) % players
    clockwise = np.arange(len(rows))[:, None], seats
    for name in names:
        if name == "canonical_hands":
            values = np.take_along_axis(truth.hands, card_order(tables.view(rows))[:, None], 2)
        else:
            values = getattr(truth, name)
        inputs[name] = np.full((len(rows), MAX_PLAYERS, *values.shape[2:]), PRIVILEGED[name], "i1")
        inputs[name][:, :players] = values[clockwise]
    return inputs
