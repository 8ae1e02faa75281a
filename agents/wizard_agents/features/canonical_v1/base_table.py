"""The base game's features of a decision as a whole. Each group of fields precedes its code."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from wizard_agents.counting.base import Count, above, size
from wizard_agents.features.layout import OPPONENT_SLOTS, Fields, OpponentFields, slot_of
from wizard_env import NO_BID, NO_SUIT, Rules
from wizard_env.cards import JESTER, OVER, PLAY, RANKS, SUIT_OF, WIZARD
from wizard_env.support.arrays import Ints

_HAND = Fields(hand=NO_SUIT * RANKS)


def _hand(count: Count, places: Ints, out: Any) -> None:
    """For each place, whether the seat holds the highest, second highest, ... card left."""
    for suit in range(NO_SUIT):
        own, column = count.own[suit], places[suit] * RANKS
        while own:
            lowest = own & -own
            own -= lowest
            out.hand[column + size(own) + size(count.unseen[suit] & -2 * lowest)] = 1


_SUITS = Fields(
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
        out.needs_exactly[number] = has_bid and needs == number
    out.wizards_unseen, out.no_wizard_unseen = count.unseen_wizards / 2, count.unseen_wizards == 0
    out.jesters_unseen = count.unseen_jesters / 2

    out.bid, out.tricks_needed = has_bid * count.bids[0] / 4, needs / 3
    out.share_of_tricks_needed = max(needs, 0) / left
    out.bid_out_of_reach = needs < 0 or needs > left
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


_OPPONENTS = OpponentFields(
    "opponents",
    OPPONENT_SLOTS,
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
    out.bid_out_of_reach = needs < 0 or needs > left
    out.needs_none, out.needs_one = has_bid and needs == 0, needs == 1
    is_later, sign = seat < count.players - count.position, max(-1, min(needs, 1))
    out.yet_to_play, out.yet_to_play_and_needs = is_later and count.phase == PLAY, is_later * sign
    out.is_winning, out.winning_and_needs = seat == count.winner, (seat == count.winner) * sign
    for suit in range(NO_SUIT):
        out.void[places[suit]] = count.voids[seat, suit]


_STANDINGS = OpponentFields(
    "standings",
    OPPONENT_SLOTS,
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


class Options(NamedTuple):
    """What the features need to know of the rules."""

    dealt_before: Ints  # [round] the cards that a seat had in earlier rounds, and then in all
    dealer_bid_restricted: bool
    bids_not_open: bool


@cache
def options_of(rules: Rules) -> Options:
    restricted = rules.dealer_bid in ("no_even_sum", "championship")
    return Options(np.cumsum([0, *rules.hand_sizes]), restricted, rules.bids != "open")


def _standings(count: Count, dealt_before: Ints, out: Any) -> None:
    """The totals, which also tell how well each seat has played. All are zero without totals."""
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
        standing = out.standings[slot_of(seat, count.players, OPPONENT_SLOTS)]
        standing.form = form = _form(count.scores[seat], par)
        standing.lead_over = math.tanh((count.scores[0] - count.scores[seat]) / lead_scale)
        standing.is_rival = count.scores[seat] == rival
        forms += form
    out.form, out.mean_opponent_form = _form(count.scores[0], par), forms / (count.players - 1)
    out.lead_over_rival = math.tanh((count.scores[0] - rival) / lead_scale)
    out.share_of_game_left = to_go


def _form(score: int, par: float) -> float:
    """The distance from par, in rough standard deviations."""
    return max(-5.0, min((score - par) / (40 + 0.3 * par), 5.0))


OPTIONAL = _STANDINGS + _GAME
FIELDS = _HAND + _SUITS + _SITUATION + _OPPONENTS + OPTIONAL


def describe_table(count: Count, places: Ints, options: Options, out: Any) -> None:
    """Fills `out`, a record of `FIELDS` that is all zero. `places` has each `[suit]`'s place."""
    _hand(count, places, out)
    _suits(count, places, out)
    _situation(count, out)
    for seat in range(1, count.players):
        _opponent(count, places, seat, out.opponents[slot_of(seat, count.players, OPPONENT_SLOTS)])
    _standings(count, options.dealt_before, out)
    out.dealer_bid_restricted = options.dealer_bid_restricted
    out.bids_not_open = options.bids_not_open
    out.blind, out.blind_win_prob = count.blind, count.blind_win_prob
