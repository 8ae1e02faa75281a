"""Tricks with special cards. They rank by *meaning*: a card as it was copied and declared."""

import numpy as np

from wizard_env.cards import JESTER, NO_CARD, SUITS, WIZARD
from wizard_env.engine.tricks import Face, Tricks
from wizard_env.games.anniversary.cards import (
    ACTIONS,
    AS_WIZARD,
    BOMB,
    CARDS,
    CLOUD,
    DRAGON,
    FAIRY,
    FIRST_AS,
    JUGGLER,
    SHAPESHIFTER,
    VOCABULARY,
    WITCH,
)
from wizard_env.games.base.tricks import FACES, JESTER_FACE, TRICK_RULES
from wizard_env.support.arrays import Ints

_HEIGHTS = {DRAGON: 200, FAIRY: -1, WITCH: -2, BOMB: -3}  # the others never rank undeclared
_SUITED = {JUGGLER: 7.5, CLOUD: 9.75}
_DECLARED = [(card, suit) for card in _SUITED for suit in range(len(SUITS))]

# Meanings are numbered as the cards, and then the Juggler and the Cloud in each suit.
MEANING_NAMES = (*VOCABULARY.cards, *(f"{VOCABULARY.cards[c]} {SUITS[s]}" for c, s in _DECLARED))
TRICKS = Tricks(
    TRICK_RULES,
    VOCABULARY.suits,
    [
        *FACES,
        *(Face(None, _HEIGHTS.get(card, JESTER_FACE.height)) for card in range(DRAGON, CARDS)),
        *(Face(suit, _SUITED[card]) for card, suit in _DECLARED),
    ],
)
# [meaning] the card whose effect it has; the extra last entry answers for NO_CARD.
CARD_OF = np.array([*range(CARDS), *(card for card, _ in _DECLARED), NO_CARD])

# [card, action] the meaning that a declaration gives, or NO_CARD
DECLARATIONS = np.full((CARDS, ACTIONS), NO_CARD)
DECLARATIONS[SHAPESHIFTER, AS_WIZARD : AS_WIZARD + 2] = WIZARD, JESTER
for _meaning, (_card, _suit) in enumerate(_DECLARED, CARDS):
    DECLARATIONS[_card, FIRST_AS + _suit] = _meaning
NEEDS_DECLARING = np.isin(range(len(MEANING_NAMES)), (*_SUITED, SHAPESHIFTER))  # [meaning]


def top_turn(trump: Ints, trick: Ints) -> Ints:
    """[row] which of the `[turn, row]` meanings is on top. Turns to come are NO_CARD."""
    best, top = trick[0], np.zeros(len(trump), np.int64)
    for turn, meaning in enumerate(trick[1:], 1):
        ahead = (meaning != NO_CARD) & TRICKS.overtakes(trump, best, np.maximum(meaning, 0))
        best, top = np.where(ahead, meaning, best), np.where(ahead, turn, top)
    (dragons,) = (best == DRAGON).nonzero()
    turns, tamed = (trick[:, dragons] == FAIRY).nonzero()
    top[dragons[tamed]] = turns
    return top
