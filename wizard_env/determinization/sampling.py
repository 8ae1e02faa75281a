"""Dealing the cards that a seat has not seen, with every deal that fits the voids equally likely.

Seats with voids are dealt first, a card at a time, by the number of ways in which each choice can
be completed. No deal is ever rejected, so the time does not depend on how few of them fit.
"""

import numpy as np

from wizard_env.cards import CARDS, NO_SUIT, SUIT_OF
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.support.errors import WizardError
from wizard_env.view import View


def deal(view: View, room: Ints, bits: Array) -> Ints:
    """[table and world, seat, card] copies that fill each `[table, seat]` `room`.

    `bits` are `[table, world]` random bits.
    """
    count, worlds = bits.shape
    held: Ints = np.zeros((count, worlds, view.rules.players, CARDS), np.int8)
    lacks = np.insert(view.voids, NO_SUIT, False, axis=2)[..., SUIT_OF[:CARDS]]
    bound = (lacks & (view.unseen > 0)[:, None]).any(-1) & (room > 0)  # [table, seat]
    for row in np.flatnonzero(bound.any(1)):
        seats, cards = bound[row].nonzero()[0], np.repeat(np.arange(CARDS), view.unseen[row])
        # Inverted, so that these draws have nothing in common with the shuffle's.
        draws = rng.uniform(rng.draw(~bits[row], np.arange(len(cards))[:, None]))
        takers = _place(~lacks[row, seats][:, cards].T, room[row, seats], draws)
        card, world = (takers < len(seats)).nonzero()
        np.add.at(held[row], (world, seats[takers[card, world]], cards[card]), 1)

    rest = (view.unseen[:, None] - held.sum(2, dtype=np.int8)).reshape(-1, CARDS)
    held = held.reshape(count * worlds, -1, CARDS)
    _shuffle_into(held, rest, (room * ~bound).repeat(worlds, axis=0), view.rules.deck, bits.ravel())
    return held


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
