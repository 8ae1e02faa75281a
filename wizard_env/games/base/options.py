"""What follows from the rule options: the deck, the rounds, and which options conflict."""

import numpy as np

from wizard_env.cards import MAX_DECK, RANKS, SUITS
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints
from wizard_env.support.errors import WizardError

MAXIMUS_TRUMPS = ("B", "R", "G", "Y", None)  # by round
_TOURNAMENT = {  # the hand sizes, by the number of players
    3: (2, 4, 6, 8, 10, 12, 14, 16, 18, 20),
    4: (1, 3, 5, 7, 9, 11, 12, 13, 14, 15),
    5: (2, 4, 5, 6, 7, 8, 9, 10, 11, 12),
    6: (1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
}


def deck(rules: Rules) -> Ints:
    """[card] the copies of each card."""
    suit = [rank < rules.ranks for rank in range(RANKS)]
    return np.array([*suit * len(SUITS), rules.wizards, rules.jesters], np.int8)


def deck_size(rules: Rules) -> int:
    return int(deck(rules).sum())


def hand_sizes(rules: Rules) -> tuple[int, ...]:
    """The hand size of each round of a schedule that is given by name."""
    if rules.schedule == "tournament":
        return _TOURNAMENT[rules.players]
    if rules.schedule == "maximus":
        return (rules.largest_hand,) * len(MAXIMUS_TRUMPS)
    return tuple(range(1, rules.largest_hand + 1))


def check(rules: Rules) -> None:
    """Refuses options that do not go together."""
    if rules.schedule in ("tournament", "maximus") and deck_size(rules) != MAX_DECK:
        raise WizardError(
            f"the {rules.schedule} schedule needs all {MAX_DECK} cards, "
            f"and this deck has {deck_size(rules)}"
        )
    if rules.bids != "open" and rules.dealer_bid != "free":
        raise WizardError(
            f"dealer_bid={rules.dealer_bid!r} conflicts with bids={rules.bids!r}: "
            "the limit would give the others' bids away"
        )
    if rules.clairvoyance and 1 not in rules.hand_sizes:
        raise WizardError("clairvoyance needs a one-card round, and this schedule has none")
