"""What lies open on the table. Each game's `observation.py` adds the hand, and hides the rest."""

import numpy as np

from wizard_env.cards import MAX_PLAYERS
from wizard_env.engine.state import State
from wizard_env.support.arrays import Ints

_ZERO = np.zeros((), np.int8)
# players -> [observer, k] the seat k places to the observer's left
_CLOCKWISE = {p: np.add.outer(range(p), range(p)) % p for p in range(3, MAX_PLAYERS + 1)}


def observe_table(
    state: State, rows: Ints, seats: Ints, also: tuple[str, ...] = ()
) -> tuple[Ints, Ints]:
    """Returns `[row, feature]` observations, and where to find each observer's neighbours.

    The observations hold all that lies on the table, every bid, and the state's fields named in
    `also`. Entry `[row, k]` of the second array is the index, in a flattened `[table, seat]`
    array, of the seat k places to the observer's left.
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
