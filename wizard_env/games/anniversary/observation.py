"""What a seat sees in a game with special cards."""

import numpy as np

from wizard_env.cards import NO_CARD
from wizard_env.engine.observation import observe_table
from wizard_env.games.anniversary.cards import CARDS, MOST_REPEATS
from wizard_env.games.anniversary.layout import LAYOUT
from wizard_env.games.anniversary.state import AnniversaryState
from wizard_env.games.base.observation import hide_bids
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints

_SLICES = LAYOUT.slices
_PUBLIC = ("meanings", "first_turned", "given", "taken", "shifts", "werewolf", "witch", "clouds")


def observe(state: AnniversaryState, rules: Rules, rows: Ints, seats: Ints) -> Ints:
    out, order = observe_table(state, rows, seats, _PUBLIC)
    out[:, _SLICES["hand"]] = state.hands.reshape(-1, CARDS).take(order[:, 0], axis=0)

    # A passed card arrives only when all have chosen theirs.
    passed = state.passed.reshape(-1, MOST_REPEATS)
    arrived = np.arange(MOST_REPEATS) < state.passes[rows, None]
    out[:, _SLICES["passed"]] = passed.take(order[:, 0], axis=0)
    out[:, _SLICES["received"]] = np.where(arrived, passed.take(order[:, -1], axis=0), NO_CARD)

    if rules.bids != "open":
        secret = hide_bids(out, state, rules, rows)
        out[:, _SLICES["shifts"]][secret[:, None] & (out[:, _SLICES["clouds"]] != 0)] = 0
    return out
