"""The numbers of cards, suits, actions and phases, which batched bots read and return.

A card's number is also the action that plays it. The card and action numbers here are the base
game's; under any rules, `rules.action_names` maps each number to its name.
"""

from enum import IntEnum

import numpy as np

from wizard_env.support.arrays import Bools, Ints

__all__ = [
    "ACTIONS",
    "ACTION_NAMES",
    "CARDS",
    "CARD_NAMES",
    "FIRST_BID",
    "FIRST_TRUMP",
    "JESTER",
    "NO_BID",
    "NO_CARD",
    "NO_SEAT",
    "NO_SUIT",
    "RANKS",
    "RANK_OF",
    "SUITS",
    "SUIT_OF",
    "UNDECIDED",
    "WIZARD",
    "Phase",
]

SUITS = "RYGB"
"""The suits' letters: red, yellow, green and blue. A suit's number is its place here."""
SUIT_WORDS = ("red", "yellow", "green", "blue")
RANKS = 13
"""Number cards in each suit. Card `suit * RANKS + rank - 1` has that suit and rank."""

# Observations have room for this much, so that one layout serves every table.
MAX_HAND = 20
MIN_PLAYERS, MAX_PLAYERS = 3, 6
MAX_COPIES = 4  # of the Wizard, and of the Jester
MAX_DECK = len(SUITS) * RANKS + 2 * MAX_COPIES
MAX_ROUNDS = 100

CARD_NAMES = (*(f"{suit}{rank}" for suit in SUITS for rank in range(1, RANKS + 1)), "W", "J")
"""Each card's name, from "R1" to "B13" and then "W" and "J"."""
ACTION_NAMES = (
    *CARD_NAMES,
    *(f"bid {bid}" for bid in range(MAX_HAND + 1)),
    *(f"trump {suit}" for suit in SUITS),
)
"""Each action's name: the cards, the bids, and the suits that can be named trump."""
CARDS = len(CARD_NAMES)
"""How many different cards there are. The four Wizards share a number, as do the Jesters."""
ACTIONS = len(ACTION_NAMES)
"""How many actions there are."""
WIZARD = CARD_NAMES.index("W")
"""The Wizard's number. All lower numbers are number cards."""
JESTER = CARD_NAMES.index("J")
"""The Jester's number."""
FIRST_BID = ACTION_NAMES.index("bid 0")
"""Action `FIRST_BID + n` bids n tricks."""
FIRST_TRUMP = ACTION_NAMES.index("trump R")
"""Action `FIRST_TRUMP + suit` names that suit trump."""

NO_CARD = -1
"""Stands for a card where there is none."""
NO_SEAT = -1
"""Stands for a seat where there is none."""
NO_BID = -1
"""A bid that has not been made yet, or that the rules hide from the observer."""
NO_SUIT = len(SUITS)
"""No trump, nothing to follow, or the suit of a Wizard or Jester. Extreme has none of those."""
UNDECIDED = NO_SUIT + 1
"""Trump before the dealer names it, and the suit to follow before a card has fixed it."""

SUIT_OF = np.array([*np.repeat(range(len(SUITS)), RANKS), NO_SUIT, NO_SUIT, NO_SUIT])
"""[card] its suit, or NO_SUIT. An extra last entry answers for NO_CARD."""
RANK_OF = np.array([*np.tile(range(1, RANKS + 1), len(SUITS)), 0, 0, 0])
"""[card] its rank from 1, or 0 for a Wizard, a Jester and NO_CARD."""


class Phase(IntEnum):
    """The kind of decision that a table is waiting for.

    The base game has TRUMP (the dealer names it), BID, PLAY (a card) and OVER. The editions'
    pages in the manual explain DECLARE, PASS, SHIFT, GIVE, TAKE and RETURN.
    """

    TRUMP = 0
    BID = 1
    PLAY = 2
    OVER = 3
    DECLARE = 4
    PASS = 5
    SHIFT = 6
    GIVE = 7
    TAKE = 8
    RETURN = 9


# The hot paths use plain ints, because numpy takes microseconds to convert an enum member.
TRUMP, BID, PLAY, OVER, DECLARE, PASS, SHIFT, GIVE, TAKE, RETURN = map(int, Phase)


def is_card_play(phase: Ints) -> Bools:
    """Whether each phase belongs to a seat's card player. Its bidder names trump and bids."""
    return phase >= PLAY
