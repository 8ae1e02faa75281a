"""What Extreme adds to the state."""

import numpy as np

from wizard_env.engine.state import VOIDS, State
from wizard_env.games.extreme.cards import SEALS, SUITS
from wizard_env.games.extreme.layout import LAYOUT
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints

_HELD = VOIDS + len(SUITS)
_PREDICTED = _HELD + len(SEALS)


class ExtremeState(State):
    """`ExtremeView` documents the fields that it shares."""

    layout, score_unit, max_score = LAYOUT, 1, 4000

    def __init__(self, count: int, rules: Rules) -> None:
        super().__init__(count, rules)
        self.middle = np.zeros((count, len(SEALS)), np.int8)  # [table, seal]

    @staticmethod
    def most_moves(hand_size: int, players: int) -> int:
        return (2 * hand_size + 1) * players + hand_size

    @property
    def seals(self) -> Ints:
        """[table, seat, seal]"""
        return self.places[..., _HELD:_PREDICTED]

    @property
    def predicted(self) -> Ints:
        """[table, seat, suit]"""
        return self.places[..., _PREDICTED:-1]

    @property
    def black_wizard(self) -> Ints:
        """[table, seat]"""
        return self.places[..., -1]
