"""Wizard Extreme, in which players predict the colours of their tricks."""

import numpy as np

from wizard_env.games.extreme import game as play
from wizard_env.games.extreme import observation
from wizard_env.games.extreme.game import HAND_SIZE, RANKS, SUITS
from wizard_env.games.extreme.guide import ExtremeGuide
from wizard_env.rules import GameSpec, Rules
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.errors import WizardError

_RANKS_BY_PLAYERS = {3: 9, 4: 12, 5: 15}
_ROUNDS_BY_PLAYERS = {3: 6, 4: 4, 5: 5}


class ExtremeSpec(GameSpec):
    name, label = "extreme", "Wizard Extreme"
    options = ("seal_penalty", "black_wizard")
    vocabulary, guide = play.VOCABULARY, ExtremeGuide()
    state, game, view = play.ExtremeState, play.ExtremeGame, observation.ExtremeView
    layout, observe = observation.LAYOUT, staticmethod(observation.observe)
    turns_a_card, deck_fits_the_table = False, True
    reward_scale, luck = 8, 0.09
    score_unit, max_units = 1, 4000

    def is_chosen(self, rules: Rules) -> bool:
        return rules.edition == "extreme"

    def deck(self, rules: Rules) -> Ints:
        """A smaller table plays without the highest ranks."""
        suit = np.arange(RANKS) < _RANKS_BY_PLAYERS[rules.players]
        return np.tile(suit, len(SUITS)).astype(np.int8)

    def hand_sizes(self, rules: Rules) -> tuple[int, ...]:
        return (HAND_SIZE,) * _ROUNDS_BY_PLAYERS[rules.players]

    def made(self, bids: Ints, tricks: Ints, points: Ints) -> Bools:
        """A bid is made if the round brings no penalty."""
        return points >= 0

    def check(self, rules: Rules) -> None:
        """Refuses every other game's options, but takes a list of hand sizes as the schedule."""
        if rules.players not in _RANKS_BY_PLAYERS:
            raise WizardError(f"Wizard Extreme is for 3 to 5 players, not {rules.players}")
        if rules.scoring != "standard":
            raise WizardError("scoring conflicts with Wizard Extreme, which is scored by its seals")
        for name, value in rules.changes().items():
            own_sizes = name == "schedule" and not isinstance(value, str)
            if name not in ("players", "edition", *self.options) and not own_sizes:
                raise WizardError(f"{name}={value!r} conflicts with Wizard Extreme")
