"""What a seat sees: its own hand, the table, and the others' bids unless the rules hide them."""

import numpy as np

from wizard_env.cards import NO_BID, NO_CARD, PLAY
from wizard_env.engine.observation import observe_table
from wizard_env.engine.scalars import unwrapped
from wizard_env.engine.state import State
from wizard_env.games.base.layout import LAYOUT
from wizard_env.games.base.state import unpack
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints

_SLICES = LAYOUT.slices


def observe(state: State, rules: Rules, rows: Ints, seats: Ints) -> Ints:
    """[row, feature] what `seats` see at the tables `rows`, counting seats from the observer."""
    out, order = observe_table(state, rows, seats)
    (observers,) = unwrapped(order[:, 0])
    out[:, _SLICES["hand"]] = unpack(state.hands.ravel()[observers])
    if rules.bids != "open":
        hide_bids(out, state, rules, rows)
    if rules.clairvoyance:
        (single,) = (state.hand_size[rows] == 1).nonzero()
        others = unpack(state.hands.take(order[single, 1:]))
        shown = np.where(others.any(-1), others.argmax(-1), NO_CARD)
        out[:, _SLICES["shown"]][single, : rules.players - 1] = shown
        out[single[state.phase[rows[single]] < PLAY], _SLICES["hand"]] = 0
    return out


def hide_bids(out: Ints, state: State, rules: Rules, rows: Ints) -> Bools:
    """Blanks the others' bids in the `[row, feature]` observations `out`, while they are secret.

    Hidden bids are shown once all have bid, and delayed ones after the round's last card.
    Returns the `[row]` mask of the tables whose bids are still secret.
    """
    if rules.bids == "hidden":
        secret = state.bids[rows, state.dealer[rows]] == NO_BID  # the dealer bids last
    else:
        secret = state.plays[rows] < state.hand_size[rows] * rules.players
    out[:, state.layout.slices["bids"]][secret, 1:] = NO_BID
    return secret
