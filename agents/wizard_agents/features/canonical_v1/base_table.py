"""The base game's features of a decision as a whole. Each group of fields precedes its code."""

import numpy as np

from wizard_agents.counting.base import Count, pick, where, wins_blind
from wizard_agents.features.layout import Fields, OpponentFields
from wizard_env import NO_CARD, NO_SEAT, NO_SUIT, Phase
from wizard_env.cards import (
    JESTER,
    MAX_PLAYERS,
    RANKS,
    SUIT_OF,
    WIZARD,
)
from wizard_env.support.arrays import Array, Floats, Ints

_HAND = Fields(hand=NO_SUIT * RANKS)


def _hand(count: Count, places: Ints) -> Floats:
    """[table, place and rank] whether the seat holds the highest, second highest, ... card left."""
    rows, cards = where(count.hand[:, :WIZARD] > 0)
    rank = count.unseen_ranks.around(rows, cards)[0] + count.own_ranks.around(rows, cards)[0]
    plane = np.zeros((len(places), WIZARD), np.float32)
    plane.ravel()[rows * WIZARD + pick(places, rows, SUIT_OF[cards]) * RANKS + rank] = 1
    return plane


_SUITS = Fields(
    suit_length=NO_SUIT,  # one column for each place
    suit_void=NO_SUIT,
    suit_unseen=NO_SUIT,
    suit_to_follow=NO_SUIT,
)


def _suits(count: Count, suits: Ints) -> list[Array]:
    """[table, place] the values of each field."""
    own, unseen = (
        pick(r.length, count.tables[:, None], suits) for r in (count.own_ranks, count.unseen_ranks)
    )
    return _SUITS.blocks(
        suit_length=own / 3,
        suit_void=own == 0,
        suit_unseen=unseen / 6,
        suit_to_follow=suits == count.follow[:, None],
    )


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


def _situation(count: Count) -> Floats:
    view, left, needs = count.view, np.maximum(count.left, 1), count.needs[:, 0]
    # Seats that have not bid, or whose bid is hidden, count with an even share.
    wanted = np.maximum(count.needs, 0).sum(1) + (~count.has_bid).sum(1) * left / count.players
    bid, best_suit = count.has_bid[:, 0], SUIT_OF[count.best]
    return _SITUATION.columns(
        phase=[view.phase == phase for phase in (Phase.TRUMP, Phase.BID, Phase.PLAY)],
        has_trump=count.trump != NO_SUIT,
        players=np.full(len(view), count.players / 2 - 2),
        hand_size=view.hand_size / 8,
        tricks_left=left / 8,
        inverse_tricks_left=1 / left,
        last_tricks=[left == cards for cards in (1, 2, 3)],
        dealt_share=count.dealt_share,
        wizards_held=[count.hand[:, WIZARD] > copies for copies in range(3)],
        jesters_held=[count.hand[:, JESTER] > copies for copies in range(3)],
        wizards_unseen=count.unseen[:, WIZARD] / 2,
        no_wizard_unseen=count.unseen[:, WIZARD] == 0,
        jesters_unseen=count.unseen[:, JESTER] / 2,
        bid=bid * count.bids[:, 0] / 4,
        tricks_needed=needs / 3,
        share_of_tricks_needed=np.maximum(needs, 0) / left,
        bid_out_of_reach=(needs < 0) | (needs > left),
        needs_exactly=[bid & (needs == tricks) for tricks in range(3)],
        excess_demand=np.clip(wanted - left, -6, 6) / 2,
        overbid=wanted > left + 0.5,
        underbid=wanted < left - 0.5,
        leads_trick=count.position == 0,
        ends_trick=count.position == count.players - 1,
        cards_in_trick=count.position / 3,
        no_suit_to_follow=count.follow == NO_SUIT,
        best_is_wizard=count.best == WIZARD,
        best_is_jester=count.best == JESTER,
        best_is_trump=(best_suit == count.trump) & (best_suit != NO_SUIT),
        unseen_above_best=count.unseen_ranks.around(count.tables, count.best)[0] / 5,
        bidding_position=(view.seat - view.dealer - 1) % count.players / (count.players - 1),
        is_dealer=view.seat == view.dealer,
        bids_first=(view.seat - view.dealer) % count.players == 1,
        unseen_cards=count.pool / 30,
    )


_OPPONENTS = OpponentFields(
    MAX_PLAYERS - 1,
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


def _others(count: Count, suits: Ints) -> Floats:
    view, left = count.view, np.maximum(count.left, 1)[:, None]
    known, needs = count.has_bid[:, 1:], count.needs[:, 1:]
    return _OPPONENTS.by_slot(
        count,
        present=np.ones_like(known),
        has_bid=known,
        bid=known * count.bids[:, 1:] / 4,
        tricks_needed=needs / 3,
        share_of_tricks_needed=np.clip(needs / left, 0, 1),
        bid_out_of_reach=(needs < 0) | (needs > left),
        needs_none=known & (needs == 0),
        needs_one=needs == 1,
        yet_to_play=count.behind & (view.phase == Phase.PLAY)[:, None],
        is_winning=(count.seats[:, 1:] == count.winner[:, None])
        & (count.winner != NO_SEAT)[:, None],
        winning_and_needs=(count.seats[:, 1:] == count.winner[:, None]) * np.clip(needs, -1, 1),
        yet_to_play_and_needs=count.behind * np.clip(needs, -1, 1),
        void=[count.voids[count.tables, :, suit] for suit in suits.T],
    )


_STANDINGS = OpponentFields(
    MAX_PLAYERS - 1,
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


def _optional(count: Count) -> list[Array]:
    """The standings, which also tell how well each seat has played, and the rule options."""
    view, rules = count.view, count.view.rules
    scores = count.clockwise(view.scores)
    scored = np.count_nonzero(scores, axis=1) > 0
    # `par` is the total of a seat that makes two bids in three, and `form` is the distance from it
    # in rough standard deviations.
    earlier = np.cumsum([0, *rules.hand_sizes])[view.round - 1]
    par = 9 * (view.round - 1) + 6.5 * earlier / count.players
    form = np.clip(scored[:, None] * (scores - par[:, None]) / (40 + 0.3 * par[:, None]), -5, 5)
    to_go = 1 - earlier / sum(rules.hand_sizes)
    lead = np.tanh((scores[:, :1] - scores[:, 1:]) / (40 + 120 * np.sqrt(to_go))[:, None])
    rival = scored[:, None] & (scores[:, 1:] == scores[:, 1:].max(1, keepdims=True))

    blind = (view.phase == Phase.BID) & (view.shown.max(1) != NO_CARD)
    chance = np.zeros(len(view))
    if blind.any():
        chance[blind] = wins_blind(view.select(blind))
    return [
        _STANDINGS.by_slot(
            count,
            form=form[:, 1:],
            lead_over=lead,
            is_rival=rival,
        ),
        _GAME.columns(
            form=form[:, 0],
            mean_opponent_form=form[:, 1:].mean(1),
            lead_over_rival=lead.min(1),
            share_of_game_left=scored * to_go,
            dealer_bid_restricted=np.full(
                len(view), rules.dealer_bid in ("no_even_sum", "championship")
            ),
            bids_not_open=np.full(len(view), rules.bids != "open"),
            blind=blind,
            blind_win_prob=chance,
        ),
    ]


OPTIONAL = _STANDINGS + _GAME
FIELDS = _HAND + _SUITS + _SITUATION + _OPPONENTS + OPTIONAL


def encode(count: Count, suits: Ints, places: Ints) -> list[Array]:
    """The `[table, feature]` values of `FIELDS`, as blocks in the same order."""
    return [
        _hand(count, places),
        *_suits(count, suits),
        _situation(count),
        _others(count, suits),
        *_optional(count),
    ]
