"""A view of the current round as int8 numbers, with seats counted from the observer."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from wizard_env._types import Array, Bools, Ints
from wizard_env.cards import (
    CARDS,
    MAX_HAND,
    MAX_PLAYERS,
    NO_BID,
    NO_CARD,
    NO_SEAT,
    OVER,
    SUITS,
    UNDECIDED,
)
from wizard_env.errors import WizardError
from wizard_env.rules import MAX_COPIES, MAX_DECK, MAX_ROUNDS, Rules
from wizard_env.view import View

VERSION = 1


class Field(NamedTuple):
    name: str
    size: int
    low: int
    high: int
    meaning: str


_SEATS, _LAST_SEAT, _LAST_CARD = MAX_PLAYERS, MAX_PLAYERS - 1, CARDS - 1
FIELDS = (
    Field("players", 1, 0, MAX_PLAYERS, "seats at the table"),
    Field("round", 1, 0, MAX_ROUNDS, "the round's number, from 1"),
    Field("hand_size", 1, 0, MAX_HAND, "cards dealt to each seat"),
    Field("phase", OVER, 0, 1, "one-hot: trump, bid, play; zeros when the game is over"),
    Field("trump", UNDECIDED, 0, 1, "one-hot: R, Y, G, B, none; zeros until it is named"),
    Field("follow", UNDECIDED, 0, 1, "one-hot: R, Y, G, B, nothing; zeros until it is decided"),
    Field("turned", CARDS, 0, 1, "one-hot: the turned card; zeros if none was left"),
    Field("best", CARDS, 0, 1, "one-hot: the card winning this trick; zeros before the lead"),
    Field("hand", CARDS, 0, MAX_COPIES, "copies of each card held"),
    Field("played", CARDS, 0, MAX_COPIES, "copies of each card played in this round"),
    Field("bids", _SEATS, NO_BID, MAX_HAND, "by seat; -1 if not made or not shown"),
    Field("tricks", _SEATS, 0, MAX_HAND, "by seat, taken in this round"),
    Field("score_thousands", _SEATS, -127, 127, "by seat: the total's thousands, signed"),
    Field("score_tens", _SEATS, -99, 99, "by seat: the rest of the total, in tens, signed"),
    Field("shown", _SEATS, NO_CARD, _LAST_CARD, "by seat: the card that clairvoyance shows, or -1"),
    Field("voids", _SEATS * len(SUITS), 0, 1, "by seat, then suit: failed to follow it"),
    Field("dealer", 1, 0, _LAST_SEAT, "the dealer's seat"),
    Field("to_act", 1, 0, _LAST_SEAT, "the seat to act"),
    Field("winner", 1, NO_SEAT, _LAST_SEAT, "the seat winning this trick, or -1"),
    Field("history_seats", MAX_DECK, NO_SEAT, _LAST_SEAT, "who played each card, then -1"),
    Field("history", MAX_DECK, NO_CARD, _LAST_CARD, "this round's cards in playing order, then -1"),
)
_ENDS = tuple(accumulate(field.size for field in FIELDS))
SLICES = {f.name: slice(end - f.size, end) for f, end in zip(FIELDS, _ENDS, strict=True)}
SIZE = _ENDS[-1]
LOW = np.concatenate([np.full(f.size, f.low, np.int8) for f in FIELDS])
HIGH = np.concatenate([np.full(f.size, f.high, np.int8) for f in FIELDS])

_RECORD = np.dtype([(f.name, np.int8, (f.size,) if f.size > 1 else ()) for f in FIELDS])
_BLANK = np.maximum(LOW, -1) * (LOW == -1)  # absent seats read as "nothing"
# One-hot fields, and the value that each leaves all zero.
_ONE_HOT = {"phase": OVER, "trump": UNDECIDED, "follow": UNDECIDED}
_ONE_HOT |= {"turned": NO_CARD, "best": NO_CARD}
_EYES = {f.name: np.eye(f.size + 1, f.size, dtype=np.int8) for f in FIELDS if f.name in _ONE_HOT}
_AS_THEY_ARE = ("round", "hand_size", "hand", "played", "history")
_SEAT_NUMBERS = ("dealer", "to_act", "winner", "history_seats")
_SEAT_COLUMNS = slice(SLICES["dealer"].start, SLICES["history_seats"].stop)
_CLOCKWISE = [(np.arange(p)[:, None] + np.arange(p)) % max(p, 1) for p in range(MAX_PLAYERS + 1)]


def encode(view: View) -> Ints:
    """[table, feature] observations."""
    count, players = len(view), view.rules.players
    observations = _BLANK[None].repeat(count, axis=0)
    out = observations.view(_RECORD)[:, 0]
    out["players"] = players
    for name in (*_AS_THEY_ARE, *_SEAT_NUMBERS):
        out[name] = getattr(view, name)
    for name, eye in _EYES.items():
        out[name] = eye.take(getattr(view, name), axis=0)
    observations[:, _SEAT_COLUMNS] = _count_from(observations[:, _SEAT_COLUMNS], view.seat, players)

    # [table, seat] places in a flat per-seat array, from the observer clockwise
    order = _CLOCKWISE[players].take(view.seat, axis=0)
    order += np.arange(0, count * players, players)[:, None]
    for name in ("bids", "tricks", "shown"):
        out[name][:, :players] = getattr(view, name).take(order)
    scores = view.scores.take(order)
    out["score_thousands"][:, :players] = scores / 1000  # the cast rounds towards zero
    out["score_tens"][:, :players] = np.fmod(scores, 1000) // 10
    voids = view.voids.reshape(-1, len(SUITS)).take(order, axis=0)
    out["voids"][:, : players * len(SUITS)] = voids.reshape(count, players * len(SUITS))
    return observations


def _count_from(seats: Ints, origin: Ints, players: int) -> Ints:
    """[table, any] int8 seat numbers, renumbered so that `origin` is 0. NO_SEAT stays."""
    # As unsigned bytes a negative difference is huge, so the minimum is a cheap modulo.
    shifted = (seats - origin.astype(np.int8)[:, None]).view(np.uint8)
    return np.minimum(shifted, shifted + players).view(np.int8) | (seats >> 7)


def decode(observations: Array, masks: Array, rules: Rules, seat: int | Ints = 0) -> View:
    """The view behind `[table, feature]` observations, for an observer in `seat`.

    It is exact but for the score sheet, which an observation does not hold and is left blank.
    """
    if observations.ndim != 2 or observations.shape[1] != SIZE:
        raise WizardError(f"observations have shape [table, {SIZE}], not {observations.shape}")
    count, players = len(observations), rules.players
    raw = np.array(observations, np.int8, order="C")
    got = raw.view(_RECORD)[:, 0]
    if (got["players"] != players).any():
        raise WizardError(f"these are not observations of a game with {players} players")
    seats = np.broadcast_to(seat, count).astype(np.int64)
    raw[:, _SEAT_COLUMNS] = _count_from(raw[:, _SEAT_COLUMNS], -seats % players, players)

    fields = {name: got[name].copy() for name in (*_AS_THEY_ARE, *_SEAT_NUMBERS)}
    fields |= {name: a.astype(np.int64) for name, a in fields.items() if a.ndim == 1}
    for name, blank in _ONE_HOT.items():
        fields[name] = np.where(got[name].any(-1), got[name].argmax(-1), blank)
    by_seat = np.arange(count)[:, None], _CLOCKWISE[players][-seats % players]
    scores = got["score_thousands"] * np.int64(1000) + got["score_tens"] * np.int64(10)
    voids: Bools = got["voids"].reshape(count, MAX_PLAYERS, len(SUITS)) > 0
    sheet = (count, len(rules.hand_sizes), players)
    return View(
        rules=rules,
        seat=seats,
        legal=np.array(masks, np.bool_),
        plays=(got["history"] != NO_CARD).sum(-1),
        scores=scores[by_seat],
        voids=voids[by_seat],
        sheet_bids=np.full(sheet, NO_BID, np.int8),
        sheet_tricks=np.zeros(sheet, np.int8),
        **{name: got[name][by_seat] for name in ("bids", "tricks", "shown")},
        **fields,
    )
