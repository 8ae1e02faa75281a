"""Worlds: deals that a seat cannot tell from the real one, as tables to play on."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from wizard_env import editions, hands, hidden, streams
from wizard_env._types import Floats, Ints
from wizard_env.cards import BID, FIRST_BID, FIRST_TRUMP, NO_BID, NO_CARD, OVER, TRUMP
from wizard_env.deals import Dealt, Stack
from wizard_env.errors import WizardError, check_int
from wizard_env.tables import MAX_TABLES, Tables
from wizard_env.view import View

Bidder = Callable[[View, Floats], Ints]


def resample(view: View, worlds: int, noise: ArrayLike, bidder: Bidder | None = None) -> Tables:
    """`worlds` tables in a row for each table of `view`, which show its seat that same view.

    Every deal that fits is equally likely, and `noise`, a number in [0, 1) for each table, decides
    which are drawn. They end with the round. Bids that the rules hide are made anew by `bidder`,
    an agent's `act`, and are otherwise an even share of the tricks.
    """
    tables = deal_worlds(view, worlds, noise)
    for _ in retrace(tables, view, bidder):
        pass
    return tables


def deal_worlds(view: View, worlds: int, noise: ArrayLike) -> Tables:
    """The worlds of `resample`, before the round's first move."""
    editions.require_base(view.rules, "resampling")
    worlds = check_int("worlds", worlds, 1, MAX_TABLES)
    check_int("the number of worlds in all", worlds * len(view), 1, MAX_TABLES)
    if (view.phase == OVER).any():
        raise WizardError("a game that is over has no worlds")
    draws = np.asarray(noise)
    numeric = draws.shape in ((), (len(view),)) and draws.dtype.kind in "fiu"
    if not numeric or not ((draws >= 0) & (draws < 1)).all():
        raise WizardError(f"noise is a number in [0, 1), or one for each table, not {noise!r}")
    bits = streams.spread(np.broadcast_to(draws, len(view)), worlds)

    rows = np.arange(len(view)).repeat(worlds)
    held = _known_cards(view)
    held = held[rows] + hidden.deal(view, view.hand_size[:, None] - held.sum(-1), bits)
    turned, spare = view.turned[rows], np.full(len(rows), NO_CARD)
    dealt = Dealt(view.dealer[rows], view.hand_size[rows], hands.pack(held), turned, spare)
    number = view.round[rows]
    stack = Stack(dealt, np.arange(len(rows)) - number)
    tables = Tables._from_stack(stack, view.rules, number, number, view.scores[rows])
    tables._noise_keys = streams.draw(streams.stream_key("noise", "worlds"), bits.ravel())
    state = tables._game.state
    state.sheet_bids, state.sheet_tricks = view.sheet_bids[rows], view.sheet_tricks[rows]
    state.sheet_points = view.sheet_points[rows]
    return tables


def _known_cards(view: View) -> Ints:
    """[table, seat, card] the copies that each seat is known to have been dealt."""
    held = np.zeros((len(view), view.rules.players, view.hand.shape[1]), np.int8)
    held[np.arange(len(view)), view.seat] = view.hand
    rows, seats = (view.shown != NO_CARD).nonzero()
    held[rows, seats, view.shown[rows, seats]] = 1
    rows, plays = (view.history != NO_CARD).nonzero()
    np.add.at(held, (rows, view.history_seats[rows, plays], view.history[rows, plays]), 1)
    return held


def retrace(tables: Tables, view: View, bidder: Bidder | None) -> Iterator[tuple[Ints, Ints]]:
    """Makes the moves of `view` on its `deal_worlds`.

    Before each step it yields the tables at which a move is made that the seat saw, and the moves.
    """
    state, origin = tables._game.state, np.arange(len(view)).repeat(len(tables) // len(view))
    now = np.array([view.phase, view.to_act, view.plays])[:, origin]
    while (rows := (now != [state.phase, state.seat, state.plays]).any(0).nonzero()[0]).size:
        seen, phase = origin[rows], state.phase[rows]
        bids = view.bids[seen, state.seat[rows]]
        calls = np.where(phase == TRUMP, FIRST_TRUMP + view.trump[seen], FIRST_BID + bids)
        actions = np.where(phase <= BID, calls, view.history[seen, state.plays[rows]])
        if (secret := (phase == BID) & (bids == NO_BID)).any():
            asked = rows[secret]
            actions[secret] = (bidder or _even_share)(tables.view(asked), tables.noise()[asked])
        yield rows[~secret], actions[~secret]
        tables.step(actions, where=rows)


def _even_share(view: View, noise: Floats) -> Ints:
    return FIRST_BID + np.rint(view.hand_size / view.rules.players).astype(np.int64)
