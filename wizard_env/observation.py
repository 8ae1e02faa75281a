"""What a seat sees of the round in play. This is the only module that decides what is hidden."""

import numpy as np

from wizard_env import hands
from wizard_env._types import Ints
from wizard_env.cards import MAX_PLAYERS, NO_BID, NO_CARD, OVER, PLAY
from wizard_env.layout import LOW, ONE_HOT, SIZE, SLICES
from wizard_env.rules import Rules
from wizard_env.state import PLACE, State

_AT = {name: columns.start for name, columns in SLICES.items()}
_BLANK = np.where(LOW == -1, LOW, 0)[None]  # "nothing" is -1 in the fields that have one
_HOT_ZERO = np.array([[_AT[name] - first] for name, first in ONE_HOT.items()])  # value 0's column
_SEAT_NUMBERS = slice(_AT["dealer"], SLICES["leaders"].stop)
_ZERO = np.zeros((), np.int8)
# players -> [observer, k] the seat k places to the observer's left
_CLOCKWISE = {p: np.add.outer(range(p), range(p)) % p for p in range(3, MAX_PLAYERS + 1)}


def observe(state: State, rules: Rules, rows: Ints, seats: Ints) -> Ints:
    """[row, feature] what `seats` see at the tables `rows`, counting seats from the observer."""
    count, players = len(rows), rules.players
    out = _BLANK.repeat(count, axis=0)
    out[:, _AT["players"]] = players
    out[:, _AT["round"]] = state.round[rows]
    out[:, _AT["hand_size"]] = state.hand_size[rows]
    hot = np.array([getattr(state, name)[rows] for name in ONE_HOT])  # [field, row]
    hot += _HOT_ZERO + np.arange(0, count * SIZE, SIZE)
    out.ravel()[hot] = 1

    # [row, k] indices into flattened [table, seat] arrays, clockwise from the observer
    order = _CLOCKWISE[players].take(seats, axis=0) + (rows * players)[:, None]
    out[:, SLICES["hand"]] = hands.unpack(state.hands.take(order[:, 0]))
    out[:, SLICES["played"]] = state.played.take(rows, axis=0)
    places = state.places.view(np.int64).take(order).view(np.int8)
    out[:, _AT["bids"] : _AT["bids"] + players * PLACE] = places
    out[:, SLICES["history"]] = state.history.take(rows, axis=0)

    out[:, _AT["dealer"]] = state.dealer[rows]
    out[:, _AT["to_act"]] = state.seat[rows]
    out[:, _AT["winner"]] = state.winner[rows]
    out[:, SLICES["leaders"]] = state.leaders.take(rows, axis=0)
    out[:, _SEAT_NUMBERS] = count_from(out[:, _SEAT_NUMBERS].copy(), seats, players)

    if rules.bids != "open":
        secret = state.phase[rows] < (PLAY if rules.bids == "hidden" else OVER)
        out[:, SLICES["bids"]][secret, 1:] = NO_BID
    if rules.clairvoyance:
        (single,) = (state.hand_size[rows] == 1).nonzero()
        others = hands.unpack(state.hands.take(order[single, 1:]))
        shown = np.where(others.any(-1), others.argmax(-1), NO_CARD)
        out[:, SLICES["shown"]][single, : players - 1] = shown
        out[single[state.phase[rows[single]] < PLAY], SLICES["hand"]] = 0
    return out


def count_from(seats: Ints, origin: Ints, players: int) -> Ints:
    """[row, any] int8 seat numbers, renumbered so that each row's `origin` is 0. NO_SEAT stays."""
    shifted = seats - origin.astype(np.int8)[:, None]
    # Several times faster than `%` and `where`, which numpy does not vectorise for bytes.
    shifted += (shifted < _ZERO) * np.int8(players)
    return shifted | -(seats < _ZERO).view(np.int8)
