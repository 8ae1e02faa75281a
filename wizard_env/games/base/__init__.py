"""Wizard as printed: its deck, its rounds, and which options conflict. `game.py` plays it."""

from collections.abc import Callable

import numpy as np

from wizard_env.cards import MAX_DECK, RANKS, SUITS
from wizard_env.engine.state import State
from wizard_env.games.base import observation
from wizard_env.games.base.game import MAXIMUS_TRUMPS, VOCABULARY, BaseGame, BaseState
from wizard_env.games.base.guide import BaseGuide
from wizard_env.rules import Feature, GameSpec, Rules
from wizard_env.support.arrays import Ints
from wizard_env.support.errors import WizardError
from wizard_env.view import View

_TOURNAMENT = {  # the hand sizes, by the number of players
    3: (2, 4, 6, 8, 10, 12, 14, 16, 18, 20),
    4: (1, 3, 5, 7, 9, 11, 12, 13, 14, 15),
    5: (2, 4, 5, 6, 7, 8, 9, 10, 11, 12),
    6: (1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
}


class BaseSpec(GameSpec):
    name, label = "base", "the base game"
    vocabulary, guide = VOCABULARY, BaseGuide()
    state: type[State] = BaseState
    game, view = BaseGame, View
    layout = observation.LAYOUT
    observe: Callable[..., Ints] = staticmethod(observation.observe)
    supports: tuple[Feature, ...] = ("determinization", "plain bids")
    reward_scale = 40

    def is_chosen(self, rules: Rules) -> bool:
        return True

    def deck(self, rules: Rules) -> Ints:
        suit = [rank < rules.ranks for rank in range(RANKS)]
        return np.array([*suit * len(SUITS), rules.wizards, rules.jesters], np.int8)

    def dealt_at_most(self, rules: Rules) -> int:
        return len(SUITS) * rules.ranks + rules.wizards + rules.jesters

    def hand_sizes(self, rules: Rules) -> tuple[int, ...]:
        if rules.schedule == "tournament":
            return _TOURNAMENT[rules.players]
        if rules.schedule == "maximus":
            return (rules.largest_hand,) * len(MAXIMUS_TRUMPS)
        return tuple(range(1, rules.largest_hand + 1))

    def check(self, rules: Rules) -> None:
        cards = self.dealt_at_most(rules)
        if rules.schedule in ("tournament", "maximus") and cards != MAX_DECK:
            raise WizardError(
                f"the {rules.schedule} schedule needs all {MAX_DECK} cards, "
                f"and this deck has {cards}"
            )
        if rules.bids != "open" and rules.dealer_bid != "free":
            raise WizardError(
                f"dealer_bid={rules.dealer_bid!r} conflicts with bids={rules.bids!r}: "
                "the limit would give the others' bids away"
            )
        if rules.clairvoyance and 1 not in rules.hand_sizes:
            raise WizardError("clairvoyance needs a one-card round, and this schedule has none")
