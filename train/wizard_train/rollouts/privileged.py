"""What no seat may know, for critics and auxiliary losses. It never enters a `Batch`.

Seats are numbered clockwise from the one that decides, which is 0. There are always six, so that
one critic fits every table size.
"""

from collections.abc import Sequence

import numpy as np

from wizard_env import NO_BID, Tables
from wizard_env.cards import MAX_PLAYERS
from wizard_env.support.arrays import Ints

# By the field of `Tables.privileged`, the value for the seats that a smaller table lacks
PRIVILEGED = {
    "hands": 0,  # [decision, seat, card] the copies held
    "bids": NO_BID,  # [decision, seat] secret ones too
}


def privileged_inputs(tables: Tables, rows: Ints, names: Sequence[str]) -> dict[str, Ints]:
    """The named inputs for the decisions that are due at the tables `rows`."""
    if not names:
        return {}
    truth, players, inputs = tables.privileged(rows), tables.rules.players, {}
    clockwise = np.arange(len(rows))[:, None], (tables.seat[rows, None] + range(players)) % players
    for name in names:
        values = getattr(truth, name)
        inputs[name] = np.full((len(rows), MAX_PLAYERS, *values.shape[2:]), PRIVILEGED[name], "i1")
        inputs[name][:, :players] = values[clockwise]
    return inputs
