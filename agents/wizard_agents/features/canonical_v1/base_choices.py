"""The base game's features of one legal action: a card, or a *call*, which is a bid or a suit."""

import numpy as np

from wizard_agents.counting.base import Count, pick
from wizard_agents.features.layout import Fields
from wizard_env import NO_SUIT
from wizard_env.cards import (
    CARDS,
    FIRST_BID,
    FIRST_TRUMP,
    JESTER,
    SUIT_OF,
    WIZARD,
)
from wizard_env.games.base.tricks import FOLLOW_AFTER, overtakes
from wizard_env.support.arrays import Floats, Ints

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


def _cards(count: Count, places: Ints, rows: Ints, cards: Ints) -> Floats:
    view, suit = count.view, SUIT_OF[cards]
    number, trump = suit != NO_SUIT, count.trump[rows]
    above, below = count.unseen_ranks.around(rows, cards)
    own_above, own_below = count.own_ranks.around(rows, cards)
    ahead = overtakes(view.trump[rows], count.best[rows], cards)
    follow = np.minimum(FOLLOW_AFTER.take(count.follow[rows] * CARDS + cards), NO_SUIT)

    # [table, other, suit] the seats yet to play that are void in the suit, and that may trump it
    out = count.voids & count.behind[..., None]
    may_trump = out & ~count.voids[count.tables, :, count.trump][..., None]
    wants = count.behind & (count.needs[:, 1:] > 0)
    lacks = 1 - np.minimum(count.left / count.pool * (count.players - 1 - count.position), 1)[rows]
    place = pick(places, rows, suit)
    return _CARD.columns(
        is_wizard=cards == WIZARD,
        is_jester=cards == JESTER,
        is_trump=number & (suit == trump),
        place=[place == k for k in range(NO_SUIT)],
        takes_lead=ahead,
        lead_holds_prob=ahead * (cards != JESTER) * lacks**above,
        no_lower_card_prob=ahead * number * lacks**below,
        takes_lead_and_needs=ahead * np.sign(count.needs[rows, 0]),
        unseen_above=above / 5,
        none_unseen_above=number & (above == 0),
        unseen_below=below / 5,
        none_unseen_below=number & (below == 0),
        rank_among_unseen=number * (below + 0.5) / (above + below + 1),
        own_above=own_above / 2,
        own_highest=number & (own_above == 0),
        own_below=own_below / 2,
        own_lowest=number & (own_below == 0),
        highest_dealt_prob=number * (1 - count.dealt_share[rows].clip(0, 1)) ** above,
        follows_suit=number & (suit == follow),
        later_seats_void=number * pick(out.sum(1), rows, follow),
        later_seats_may_trump=number * pick(may_trump.sum(1), rows, follow),
        later_seats_want_to_trump=number
        * pick((may_trump & wants[..., None]).sum(1), rows, follow),
        unseen_in_suit=(above + below) / 6,
    )


_CALL = Fields(
    bid_surplus=1,  # the bid less an even share of the tricks, scaled
    bid_surplus_squared=1,
    small_bid=4,  # exactly 0, 1, 2 or 3
    bids_all=1,
    evens_the_bids=1,  # as dealer, it makes the bids add up to the tricks
    trump_place=NO_SUIT,
)


def _calls(count: Count, places: Ints, rows: Ints, actions: Ints) -> Floats:
    """The actions that are not cards: bids, and naming the trump suit."""
    is_bid, size = actions < FIRST_TRUMP, count.left[rows]
    bid = actions - FIRST_BID
    # Scores linear in this and its square can give a Gaussian over bids, of any mean and width.
    surplus = is_bid * (bid - size / count.players) / np.sqrt(1 + size / count.players)
    even = count.needs.sum(1)[rows] + bid == size
    place = pick(places, rows, np.where(is_bid, NO_SUIT, actions - FIRST_TRUMP))
    return _CALL.columns(
        bid_surplus=surplus,
        bid_surplus_squared=surplus**2 / 4,
        small_bid=[is_bid & (bid == tricks) for tricks in range(4)],
        bids_all=is_bid & (bid == size),
        evens_the_bids=is_bid & even & (count.view.seat == count.view.dealer)[rows],
        trump_place=[place == k for k in range(NO_SUIT)],
    )


FIELDS = _CARD + _CALL


def encode(count: Count, places: Ints, rows: Ints, actions: Ints) -> Floats:
    """[choice, feature] the values of `FIELDS`. Those of the other kind of action are zero."""
    choices = np.zeros((len(rows), FIELDS.size), np.float32)
    (cards,) = (actions < CARDS).nonzero()
    (calls,) = (actions >= CARDS).nonzero()
    if cards.size:
        choices[cards, : _CARD.size] = _cards(count, places, rows[cards], actions[cards])
    if calls.size:
        choices[calls, _CARD.size :] = _calls(count, places, rows[calls], actions[calls])
    return choices
