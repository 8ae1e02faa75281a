"""Determinizations of a view, as tables to play on. They are called *worlds* for short.

A world is a deal of the hidden cards that the seat cannot tell from the real one, with the moves
so far made on it. Perfect-information Monte Carlo search averages over them.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from wizard_env.cards import BID, FIRST_BID, FIRST_TRUMP, NO_BID, NO_CARD, OVER, TRUMP, is_card_play
from wizard_env.determinization import sampling
from wizard_env.engine import rng
from wizard_env.engine.deals import Dealt, hand_format
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.checks import check_int
from wizard_env.support.errors import WizardError
from wizard_env.tables import MAX_TABLES, Tables
from wizard_env.view import View

Bidder = Callable[[View, Floats], Ints]


def resample(view: View, worlds: int, noise: ArrayLike, bidder: Bidder | None = None) -> Tables:
    """Draws determinizations: tables at which the view's seat would see just what it sees now.

    Args:
        view: What a seat knows, at one or more tables of the base game.
        worlds: How many to draw for each table. Every deal that fits is equally likely.
        noise: A number in [0, 1), or one for each table, that decides which are drawn.
        bidder: An agent's `act`, which makes anew the bids that the rules hide. Without it,
            they are an even share of the tricks.

    Returns:
        `worlds` tables in a row for each table of `view`. They end with the round.
    """
    tables = deal_worlds(view, worlds, noise)
    for _ in retrace(tables, view, bidder):
        pass
    return tables


def deal_worlds(view: View, worlds: int, noise: ArrayLike) -> Tables:
    """The worlds of `resample`, before the round's first move."""
    require_feature(view.rules, "determinization", "resampling")
    worlds = check_int("worlds", worlds, 1, MAX_TABLES)
    check_int("the number of worlds in all", worlds * len(view), 1, MAX_TABLES)
    if (view.phase == OVER).any():
        raise WizardError("a game that is over has no worlds")
    draws = np.asarray(noise)
    numeric = draws.shape in ((), (len(view),)) and draws.dtype.kind in "fiu"
    if not numeric or not ((draws >= 0) & (draws < 1)).all():
        raise WizardError(f"noise is a number in [0, 1), or one for each table, not {noise!r}")
    bits = rng.spread(np.broadcast_to(draws, len(view)), worlds)

    rows = np.arange(len(view)).repeat(worlds)
    held = _known_cards(view)
    held = held[rows] + sampling.deal(view, view.hand_size[:, None] - held.sum(-1), bits)
    hands, reserve = hand_format(view.rules).pack(held), np.zeros((len(rows), 0), np.int64)
    dealt = Dealt(view.dealer[rows], view.hand_size[rows], hands, view.turned[rows], reserve)
    keys = rng.draw(rng.stream_key("noise", "worlds"), bits.ravel())
    return Tables.from_view(view, rows, dealt, keys)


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
    origin = np.arange(len(view)).repeat(len(tables) // len(view))
    goal = np.array([view.phase, view.to_act, view.plays])[:, origin]
    while True:
        now = np.array([tables.phase, tables.seat, tables.plays])
        if not (rows := (now != goal).any(0).nonzero()[0]).size:
            return
        seen, (phase, seat, plays) = origin[rows], now[:, rows]
        bids = view.bids[seen, seat]
        calls = np.where(phase == TRUMP, FIRST_TRUMP + view.trump[seen], FIRST_BID + bids)
        actions = np.where(is_card_play(phase), view.history[seen, plays], calls)
        if (secret := (phase == BID) & (bids == NO_BID)).any():
            asked = rows[secret]
            actions[secret] = (bidder or _even_share)(tables.view(asked), tables.noise()[asked])
        yield rows[~secret], actions[~secret]
        tables.step(actions, where=rows)


def _even_share(view: View, noise: Floats) -> Ints:
    return FIRST_BID + np.rint(view.hand_size / view.rules.players).astype(np.int64)
