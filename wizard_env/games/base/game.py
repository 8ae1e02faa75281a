"""The rules of a round: trump is turned or named, all bid, the tricks are played and scored.

Who wins a trick is the same in all games, and so in `engine/tricks.py`. What a round pays
is in `points.py`.
"""

import numpy as np

from wizard_env import cards as base
from wizard_env.cards import ACTIONS, BID, CARDS, FIRST_BID, FIRST_TRUMP, PLAY, TRUMP, UNDECIDED
from wizard_env.engine import scoring
from wizard_env.engine.deals import DealArrays
from wizard_env.engine.game import TrickTakingGame
from wizard_env.engine.state import BIDS, State
from wizard_env.engine.tricks import JESTER_FACE, WIZARD_FACE, Tricks, number_faces
from wizard_env.games.base.hands import BitSetHands, without
from wizard_env.names.vocabulary import Suits, Vocabulary
from wizard_env.support.arrays import Bools, Ints, unwrapped

SYNONYMS = {
    **dict.fromkeys(("wizard", "zauberer", "z"), "w"),
    **dict.fromkeys(("jester", "narr", "n"), "j"),
    **dict.fromkeys(("nt", "notrump", "keine", "keiner"), "none"),
    **dict.fromkeys(("kein", "ohne"), "no"),
    "trumpf": "trump",
}
VOCABULARY = Vocabulary(
    Suits(base.SUITS, base.SUIT_WORDS, base.NO_SUIT),
    base.CARD_NAMES,
    base.ACTION_NAMES[CARDS:],
    "the base game, such as 'R7', 'W' or 'bid 2'",
    SYNONYMS,
    american=True,
)
FACES = (*number_faces(VOCABULARY.suits, base.RANKS), WIZARD_FACE, JESTER_FACE)  # by card
TRICKS = Tricks(VOCABULARY.suits, FACES)
FOLLOW_AFTER, TAKES_LEAD, overtakes = TRICKS.follow_after, TRICKS.takes_lead, TRICKS.overtakes
MAXIMUS_TRUMPS = np.array([*map(base.SUITS.index, "BRGY"), base.NO_SUIT])  # by round


# What is legal is found as bit sets, as the hands are. These tables give its parts.
_PHASES = base.OVER + 1
_CALLS = np.zeros((base.MAX_HAND + 1, _PHASES, 128), np.bool_)  # the legal actions beside cards
_CALLS[:, TRUMP, FIRST_TRUMP:ACTIONS] = True
_CALLS[:, BID, FIRST_BID:FIRST_TRUMP] = np.tri(base.MAX_HAND + 1)
_CALL_BITS = np.packbits(_CALLS, bitorder="little").view("<i8").reshape(-1, 2)
_IF_PLAYING = np.array([-(phase == PLAY) for phase in range(_PHASES)])  # all bits, or none
_BITS = 1 << np.arange(CARDS)
_IN_SUIT = TRICKS.follows @ _BITS  # [follow] the cards of that suit
# The cards that may be played without the suit to follow, and then [follow] with it
_ALLOWED = np.append(_BITS.sum(), ~TRICKS.shows_void @ _BITS)


class BaseState(State):
    hand_format = BitSetHands


class BaseGame(TrickTakingGame):
    tricks = TRICKS

    def legal(self) -> Bools:
        s = self.state
        size, phase, first_seat, seat, follow = unwrapped(
            s.hand_size, s.phase, self._first_seat, s.seat, s.follow
        )
        bits = _CALL_BITS.take(size * _PHASES + phase, axis=0)
        hand = s.hands.ravel()[first_seat + seat]
        allowed = _ALLOWED[(follow + 1) * (hand & _IN_SUIT[follow] != 0)]
        bits.T[0] |= hand & allowed & _IF_PLAYING[phase]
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

    def _open(self, rows: Ints, dealt: DealArrays) -> None:
        s = self.state
        trump = self._trump_after(dealt.turned)
        if self.rules.schedule == "maximus":
            trump = MAXIMUS_TRUMPS[s.round[rows] - 1]
        pending = trump == UNDECIDED
        s.trump[rows] = trump
        s.phase[rows] = np.where(pending, TRUMP, BID)
        s.seat[rows[pending]] = dealt.dealer[pending]

    def _trump_after(self, turned: Ints) -> Ints:
        """[row] trump after each `turned` card. It is UNDECIDED where the dealer must name it."""
        named = (turned == base.WIZARD) & (self.rules.turned_wizard == "dealer_names")
        return np.where(named, UNDECIDED, base.SUIT_OF[turned])

    def _apply(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        # By far the commonest step is that every table plays a card.
        if not len(rows) or actions[actions.argmax()] < CARDS:
            self._play(rows, actions, paid)
            return
        handlers = {
            TRUMP: lambda rows, actions, _: self._name_trump(rows, actions - FIRST_TRUMP),
            BID: lambda rows, actions, _: self._bid(rows, actions - FIRST_BID),
            PLAY: self._play,
        }
        self._by_phase(handlers, rows, actions, paid)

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
        table, s = self.rules.points.table, self.state
        return table.take(s.bids[rows].astype(np.int64) * table.shape[1] + s.tricks[rows])
