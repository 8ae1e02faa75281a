"""Everything about a batch of tables, hidden cards included."""

from typing import ClassVar, Self

import numpy as np

from wizard_env.engine.hands import HandFormat
from wizard_env.engine.layout import Layout
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints

# The columns of `State.places`: what stands on the table in front of each seat.
BIDS, TRICKS, SCORE_HIGH, SCORE_LOW, VOIDS = range(5)


class State:
    """Arrays with one row a table. `View` documents the fields that it shares."""

    layout: ClassVar[Layout]
    hand_format: ClassVar[type[HandFormat]] = HandFormat
    score_unit: ClassVar[int]  # every score is a multiple of this
    max_score: ClassVar[int]  # the largest opening total with which any game fits the observation

    def __init__(self, count: int, rules: Rules) -> None:
        players, rounds, fields = rules.players, len(rules.hand_sizes), self.layout.fields

        # Fields that index other arrays are int64, which numpy need not convert.
        def zeros(*shape: int, dtype: type = np.int8) -> Ints:
            return np.zeros((count, *shape), dtype)

        # The game
        self.game = zeros(dtype=np.int64)  # [table]
        self.first_round = zeros(dtype=np.int64)  # [table]
        self.last_round = zeros(dtype=np.int64)  # [table]
        self.scores = zeros(players, dtype=np.int64)  # [table, seat]
        self.sheet_bids = zeros(rounds, players)  # [table, round, seat]
        self.sheet_tricks = zeros(rounds, players)  # [table, round, seat]
        self.sheet_dealers = zeros(rounds)  # [table, round]
        self.sheet_trumps = zeros(rounds)  # [table, round]
        self.sheet_points = zeros(rounds, players, dtype=np.int16)  # [table, round, seat]
        self.rounds_played = zeros(dtype=np.int64)  # [table]
        # Room for one given deal of any size, or for the whole schedule.
        longest = max(
            sum(self.most_moves(size, players) for size in sizes)
            for sizes in (rules.hand_sizes, [rules.largest_hand])
        )
        self.log = np.zeros((longest, count), np.int8)  # [move, table] every action of the game
        self.moves = zeros(dtype=np.int64)  # [table] entries in the log

        # The round
        self.round = zeros(dtype=np.int64)  # [table]
        self.hand_size = zeros(dtype=np.int64)  # [table]
        self.dealer = zeros(dtype=np.int64)  # [table]
        self.turned = zeros(dtype=np.int64)  # [table]
        self.trump = zeros(dtype=np.int64)  # [table]
        self.phase = zeros(dtype=np.int64)  # [table]
        self.seat = zeros(dtype=np.int64)  # [table] who is to act
        self.hands = self.hand_format(rules.deck).empty(count, players)  # [table, seat, ...]
        self.places = zeros(players, self.layout.slices["bids"].step)  # [table, seat, column]
        self.played = zeros(fields["played"].size)  # [table, card]
        self.history = zeros(fields["history"].size)  # [table, play]
        self.leaders = zeros(fields["leaders"].size)  # [table, trick]
        self.plays = zeros(dtype=np.int64)  # [table] entries in the history

        # The trick
        self.follow = zeros(dtype=np.int64)  # [table]
        self.best = zeros(dtype=np.int64)  # [table]
        self.winner = zeros(dtype=np.int64)  # [table]

    @staticmethod
    def most_moves(hand_size: int, players: int) -> int:
        """The most moves that one round can take."""
        return (hand_size + 1) * players + 1

    def copy_from(self, other: Self, rows: Ints) -> None:
        """Becomes a copy of the tables `rows` of `other`."""
        for name, array in vars(other).items():
            setattr(self, name, array.take(rows, axis=int(name == "log")))

    @property
    def bids(self) -> Ints:
        """[table, seat]"""
        return self.places[..., BIDS]

    @property
    def tricks(self) -> Ints:
        """[table, seat]"""
        return self.places[..., TRICKS]

    def set_scores(self, rows: Ints, scores: Ints) -> None:
        """Sets `[row, seat]` totals, and the two bytes that show each in an observation."""
        self.scores[rows] = scores
        high = 100 * self.score_unit
        rest = np.fmod(scores, high)
        self.places[rows, :, SCORE_HIGH] = (scores - rest) // high
        self.places[rows, :, SCORE_LOW] = rest // self.score_unit
