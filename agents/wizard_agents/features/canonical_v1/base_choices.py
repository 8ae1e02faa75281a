"""The base game's features of one legal action: a card, or a *call*, which is a bid or a suit."""

import math
from typing import Any

from wizard_agents.counting.base import Count, above, below, later_seats, suit_to_follow, takes_lead
from wizard_agents.features.layout import Fields
from wizard_env import NO_SUIT
from wizard_env.cards import CARDS, FIRST_BID, FIRST_TRUMP, JESTER, SUIT_OF, WIZARD
from wizard_env.support.arrays import Ints

_CARD = Fields(
    is_wizard=1,
    is_jester=1,
    is_trump=1,
    place=NO_SUIT,
    takes_lead=1,  # it beats the cards in the trick so far
    lead_holds_prob=1,  # and no later seat holds a higher card of its suit
    no_lower_card_prob=1,  # and no later seat holds a lower one to duck with
    takes_lead_and_needs=1,
    unseen_above=1,
    none_unseen_above=1,
    unseen_below=1,
    none_unseen_below=1,
    rank_among_unseen=1,
    own_above=1,
    own_highest=1,
    own_below=1,
    own_lowest=1,
    highest_dealt_prob=1,  # every higher unseen card is undealt
    follows_suit=1,
    later_seats_void=1,
    later_seats_may_trump=1,
    later_seats_want_to_trump=1,
    unseen_in_suit=1,
)


def _card(count: Count, places: Ints, card: int, out: Any) -> None:
    out.is_wizard, out.is_jester = card == WIZARD, card == JESTER
    ahead = out.takes_lead = takes_lead(count, card)
    out.takes_lead_and_needs = ahead * max(-1, min(count.needs[0], 1))
    suit = SUIT_OF[card]
    if suit == NO_SUIT:
        out.lead_holds_prob = ahead and card == WIZARD
        return

    out.is_trump, out.place[places[suit]] = suit == count.trump, 1
    higher, lower = above(count.unseen[suit], card), below(count.unseen[suit], card)
    if ahead:
        # This is the probability that no later seat holds a given unseen card.
        lacks = 1 - min(count.left / count.pool * (count.players - 1 - count.position), 1.0)
        out.lead_holds_prob, out.no_lower_card_prob = lacks**higher, lacks**lower
    out.unseen_above, out.none_unseen_above = higher / 5, higher == 0
    out.unseen_below, out.none_unseen_below = lower / 5, lower == 0
    out.rank_among_unseen = (lower + 0.5) / (higher + lower + 1)
    out.highest_dealt_prob = (1 - max(0.0, min(count.dealt_share, 1.0))) ** higher
    out.unseen_in_suit = (higher + lower) / 6
    own_higher, own_lower = above(count.own[suit], card), below(count.own[suit], card)
    out.own_above, out.own_highest = own_higher / 2, own_higher == 0
    out.own_below, out.own_lowest = own_lower / 2, own_lower == 0

    follow = suit_to_follow(count, card)
    out.follows_suit = suit == follow
    for seat in later_seats(count):
        if count.voids[seat, follow]:
            may_trump = not count.voids[seat, count.trump]
            out.later_seats_void += 1
            out.later_seats_may_trump += may_trump
            out.later_seats_want_to_trump += may_trump and count.needs[seat] > 0


_CALL = Fields(
    bid_surplus=1,  # the bid less an even share of the tricks, scaled
    bid_surplus_squared=1,
    small_bid=4,  # exactly 0, 1, 2 or 3
    bids_all=1,
    evens_the_bids=1,  # as dealer, it makes the bids add up to the tricks
    trump_place=NO_SUIT,
)


def _bid(count: Count, bid: int, out: Any) -> None:
    # Scores linear in this and its square can give a Gaussian over bids, of any mean and width.
    surplus = (bid - count.left / count.players) / math.sqrt(1 + count.left / count.players)
    out.bid_surplus, out.bid_surplus_squared = surplus, surplus * surplus / 4
    if bid < len(out.small_bid):
        out.small_bid[bid] = 1
    out.bids_all = bid == count.left
    if count.dealer == 0:
        total = bid
        for seat in range(count.players):
            total += count.needs[seat]
        out.evens_the_bids = total == count.left


FIELDS = _CARD + _CALL


def describe_choice(count: Count, places: Ints, action: int, out: Any) -> None:
    """Fills `out`, a record of `FIELDS`. The fields of the other kinds of action stay zero."""
    if action < CARDS:
        _card(count, places, action, out)
    elif action < FIRST_TRUMP:
        _bid(count, action - FIRST_BID, out)
    elif action < FIRST_TRUMP + NO_SUIT:  # With special cards, a further action names no trump.
        out.trump_place[places[action - FIRST_TRUMP]] = 1
