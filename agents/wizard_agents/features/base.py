"""The base game's features."""

import numpy as np

from wizard_agents.counting import Count, Seats, pick, where, wins_blind
from wizard_env import NO_CARD, NO_SEAT, NO_SUIT, Phase, View
from wizard_env.cards import (
    CARDS,
    FIRST_BID,
    FIRST_TRUMP,
    JESTER,
    MAX_PLAYERS,
    RANKS,
    SUIT_OF,
    WIZARD,
)
from wizard_env.games.base.tricks import FOLLOW_AFTER, overtakes
from wizard_env.support.arrays import Array, Floats, Ints

SIZES = 214, 38, 23
_CARD_SIZE = 26


def encode(view: View, rows: Ints, actions: Ints) -> tuple[list[Array], Floats]:
    return describe(Count(view), rows, actions)


def describe(count: Count, rows: Ints, actions: Ints) -> tuple[list[Array], Floats]:
    """Blocks of `[table, feature]`, and the `[choice, feature]` of `actions` at their `rows`."""
    view = count.view
    holding = (count.own.length << 2 * RANKS | count.own.bits << RANKS | count.unseen.bits)[:, :-1]
    holding |= (np.arange(NO_SUIT) == count.trump[:, None]).astype(np.int64) << 3 * RANKS
    suits = (-holding).argsort(1, kind="stable")  # [table, place] the suit there
    places = np.full((len(view), NO_SUIT + 1), NO_SUIT)  # [table, suit] its place
    places[count.tables[:, None], suits] = np.arange(NO_SUIT)

    blocks = [
        _hand(count, places),
        *_suits(count, suits),
        columns(*_situation(count)),
        _others(count, suits),
        *_optional(count),
    ]
    choices = np.zeros((len(rows), SIZES[1]), np.float32)
    (cards,) = (actions < CARDS).nonzero()
    (calls,) = (actions >= CARDS).nonzero()
    if cards.size:
        choices[cards, :_CARD_SIZE] = columns(*_cards(count, places, rows[cards], actions[cards]))
    if calls.size:
        choices[calls, _CARD_SIZE:] = columns(*_calls(count, places, rows[calls], actions[calls]))
    return blocks, choices


def columns(*values: Array) -> Floats:
    return np.array(values, np.float32).T


def _hand(count: Count, places: Ints) -> Floats:
    """[table, place and rank] holds the highest, second highest, ... card left in that suit."""
    rows, cards = where(count.view.hand[:, :WIZARD] > 0)
    rank = count.unseen.around(rows, cards)[0] + count.own.around(rows, cards)[0]
    plane = np.zeros((len(places), WIZARD), np.float32)
    plane.ravel()[rows * WIZARD + pick(places, rows, SUIT_OF[cards]) * RANKS + rank] = 1
    return plane


def _suits(count: Count, suits: Ints) -> list[Array]:
    """[table, place] each."""
    own, unseen = (pick(r.length, count.tables[:, None], suits) for r in (count.own, count.unseen))
    return [own / 3, own == 0, unseen / 6, suits == count.view.follow[:, None]]


def _situation(count: Count) -> list[Array]:
    view, left, needs = count.view, np.maximum(count.left, 1), count.needs[:, 0]
    # Seats that have not bid, or whose bid is hidden, count with an even share.
    wanted = np.maximum(count.needs, 0).sum(1) + (~count.has_bid).sum(1) * left / count.players
    bid, best_suit = count.has_bid[:, 0], SUIT_OF[view.best]
    return [
        *(view.phase == phase for phase in (Phase.TRUMP, Phase.BID, Phase.PLAY)),
        count.trump != NO_SUIT,
        np.full(len(view), count.players / 2 - 2),
        view.hand_size / 8,
        left / 8,
        1 / left,
        *(left == cards for cards in (1, 2, 3)),
        count.dealt_share,
        *(view.hand[:, WIZARD] > copies for copies in range(3)),
        *(view.hand[:, JESTER] > copies for copies in range(3)),
        view.unseen[:, WIZARD] / 2,
        view.unseen[:, WIZARD] == 0,
        view.unseen[:, JESTER] / 2,
        bid * count.bids[:, 0] / 4,
        needs / 3,
        np.maximum(needs, 0) / left,
        (needs < 0) | (needs > left),
        *(bid & (needs == tricks) for tricks in range(3)),
        np.clip(wanted - left, -6, 6) / 2,
        wanted > left + 0.5,
        wanted < left - 0.5,
        count.position == 0,
        count.position == count.players - 1,
        count.position / 3,
        view.follow == NO_SUIT,
        view.best == WIZARD,
        view.best == JESTER,
        (best_suit == count.trump) & (best_suit != NO_SUIT),
        count.unseen.around(count.tables, view.best)[0] / 5,
        (view.seat - view.dealer - 1) % count.players / (count.players - 1),
        view.seat == view.dealer,
        (view.seat - view.dealer) % count.players == 1,
        count.pool / 30,
    ]


def by_other(count: Seats, *values: Array, slots: int = MAX_PLAYERS - 1) -> Floats:
    """[table, other] columns -> [table, slot and column].

    The seat to the right always takes the last slot, so a neighbour keeps its slot at any table.
    """
    others = count.players - 1
    used = [*range((others + 1) // 2), *range(slots - others // 2, slots)]
    out = np.zeros((len(count.view), slots, len(values)), np.float32)
    out[:, used] = np.array(values, np.float32).transpose(1, 2, 0)
    return out.reshape(len(out), -1)


def _others(count: Count, suits: Ints) -> Floats:
    view, left = count.view, np.maximum(count.left, 1)[:, None]
    known, needs = count.has_bid[:, 1:], count.needs[:, 1:]
    return by_other(
        count,
        np.ones_like(known),
        known,
        known * count.bids[:, 1:] / 4,
        needs / 3,
        np.clip(needs / left, 0, 1),
        (needs < 0) | (needs > left),
        known & (needs == 0),
        needs == 1,
        count.behind & (view.phase == Phase.PLAY)[:, None],
        (count.seats[:, 1:] == view.winner[:, None]) & (view.winner != NO_SEAT)[:, None],
        (count.seats[:, 1:] == view.winner[:, None]) * np.clip(needs, -1, 1),
        count.behind * np.clip(needs, -1, 1),
        *(count.voids[count.tables, :, suit] for suit in suits.T),
    )


def _optional(count: Count) -> list[Array]:
    """The standings, which also tell how well each seat has played, and the rule options."""
    view, rules = count.view, count.view.rules
    scores = count.clockwise(view.scores)
    scored = np.count_nonzero(scores, axis=1) > 0
    # Each total beside that of a seat which makes two bids in three, in rough standard deviations.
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
        by_other(count, form[:, 1:], lead, rival),
        columns(
            form[:, 0],
            form[:, 1:].mean(1),
            lead.min(1),
            scored * to_go,
            np.full(len(view), rules.dealer_bid in ("no_even_sum", "championship")),
            np.full(len(view), rules.bids != "open"),
            blind,
            chance,
        ),
    ]


def _cards(count: Count, places: Ints, rows: Ints, cards: Ints) -> list[Array]:
    view, suit = count.view, SUIT_OF[cards]
    number, trump = suit != NO_SUIT, count.trump[rows]
    above, below = count.unseen.around(rows, cards)
    own_above, own_below = count.own.around(rows, cards)
    ahead = overtakes(view.trump[rows], view.best[rows], cards)
    follow = np.minimum(FOLLOW_AFTER.take(view.follow[rows] * CARDS + cards), NO_SUIT)

    # [table, suit] among the seats still to play: those out of it, and those who may trump it
    out = count.voids & count.behind[..., None]
    may_trump = out & ~count.voids[count.tables, :, count.trump][..., None]
    wants = count.behind & (count.needs[:, 1:] > 0)
    lacks = 1 - np.minimum(count.left / count.pool * (count.players - 1 - count.position), 1)[rows]
    place = pick(places, rows, suit)
    return [
        cards == WIZARD,
        cards == JESTER,
        number & (suit == trump),
        *(place == k for k in range(NO_SUIT)),
        ahead,
        ahead * (cards != JESTER) * lacks**above,
        ahead * number * lacks**below,
        ahead * np.sign(count.needs[rows, 0]),
        above / 5,
        number & (above == 0),
        below / 5,
        number & (below == 0),
        number * (below + 0.5) / (above + below + 1),
        own_above / 2,
        number & (own_above == 0),
        own_below / 2,
        number & (own_below == 0),
        number * (1 - count.dealt_share[rows].clip(0, 1)) ** above,
        number & (suit == follow),
        number * pick(out.sum(1), rows, follow),
        number * pick(may_trump.sum(1), rows, follow),
        number * pick((may_trump & wants[..., None]).sum(1), rows, follow),
        (above + below) / 6,
    ]


def _calls(count: Count, places: Ints, rows: Ints, actions: Ints) -> list[Array]:
    """Bids and trump suits."""
    is_bid, size = actions < FIRST_TRUMP, count.left[rows]
    bid = actions - FIRST_BID
    # With this and its square, a network can put a bell of any width on any number of tricks.
    surplus = is_bid * (bid - size / count.players) / np.sqrt(1 + size / count.players)
    even = count.needs.sum(1)[rows] + bid == size
    place = pick(places, rows, np.where(is_bid, NO_SUIT, actions - FIRST_TRUMP))
    return [
        surplus,
        surplus**2 / 4,
        *(is_bid & (bid == tricks) for tricks in range(4)),
        is_bid & (bid == size),
        is_bid & even & (count.view.seat == count.view.dealer)[rows],
        *(place == k for k in range(NO_SUIT)),
    ]
