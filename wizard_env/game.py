"""The course of a game: deal, name trump, bid, play tricks, score.

Every method takes `rows`, the tables that it applies to, and trusts its actions. Code that runs
at each move indexes flattened arrays, which numpy does about four times as fast as `a[i, j]`.
"""

import numpy as np

from wizard_env import hands, scoring
from wizard_env._types import Bools, Ints
from wizard_env.cards import (
    ACTIONS,
    BID,
    CARDS,
    FIRST_BID,
    FIRST_TRUMP,
    MAX_HAND,
    NO_BID,
    NO_CARD,
    NO_SEAT,
    NO_SUIT,
    OVER,
    PLAY,
    SUIT_OF,
    SUITS,
    TRUMP,
    UNDECIDED,
    WIZARD,
    Phase,
)
from wizard_env.deals import DealSource
from wizard_env.rules import MAX_DECK, MAXIMUS_TRUMPS, Rules
from wizard_env.state import BIDS, PLACE, TRICKS, VOIDS, State
from wizard_env.tricks import FOLLOW_AFTER, SHOWS_VOID, overtakes

_MAXIMUS_TRUMPS = np.array([SUITS.index(suit) if suit else NO_SUIT for suit in MAXIMUS_TRUMPS])


def _tabulate_choices() -> Ints:
    """[hand size and phase, 2] a bit for each legal action that is not a card."""
    legal = np.zeros((MAX_HAND + 1, len(Phase), 128), np.bool_)
    legal[:, TRUMP, FIRST_TRUMP:ACTIONS] = True
    legal[:, BID, FIRST_BID:FIRST_TRUMP] = np.tri(MAX_HAND + 1)
    return np.packbits(legal, bitorder="little").view("<i8").reshape(-1, 2)


_CHOICES, _PHASES = _tabulate_choices(), len(Phase)
_IF_PLAYING = np.array([-(phase == PLAY) for phase in Phase])  # [phase] all bits, or none


class Game:
    def __init__(self, count: int, rules: Rules, deals: DealSource) -> None:
        self.rules, self.deals, self.state = rules, deals, State(count, rules)
        self._left = np.roll(np.arange(rules.players), -1)  # [seat] the next seat
        self._ends_trick = np.arange(MAX_DECK + 1) % rules.players == 0  # [cards played]
        self._first_seat = np.arange(count) * rules.players  # [table] in flat [table, seat] arrays

    def start(self, rows: Ints, games: Ints, first_round: Ints, last_round: Ints) -> None:
        s = self.state
        s.game[rows] = games
        s.round[rows] = s.first_round[rows] = first_round
        s.last_round[rows] = last_round
        s.set_scores(rows, np.zeros((len(rows), self.rules.players), np.int64))
        s.moves[rows] = s.sheet_tricks[rows] = 0
        s.sheet_bids[rows], s.sheet_dealers[rows], s.sheet_trumps[rows] = NO_BID, NO_SEAT, UNDECIDED
        self._deal(rows)

    def legal(self) -> Bools:
        """[table, action] for the seat to act."""
        s = self.state
        bits = _CHOICES.take(s.hand_size * _PHASES + s.phase, axis=0)
        cards = hands.playable(s.hands.take(self._first_seat + s.seat), s.follow)
        bits[:, 0] |= cards & _IF_PLAYING[s.phase]
        legal = np.unpackbits(bits.view(np.uint8), 1, ACTIONS, "little").view(np.bool_)
        if self.rules.dealer_bid != "free":
            rows, bids = self._barred_bids()
            legal[rows, FIRST_BID + bids] = False
        return legal

    def _barred_bids(self) -> tuple[Ints, Ints]:
        """The tables whose dealer may not make the bids add up, and the bid that would."""
        s = self.state
        (rows,) = ((s.phase == BID) & (s.seat == s.dealer)).nonzero()
        even = s.hand_size[rows] - np.maximum(s.bids[rows], 0).sum(-1)
        barred = even >= 0
        if self.rules.dealer_bid == "championship":
            barred &= s.hand_size[rows] > 1
        elif self.rules.dealer_bid == "canadian":
            shares = scoring.win_shares(s.scores[rows])
            barred &= (shares[np.arange(len(rows)), s.dealer[rows]] == 1) & (even != 0)
        return rows[barred], even[barred]

    def act(self, rows: Ints, actions: Ints) -> Ints:
        """Applies one action at each of `rows`. Returns the `[table, seat]` points paid."""
        s = self.state
        moves = s.moves[rows]
        s.log.ravel()[moves * len(s.moves) + rows] = actions
        s.moves[rows] = moves + 1

        paid = np.zeros(s.scores.shape, np.int64)
        if np.count_nonzero(actions < CARDS) == len(rows):  # by far the commonest step
            self._play(rows, actions, paid)
            return paid
        phase = s.phase[rows]
        trumping, bidding, playing = ((phase == p).nonzero()[0] for p in (TRUMP, BID, PLAY))
        if trumping.size:
            self._name_trump(rows[trumping], actions[trumping] - FIRST_TRUMP)
        if bidding.size:
            self._bid(rows[bidding], actions[bidding] - FIRST_BID)
        if playing.size:
            self._play(rows[playing], actions[playing], paid)
        return paid

    def _deal(self, rows: Ints) -> None:
        s = self.state
        dealer, hand_size, held, turned = self.deals.deal(s.game[rows], s.round[rows])
        s.dealer[rows], s.hand_size[rows] = dealer, hand_size
        s.hands[rows], s.turned[rows] = held, turned
        s.bids[rows] = NO_BID
        s.history[rows] = NO_CARD
        s.leaders[rows] = NO_SEAT
        s.leaders[rows, 0] = self._left[dealer]
        s.tricks[rows] = s.places[rows, :, VOIDS:] = s.played[rows] = s.plays[rows] = 0
        self._clear_trick(rows)

        trump = SUIT_OF[turned]
        if self.rules.schedule == "maximus":
            trump = _MAXIMUS_TRUMPS[s.round[rows] - 1]
        elif self.rules.turned_wizard == "dealer_names":
            trump[turned == WIZARD] = UNDECIDED
        pending = trump == UNDECIDED
        s.trump[rows] = trump
        s.phase[rows] = np.where(pending, TRUMP, BID)
        s.seat[rows] = np.where(pending, dealer, self._left[dealer])

    def _name_trump(self, rows: Ints, suits: Ints) -> None:
        s = self.state
        s.trump[rows] = suits
        s.phase[rows] = BID
        s.seat[rows] = self._left[s.dealer[rows]]

    def _bid(self, rows: Ints, bids: Ints) -> None:
        s = self.state
        seat = s.seat[rows]
        s.places.ravel()[(self._first_seat[rows] + seat) * PLACE + BIDS] = bids
        s.seat[rows] = self._left[seat]
        s.phase[rows[seat == s.dealer[rows]]] = PLAY

    def _play(self, rows: Ints, cards: Ints, paid: Ints) -> None:
        s = self.state
        seat, follow, best, plays = s.seat[rows], s.follow[rows], s.best[rows], s.plays[rows]
        place, held = self._first_seat[rows] + seat, s.hands.ravel()
        held[place] = hands.without(held[place], cards)
        s.played.ravel()[rows * CARDS + cards] += 1
        s.history.ravel()[rows * MAX_DECK + plays] = cards
        plays += 1
        s.plays[rows] = plays

        following = follow * CARDS + cards
        (void,) = SHOWS_VOID.take(following).nonzero()
        if void.size:
            s.places.ravel()[place[void] * PLACE + VOIDS + follow[void]] = True
        s.follow[rows] = FOLLOW_AFTER.take(following)
        (ahead,) = overtakes(s.trump[rows], best, cards).nonzero()
        taken = rows[ahead]
        s.best[taken], s.winner[taken] = cards[ahead], seat[ahead]

        s.seat[rows] = self._left[seat]
        (complete,) = self._ends_trick[plays].nonzero()
        if complete.size:
            self._end_trick(rows[complete], paid)

    def _end_trick(self, rows: Ints, paid: Ints) -> None:
        s = self.state
        winner, finished = s.winner[rows], s.plays[rows] // self.rules.players
        s.places.ravel()[(self._first_seat[rows] + winner) * PLACE + TRICKS] += 1
        s.seat[rows] = winner
        self._clear_trick(rows)

        more = finished < s.hand_size[rows]
        s.leaders.ravel()[(rows * MAX_HAND + finished)[more]] = winner[more]
        if np.count_nonzero(more) < len(rows):
            self._end_round(rows[~more], paid)

    def _clear_trick(self, rows: Ints) -> None:
        s = self.state
        s.follow[rows] = UNDECIDED
        s.best[rows] = NO_CARD
        s.winner[rows] = NO_SEAT

    def _end_round(self, rows: Ints, paid: Ints) -> None:
        s = self.state
        number, bids, tricks = s.round[rows], s.bids[rows], s.tricks[rows]
        s.sheet_bids[rows, number - 1] = bids
        s.sheet_tricks[rows, number - 1] = tricks
        s.sheet_dealers[rows, number - 1] = s.dealer[rows]
        s.sheet_trumps[rows, number - 1] = s.trump[rows]
        paid[rows] = points = scoring.points(bids, tricks)
        s.set_scores(rows, s.scores[rows] + points)

        last = number == s.last_round[rows]
        s.phase[rows[last]] = OVER
        going_on = rows[~last]
        if going_on.size:
            s.round[going_on] += 1
            self._deal(going_on)
