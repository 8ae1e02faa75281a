"""Determinization: drawing deals that fit all that one seat has seen, for search to play on.

Each is called a *world*: a deal of the hidden cards that the seat cannot tell from the real one,
with the moves so far made on it. Perfect-information Monte Carlo search averages over them.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wizard_env import cards as base
from wizard_env.cards import BID, CARDS, FIRST_BID, FIRST_TRUMP, NO_BID, NO_CARD, OVER, TRUMP
from wizard_env.engine import rng
from wizard_env.engine.deals import Stack
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.support.errors import WizardError, check_int
from wizard_env.tables import MAX_TABLES, Tables, tables_on
from wizard_env.view import View

Bidder = Callable[[View, Floats], Ints]


class Unknowns(NamedTuple):
    """What a view leaves open about the hands."""

    room: Ints  # [table, seat] how many cards it holds that the observer has not seen
    allowed: Bools  # [table, seat, card] whether the card may be one of those


def unknowns(view: View) -> Unknowns:
    room = view.hand_size[:, None] - _known_cards(view).sum(-1)
    lacks = np.insert(view.voids, base.NO_SUIT, False, axis=2)[..., base.SUIT_OF[:CARDS]]
    return Unknowns(room, ~lacks & (view.unseen > 0)[:, None] & (room > 0)[..., None])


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
    return retraced(deal_worlds(view, worlds, noise), view, bidder)


def deal_worlds(view: View, worlds: int, noise: ArrayLike) -> Tables:
    """The worlds of `resample`, before the round's first move."""
    bits = world_bits(view, worlds, noise)
    return worlds_with(view, deal_unseen(view, bits), bits)


def world_bits(view: View, worlds: int, noise: ArrayLike) -> Array:
    """[table, world] the random bits of each world. It checks the arguments of `resample`."""
    require_feature(view.rules, "determinization", "resampling")
    worlds = check_int("worlds", worlds, 1, MAX_TABLES)
    check_int("the number of worlds in all", worlds * len(view), 1, MAX_TABLES)
    if (view.phase == OVER).any():
        raise WizardError("a game that is over has no worlds")
    draws = np.asarray(noise)
    numeric = draws.shape in ((), (len(view),)) and draws.dtype.kind in "fiu"
    if not numeric or not ((draws >= 0) & (draws < 1)).all():
        raise WizardError(f"noise is a number in [0, 1), or one for each table, not {noise!r}")
    return rng.spread(np.broadcast_to(draws, len(view)), worlds)


def worlds_with(view: View, unseen: Ints, bits: Array) -> Tables:
    """Tables before the first move, with these `[table, world, seat, card]` unseen copies."""
    rows = np.arange(len(view)).repeat(bits.shape[1])
    held = np.concatenate(_known_cards(view)[:, None] + unseen)
    cards = view.dealer[rows], view.hand_size[rows], held, view.turned[rows]
    keys = rng.draw(rng.stream_key("noise", "worlds"), bits.ravel())
    tables = tables_on(
        Stack.of_rounds(view.rules, view.round[rows], *cards), view.scores[rows], keys
    )
    tables.fill_sheet(view.sheet_bids[rows], view.sheet_tricks[rows], view.sheet_points[rows])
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
    origin = np.arange(len(view)).repeat(len(tables) // len(view))
    goal = np.array([view.phase, view.to_act, view.plays])[:, origin]
    while True:
        now = np.array([tables.phase, tables.seat, tables.plays])
        if not (rows := (now != goal).any(0).nonzero()[0]).size:
            return
        seen, (phase, seat, plays) = origin[rows], now[:, rows]
        bids = view.bids[seen, seat]
        calls = np.where(phase == TRUMP, FIRST_TRUMP + view.trump[seen], FIRST_BID + bids)
        actions = np.where(base.is_card_play(phase), view.history[seen, plays], calls)
        if (secret := (phase == BID) & (bids == NO_BID)).any():
            asked = rows[secret]
            actions[secret] = (bidder or _even_share)(tables.view(asked), tables.noise()[asked])
        yield rows[~secret], actions[~secret]
        tables.step(actions, where=rows)


def retraced(tables: Tables, view: View, bidder: Bidder | None) -> Tables:
    """The same `tables`, after all of `retrace`."""
    for _ in retrace(tables, view, bidder):
        pass
    return tables


def _even_share(view: View, noise: Floats) -> Ints:
    return FIRST_BID + np.rint(view.hand_size / view.rules.players).astype(np.int64)


def deal_unseen(view: View, bits: Array) -> Ints:
    """[table, world, seat, card] copies of the unseen cards that fill the hands.

    Every deal that fits the voids is equally likely, given `[table, world]` random `bits`. Seats
    with voids are dealt first, a card at a time, by the number of ways in which each choice can be
    completed. No deal is ever rejected, so the time does not depend on how few of them fit.
    """
    (count, worlds), (room, allowed) = bits.shape, unknowns(view)
    held: Ints = np.zeros((count, worlds, view.rules.players, CARDS), np.int8)
    bound = (~allowed & (view.unseen > 0)[:, None]).any(-1) & (room > 0)  # [table, seat]
    for row in np.flatnonzero(bound.any(1)):
        seats, cards = bound[row].nonzero()[0], np.repeat(np.arange(CARDS), view.unseen[row])
        # Inverted, so that these draws have nothing in common with the shuffle's.
        draws = rng.uniform(rng.draw(~bits[row], np.arange(len(cards))[:, None]))
        takers = _place(allowed[row, seats][:, cards].T, room[row, seats], draws)
        card, world = (takers < len(seats)).nonzero()
        np.add.at(held[row], (world, seats[takers[card, world]], cards[card]), 1)

    rest = (view.unseen[:, None] - held.sum(2, dtype=np.int8)).reshape(-1, CARDS)
    held = held.reshape(count * worlds, -1, CARDS)
    _shuffle_into(held, rest, (room * ~bound).repeat(worlds, axis=0), view.rules.deck, bits.ravel())
    return held.reshape(count, worlds, -1, CARDS)


def _place(allowed: Bools, room: Ints, draws: Floats) -> Ints:
    """[card, world] the seat that takes each card, or one past the last if none of them does.

    `allowed` is `[card, seat]`, and `room` is what each seat must take.
    """
    # A state is the seats' remaining room as one number, whose digits run from -1 to the room.
    strides = np.cumprod([1, *(room[:-1] + 2)])
    states = np.arange(np.prod(room + 2))
    overfull = (states[:, None] // strides % (room + 2) == 0).any(1)
    ways = np.zeros((len(allowed) + 1, len(states)))  # [card, state] to place the cards from here
    ways[-1, strides.sum()] = 1
    for card in reversed(range(len(allowed))):
        ways[card] = ways[card + 1]
        for stride in strides[allowed[card]]:
            ways[card, stride:] += ways[card + 1, :-stride]
        ways[card, overfull] = 0
    if not ways[0, -1]:
        raise WizardError("no deal fits this view's voids")

    steps, state = np.append(strides, 0), np.full(draws.shape[1], states[-1])
    takers = np.zeros(draws.shape, np.int64)
    for card, may_take in enumerate(np.insert(allowed, len(room), True, axis=1)):
        running = (ways[card + 1][state - steps[:, None]] * may_take[:, None]).cumsum(0)
        takers[card] = (running > draws[card] * running[-1]).argmax(0)
        state -= steps[takers[card]]
    return takers


def _shuffle_into(held: Ints, rest: Ints, room: Ints, deck: Ints, bits: Array) -> None:
    """Shuffles whole decks, and deals those cards that are among the `[table, card]` `rest`."""
    cards = np.repeat(np.arange(CARDS), deck)
    copy = np.arange(len(cards)) - np.searchsorted(cards, cards)
    order = rng.permutations(bits, len(cards))
    free = copy[order] < np.take_along_axis(rest, cards[order], 1)
    seat = (free.cumsum(1)[..., None] > room.cumsum(1)[:, None]).sum(-1)  # [table, place]
    rows, places = (free & (seat < room.shape[1])).nonzero()
    np.add.at(held, (rows, seat[rows, places], cards[order[rows, places]]), 1)
