"""The course of a game: deal, name trump, bid, play tricks, score.

Every method takes `rows`, the tables that it applies to, and trusts its actions.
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
from wizard_env.rules import MAXIMUS_TRUMPS, Rules
from wizard_env.state import State
from wizard_env.tricks import FOLLOW_AFTER, OVERTAKES, SHOWS_VOID

_MAXIMUS_TRUMPS = np.array([SUITS.index(suit) if suit else NO_SUIT for suit in MAXIMUS_TRUMPS])

# [phase, hand size, action] the legal actions other than cards
_CHOICES = np.zeros((len(Phase), MAX_HAND + 1, ACTIONS), np.bool_)
_CHOICES[TRUMP, :, FIRST_TRUMP:] = True
_CHOICES[BID, :, FIRST_BID:FIRST_TRUMP] = np.tri(MAX_HAND + 1)


class Game:
    def __init__(self, count: int, rules: Rules, deals: DealSource) -> None:
        self.rules, self.deals, self.state = rules, deals, State(count, rules)
        self._left = np.roll(np.arange(rules.players), -1)  # [seat] the next seat
        self._first_seat = np.arange(count) * rules.players  # [table] in flat [table, seat] arrays

    def start(self, rows: Ints, games: Ints, first_round: Ints, last_round: Ints) -> None:
        s = self.state
        s.game[rows] = games
        s.round[rows] = s.first_round[rows] = first_round
        s.last_round[rows] = last_round
        s.scores[rows] = s.moves[rows] = s.sheet_tricks[rows] = 0
        s.sheet_bids[rows] = NO_BID
        self._deal(rows)

    def legal(self) -> Bools:
        """[table, action] for the seat to act."""
        s = self.state
        legal = _CHOICES.reshape(-1, ACTIONS).take(s.phase * (MAX_HAND + 1) + s.hand_size, axis=0)
        cards = hands.playable(s.hands.take(self._first_seat + s.seat), s.follow)
        legal[:, :CARDS] = hands.holds(cards * (s.phase == PLAY))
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
        s.log[rows, moves] = actions
        s.moves[rows] = moves + 1

        paid = np.zeros(s.scores.shape, np.int64)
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
        s.history_seats[rows] = NO_SEAT
        s.tricks[rows] = s.voids[rows] = s.played[rows] = s.plays[rows] = 0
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
        s.bids[rows, seat] = bids
        s.seat[rows] = self._left[seat]
        s.phase[rows[seat == s.dealer[rows]]] = PLAY

    def _play(self, rows: Ints, cards: Ints, paid: Ints) -> None:
        s = self.state
        seat, follow, plays = s.seat[rows], s.follow[rows], s.plays[rows]
        s.hands[rows, seat] = hands.without(s.hands[rows, seat], cards)
        s.played[rows, cards] += 1
        s.history[rows, plays] = cards
        s.history_seats[rows, plays] = seat
        plays += 1
        s.plays[rows] = plays

        (void,) = SHOWS_VOID[follow, cards].nonzero()
        s.voids[rows[void], seat[void], follow[void]] = True
        s.follow[rows] = FOLLOW_AFTER[follow, cards]
        (ahead,) = OVERTAKES[s.trump[rows], s.best[rows], cards].nonzero()
        s.best[rows[ahead]] = cards[ahead]
        s.winner[rows[ahead]] = seat[ahead]

        s.seat[rows] = self._left[seat]
        complete = rows[plays % self.rules.players == 0]
        if complete.size:
            self._end_trick(complete, paid)

    def _end_trick(self, rows: Ints, paid: Ints) -> None:
        s = self.state
        winner = s.winner[rows]
        s.tricks[rows, winner] += 1
        s.seat[rows] = winner
        self._clear_trick(rows)
        played_out = rows[s.hands[rows, winner] == 0]
        if played_out.size:
            self._end_round(played_out, paid)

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
        paid[rows] = points = scoring.points(bids, tricks)
        s.scores[rows] += points

        last = number == s.last_round[rows]
        s.phase[rows[last]] = OVER
        going_on = rows[~last]
        if going_on.size:
            s.round[going_on] += 1
            self._deal(going_on)
