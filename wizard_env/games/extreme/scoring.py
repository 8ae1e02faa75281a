"""The penalties at a round's end, as negative points."""

import numpy as np

from wizard_env.games.extreme.cards import BLACK, SUITS
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints


def seal_costs(rules: Rules) -> Ints:
    """[seal] the penalty for holding one when the round ends."""
    return np.array([*[rules.seal_penalty] * len(SUITS), 4, 3])


def points(seals: Ints, black_wizard: Ints, rules: Rules) -> Ints:
    """[row, seat] from the `[row, seat, seal]` seals held, and who has the Black Wizard.

    The Black Wizard costs one less for each black seal that the others had to take.
    """
    wizard = np.maximum(rules.black_wizard - seals[..., BLACK].sum(1, keepdims=True), 0)
    return -(seals @ seal_costs(rules) + black_wizard * wizard)
