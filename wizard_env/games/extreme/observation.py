"""What a seat sees in Extreme: its own hand, and all that is on the table."""

from wizard_env.engine.observation import observe_table
from wizard_env.games.extreme.cards import CARDS
from wizard_env.games.extreme.layout import LAYOUT
from wizard_env.games.extreme.state import ExtremeState
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints


def observe(state: ExtremeState, rules: Rules, rows: Ints, seats: Ints) -> Ints:
    out, order = observe_table(state, rows, seats, ("phase", "middle"))
    out[:, LAYOUT.slices["hand"]] = state.hands.reshape(-1, CARDS).take(order[:, 0], axis=0)
    return out
