"""Everything about a batch of tables, hidden cards included."""

from typing import Self

import numpy as np

from wizard_env._types import Ints
from wizard_env.cards import CARDS, MAX_HAND, SUITS
from wizard_env.rules import MAX_DECK, Rules

# The columns of `State.places`: what stands on the table in front of each seat.
BIDS, TRICKS, THOUSANDS, TENS, VOIDS = range(5)
PLACE = VOIDS + len(SUITS)


class State:
    """Arrays with one row a table. `View` documents the fields that it shares."""

    def __init__(self, count: int, rules: Rules) -> None:
        players, rounds = rules.players, len(rules.hand_sizes)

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
        # Room for one given deal of any size, or for the whole schedule.
        longest = max(sum(rules.hand_sizes), rules.largest_hand) * players + rounds * (players + 1)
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
        self.hands = zeros(players, dtype=np.int64)  # [table, seat] bit sets
        self.places = zeros(players, PLACE)  # [table, seat, column] eight bytes move as one word
        self.played = zeros(CARDS)  # [table, card]
        self.history = zeros(MAX_DECK)  # [table, play]
        self.leaders = zeros(MAX_HAND)  # [table, trick]
        self.plays = zeros(dtype=np.int64)  # [table] entries in the history

        # The trick
        self.follow = zeros(dtype=np.int64)  # [table]
        self.best = zeros(dtype=np.int64)  # [table]
        self.winner = zeros(dtype=np.int64)  # [table]

    def copy_from(self, other: Self, rows: Ints) -> None:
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
        rest = np.fmod(scores, 1000)
        self.places[rows, :, THOUSANDS] = (scores - rest) // 1000
        self.places[rows, :, TENS] = rest // 10
