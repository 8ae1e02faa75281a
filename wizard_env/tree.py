"""One round as a game tree, in which chance deals a card at a time and the seats then move.

A *history* is a path from the root: the cards in the order dealt, and then the actions. Chance
deals one hand after another, and turns a card last. It deals each hand in ascending order, so
that a deal has one history and not one for every order of its cards.

The last seat deals. A seat's number is therefore its place in the order of bidding.
"""

from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from wizard_env.cards import MAX_COPIES, MAX_DECK, NO_CARD
from wizard_env.engine.deals import Stack, turns_a_card
from wizard_env.engine.scoring import margins
from wizard_env.rules import Rules
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import WizardError
from wizard_env.tables import Tables, tables_on

Payoff = Literal["points", "margin"]
"""What a leaf pays a seat: the round's points, or those less the mean of the others'."""

# [k, n] the ways to choose k of n cards
_CHOOSE = np.array([[comb(n, k) for n in range(MAX_DECK + 1)] for k in range(MAX_DECK + 1)], float)


@dataclass(frozen=True)
class GameTree:
    """The tree of one round of a game that supports determinization."""

    rules: Rules
    round: int = 1  # its number in the schedule, from 1
    scores: tuple[int, ...] = ()  # the seats' totals before it; by default 0

    @cached_property
    def hand_size(self) -> int:
        return self.rules.hand_sizes[self.round - 1]

    @cached_property
    def held(self) -> int:
        """The cards in all hands."""
        return self.rules.players * self.hand_size

    @cached_property
    def deal_length(self) -> int:
        """The chance nodes on every path: one for each card held, and one for a turned card."""
        return self.held + int(turns_a_card(self.rules, np.array(self.hand_size)))

    @cached_property
    def most_moves(self) -> int:
        """The most actions that can follow the deal."""
        return self.rules.spec.state.most_moves(self.hand_size, self.rules.players)

    @cached_property
    def deck(self) -> Ints:
        """[card] the copies of each card."""
        return self.rules.deck.astype(np.int64)

    def next_card(self, cards: Ints) -> Floats:
        """[row, card] the probability that each card is dealt next, after `[row, place]` cards."""
        place, kinds = cards.shape[1], np.arange(len(self.deck))
        start = place - place % self.hand_size  # of the hand that is being dealt
        later = start + self.hand_size - place - 1 if place < self.held else 0
        pool = self.deck - self._count(cards[:, :start])
        higher = pool.sum(1, keepdims=True) - pool.cumsum(1)
        last = cards[:, start:].max(1, initial=NO_CARD, keepdims=True)
        copies = (cards[:, start:] == last).sum(1, keepdims=True)

        # A shuffle makes all sets of physical cards equally likely. So count the hands that go on
        # with each card: they have `more` further copies of it, and otherwise higher cards.
        needed = np.where(kinds == last, copies + 1, 1)
        hands = np.zeros(pool.shape)
        for more in range(min(later + 1, MAX_COPIES)):
            hands += _CHOOSE[needed + more, pool] * _CHOOSE[later - more].take(higher)
        # A hand that goes on with a higher card has no further copies of the last one.
        so_far = _CHOOSE[copies, np.take_along_axis(pool, last, 1)]
        hands *= (kinds == last) + (kinds > last) * so_far
        return hands / hands.sum(1, keepdims=True)

    def start(self, cards: Ints, noise_keys: ArrayLike = 0) -> Tables:
        """Tables before their first move, for whole `[table, place]` deals."""
        count, players = len(cards), self.rules.players
        hands = self._count(cards[:, : self.held].reshape(-1, self.hand_size))
        face_up = cards[:, self.held] if self.deal_length > self.held else NO_CARD
        rounds, dealer, size, turned = (
            np.full(count, value, np.int64)
            for value in (self.round, players - 1, self.hand_size, face_up)
        )
        held = hands.reshape(count, players, -1)
        stack = Stack.of_rounds(self.rules, rounds, dealer, size, held, turned)
        return tables_on(stack, np.full((count, players), self.scores or 0), noise_keys)

    def replay(self, histories: Ints, noise_keys: ArrayLike = 0) -> Tables:
        """The tables after `[table, place]` histories, which may be padded with -1."""
        tables = self.start(histories[:, : self.deal_length], noise_keys)
        for actions in histories[:, self.deal_length :].T:
            (rows,) = (actions >= 0).nonzero()
            tables.step(actions[rows], rows)
        return tables

    def _count(self, cards: Ints) -> Ints:
        """[row, card] the copies among `[row, place]` cards."""
        counts, rows = np.zeros((len(cards), len(self.deck)), np.int8), np.arange(len(cards))
        for column in cards.T:
            counts[rows, column] += 1
        return counts


def payoffs(kind: Payoff, points: Ints) -> Floats:
    """[leaf, seat] what the round's `[leaf, seat]` points are worth."""
    return margins(points) if kind == "margin" else points.astype(np.float64)


def require_one_round(rules: Rules, who: str) -> None:
    """Refuses `rules` in the name of `who`, unless their schedule has a single round."""
    if len(sizes := rules.hand_sizes) > 1:
        raise WizardError(
            f"{who} is for one round, and this schedule has {len(sizes)}; "
            f"give one hand size as the schedule, such as {max(sizes)}"
        )
