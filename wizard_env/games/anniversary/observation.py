"""What a seat sees in a game with special cards, and what its view adds."""

from functools import cached_property
from typing import Any

import numpy as np

from wizard_env.cards import MAX_DECK, MAX_HAND, MAX_PLAYERS, NO_CARD, NO_SEAT, SUITS, TAKE
from wizard_env.engine.observation import Field, Layout, observe_table, put
from wizard_env.games.anniversary import game
from wizard_env.games.anniversary.game import CARDS, MEANING_NAMES, MOST_REPEATS, AnniversaryState
from wizard_env.games.base import observation as base
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints
from wizard_env.view import Observed, View

_BASE, _MEANINGS, _LAST_SEAT = base.LAYOUT.fields, len(MEANING_NAMES), MAX_PLAYERS - 1
_PHASES = "one-hot: trump, bid, play, over, declare, pass, shift, give, take"
_PLACE = ("tricks", "score_thousands", "score_tens", *(f"void_{suit}" for suit in SUITS))
_FIELDS: tuple[Field | list[Field], ...] = (
    *(_BASE[name] for name in ("players", "round", "hand_size")),
    _BASE["phase"]._replace(size=TAKE + 1, meaning=_PHASES),
    *(_BASE[name] for name in ("trump", "follow")),
    Field("turned", CARDS, 0, 1, "one-hot: the card that is face up now"),
    Field("best", _MEANINGS + 1, 0, 1, "one-hot: none, then the meaning on top of the trick"),
    _BASE["hand"]._replace(size=CARDS),
    _BASE["played"]._replace(size=CARDS, meaning="copies of each card lying in tricks"),
    [_BASE["bids"]._replace(high=MAX_HAND + MOST_REPEATS), *(_BASE[name] for name in _PLACE)],
    _BASE["history"]._replace(high=CARDS - 1),
    Field("meanings", MAX_DECK, NO_CARD, _MEANINGS - 1, "what each of them counts as, or -1"),
    Field("first_turned", 1, NO_CARD, CARDS - 1, "the card turned at the deal"),
    Field("passed", MOST_REPEATS, NO_CARD, CARDS - 1, "the observer's card in each pass, or -1"),
    Field("received", MOST_REPEATS, NO_CARD, CARDS - 1, "the card that it got, or -1"),
    Field("given", 1, NO_CARD, CARDS - 1, "the card that the Witch's player put in, or -1"),
    Field("taken", 1, NO_CARD, CARDS - 1, "the card that they took out, or -1"),
    Field("shifts", MOST_REPEATS, -1, 1, "each Cloud's move of a bid; 0 if to come or hidden"),
    _BASE["dealer"],
    Field("werewolf", 1, NO_SEAT, _LAST_SEAT, "the seat that swapped the Werewolf, or -1"),
    Field("witch", 1, NO_SEAT, _LAST_SEAT, "the seat that played the Witch, or -1"),
    Field("clouds", MOST_REPEATS, NO_SEAT, _LAST_SEAT, "the seats that won the Cloud, or -1"),
    *(_BASE[name] for name in ("to_act", "winner", "leaders")),
)
LAYOUT = Layout(_FIELDS, {**base.LAYOUT.one_hot, "turned": 0})
_SLICES = LAYOUT.slices
_PUBLIC = ("meanings", "first_turned", "given", "taken", "shifts", "werewolf", "witch", "clouds")


def observe(state: AnniversaryState, rules: Rules, rows: Ints, seats: Ints) -> Ints:
    out, order = observe_table(state, LAYOUT, rows, seats, _PUBLIC)
    put(out, LAYOUT.at["hand"], state.hands.reshape(-1, CARDS).take(order[:, 0], axis=0))

    # A passed card arrives only when all have chosen theirs.
    passed = state.passed.reshape(-1, MOST_REPEATS)
    arrived = np.arange(MOST_REPEATS) < state.passes[rows, None]
    out[:, _SLICES["passed"]] = passed.take(order[:, 0], axis=0)
    out[:, _SLICES["received"]] = np.where(arrived, passed.take(order[:, -1], axis=0), NO_CARD)

    if rules.bids != "open":
        secret = base.hide_bids(out, state, rules, rows)
        out[:, _SLICES["shifts"]][secret[:, None] & (out[:, _SLICES["clouds"]] != 0)] = 0
    return out


class AnniversaryView(View):
    """`turned` is the card that is face up now, and `best` is a meaning."""

    meanings = Observed()  # [table, play] what each card of `history` counts as, or NO_CARD
    first_turned = Observed()  # [table] the card turned at the deal
    werewolf = Observed()  # [table] the seat that took that card for the Werewolf, or NO_SEAT
    passed = Observed()  # [table, pass] this seat's card, or NO_CARD
    received = Observed()  # [table, pass] the card that it got, or NO_CARD
    witch = Observed()  # [table] the seat that played the Witch, or NO_SEAT
    given = Observed()  # [table] the card that it put into the trick, or NO_CARD
    taken = Observed()  # [table] the card that it took out, or NO_CARD
    clouds = Observed()  # [table, Cloud] the seats that won a trick with the Cloud, then NO_SEAT
    shifts = Observed()  # [table, Cloud] how each moved its bid; 0 if that is to come or secret

    @cached_property
    def plays(self) -> Ints:
        """[table] how many cards of this round have their meaning."""
        return (self.meanings != NO_CARD).sum(-1, dtype=np.int8).astype(np.int64)

    @cached_property
    def unseen(self) -> Ints:
        """[table, card] copies that are in other hands, on their way to one, or undealt."""
        unseen = self.rules.deck - self.hand - self.played
        unseen[np.arange(len(self)), self.turned] -= 1
        unseen[:, game.WEREWOLF] = 0  # it is never in play
        return unseen

    def details(self, table: int) -> dict[str, Any]:
        name = game.VOCABULARY.card_name
        meanings = self.meanings[table][self.history[table] != NO_CARD]
        cards = ("first_turned", "given", "taken")
        seats = {key: int(getattr(self, key)[table]) for key in ("werewolf", "witch")}
        clouds = zip(self.clouds[table].tolist(), self.shifts[table].tolist(), strict=True)
        return {
            "meanings": [None if m == NO_CARD else MEANING_NAMES[m] for m in meanings],
            **{key: name(getattr(self, key)[table]) for key in cards},
            **{key: None if seat == NO_SEAT else seat for key, seat in seats.items()},
            "passed": [name(card) for card in self.passed[table] if card != NO_CARD],
            "received": [name(card) for card in self.received[table] if card != NO_CARD],
            "clouds": [(seat, shift) for seat, shift in clouds if seat != NO_SEAT],
        }
