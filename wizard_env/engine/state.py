"""Everything about a batch of tables, hidden cards included."""

from typing import ClassVar, Self

import numpy as np

from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints

# The columns of `State.places`: what stands on the table in front of each seat.
BIDS, TRICKS, SCORE_HIGH, SCORE_LOW, VOIDS = range(5)
MAX_SHOWN = 127 * 100 + 99  # the largest total that those two bytes can show, in its units


class HandFormat:
    """Hands as `[..., card]` int8 counts, for any `[card]` deck. A game may pack them."""

    def __init__(self, deck: Ints) -> None:
        self.cards = np.repeat(np.arange(len(deck)), deck)  # [physical card] its number
        self._kinds = len(deck)

    def empty(self, tables: int, seats: int) -> Ints:
        """[table, seat, ...] hands without cards."""
        return np.zeros((tables, seats, self._kinds), np.int8)

    def gather(self, piles: Ints, taken: Bools) -> Ints:
        """The hands of `[table, seat, place]` physical cards, at the `[table, place]`s taken."""
        tables, seats, _ = piles.shape
        hand = np.arange(tables * seats).reshape(tables, seats, 1) * self._kinds
        counts = self.empty(tables, seats)
        places = hand + self.cards.take(piles)
        np.add.at(counts.ravel(), places.ravel(), taken.repeat(seats, 0).ravel().view(np.int8))
        return counts

    def pack(self, counts: Ints) -> Ints:
        """`[..., card]` counts in this format."""
        return counts

    def unpack(self, held: Ints) -> Ints:
        """[..., card] counts of hands in this format, as a new array."""
        return held.copy()


class State:
    """Arrays with one row a table. `View` documents the fields that it shares."""

    hand_format: ClassVar[type[HandFormat]] = HandFormat

    def __init__(self, count: int, rules: Rules) -> None:
        players, rounds, layout = rules.players, len(rules.hand_sizes), rules.spec.layout

        # Fields that index other arrays are int64, which numpy need not convert.
        def zeros(*shape: int, dtype: type = np.int64) -> Ints:
            return np.zeros((count, *shape), dtype)

        # The game
        self.game = zeros()  # [table]
        self.first_round = zeros()  # [table]
        self.last_round = zeros()  # [table]
        self.scores = zeros(players)  # [table, seat]
        self.sheet_bids = zeros(rounds, players, dtype=np.int8)  # [table, round, seat]
        self.sheet_tricks = zeros(rounds, players, dtype=np.int8)  # [table, round, seat]
        self.sheet_dealers = zeros(rounds, dtype=np.int8)  # [table, round]
        self.sheet_trumps = zeros(rounds, dtype=np.int8)  # [table, round]
        self.sheet_points = zeros(rounds, players, dtype=np.int16)  # [table, round, seat]
        self.rounds_played = zeros()  # [table]
        # Room for one given deal of any size, or for the whole schedule.
        longest = max(
            sum(self.most_moves(size, players) for size in sizes)
            for sizes in (rules.hand_sizes, [rules.largest_hand])
        )
        self.log = np.zeros((longest, count), np.int8)  # [move, table] every action of the game
        self.moves = zeros()  # [table] entries in the log

        # The round
        self.round = zeros()  # [table]
        self.hand_size = zeros()  # [table]
        self.dealer = zeros()  # [table]
        self.turned = zeros()  # [table]
        self.trump = zeros()  # [table]
        self.phase = zeros()  # [table]
        self.seat = zeros()  # [table] who is to act
        self.hands = self.hand_format(rules.deck).empty(count, players)  # [table, seat, ...]
        columns = layout.slices["bids"].step  # A seat's fields are interleaved in an observation.
        self.places = zeros(players, columns, dtype=np.int8)  # [table, seat, column]
        self.played = zeros(layout.fields["played"].size, dtype=np.int8)  # [table, card]
        self.history = zeros(layout.fields["history"].size, dtype=np.int8)  # [table, play]
        self.leaders = zeros(layout.fields["leaders"].size, dtype=np.int8)  # [table, trick]
        self.plays = zeros()  # [table] entries in the history

        # The trick
        self.follow = zeros()  # [table]
        self.best = zeros()  # [table]
        self.winner = zeros()  # [table]

    @staticmethod
    def most_moves(hand_size: int, players: int) -> int:
        """The most moves that one round can take."""
        return (hand_size + 1) * players + 1

    def select(self, rows: Ints) -> Self:
        """A copy of the tables `rows`."""
        state = object.__new__(type(self))
        for name, array in vars(self).items():
            setattr(state, name, array.take(rows, axis=int(name == "log")))
        return state

    @property
    def bids(self) -> Ints:
        """[table, seat]"""
        return self.places[..., BIDS]

    @property
    def tricks(self) -> Ints:
        """[table, seat]"""
        return self.places[..., TRICKS]

    def set_scores(self, rows: Ints, scores: Ints, unit: int) -> None:
        """Sets `[row, seat]` totals, and the two bytes that show each in an observation."""
        self.scores[rows] = scores
        high = 100 * unit
        rest = np.fmod(scores, high)
        self.places[rows, :, SCORE_HIGH] = (scores - rest) // high
        self.places[rows, :, SCORE_LOW] = rest // unit
