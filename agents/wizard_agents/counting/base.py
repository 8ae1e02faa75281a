"""Card counting in the base game. Features use it, so a changed value needs a new encoder.

A *count* is what one seat can work out from its view. Compiled loops read one count at a time, as
in `count.left`. Array code reads a field of all tables at once, as in `counts["left"]`.
"""

from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np

from wizard_agents.compiling import compiled
from wizard_env import NO_BID, NO_CARD, NO_SUIT, View
from wizard_env.cards import BID, CARDS, JESTER, MAX_PLAYERS, RANK_OF, RANKS, SUIT_OF, WIZARD
from wizard_env.engine.observation import Layout
from wizard_env.engine.state import BIDS, SCORE_HIGH, SCORE_LOW, TRICKS, VOIDS
from wizard_env.games.base.game import FOLLOW_AFTER, TAKES_LEAD, overtakes
from wizard_env.support.arrays import Array, Bools, Floats, Ints

_SUITS = NO_SUIT + 1  # An axis of suits ends with NO_SUIT, of which no cards exist.

# Seats are numbered clockwise from the observer, which is seat 0. A set of ranks has bit r - 1 set
# for the rank r.
COUNT = np.dtype(
    [
        ("players", int),
        ("phase", int),
        ("round", int),
        ("hand_size", int),
        ("left", int),  # the tricks to go, this one included
        ("position", int),  # the cards in this trick so far
        ("dealer", int),
        ("trump", int),  # NO_SUIT while it is not named
        ("follow", int),  # the suit to follow, NO_SUIT after a Wizard, or UNDECIDED
        ("best", int),  # the card that is winning this trick, or NO_CARD
        ("winner", int),  # the seat that played it, or NO_SEAT
        ("own", int, (_SUITS,)),  # [suit] the set of ranks that the observer holds
        ("wizards", int),
        ("jesters", int),
        ("unseen", int, (_SUITS,)),  # [suit] the set of ranks in other hands or undealt
        ("unseen_wizards", int),
        ("unseen_jesters", int),
        ("pool", int),  # the number of cards in other hands or undealt, and at least 1
        ("dealt_share", float),  # the probability that such a card is in a hand
        ("bids", int, (MAX_PLAYERS,)),  # [seat] NO_BID if it is not made or is hidden
        ("needs", int, (MAX_PLAYERS,)),  # [seat] the bid less the tricks taken; 0 without a bid
        ("scores", int, (MAX_PLAYERS,)),  # [seat]
        ("voids", np.int8, (MAX_PLAYERS, _SUITS)),  # [seat, suit] whether it is known to lack it
        ("blind", bool),  # whether clairvoyance hides the one card that the observer bids on
        ("blind_win_prob", float),  # the probability that this card takes the trick
    ],
    align=True,
)
Count: TypeAlias = Any  # one record of `COUNT`
Counts: TypeAlias = Array  # [table] such records

_ALL_RANKS = (1 << RANKS) - 1
_SIZE_OF_SET = np.bitwise_count(np.arange(1 << RANKS)).astype(np.int8)
# [card] the sets of the higher and of the lower ranks, which are empty for Wizards and Jesters
RANKS_ABOVE = np.where(RANK_OF > 0, (1 << RANKS) - (1 << RANK_OF), 0)
RANKS_BELOW = (1 << np.maximum(RANK_OF - 1, 0)) - 1


def count_cards(view: View, hand: Ints | None = None, unseen: Ints | None = None) -> Counts:
    """The count of each table.

    A game with special cards gives `hand` and `unseen`, the `[table, base card]` copies of the
    cards that stand in for its own.
    """
    counts = np.zeros(len(view), COUNT)
    seen = np.ascontiguousarray(view.observations).view(_record_of(view.layout)).ravel()
    if not len(view):  # An empty view, which tells the features' names, need not wait for numba.
        return counts
    if hand is None and not view.rules.clairvoyance:
        _count_observed(counts, seen, view.rules.deck, view.rules.deck_size)
        return counts
    hand, unseen = view.hand if hand is None else hand, view.unseen if unseen is None else unseen
    face_down = view.rules.deck_size - (view.turned >= 0)
    _count_given(counts, seen, hand, unseen, view.plays, face_down)
    if view.rules.clairvoyance:
        counts["blind"] = blind = (view.phase == BID) & (view.shown != NO_CARD).any(1)
        counts["blind_win_prob"][blind] = _wins_blind(view.select(blind))
    return counts


@cache
def _record_of(layout: Layout) -> np.dtype[Any]:
    """Reads an observation by name. `places` is its `[seat, column]` bids, tricks and so on."""
    numbers = "players", "round", "hand_size", "dealer", "winner"
    shapes: dict[str, Any] = dict.fromkeys(numbers, ())
    arrays = "phase", "trump", "follow", "turned", "best", "hand", "played"
    shapes |= {name: (layout.fields[name].size,) for name in arrays}
    fields = {name: ((np.int8, shape), layout.at[name]) for name, shape in shapes.items()}
    fields["places"] = (np.int8, (MAX_PLAYERS, layout.slices["bids"].step)), layout.at["bids"]
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype(
        {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": layout.size}
    )


@compiled
def _count_observed(counts: Counts, observations: Array, deck: Ints, deck_size: int) -> None:
    """The same as `_count_given` with a view's own fields, but without decoding them first."""
    in_deck = _set_of(deck)
    for table in range(len(counts)):
        count, seen = counts[table], observations[table]
        hand, played, turned = seen.hand, seen.played, seen.turned[1:]
        own, gone = _set_of(hand), _set_of(played)
        _note_sets(count, own, in_deck & ~(own | gone | _set_of(turned)))
        count.wizards, count.jesters = hand[WIZARD], hand[JESTER]
        count.unseen_wizards = deck[WIZARD] - hand[WIZARD] - played[WIZARD] - turned[WIZARD]
        count.unseen_jesters = deck[JESTER] - hand[JESTER] - played[JESTER] - turned[JESTER]
        plays = played[WIZARD] + played[JESTER]
        for suit in range(NO_SUIT):
            plays += size(gone >> suit * RANKS & _ALL_RANKS)
        _note_table(count, seen, plays, deck_size - 1 + seen.turned[0])


@compiled
def _count_given(
    counts: Counts, observations: Array, hands: Ints, unseen: Ints, plays: Ints, face_down: Ints
) -> None:
    for table in range(len(counts)):
        count = counts[table]
        _note_sets(count, _set_of(hands[table]), _set_of(unseen[table]))
        count.wizards, count.jesters = hands[table, WIZARD], hands[table, JESTER]
        count.unseen_wizards, count.unseen_jesters = unseen[table, WIZARD], unseen[table, JESTER]
        _note_table(count, observations[table], plays[table], face_down[table])


def _set_of(copies: Ints) -> int:
    """Bit c says whether there is a copy of the number card c."""
    cards = 0
    for card in range(WIZARD):
        cards |= int(copies[card] != 0) << card
    return cards


def _note_sets(count: Count, own: int, unseen: int) -> None:
    for suit in range(NO_SUIT):
        count.own[suit] = own >> suit * RANKS & _ALL_RANKS
        count.unseen[suit] = unseen >> suit * RANKS & _ALL_RANKS


def _note_table(count: Count, seen: Any, plays: int, face_down: int) -> None:
    """All but the cards. `face_down` is the size of the deck, less any turned card."""
    count.players, count.round, count.hand_size = seen.players, seen.round, seen.hand_size
    count.phase, count.dealer, count.winner = _index_of(seen.phase), seen.dealer, seen.winner
    count.trump, count.follow = min(_index_of(seen.trump), NO_SUIT), _index_of(seen.follow)
    count.best = _index_of(seen.best) + NO_CARD
    count.left, count.position = count.hand_size - plays // count.players, plays % count.players
    in_hands = (count.players - 1) * count.left - count.position
    count.pool = max(in_hands + face_down - count.players * count.hand_size, 1)
    count.dealt_share = in_hands / count.pool

    for seat in range(count.players):
        bid, tricks = seen.places[seat, BIDS], seen.places[seat, TRICKS]
        count.bids[seat], count.needs[seat] = bid, (bid - tricks) * (bid != NO_BID)
        thousands, tens = seen.places[seat, SCORE_HIGH], seen.places[seat, SCORE_LOW]
        count.scores[seat] = 1000 * thousands + 10 * tens
        for suit in range(NO_SUIT):
            count.voids[seat, suit] = seen.places[seat, VOIDS + suit] != 0
        count.voids[seat, NO_SUIT] = True


def _index_of(one_hot: Ints) -> int:
    index = 0
    for place in range(len(one_hot)):
        index += place * one_hot[place]
    return index


def _wins_blind(view: View) -> Floats:
    """[table] the exact chance that the one card that clairvoyance hides takes the trick."""
    players, tables = view.rules.players, np.arange(len(view))
    best = np.full((len(view), CARDS), NO_CARD)  # [table, the card that it may be]
    mine = np.zeros(best.shape, np.bool_)
    for turn in range(1, players + 1):
        seat = (view.dealer + turn) % players
        own = (seat == view.seat)[:, None]
        card = np.where(own, np.arange(CARDS), view.shown[tables, seat][:, None])
        ahead = overtakes(view.trump[:, None], best, card)
        best, mine = np.where(ahead, card, best), np.where(ahead, own, mine)
    return (mine * view.unseen).sum(1) / view.unseen.sum(1)


def size(ranks: Any) -> Any:
    """How many ranks a set has."""
    return _SIZE_OF_SET[ranks]


def above(ranks: Any, card: Any) -> Any:
    """How many ranks of a set are higher than the card's."""
    return _SIZE_OF_SET[ranks & RANKS_ABOVE[card]]


def below(ranks: Any, card: Any) -> Any:
    """How many ranks of a set are lower than the card's."""
    return _SIZE_OF_SET[ranks & RANKS_BELOW[card]]


def copies_held(count: Count, card: int) -> int:
    if card >= WIZARD:
        return count.wizards if card == WIZARD else count.jesters
    return count.own[SUIT_OF[card]] >> RANK_OF[card] - 1 & 1


def takes_lead(count: Count, card: int) -> bool:
    """Whether the card beats all that are in the trick so far."""
    return TAKES_LEAD[count.best, count.trump, card]


def suit_to_follow(count: Count, card: int) -> int:
    """The suit that later seats must follow once the card is played, or NO_SUIT."""
    return min(FOLLOW_AFTER[count.follow, card], NO_SUIT)


def later_seats(count: Count) -> range:
    """The opponents that have yet to play to this trick."""
    return range(1, count.players - count.position)


class Seats:
    """For array code, the seats as each observer has them. An `other` axis starts at its left."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.players = players = view.rules.players
        self.tables = np.arange(len(view))
        tricks_over, self.position = np.divmod(view.plays, players)  # [table] cards in this trick
        self.left = view.hand_size - tricks_over  # [table] tricks to go, this one included
        self.seats = (view.seat[:, None] + np.arange(players)) % players  # [table, me and others]

    def clockwise(self, by_seat: Ints) -> Ints:
        """Reorders `[table, seat, ...]` to `[table, me and others, ...]`, the observer first."""
        flat = by_seat.reshape(-1, *by_seat.shape[2:])
        return flat.take(self.tables[:, None] * self.players + self.seats, axis=0)

    @cached_property
    def behind(self) -> Bools:
        """[table, other] whether the opponent has yet to play to this trick."""
        return np.arange(1, self.players) < self.players - self.position[:, None]


def pick(array: Ints, rows: Ints, columns: Ints) -> Ints:
    """`array[rows, columns]`, several times as fast."""
    return array.take(rows * array.shape[1] + columns)


def where(mask: Bools) -> tuple[Ints, Ints]:
    """`mask.nonzero()` for two dimensions, several times as fast."""
    (places,) = mask.ravel().nonzero()
    rows = places // mask.shape[1]
    return rows, places - rows * mask.shape[1]
