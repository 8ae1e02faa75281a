"""The features that come from clues: what each opponent has played, and what it may still hold."""

from typing import Any

from wizard_agents.counting.base import (
    Count,
    above,
    below,
    later_seats,
    size,
    suit_to_follow,
    takes_lead,
)
from wizard_agents.counting.clues import Clues, likely_ranks
from wizard_agents.features.layout import OPPONENT_SLOTS, Fields, OpponentFields, slot_of
from wizard_env import NO_SUIT
from wizard_env.cards import SUIT_OF, WIZARD
from wizard_env.support.arrays import Ints

TABLE = OpponentFields(
    "clues",
    OPPONENT_SLOTS,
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


def describe_clues(count: Count, clues: Clues, places: Ints, table: Any) -> None:
    """Fills the fields of `TABLE` in the record `table`."""
    for seat in range(1, count.players):
        clue, out = clues[seat], table.clues[slot_of(seat, count.players, OPPONENT_SLOTS)]
        out.tricks, out.passes = clue.tricks / 3, clue.passes / 3
        out.wizards_played, out.jesters_played = clue.wizards, clue.jesters
        out.unwanted_leads, out.ducks = clue.unwanted_leads, clue.ducks / 4
        for suit in range(NO_SUIT):
            if not clue.played[suit]:
                continue
            place, unseen, last = places[suit], count.unseen[suit], clue.last[suit]
            out.suit_played[place] = clue.played[suit] / 2
            if unseen and not count.voids[seat, suit]:
                each = 1 / size(unseen)
                out.last_rank[place] = (below(unseen, last) - above(unseen, last)) * each
                out.doubted_high[place] = size(unseen & clue.doubted_high[suit]) * each
                out.doubted_low[place] = size(unseen & clue.doubted_low[suit]) * each


# Both are for a number card that takes the lead. They count only the cards that are not in doubt.
CHOICE = Fields(
    wanted_overtake_prob=1,  # a later seat that needs tricks can follow higher, or trump
    forced_overtake_prob=1,  # a later seat has only higher cards of the suit
)


def describe_threats(count: Count, clues: Clues, card: int, out: Any) -> None:
    """Fills the fields of `CHOICE` in the record `out`. `card` may be any action."""
    if card >= WIZARD or not takes_lead(count, card):
        return
    suit, follow = SUIT_OF[card], suit_to_follow(count, card)
    lacks = 1 - min(count.left / count.pool, 1.0)  # that a seat lacks a given unseen card
    safe_from_wanted = safe_from_forced = 1.0
    for seat in later_seats(count):
        likely = likely_ranks(count, clues, seat, suit)
        has_higher = 1 - lacks ** above(likely, card)
        is_void = lacks ** size(likely_ranks(count, clues, seat, follow))
        if suit == follow:
            safe_from_forced *= 1 - has_higher * lacks ** below(likely, card)
        if count.needs[seat] <= 0:
            continue
        if suit != follow:  # The card trumps, and only a seat that cannot follow may overtrump.
            safe_from_wanted *= 1 - is_void * has_higher
        else:
            has_trump = 1 - lacks ** size(likely_ranks(count, clues, seat, count.trump))
            safe_from_wanted *= 1 - has_higher - is_void * has_trump * (suit != count.trump)
    out.wanted_overtake_prob, out.forced_overtake_prob = 1 - safe_from_wanted, 1 - safe_from_forced
