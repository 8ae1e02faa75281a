"""What this round's cards suggest about the hands that played them.

A seat that wants no trick sheds its highest card that is safe, or else plays low. A seat that needs
a trick takes it if it can, or else plays low. So each card casts *doubt* on the ranks that its seat
would rather have played. Doubt is no proof, and a network learns how far to trust it. Features use
these clues, so a changed value needs a new encoder.
"""

from typing import Any, TypeAlias

import numpy as np

from wizard_agents.counting.base import Count, ranks_above, ranks_below
from wizard_env import NO_BID, NO_CARD, NO_SUIT
from wizard_env.cards import JESTER, SUIT_OF, WIZARD
from wizard_env.games.base.tricks import TAKES_LEAD
from wizard_env.support.arrays import Array, Ints

# One seat's clues. Sets of ranks are as in `COUNT`.
CLUE = np.dtype(
    [
        ("tricks", np.int16),  # taken so far
        ("wizards", np.int16),  # played so far
        ("jesters", np.int16),
        ("passes", np.int16),  # the times that it needed a trick and did not take the lead
        ("unwanted_leads", np.int16),  # the times that it needed none and took the lead
        ("ducks", np.int16),  # the times that it needed none and played under
        ("played", np.int16, (NO_SUIT,)),  # [suit] how many cards
        ("last", np.int16, (NO_SUIT,)),  # [suit] the latest of them, if there is one
        ("doubted_high", np.int16, (NO_SUIT,)),  # [suit] the ranks doubted for being higher
        ("doubted_low", np.int16, (NO_SUIT,)),  # [suit] and those doubted for being lower
    ]
)
Clues: TypeAlias = Array  # [seat] such records, clockwise from the observer


def gather_clues(count: Count, history: Ints, leaders: Ints, clues: Clues) -> None:
    """Replays the `[play]` cards of the round, whose `[trick]` leaders are given, into `clues`."""
    best, trick, turn = NO_CARD, 0, 0
    for play in range(len(history)):
        card = history[play]
        if card == NO_CARD:
            break
        seat = leaders[trick] + turn
        seat -= count.players * (seat >= count.players)
        _note_card(count, clues[seat], count.bids[seat], card, best)
        best = card if TAKES_LEAD[best, count.trump, card] else best
        turn += 1
        if turn == count.players:
            best, trick, turn = NO_CARD, trick + 1, 0
            if trick < len(leaders) and leaders[trick] >= 0:
                clues[leaders[trick]].tricks += 1


def _note_card(count: Count, clue: Any, bid: int, card: int, best: int) -> None:
    suit, ahead = SUIT_OF[card], TAKES_LEAD[best, count.trump, card]
    # A seat whose bid is secret, or already overshot, could want anything.
    wants, avoids = bid != NO_BID and bid > clue.tricks, bid == clue.tricks
    clue.wizards += card == WIZARD
    clue.jesters += card == JESTER
    clue.passes += wants and not ahead and best != WIZARD
    clue.unwanted_leads += avoids and ahead and best != NO_CARD
    clue.ducks += avoids and not ahead and best != WIZARD
    if suit == NO_SUIT:
        return
    clue.played[suit] += 1
    clue.last[suit] = card

    winning = ranks_above(best) if suit == SUIT_OF[best] else 0
    if ahead:
        if avoids:
            clue.doubted_low[suit] |= ranks_below(card)
    elif avoids:
        clue.doubted_high[suit] |= ranks_above(card) & ~winning
    elif wants:
        clue.doubted_high[suit] |= winning
        clue.doubted_low[suit] |= ranks_below(card)


def likely_ranks(count: Count, clues: Clues, seat: int, suit: int) -> int:
    """The unseen ranks of a suit that the seat may hold, and that are not in doubt."""
    if count.voids[seat, suit]:
        return 0
    return count.unseen[suit] & ~(clues[seat].doubted_high[suit] | clues[seat].doubted_low[suit])
