"""What follows from Extreme's options: the deck, the rounds, and which options it refuses."""

from typing import Any

import numpy as np

from wizard_env.games.extreme.cards import (
    HAND_SIZE,
    RANKS,
    RANKS_BY_PLAYERS,
    ROUNDS_BY_PLAYERS,
    SUITS,
)
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints
from wizard_env.support.checks import check_int
from wizard_env.support.errors import WizardError

RANGES = {"seal_penalty": (2, 3), "black_wizard": (4, 5)}


def read_options(rules: Rules) -> dict[str, Any]:
    return {name: check_int(name, getattr(rules, name), *span) for name, span in RANGES.items()}


def deck(rules: Rules) -> Ints:
    """[card] the copies of each card. A smaller table plays without the highest ranks."""
    return np.tile(np.arange(RANKS) < RANKS_BY_PLAYERS[rules.players], len(SUITS)).astype(np.int8)


def hand_sizes(rules: Rules) -> tuple[int, ...]:
    return (HAND_SIZE,) * ROUNDS_BY_PLAYERS[rules.players]


def check(rules: Rules) -> None:
    """Refuses every other game's options, but takes a list of hand sizes as the schedule."""
    if rules.players not in RANKS_BY_PLAYERS:
        raise WizardError(f"Wizard Extreme is for 3 to 5 players, not {rules.players}")
    for name, value in rules.changes().items():
        own_sizes = name == "schedule" and not isinstance(value, str)
        if name not in ("players", "edition", *RANGES) and not own_sizes:
            raise WizardError(f"{name}={value!r} conflicts with Wizard Extreme")
