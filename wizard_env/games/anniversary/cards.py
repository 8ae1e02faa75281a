"""The special cards and the actions that they bring."""

from collections.abc import Collection

from wizard_env import cards as base
from wizard_env.cards import MAX_HAND, SUITS
from wizard_env.games.base.cards import SUITS as BASE_SUITS
from wizard_env.games.base.cards import SYNONYMS
from wizard_env.vocabulary import Vocabulary

_OF_20 = ("Dragon", "Fairy", "Bomb", "Werewolf", "Juggler", "Cloud")
SPECIALS = (*_OF_20, "Shapeshifter", "Witch", "Vampire")
EDITIONS = {"20": _OF_20, "25": (*_OF_20, "Shapeshifter"), "30": SPECIALS}
_GERMAN = {
    "drache": "dragon",
    "fee": "fairy",
    "bombe": "bomb",
    "werwolf": "werewolf",
    "jongleur": "juggler",
    "wolke": "cloud",
    "gestaltenwandler": "shapeshifter",
    "gestaltwandler": "shapeshifter",
    "hexe": "witch",
    "vampir": "vampire",
}

VOCABULARY = Vocabulary(
    BASE_SUITS,
    (*base.CARD_NAMES, *SPECIALS),
    (
        *(f"bid {bid}" for bid in range(MAX_HAND + 1)),
        *(f"trump {suit}" for suit in (*SUITS, "none")),
        *(f"as {kind}" for kind in (*SUITS, "W", "J")),
        "bid down",
        "bid up",
    ),
    "the anniversary editions, such as 'R7', 'Dragon' or 'bid 2'",
    SYNONYMS | _GERMAN | {"shifter": "shapeshifter"},
    american=True,
)
CARDS, ACTIONS = len(VOCABULARY.cards), len(VOCABULARY.actions)
DRAGON, FAIRY, BOMB, WEREWOLF, JUGGLER, CLOUD, SHAPESHIFTER, WITCH, VAMPIRE = range(
    base.CARDS, CARDS
)
FIRST_BID, FIRST_TRUMP, NO_TRUMP, FIRST_AS, AS_WIZARD, BID_DOWN, BID_UP = map(
    VOCABULARY.action_number,
    ("bid 0", "trump R", "trump none", "as R", "as W", "bid down", "bid up"),
)
# The Witch acts once in a round, so the Juggler or the Cloud can act twice.
MOST_REPEATS = 2


def needs_spare(cards: Collection[str | None]) -> bool:
    """Whether a second card may be turned when these are in play."""
    return "Vampire" in cards and "Werewolf" in cards
