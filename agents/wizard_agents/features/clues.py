"""The features of version 2 that say what this round's cards suggest about the other hands.

A seat that wants no trick sheds its highest card that is safe, or else plays low. A seat that needs
a trick takes it if it can, or else plays low. So each card casts *doubt* on the ranks that its seat
would rather have played. Doubt is no proof, and a network learns how far to trust it.
"""

from typing import Any, TypeAlias

import numpy as np

from wizard_agents.compiling import compiled
from wizard_agents.counting.base import (
    RANKS_ABOVE,
    RANKS_BELOW,
    Count,
    Counts,
    above,
    below,
    later_seats,
    size,
    suit_to_follow,
    takes_lead,
)
from wizard_agents.features.arithmetic import power
from wizard_agents.features.layout import Fields, opponent_fields, slot_of
from wizard_env import NO_CARD, NO_SUIT, View
from wizard_env.cards import JESTER, RANKS, SUIT_OF, WIZARD
from wizard_env.games.base.game import TAKES_LEAD
from wizard_env.support.arrays import Array, Ints

_SUITS = NO_SUIT + 1  # Wizards and Jesters are noted under NO_SUIT, and never read.

# One seat's clues. Sets of ranks are as in `COUNT`.
_CLUE = np.dtype(
    [
        ("tricks", np.int16),  # taken so far
        ("wizards", np.int16),  # played so far
        ("jesters", np.int16),
        ("passes", np.int16),  # the times that it needed a trick and did not take the lead
        ("unwanted_leads", np.int16),  # the times that it needed none and took the lead
        ("ducks", np.int16),  # the times that it needed none and played under
        ("played", np.int16, (_SUITS,)),  # [suit] how many cards
        ("last", np.int16, (_SUITS,)),  # [suit] the latest of them, if there is one
        ("doubted_high", np.int16, (_SUITS,)),  # [suit] the ranks doubted for being higher
        ("doubted_low", np.int16, (_SUITS,)),  # [suit] and those doubted for being lower
    ]
)
_SHARE_OF_ONE = 1 / np.maximum(np.arange(RANKS + 1), 1)  # [cards in a set]
Clues: TypeAlias = Array  # [seat] such records, clockwise from the observer


def _gather(count: Count, history: Ints, leaders: Ints, clues: Clues) -> None:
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
    """It multiplies by its conditions, since a CPU would mispredict most branches on them."""
    suit, ahead = SUIT_OF[card], TAKES_LEAD[best, count.trump, card]
    # A seat whose bid is secret, or already overshot, could want anything.
    wants, avoids = bid > clue.tricks, bid == clue.tricks
    passes, ducks, unwanted = wants > ahead, avoids > ahead, avoids & ahead
    clue.wizards += card == WIZARD
    clue.jesters += card == JESTER
    clue.passes += passes & (best != WIZARD)
    clue.unwanted_leads += unwanted & (best != NO_CARD)
    clue.ducks += ducks & (best != WIZARD)
    clue.played[suit] += 1
    clue.last[suit] = card

    winning = RANKS_ABOVE[best] * (suit == SUIT_OF[best])
    clue.doubted_low[suit] |= RANKS_BELOW[card] * (unwanted | passes)
    clue.doubted_high[suit] |= (RANKS_ABOVE[card] & ~winning) * ducks | winning * passes


def _likely_ranks(count: Count, clues: Clues, seat: int, suit: int) -> int:
    """The unseen ranks of a suit that the seat may hold, and that are not in doubt."""
    doubted = clues[seat].doubted_high[suit] | clues[seat].doubted_low[suit]
    return (count.unseen[suit] & ~doubted) * (1 - count.voids[seat, suit])


TABLE = opponent_fields(
    "clues",
    tricks=1,
    wizards_played=1,
    jesters_played=1,
    passes=1,
    unwanted_leads=1,
    ducks=1,
    suit_played=NO_SUIT,  # one column for each place
    last_rank=NO_SUIT,  # of its latest card among the unseen ones, from -1 to 1
    doubted_high=NO_SUIT,  # the share of the unseen cards that it would rather have played
    doubted_low=NO_SUIT,
)


def _opponent(count: Count, places: Ints, seat: int, clue: Any, out: Any) -> None:
    out.tricks, out.passes = clue.tricks / 3, clue.passes / 3
    out.wizards_played, out.jesters_played = clue.wizards, clue.jesters
    out.unwanted_leads, out.ducks = clue.unwanted_leads, clue.ducks / 4
    for suit in range(NO_SUIT):
        place, last = places[suit], clue.last[suit]
        out.suit_played[place] = clue.played[suit] / 2
        # All is zero for a suit that the seat has not played, or is known to lack.
        unseen = count.unseen[suit] * ((clue.played[suit] > 0) > count.voids[seat, suit])
        each = _SHARE_OF_ONE[size(unseen)]
        out.last_rank[place] = (below(unseen, last) - above(unseen, last)) * each
        out.doubted_high[place] = size(unseen & clue.doubted_high[suit]) * each
        out.doubted_low[place] = size(unseen & clue.doubted_low[suit]) * each


# Both are for a number card that takes the lead. They count only the cards that are not in doubt.
CHOICE = Fields(
    wanted_overtake_prob=1,  # a later seat that needs tricks can follow higher, or trump
    forced_overtake_prob=1,  # a later seat has only higher cards of the suit
)


def _threats(count: Count, clues: Clues, card: int, out: Any) -> None:
    if card >= WIZARD or not takes_lead(count, card):  # Other actions have higher numbers.
        return
    suit, follow = SUIT_OF[card], suit_to_follow(count, card)
    lacks = 1 - min(count.left / count.pool, 1.0)  # that a seat lacks a given unseen card
    safe_from_wanted = safe_from_forced = 1.0
    for seat in later_seats(count):
        likely = _likely_ranks(count, clues, seat, suit)
        has_higher = 1 - power(lacks, above(likely, card))
        if suit == follow:
            safe_from_forced *= 1 - has_higher * power(lacks, below(likely, card))
        if count.needs[seat] <= 0:
            continue
        is_void = power(lacks, size(_likely_ranks(count, clues, seat, follow)))
        if suit != follow:  # The card trumps, and only a seat that cannot follow may overtrump.
            safe_from_wanted *= 1 - is_void * has_higher
        else:
            has_trump = 1 - power(lacks, size(_likely_ranks(count, clues, seat, count.trump)))
            safe_from_wanted *= 1 - has_higher - is_void * has_trump * (suit != count.trump)
    out.wanted_overtake_prob, out.forced_overtake_prob = 1 - safe_from_wanted, 1 - safe_from_forced


@compiled
def _describe_all(
    counts: Counts,
    places: Ints,
    history: Ints,
    leaders: Ints,
    rows: Ints,
    actions: Ints,
    clues: Clues,
    tables: Array,
    choices: Array,
) -> None:
    for table in range(len(counts)):
        count = counts[table]
        _gather(count, history[table], leaders[table], clues[table])
        for seat in range(1, count.players):
            out = tables[table].clues[slot_of(seat, count.players)]
            _opponent(count, places[table], seat, clues[table, seat], out)
    for at in range(len(rows)):
        _threats(counts[rows[at]], clues[rows[at]], actions[at], choices[at])


def describe(
    view: View,
    counts: Counts,
    places: Ints,
    history: Ints,
    rows: Ints,
    actions: Ints,
    tables: Array,
    choices: Array,
) -> None:
    """Fills the records `tables` and `choices`, which have the fields of `TABLE` and `CHOICE`."""
    leaders = view.observations[:, view.layout.slices["leaders"]]
    clues = np.zeros((len(view), view.rules.players), _CLUE)
    # Each array has one type and layout, so that the loop is compiled only once.
    played = np.array(history, np.int8, order="C"), np.array(leaders, order="C")
    _describe_all(counts, places, *played, rows, actions, clues, tables, choices)
