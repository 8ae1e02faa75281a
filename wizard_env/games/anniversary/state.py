"""What special cards add to the state."""

import numpy as np

from wizard_env.engine.state import State
from wizard_env.games.anniversary.cards import MOST_REPEATS
from wizard_env.games.anniversary.layout import LAYOUT
from wizard_env.games.base.state import BaseState
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints


class AnniversaryState(State):
    """`AnniversaryView` documents the fields that it shares."""

    layout, score_unit, max_score = LAYOUT, BaseState.score_unit, BaseState.max_score

    def __init__(self, count: int, rules: Rules) -> None:
        super().__init__(count, rules)

        def zeros(*shape: int) -> Ints:
            return np.zeros((count, *shape), np.int8)

        self.meanings = np.zeros_like(self.history)  # [table, play]
        self.first_turned, self.spare, self.werewolf = zeros(), zeros(), zeros()  # [table]
        self.witch, self.given, self.taken = zeros(), zeros(), zeros()  # [table]
        self.passed = zeros(rules.players, MOST_REPEATS)  # [table, seat, pass]
        self.passes = zeros()  # [table] those that all seats have made
        self.clouds, self.shifts = zeros(MOST_REPEATS), zeros(MOST_REPEATS)  # [table, Cloud]
        self.owed = zeros()  # [table] Clouds that have yet to move a bid
        self.effects = zeros()  # [table] a bit for each effect that this trick has yet to have

    @staticmethod
    def most_moves(hand_size: int, players: int) -> int:
        declarations, swap, second_trump = 5, 2, 1
        extra = MOST_REPEATS * (players + 1) + declarations + swap + second_trump
        return State.most_moves(hand_size, players) + extra
