"""The course of a round: trump is turned or named, all bid, and the tricks are played."""

import numpy as np

from wizard_env.cards import (
    ACTIONS,
    BID,
    CARDS,
    FIRST_BID,
    FIRST_TRUMP,
    MAX_HAND,
    NO_SUIT,
    OVER,
    PLAY,
    SUIT_OF,
    SUITS,
    TRUMP,
    UNDECIDED,
    WIZARD,
)
from wizard_env.engine import scoring
from wizard_env.engine.deals import Dealt
from wizard_env.engine.game import TrickTakingGame
from wizard_env.engine.scalars import unwrapped
from wizard_env.engine.state import BIDS
from wizard_env.games.base.options import MAXIMUS_TRUMPS
from wizard_env.games.base.scoring import points
from wizard_env.games.base.state import playable, without
from wizard_env.games.base.tricks import TRICKS
from wizard_env.support.arrays import Bools, Ints

_PHASES = OVER + 1
_MAXIMUS_TRUMPS = np.array([SUITS.index(suit) if suit else NO_SUIT for suit in MAXIMUS_TRUMPS])


def _tabulate_choices() -> Ints:
    """[hand size and phase, 2] a bit for each legal action that is not a card."""
    legal = np.zeros((MAX_HAND + 1, _PHASES, 128), np.bool_)
    legal[:, TRUMP, FIRST_TRUMP:ACTIONS] = True
    legal[:, BID, FIRST_BID:FIRST_TRUMP] = np.tri(MAX_HAND + 1)
    return np.packbits(legal, bitorder="little").view("<i8").reshape(-1, 2)


_CHOICES = _tabulate_choices()
_IF_PLAYING = np.array([-(phase == PLAY) for phase in range(_PHASES)])  # all bits, or none


class BaseGame(TrickTakingGame):
    tricks = TRICKS

    def legal(self) -> Bools:
        s = self.state
        size, phase, first_seat, seat, follow = unwrapped(
            s.hand_size, s.phase, self._first_seat, s.seat, s.follow
        )
        bits = _CHOICES.take(size * _PHASES + phase, axis=0)
        bits.T[0] |= playable(s.hands.ravel()[first_seat + seat], follow) & _IF_PLAYING[phase]
        as_bytes = bits.view(np.uint8).reshape(len(s.phase), -1)
        legal = np.unpackbits(as_bytes, 1, ACTIONS, "little").view(np.bool_)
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

    def _open(self, rows: Ints, dealt: Dealt) -> None:
        s = self.state
        trump = self._trump_after(dealt.turned)
        if self.rules.schedule == "maximus":
            trump = _MAXIMUS_TRUMPS[s.round[rows] - 1]
        pending = trump == UNDECIDED
        s.trump[rows] = trump
        s.phase[rows] = np.where(pending, TRUMP, BID)
        s.seat[rows[pending]] = dealt.dealer[pending]

    def _trump_after(self, turned: Ints) -> Ints:
        """[row] trump after each `turned` card. It is UNDECIDED where the dealer must name it."""
        named = (turned == WIZARD) & (self.rules.turned_wizard == "dealer_names")
        return np.where(named, UNDECIDED, SUIT_OF[turned])

    def _apply(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        # By far the commonest step is that every table plays a card.
        if not len(rows) or actions[actions.argmax()] < CARDS:
            self._play(rows, actions, paid)
            return
        handlers = {
            TRUMP: lambda rows, actions, _: self._name_trump(rows, actions - FIRST_TRUMP),
            BID: lambda rows, actions, _: self._bid(rows, actions - FIRST_BID),
        }
        self._by_phase({**handlers, PLAY: self._play}, rows, actions, paid)

    def _name_trump(self, rows: Ints, suits: Ints) -> None:
        s = self.state
        s.trump[rows] = suits
        s.phase[rows] = BID
        s.seat[rows] = self._left[s.dealer[rows]]

    def _bid(self, rows: Ints, bids: Ints) -> None:
        s = self.state
        seat = s.seat[rows]
        s.places.ravel()[(self._first_seat[rows] + seat) * self._place + BIDS] = bids
        s.seat[rows] = self._left[seat]
        s.phase[rows[seat == s.dealer[rows]]] = PLAY

    def _play(self, rows: Ints, cards: Ints, paid: Ints) -> None:
        rows, cards = unwrapped(rows, cards)
        seat, held = self.state.seat[rows], self.state.hands.ravel()
        place = self._first_seat[rows] + seat
        held[place] = without(held[place], cards)
        if (full := self._add_to_trick(rows, cards, place, seat)).size:
            self._score_trick(full)
            self._next_trick(full, paid)

    def _points(self, rows: Ints) -> Ints:
        return points(self.state.bids[rows], self.state.tricks[rows])
