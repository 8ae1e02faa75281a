"""What a seat sees: its own hand, the table, and the others' bids unless the rules hide them."""

import numpy as np

from wizard_env import cards
from wizard_env.cards import CARDS, MAX_HAND, NO_BID, NO_CARD, NO_SEAT, PLAY, SUITS, UNDECIDED
from wizard_env.engine.observation import Field, Layout, observe_table, put
from wizard_env.engine.state import State
from wizard_env.games.base.hands import unpack
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints, unwrapped

_SEATS, _LAST_SEAT = cards.MAX_PLAYERS, cards.MAX_PLAYERS - 1
_FIELDS = (
    Field("players", 1, 0, cards.MAX_PLAYERS, "seats at the table"),
    Field("round", 1, 0, cards.MAX_ROUNDS, "the round's number, from 1"),
    Field("hand_size", 1, 0, MAX_HAND, "cards dealt to each seat"),
    Field("phase", cards.OVER + 1, 0, 1, "one-hot: trump, bid, play, over"),
    Field("trump", UNDECIDED + 1, 0, 1, "one-hot: R, Y, G, B, no trump, not named yet"),
    Field("follow", UNDECIDED + 1, 0, 1, "one-hot: R, Y, G, B, nothing to follow, undecided"),
    Field("turned", CARDS + 1, 0, 1, "one-hot: none, then the turned card"),
    Field("best", CARDS + 1, 0, 1, "one-hot: none, then the card winning this trick"),
    Field("hand", CARDS, 0, cards.MAX_COPIES, "copies of each card held"),
    Field("played", CARDS, 0, cards.MAX_COPIES, "copies of each card played in this round"),
    [
        Field("bids", _SEATS, NO_BID, MAX_HAND, "by seat; -1 if not made or not shown"),
        Field("tricks", _SEATS, 0, MAX_HAND, "by seat, taken in this round"),
        Field("score_thousands", _SEATS, -127, 127, "by seat: the total's thousands, signed"),
        Field("score_tens", _SEATS, -99, 99, "by seat: the rest of the total, in tens, signed"),
        *(Field(f"void_{s}", _SEATS, 0, 1, f"by seat: has failed to follow {s}") for s in SUITS),
    ],
    Field("shown", _SEATS - 1, NO_CARD, CARDS - 1, "from seat 1: its card in clairvoyance, or -1"),
    Field("history", cards.MAX_DECK, NO_CARD, CARDS - 1, "this round's cards in order, then -1"),
    Field("dealer", 1, 0, _LAST_SEAT, "the dealer's seat"),
    Field("to_act", 1, 0, _LAST_SEAT, "the seat to act"),
    Field("winner", 1, NO_SEAT, _LAST_SEAT, "the seat winning this trick, or -1"),
    Field("leaders", MAX_HAND, NO_SEAT, _LAST_SEAT, "the seat that leads each trick, then -1"),
)
LAYOUT = Layout(_FIELDS, {"phase": 0, "trump": 0, "follow": 0, "turned": NO_CARD, "best": NO_CARD})
_SLICES = LAYOUT.slices


def observe(state: State, rules: Rules, rows: Ints, seats: Ints) -> Ints:
    """[row, feature] what `seats` see at the tables `rows`, counting seats from the observer."""
    out, order = observe_table(state, LAYOUT, rows, seats)
    (observers,) = unwrapped(order[:, 0])
    put(out, LAYOUT.at["hand"], unpack(state.hands.ravel()[observers]))
    if rules.bids != "open":
        hide_bids(out, state, rules, rows)
    if rules.clairvoyance:
        (single,) = (state.hand_size[rows] == 1).nonzero()
        others = unpack(state.hands.take(order[single, 1:]))
        shown = np.where(others.any(-1), others.argmax(-1), NO_CARD)
        out[:, _SLICES["shown"]][single, : rules.players - 1] = shown
        out[single[state.phase[rows[single]] < PLAY], _SLICES["hand"]] = 0
    return out


def hide_bids(out: Ints, state: State, rules: Rules, rows: Ints) -> Bools:
    """Blanks the others' bids in the `[row, feature]` observations `out`, while they are secret.

    Hidden bids are shown once all have bid, and delayed ones after the round's last card.
    Returns the `[row]` mask of the tables whose bids are still secret.
    """
    if rules.bids == "hidden":
        secret = state.bids[rows, state.dealer[rows]] == NO_BID  # the dealer bids last
    else:
        secret = state.plays[rows] < state.hand_size[rows] * rules.players
    out[:, rules.spec.layout.slices["bids"]][secret, 1:] = NO_BID
    return secret
