"""How cards, suits and actions are named and numbered. A card's number is also its action."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from wizard_env.errors import WizardError

SUITS = "RYGB"
SUIT_WORDS = ("red", "yellow", "green", "blue")
RANKS = 13
MAX_HAND = 20
MAX_PLAYERS = 6
MAX_COPIES = 4
MAX_DECK = len(SUITS) * RANKS + 2 * MAX_COPIES
MAX_ROUNDS = 100

CARD_NAMES = (*(f"{suit}{rank}" for suit in SUITS for rank in range(1, RANKS + 1)), "W", "J")
ACTION_NAMES = (
    *CARD_NAMES,
    *(f"bid {bid}" for bid in range(MAX_HAND + 1)),
    *(f"trump {suit}" for suit in SUITS),
)
CARDS = len(CARD_NAMES)
ACTIONS = len(ACTION_NAMES)
WIZARD = CARD_NAMES.index("W")
JESTER = CARD_NAMES.index("J")
FIRST_BID = ACTION_NAMES.index("bid 0")
FIRST_TRUMP = ACTION_NAMES.index("trump R")

NO_CARD = -1
NO_SEAT = -1
NO_BID = -1  # not made yet, or hidden from the observer
NO_SUIT = len(SUITS)  # no trump, or nothing to follow
UNDECIDED = NO_SUIT + 1  # trump before the dealer names it; the suit to follow before a lead

# [card]; the extra last entry answers for NO_CARD.
SUIT_OF = np.array([*np.repeat(range(len(SUITS)), RANKS), NO_SUIT, NO_SUIT, NO_SUIT])
RANK_OF = np.array([*np.tile(range(1, RANKS + 1), len(SUITS)), 0, 0, 0])


class Phase(IntEnum):
    """What a table is waiting for. Whoever bids for a seat also makes its decisions before PLAY."""

    TRUMP = 0
    BID = 1
    PLAY = 2
    OVER = 3
    # Only in other editions
    DECLARE = 4
    PASS = 5
    SHIFT = 6
    GIVE = 7
    TAKE = 8
    RETURN = 9


# Plain ints for the hot paths: numpy takes microseconds to convert an enum member.
TRUMP, BID, PLAY, OVER, DECLARE, PASS, SHIFT, GIVE, TAKE, RETURN = map(int, Phase)
BASE_PHASES = OVER + 1


class Vocabulary:
    """The names of one game's cards and actions. It reads them in any letter case or spacing."""

    def __init__(self, cards: Sequence[str], calls: Sequence[str], examples: str) -> None:
        self.cards, self.actions, self._examples = tuple(cards), (*cards, *calls), examples
        self._numbers = {
            spelling: number
            for number, name in enumerate(self.actions)
            for spelling in (name, _squeeze(name))
        }

    def action_number(self, name: object) -> int:
        if (number := self._look_up(name)) is None:
            raise WizardError(f"{name!r} is not an action of {self._examples}")
        return number

    def card_number(self, name: object) -> int:
        number = self._look_up(name)
        if number is None or number >= len(self.cards):
            raise WizardError(f"{name!r} is not a card of {self._examples.partition(' or ')[0]}")
        return number

    def _look_up(self, name: object) -> int | None:
        if not isinstance(name, str):
            return None
        return self._numbers[name] if name in self._numbers else self._numbers.get(_squeeze(name))

    def card_name(self, card: int) -> str | None:
        return None if card == NO_CARD else self.cards[card]

    def card_names(self, counts: np.ndarray) -> list[str]:
        """The cards of one `[card]` row of counts, a name for each copy."""
        return [self.cards[card] for card in np.repeat(np.arange(len(counts)), counts).tolist()]

    def legal_names(self, mask: np.ndarray) -> list[str]:
        """The names of the actions that one `[action]` mask allows."""
        return [self.actions[action] for action in mask.nonzero()[0].tolist()]


def _squeeze(name: str) -> str:
    return "".join(name.split()).lower()


VOCABULARY = Vocabulary(
    CARD_NAMES, ACTION_NAMES[CARDS:], "the base game, such as 'R7', 'W' or 'bid 2'"
)
