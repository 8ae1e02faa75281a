"""What a seat sees of the round in play. Only the observation modules decide what is hidden."""

import numpy as np

from wizard_env import hands
from wizard_env._types import Ints
from wizard_env.cards import MAX_PLAYERS, NO_BID, NO_CARD, OVER, PLAY
from wizard_env.layout import LAYOUT
from wizard_env.rules import Rules
from wizard_env.state import State

_ZERO = np.zeros((), np.int8)
# players -> [observer, k] the seat k places to the observer's left
_CLOCKWISE = {p: np.add.outer(range(p), range(p)) % p for p in range(3, MAX_PLAYERS + 1)}


def observe(state: State, rules: Rules, rows: Ints, seats: Ints) -> Ints:
    """[row, feature] what `seats` see at the tables `rows`, counting seats from the observer."""
    (out, order), slices = observe_table(state, rows, seats), LAYOUT.slices
    out[:, slices["hand"]] = hands.unpack(state.hands.take(order[:, 0]))
    if rules.bids != "open":
        secret = state.phase[rows] < (PLAY if rules.bids == "hidden" else OVER)
        out[:, slices["bids"]][secret, 1:] = NO_BID
    if rules.clairvoyance:
        (single,) = (state.hand_size[rows] == 1).nonzero()
        others = hands.unpack(state.hands.take(order[single, 1:]))
        shown = np.where(others.any(-1), others.argmax(-1), NO_CARD)
        out[:, slices["shown"]][single, : rules.players - 1] = shown
        out[single[state.phase[rows[single]] < PLAY], slices["hand"]] = 0
    return out


def observe_table(
    state: State, rows: Ints, seats: Ints, also: tuple[str, ...] = ()
) -> tuple[Ints, Ints]:
    """[row, feature] with all that lies on the table, every bid, and the fields named in `also`.

    And [row, k] indices into flattened [table, seat] arrays, clockwise from the observer.
    """
    layout, count, (_, players, place) = state.layout, len(rows), state.places.shape
    at, slices = layout.at, layout.slices
    out = layout.blank.repeat(count, axis=0)
    out[:, at["players"]] = players
    out[:, at["round"]] = state.round[rows]
    out[:, at["hand_size"]] = state.hand_size[rows]
    hot = np.array([getattr(state, name)[rows] for name in layout.one_hot])  # [field, row]
    hot += layout.hot_zero + np.arange(0, count * layout.size, layout.size)
    out.ravel()[hot] = 1

    order = _CLOCKWISE[players].take(seats, axis=0) + (rows * players)[:, None]
    places = state.places.reshape(-1, place).take(order, axis=0)
    out[:, at["bids"] : at["bids"] + players * place] = places.reshape(count, players * place)
    for name in ("played", "history", "leaders", *also):
        values = getattr(state, name).take(rows, axis=0)
        out[:, slices[name] if values.ndim > 1 else at[name]] = values

    out[:, at["dealer"]] = state.dealer[rows]
    out[:, at["to_act"]] = state.seat[rows]
    out[:, at["winner"]] = state.winner[rows]
    numbers = slice(at["dealer"], slices["leaders"].stop)
    out[:, numbers] = count_from(out[:, numbers].copy(), seats, players)
    return out, order


def count_from(seats: Ints, origin: Ints, players: int) -> Ints:
    """[row, any] int8 seat numbers, renumbered so that each row's `origin` is 0. NO_SEAT stays."""
    shifted = seats - origin.astype(np.int8)[:, None]
    # Several times faster than `%` and `where`, which numpy does not vectorise for bytes.
    shifted += (shifted < _ZERO) * np.int8(players)
    return shifted | -(seats < _ZERO).view(np.int8)
