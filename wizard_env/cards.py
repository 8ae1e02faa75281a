"""How cards, suits and actions are named and numbered. A card's number is also its action."""

from enum import IntEnum

import numpy as np

from wizard_env.errors import WizardError

SUITS = "RYGB"
SUIT_WORDS = ("red", "yellow", "green", "blue")
RANKS = 13
MAX_HAND = 20
MAX_PLAYERS = 6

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
    """What a table is waiting for."""

    TRUMP = 0
    BID = 1
    PLAY = 2
    OVER = 3


# Plain ints for the hot paths: numpy takes microseconds to convert an enum member.
TRUMP, BID, PLAY, OVER = map(int, Phase)


def _squeeze(name: str) -> str:
    return "".join(name.split()).lower()


_NUMBERS = {
    spelling: number
    for number, name in enumerate(ACTION_NAMES)
    for spelling in (name, _squeeze(name))
}


def _look_up(name: object) -> int | None:
    if not isinstance(name, str):
        return None
    return _NUMBERS[name] if name in _NUMBERS else _NUMBERS.get(_squeeze(name))


def action_number(name: object) -> int:
    """The number of the action called `name`, in any letter case or spacing."""
    number = _look_up(name)
    if number is None:
        raise WizardError(f"{name!r} is not an action such as 'R7', 'W', 'bid 2' or 'trump G'")
    return number


def card_number(name: object) -> int:
    """The number of the card called `name`, in any letter case or spacing."""
    number = _look_up(name)
    if number is None or number >= CARDS:
        raise WizardError(f"{name!r} is not a card such as 'R7', 'B13', 'W' or 'J'")
    return number


def card_names(counts: np.ndarray) -> list[str]:
    """The cards of one `[card]` row of counts, a name for each copy."""
    return [CARD_NAMES[card] for card in np.repeat(np.arange(CARDS), counts).tolist()]


def legal_names(mask: np.ndarray) -> list[str]:
    """The names of the actions that one `[action]` mask allows."""
    return [ACTION_NAMES[action] for action in mask.nonzero()[0].tolist()]
