"""Extreme's cards, seals and actions."""

from wizard_env.cards import UNDECIDED
from wizard_env.vocabulary import Suits, Vocabulary

SUITS = "RYGBV"
RED = SUITS.index("R")  # always trump
RANKS = HAND_SIZE = 15
RANKS_BY_PLAYERS = {3: 9, 4: 12, 5: 15}
ROUNDS_BY_PLAYERS = {3: 6, 4: 4, 5: 5}
MAX_PLAYERS = max(RANKS_BY_PLAYERS)

SEALS = (*SUITS, "white", "black")
WHITE, BLACK = SEALS.index("white"), SEALS.index("black")
SUPPLY = (5, 3, 3, 3, 3, 4, 6)  # [seal] in the middle when a round starts

# A seal comes from the middle, or from the seat that many places to the left.
_SOURCES = ("", *(f" from {places}" for places in range(1, MAX_PLAYERS)))
VOCABULARY = Vocabulary(
    # Violet has the number that the other games use for "no suit", so here that is another.
    Suits(SUITS, ("red", "yellow", "green", "blue", "violet"), none=UNDECIDED + 1),
    [f"{suit}{rank}" for suit in SUITS for rank in range(1, RANKS + 1)],
    (
        "done",
        "black wizard",
        *(f"seal {suit}{source}" for source in _SOURCES for suit in SUITS),
        *(f"return {seal}" for seal in SEALS[:BLACK]),
    ),
    "Wizard Extreme, such as 'R7', 'V15' or 'seal G'",
    {},
    american=False,  # an ordinary pack has too few suits and ranks
)
CARDS, ACTIONS = len(VOCABULARY.cards), len(VOCABULARY.actions)
DONE, BLACK_WIZARD, FIRST_SEAL, FIRST_RETURN = map(
    VOCABULARY.action_number, ("done", "black wizard", "seal R", "return R")
)
