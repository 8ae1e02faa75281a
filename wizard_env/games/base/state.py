"""The state of the base game: the engine's arrays, with hands as bit sets."""

from wizard_env.engine.state import State
from wizard_env.games.base.hands import BitSetHands
from wizard_env.games.base.layout import LAYOUT


class BaseState(State):
    layout, hand_format = LAYOUT, BitSetHands
    score_unit, max_score = 10, 100_000
