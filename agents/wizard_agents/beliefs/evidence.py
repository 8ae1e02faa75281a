"""What a view says about whether an opponent holds a card, as inputs for the belief network.

A card that a seat played is evidence about each card that it could have played instead. An *event*
is such a pair, with what the seat needed and where it sat in the trick. The network learns a vector
for each kind of event, and adds up those of each opponent and card. Opponents are numbered
clockwise from the observer's left. The shipped weights depend on every value here.
"""

from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np

from wizard_agents.compiling import compiled
from wizard_agents.counting.base import Seats, above
from wizard_env import NO_BID, NO_CARD, NO_SUIT, UNDECIDED, View
from wizard_env.cards import CARDS, JESTER, MAX_HAND, RANK_OF, RANKS, SUIT_OF, WIZARD
from wizard_env.determinization import unknowns
from wizard_env.games.base.game import FOLLOW_AFTER, TAKES_LEAD
from wizard_env.support.arrays import Bools, Floats, Ints

_AIMS, _NEEDS, _PLACES, _PLAYS, _RELATIONS, _HEIGHTS, _STAGES = 3, 6, 4, 7, 14, 5, 5
# An event is looked up in four tables, each by the card played, its relation to the other card, and
# a few further facts. One table for all facts would have too many rows to learn.
_FACTS = (_NEEDS, _PLACES), (_AIMS, 2, _HEIGHTS, _HEIGHTS), (_NEEDS, _STAGES, 2), (_AIMS, 3, 2, 2)
*_FIRST_KINDS, KINDS = accumulate((prod(it) * _PLAYS * _RELATIONS for it in _FACTS), initial=0)
_FIRST_KIND = np.array(_FIRST_KINDS)
_HEIGHT = np.digitize(range(RANKS), [1, 3, 6, 9])  # [higher cards that are not played yet]
_STAGE = np.digitize(range(MAX_HAND + 1), [3, 4, 6, 9])  # [tricks left]
_SUIT, _RANK = SUIT_OF[:CARDS], RANK_OF[:CARDS]
SAME_SUIT = np.equal.outer(_SUIT, range(NO_SUIT + 1)).astype(np.float32)  # [card, suit]
_HIGHER = (np.equal.outer(_SUIT, _SUIT) & np.greater.outer(_RANK, _RANK)).astype(np.float32)
CARD_FEATURES, SEAT_FEATURES = 12, 26


class Evidence(NamedTuple):
    cards: Floats  # [table, opponent, card, feature]
    seats: Floats  # [table, opponent, feature]
    possible: Bools  # [table, opponent, card] whether it may still hold the card
    played: Floats  # [table, opponent, card] the copies that it has played
    pairs: Ints  # [event] an index into the flattened [table, opponent, card]
    kinds: Ints  # [event, lookup] below `KINDS`


def evidence(view: View) -> Evidence:
    seats, allowed = Seats(view), unknowns(view).allowed
    players = (view.history_seats - view.seat[:, None]) % seats.players  # [table, play]
    rows, plays = (view.history != NO_CARD).nonzero()
    where = rows, players[rows, plays], view.history[rows, plays]
    played, last_played = np.zeros(allowed.shape, np.float32), np.full(allowed.shape, -1)
    np.add.at(played, where, 1)
    np.maximum.at(last_played, where, plays)
    possible = seats.clockwise(allowed)
    # Events also count for the cards that a seat played later, and so show how it plays.
    held_until = np.where(possible, view.history.shape[1], last_played)

    pairs, kinds = np.empty(len(rows) * CARDS, np.int32), np.empty((len(rows) * CARDS, 4), np.int32)
    facts = view.hand_size, view.trump, seats.clockwise(view.bids), view.history, players
    count = _list_events(*facts, held_until, pairs, kinds)
    features = _card_features(view, played[:, 1:]), _seat_features(seats, played[:, 1:])
    return Evidence(*features, possible[:, 1:], played[:, 1:], pairs[:count], kinds[:count])


@compiled
def _list_events(
    hand_sizes: Ints,
    trumps: Ints,
    bids: Ints,
    history: Ints,
    players: Ints,
    held_until: Ints,
    pairs: Ints,
    kinds: Ints,
) -> int:
    """Replays each table's round. Fills `pairs` and `kinds`, and returns the number of events."""
    count, seats = 0, bids.shape[1]
    for table in range(len(history)):
        trump, plays = trumps[table], (history[table] != NO_CARD).sum()
        needs, unplayed = bids[table].copy(), np.full(NO_SUIT + 1, (1 << RANKS) - 1)
        best, follow, winner = NO_CARD, UNDECIDED, 0
        for play in range(plays):
            seat, card = players[table, play], history[table, play]
            left, turn = hand_sizes[table] - play // seats, play % seats
            need = _need(needs[seat], left) if bids[table, seat] != NO_BID else 0
            aim = (need >= 2) + (need >= 3)
            place = 3 if best == WIZARD else (turn > 0) + (turn == seats - 1)
            demand = np.sign(np.maximum(needs, 0).sum() - left) + 1
            height = _HEIGHT[above(unplayed[SUIT_OF[card]], card)]
            kind = _kind_of_play(card, best, trump, follow)
            facts = (
                need * _PLACES + place,
                ((aim * 2 + (turn == 0)) * _HEIGHTS + height) * _HEIGHTS,
                (need * _STAGES + _STAGE[left]) * 2 + (plays - play < 2 * seats),
                ((aim * 3 + demand) * 2 + (turn == 0)) * 2 + (turn > 0 and needs[winner] > 0),
            )
            for other in range(CARDS if seat else 0):
                is_barred = other < WIZARD and SUIT_OF[other] != follow == SUIT_OF[card] != NO_SUIT
                if held_until[table, seat, other] <= play or other == card or is_barred:
                    continue
                relation = (
                    2 * _relation(other, card, trump, follow) + TAKES_LEAD[best, trump, other]
                )
                its_height = _HEIGHT[above(unplayed[SUIT_OF[other]], other)]
                for lookup in range(len(facts)):
                    row = facts[lookup] + its_height * (lookup == 1)
                    row = (row * _PLAYS + kind) * _RELATIONS + relation
                    kinds[count, lookup] = _FIRST_KIND[lookup] + row
                pairs[count] = (table * (seats - 1) + seat - 1) * CARDS + other
                count += 1

            unplayed[SUIT_OF[card]] &= ~((1 << RANK_OF[card]) >> 1)
            if TAKES_LEAD[best, trump, card]:
                best, winner = card, seat
            follow = FOLLOW_AFTER[follow, card]
            if turn == seats - 1:
                needs[winner] -= 1
                best, follow = NO_CARD, UNDECIDED
    return count


def _need(tricks: int, left: int) -> int:
    """From 1 to 5: it has too many, or needs none, a few, many, or all that are left and more."""
    if tricks <= 0:
        return 1 + (tricks == 0)
    return 3 + (3 * tricks > left) + (tricks >= left)


def _kind_of_play(card: int, best: int, trump: int, follow: int) -> int:
    """A Wizard, a Jester, a trump or another card that takes the lead or not, or a discard."""
    if card >= WIZARD:
        return card - WIZARD
    if SUIT_OF[card] == trump:
        return 2 + TAKES_LEAD[best, trump, card]
    return 4 + TAKES_LEAD[best, trump, card] if follow in (UNDECIDED, SUIT_OF[card]) else 6


def _relation(other: int, card: int, trump: int, follow: int) -> int:
    """The `other` is a Wizard, a Jester, lower or higher in the card's suit, or of another suit."""
    if other >= WIZARD:
        return other - WIZARD
    if SUIT_OF[other] == SUIT_OF[card]:
        return 2 + (other > card)
    return 4 if SUIT_OF[other] == follow else 5 + (SUIT_OF[other] == trump)


def _card_features(view: View, played: Floats) -> Floats:
    unseen, is_trump = view.unseen.astype(np.float32), _trumps(view)
    in_suit = SAME_SUIT @ SAME_SUIT.T
    for_all = (
        np.arange(CARDS) == WIZARD,
        np.arange(CARDS) == JESTER,
        is_trump,
        is_trump * _RANK / RANKS,
        _RANK / RANKS,
        unseen / 2,
        unseen @ _HIGHER / 5,
        unseen @ _HIGHER.T / 5,
        view.hand @ in_suit / 3,
        view.played @ in_suit / 5,
    )
    columns = [np.expand_dims(it, -2) for it in for_all] + [played @ in_suit / 2, played]
    return np.stack(np.broadcast_arrays(*columns), -1, dtype=np.float32)


def _seat_features(seats: Seats, played: Floats) -> Floats:
    view, players = seats.view, seats.players
    size, left = view.hand_size[:, None], np.maximum(seats.left, 1)[:, None]
    has_bid, share = view.bids != NO_BID, size / players
    surplus = has_bid * (view.bids - share) / np.sqrt(1 + share)
    needs = has_bid * (view.bids - view.tricks)
    order = (np.arange(players) - view.dealer[:, None] - 1) % players  # [table, seat] in bidding
    before = (surplus[:, None] * (order[:, None] < order[..., None])).sum(-1)
    # The score sheet and the totals tell a seat that plays at random from one that does not.
    rounds = (view.sheet_bids != NO_BID).sum(1)
    misses = np.abs(view.sheet_bids - view.sheet_tricks) * (view.sheet_bids != NO_BID)
    by_seat = (
        has_bid,
        np.tanh(surplus / 4) * 4,
        np.tanh(before / 2),
        view.bids == 0,
        np.tanh(needs / 3),
        np.clip(needs / left, -1, 1),
        has_bid & (needs == 0),
        view.tricks / 3,
        order / players,
        (order == players - 1) & (view.turned == WIZARD)[:, None],  # It has named trump.
        rounds / 10,
        (misses > 0).sum(1) / (rounds + 1),
        np.tanh((misses > 1).sum(1) / 2),
        np.tanh(misses.sum(1) / (rounds + 1)),
        np.tanh(view.scores / (20 * view.rules.points_scale * view.round[:, None])),
    )
    by_table = size / 8, left / 8, 1 / left, size / view.rules.largest_hand, players / 2 - 2
    trumps = _trumps(view)[:, None]
    shown = played * trumps, played * trumps * _RANK / RANKS, played * (_RANK / RANKS) ** 4
    columns = [
        *(seats.clockwise(it)[:, 1:] for it in by_seat),
        *by_table,
        (view.trump < NO_SUIT)[:, None],
        played[..., WIZARD],
        played[..., JESTER],
        *(it.sum(-1) / 2 for it in shown),
    ]
    return np.stack(np.broadcast_arrays(*columns), -1, dtype=np.float32)


def _trumps(view: View) -> Bools:
    """[table, card] whether it is a trump."""
    return np.equal(view.trump[:, None], _SUIT) & (_SUIT != NO_SUIT)
