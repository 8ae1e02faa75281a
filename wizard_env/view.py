"""What a seat may know. This is the only module that decides what is hidden."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from wizard_env import hands
from wizard_env._types import Bools, Ints
from wizard_env.cards import NO_BID, NO_CARD, OVER, PLAY
from wizard_env.rules import Rules
from wizard_env.state import State


@dataclass(slots=True, kw_only=True, eq=False)
class View:
    """All that one seat at each of some tables may know, as copies. Seats are absolute."""

    rules: Rules
    seat: Ints  # [table] whose view this is
    to_act: Ints  # [table]
    phase: Ints  # [table] a Phase
    legal: Bools  # [table, action] all False unless `seat` is to act

    round: Ints  # [table] from 1
    hand_size: Ints  # [table] cards dealt to each seat
    dealer: Ints  # [table]
    turned: Ints  # [table] a card, or NO_CARD
    trump: Ints  # [table] a suit, NO_SUIT or UNDECIDED
    hand: Ints  # [table, card] copies held; none while clairvoyance hides the card
    shown: Ints  # [table, seat] the others' cards that the rules show, else NO_CARD
    bids: Ints  # [table, seat] NO_BID where not made or not shown
    tricks: Ints  # [table, seat] taken in this round

    follow: Ints  # [table] the suit to follow, NO_SUIT after a Wizard, or UNDECIDED
    best: Ints  # [table] the card that is winning this trick, or NO_CARD
    winner: Ints  # [table] who played it, or NO_SEAT

    plays: Ints  # [table] cards played in this round
    history: Ints  # [table, play] those cards in order, then NO_CARD
    history_seats: Ints  # [table, play] who played them, then NO_SEAT
    played: Ints  # [table, card] copies among them
    voids: Bools  # [table, seat, suit] failed to follow this suit in this round

    scores: Ints  # [table, seat] totals
    sheet_bids: Ints  # [table, round, seat] of finished rounds, else NO_BID
    sheet_tricks: Ints  # [table, round, seat] of finished rounds, else 0

    def __len__(self) -> int:
        return len(self.seat)

    def select(self, rows: Ints | Bools) -> Self:
        """The view of some of these tables, given by index or by mask."""
        rows = np.arange(len(self))[rows]
        arrays = {name: getattr(self, name).take(rows, axis=0) for name in _ARRAYS}
        return type(self)(rules=self.rules, **arrays)


_ARRAYS = tuple(field.name for field in fields(View) if field.name != "rules")
# Listed by name, so that a new field of State is hidden until someone says otherwise.
_PUBLIC = (
    *("phase", "round", "hand_size", "dealer", "turned", "trump", "tricks"),
    *("follow", "best", "winner", "plays", "history", "history_seats", "played", "voids"),
    *("scores", "sheet_bids", "sheet_tricks"),
)


def look(state: State, rules: Rules, legal: Bools, rows: Ints, seats: Ints | None) -> View:
    """What `seats` know at the tables `rows`; by default, the seats to act."""
    to_act, allowed = state.seat[rows], legal.take(rows, axis=0)
    if seats is None:
        seats = to_act.copy()
    else:
        allowed[seats != to_act] = False
    view = View(
        rules=rules,
        seat=seats,
        to_act=to_act,
        legal=allowed,
        hand=hands.unpack(state.hands[rows, seats]),
        shown=np.full((len(rows), rules.players), NO_CARD, np.int8),
        bids=state.bids.take(rows, axis=0),
        **{name: getattr(state, name).take(rows, 0) for name in _PUBLIC},
    )
    if rules.bids != "open":
        secret = view.phase < (PLAY if rules.bids == "hidden" else OVER)
        view.bids[secret[:, None] & _others(view)] = NO_BID
    if rules.clairvoyance:
        (single,) = (view.hand_size == 1).nonzero()
        held = hands.holds(state.hands[rows[single]])
        view.shown[single] = np.where(held.any(-1) & _others(view)[single], held.argmax(-1), NO_CARD)
        view.hand[single[view.phase[single] < PLAY]] = 0
    return view


def _others(view: View) -> Bools:
    return np.arange(view.rules.players) != view.seat[:, None]
