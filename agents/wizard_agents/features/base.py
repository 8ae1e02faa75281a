"""The base game's encoder, and the features of its version 1. Each group precedes its code.

The loops fill records that are all zero at first, and `places` has each `[suit]`'s place.
"""

import math
from functools import cache, partial
from itertools import accumulate
from typing import Any

import numpy as np

from wizard_agents.compiling import compiled
from wizard_agents.counting.base import (
    Count,
    Counts,
    above,
    below,
    count_cards,
    later_seats,
    size,
    suit_to_follow,
    takes_lead,
)
from wizard_agents.features import clues, standings
from wizard_agents.features.arithmetic import power, tanh
from wizard_agents.features.layout import Encoder, Fields, blank, opponent_fields, slot_of
from wizard_env import NO_BID, NO_SUIT, View
from wizard_env.cards import (
    CARDS,
    FIRST_BID,
    FIRST_TRUMP,
    JESTER,
    OVER,
    PLAY,
    RANKS,
    SUIT_OF,
    WIZARD,
)
from wizard_env.support.arrays import Array, Floats, Ints


def suit_places(counts: Counts) -> Ints:
    """[table, suit] its place, which is the number of suits that come before it."""
    places = np.zeros((len(counts), NO_SUIT), np.int64)
    _sort_suits(counts, places)
    return places


def sorted_suits(view: View) -> Ints:
    """[table, place] the suit there."""
    return suit_places(count_cards(view)).argsort(1)


@compiled
def _sort_suits(counts: Counts, places: Ints) -> None:
    for table in range(len(counts)):
        _sort(counts[table], places[table])


def _sort(count: Count, places: Ints) -> None:
    keys = _sort_key(count, 0), _sort_key(count, 1), _sort_key(count, 2), _sort_key(count, 3)
    for suit, key in enumerate(keys):
        for other in keys:
            places[suit] += other > key


def _sort_key(count: Count, suit: int) -> int:
    """Its bits are trump, length, the ranks held, the ranks unseen and the suit's own order."""
    key = (suit == count.trump) << RANKS | size(count.own[suit])
    key = (key << RANKS | count.own[suit]) << RANKS | count.unseen[suit]
    return key * NO_SUIT - suit


_SUITS = Fields(
    hand=NO_SUIT * RANKS,  # for each place, whether it holds the highest card left, the next, ...
    suit_length=NO_SUIT,  # one column for each place
    suit_void=NO_SUIT,
    suit_unseen=NO_SUIT,
    suit_to_follow=NO_SUIT,
)


def _suits(count: Count, places: Ints, out: Any) -> None:
    for suit in range(NO_SUIT):
        place, length = places[suit], size(count.own[suit])
        out.suit_length[place], out.suit_void[place] = length / 3, length == 0
        out.suit_unseen[place] = size(count.unseen[suit]) / 6
        out.suit_to_follow[place] = suit == count.follow
        own = count.own[suit]
        while own:
            lowest = own & -own
            own -= lowest
            out.hand[place * RANKS + size(own) + size(count.unseen[suit] & -2 * lowest)] = 1


_SITUATION = Fields(
    phase=3,  # naming trump, bidding, playing
    has_trump=1,
    players=1,
    hand_size=1,
    tricks_left=1,
    inverse_tricks_left=1,
    last_tricks=3,  # exactly 1, 2 or 3 are left
    dealt_share=1,  # the chance that an unseen card is in a hand
    wizards_held=3,  # at least 1, 2 or 3
    jesters_held=3,
    wizards_unseen=1,
    no_wizard_unseen=1,
    jesters_unseen=1,
    bid=1,
    tricks_needed=1,
    share_of_tricks_needed=1,
    bid_out_of_reach=1,
    needs_exactly=3,  # 0, 1 or 2 more tricks
    excess_demand=1,  # the tricks that all seats still want, less those left
    overbid=1,
    underbid=1,
    leads_trick=1,
    ends_trick=1,
    cards_in_trick=1,
    no_suit_to_follow=1,
    best_is_wizard=1,
    best_is_jester=1,
    best_is_trump=1,
    unseen_above_best=1,
    bidding_position=1,
    is_dealer=1,
    bids_first=1,
    unseen_cards=1,
)


def _situation(count: Count, out: Any) -> None:
    players, left = count.players, max(count.left, 1)
    has_bid, needs = count.bids[0] != NO_BID, count.needs[0]
    if count.phase < OVER:
        out.phase[count.phase] = 1
    out.has_trump, out.players = count.trump != NO_SUIT, players / 2 - 2
    out.hand_size, out.tricks_left = count.hand_size / 8, left / 8
    out.inverse_tricks_left = 1 / left
    out.dealt_share, out.unseen_cards = count.dealt_share, count.pool / 30
    for number in range(3):
        out.last_tricks[number] = left == number + 1
        out.wizards_held[number] = count.wizards > number
        out.jesters_held[number] = count.jesters > number
        out.needs_exactly[number] = has_bid & (needs == number)
    out.wizards_unseen, out.no_wizard_unseen = count.unseen_wizards / 2, count.unseen_wizards == 0
    out.jesters_unseen = count.unseen_jesters / 2

    out.bid, out.tricks_needed = has_bid * count.bids[0] / 4, needs / 3
    out.share_of_tricks_needed = max(needs, 0) / left
    out.bid_out_of_reach = (needs < 0) | (needs > left)
    needed = unknown = 0
    for seat in range(players):
        needed += max(count.needs[seat], 0)
        unknown += count.bids[seat] == NO_BID
    # Seats that have not bid, or whose bid is hidden, count with an even share.
    wanted = needed + unknown * left / players
    out.excess_demand = max(-6.0, min(wanted - left, 6.0)) / 2
    out.overbid, out.underbid = wanted > left + 0.5, wanted < left - 0.5

    out.leads_trick, out.ends_trick = count.position == 0, count.position == players - 1
    out.cards_in_trick, out.no_suit_to_follow = count.position / 3, count.follow == NO_SUIT
    best_suit = SUIT_OF[count.best]
    out.best_is_wizard, out.best_is_jester = count.best == WIZARD, count.best == JESTER
    out.best_is_trump = best_suit == count.trump and best_suit != NO_SUIT
    out.unseen_above_best = above(count.unseen[best_suit], count.best) / 5
    out.bidding_position = (players - 1 - count.dealer) / (players - 1)
    out.is_dealer, out.bids_first = count.dealer == 0, count.dealer == players - 1


_OPPONENTS = opponent_fields(
    "opponents",
    present=1,
    has_bid=1,
    bid=1,
    tricks_needed=1,
    share_of_tricks_needed=1,
    bid_out_of_reach=1,
    needs_none=1,
    needs_one=1,
    yet_to_play=1,
    is_winning=1,
    winning_and_needs=1,  # 1 if it needs tricks, -1 if it has too many
    yet_to_play_and_needs=1,  # likewise
    void=NO_SUIT,  # one column for each place
)


def _opponent(count: Count, places: Ints, seat: int, out: Any) -> None:
    left, needs, has_bid = max(count.left, 1), count.needs[seat], count.bids[seat] != NO_BID
    out.present, out.has_bid, out.bid = 1, has_bid, has_bid * count.bids[seat] / 4
    out.tricks_needed, out.share_of_tricks_needed = needs / 3, max(0.0, min(needs / left, 1.0))
    out.bid_out_of_reach = (needs < 0) | (needs > left)
    out.needs_none, out.needs_one = has_bid & (needs == 0), needs == 1
    is_later, sign = seat < count.players - count.position, max(-1, min(needs, 1))
    out.yet_to_play, out.yet_to_play_and_needs = is_later and count.phase == PLAY, is_later * sign
    out.is_winning, out.winning_and_needs = seat == count.winner, (seat == count.winner) * sign
    for suit in range(NO_SUIT):
        out.void[places[suit]] = count.voids[seat, suit]


_TOTALS = opponent_fields(
    "totals",
    form=1,  # its total against a typical one at this stage of the game
    lead_over=1,  # how far the seat is ahead of this opponent
    is_rival=1,  # it has the highest total of the opponents
)


_GAME = Fields(
    form=1,
    mean_opponent_form=1,
    lead_over_rival=1,
    share_of_game_left=1,
    dealer_bid_restricted=1,
    bids_not_open=1,
    blind=1,  # clairvoyance hides the seat's one card
    blind_win_prob=1,
)


def _totals(count: Count, dealt_before: Ints, out: Any) -> None:
    """The totals, which also tell how well each seat has played. All are zero without totals.

    `dealt_before` has the cards that a seat had before each `[round]`, and then in all.
    """
    scored, rival = count.scores[0] != 0, count.scores[1]
    for seat in range(1, count.players):
        scored, rival = scored or count.scores[seat] != 0, max(rival, count.scores[seat])
    if not scored:
        return
    # `par` is the total of a seat that makes two bids in three.
    earlier = dealt_before[count.round - 1]
    par = 9 * (count.round - 1) + 6.5 * earlier / count.players
    to_go = 1 - earlier / dealt_before[-1]
    lead_scale, forms = 40 + 120 * math.sqrt(to_go), 0.0
    for seat in range(1, count.players):
        standing = out.totals[slot_of(seat, count.players)]
        standing.form = form = _form(count.scores[seat], par)
        standing.lead_over = tanh((count.scores[0] - count.scores[seat]) / lead_scale)
        standing.is_rival = count.scores[seat] == rival
        forms += form
    out.form, out.mean_opponent_form = _form(count.scores[0], par), forms / (count.players - 1)
    out.lead_over_rival = tanh((count.scores[0] - rival) / lead_scale)
    out.share_of_game_left = to_go


def _form(score: int, par: float) -> float:
    """The distance from par, in rough standard deviations."""
    return max(-5.0, min((score - par) / (40 + 0.3 * par), 5.0))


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
        out.lead_holds_prob, out.no_lower_card_prob = power(lacks, higher), power(lacks, lower)
    out.unseen_above, out.none_unseen_above = higher / 5, higher == 0
    out.unseen_below, out.none_unseen_below = lower / 5, lower == 0
    out.rank_among_unseen = (lower + 0.5) / (higher + lower + 1)
    out.highest_dealt_prob = power(1 - max(0.0, min(count.dealt_share, 1.0)), higher)
    out.unseen_in_suit = (higher + lower) / 6
    own_higher, own_lower = above(count.own[suit], card), below(count.own[suit], card)
    out.own_above, out.own_highest = own_higher / 2, own_higher == 0
    out.own_below, out.own_lowest = own_lower / 2, own_lower == 0

    follow = suit_to_follow(count, card)
    out.follows_suit = suit == follow
    voids = may_trump = want_to_trump = 0
    for seat in later_seats(count):
        may = count.voids[seat, follow] > count.voids[seat, count.trump]
        voids, may_trump = voids + count.voids[seat, follow], may_trump + may
        want_to_trump += may & (count.needs[seat] > 0)
    out.later_seats_void, out.later_seats_may_trump = voids, may_trump
    out.later_seats_want_to_trump = want_to_trump


_CALL = Fields(  # a bid, or a suit named as trump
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


_OPTIONAL = _TOTALS + _GAME
_TABLE, _CHOICE = _SUITS + _SITUATION + _OPPONENTS + _OPTIONAL, _CARD + _CALL
# By version, the groups of the table's features and those of a choice's.
_GROUPS = {
    1: ([_TABLE], [_CHOICE]),
    2: ([clues.TABLE, _TABLE, standings.TABLE], [_CHOICE, clues.CHOICE]),
}


def _table(count: Count, places: Ints, dealt_before: Ints, out: Any) -> None:
    _suits(count, places, out)
    _situation(count, out)
    for seat in range(1, count.players):
        _opponent(count, places, seat, out.opponents[slot_of(seat, count.players)])
    _totals(count, dealt_before, out)
    out.blind, out.blind_win_prob = count.blind, count.blind_win_prob


def _choice(count: Count, places: Ints, action: int, out: Any) -> None:
    """The fields for the other kinds of action stay zero."""
    if action < CARDS:
        _card(count, places, action, out)
    elif action < FIRST_TRUMP:
        _bid(count, action - FIRST_BID, out)
    elif action < FIRST_TRUMP + NO_SUIT:  # With special cards, a further action names no trump.
        out.trump_place[places[action - FIRST_TRUMP]] = 1


@compiled
def _describe_all(
    counts: Counts,
    dealt_before: Ints,
    rows: Ints,
    actions: Ints,
    places: Ints,
    tables: Array,
    choices: Array,
) -> None:
    """Fills the `[table, suit]` places, and the records of the tables and of their choices."""
    for table in range(len(counts)):
        _sort(counts[table], places[table])
        _table(counts[table], places[table], dealt_before, tables[table])
    for at in range(len(rows)):
        _choice(counts[rows[at]], places[rows[at]], actions[at], choices[at])


def describe(
    version: int, view: View, counts: Counts, history: Ints, rows: Ints, actions: Ints
) -> tuple[Floats, Floats]:
    """The features from the counts and the `[table, play]` cards played, which may be stand-ins."""
    table_groups, choice_groups = _GROUPS[version]
    table, tables = blank(len(view), table_groups)
    choice, choices = blank(len(rows), choice_groups)
    rules, ours = view.rules, tables[table_groups.index(_TABLE)]
    counts = standings.in_standard_points(counts, rules)
    places = np.zeros((len(counts), NO_SUIT), np.int64)
    dealt_before = np.array([0, *accumulate(rules.hand_sizes)])
    _describe_all(counts, dealt_before, rows, actions, places, ours, choices[0])
    if rules.dealer_bid in ("no_even_sum", "championship"):
        ours["dealer_bid_restricted"] = 1
    if rules.bids != "open":
        ours["bids_not_open"] = 1
    if version >= 2:
        clues.describe(view, counts, places, history, rows, actions, tables[0], choices[1])
        standings.describe(view, counts, tables[2])
    return table, choice


def _encode(version: int, view: View, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    history = view.observations[:, view.layout.slices["history"]]
    return describe(version, view, count_cards(view), history, rows, actions)


@cache
def encoder(version: int) -> Encoder:
    table, choice = (sum(groups, Fields()) for groups in _GROUPS[version])
    optional = _OPTIONAL.size + (version >= 2) * standings.TABLE.size
    return Encoder(table, choice, optional, partial(_encode, version))
