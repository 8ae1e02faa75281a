"""What a seat sees in Extreme: its own hand and the whole table; and what its view adds."""

from functools import cached_property
from typing import Any

import numpy as np

from wizard_env.cards import BID, NO_BID, NO_CARD, RETURN, UNDECIDED
from wizard_env.engine.observation import Field, Layout, observe_table, put
from wizard_env.games.base import observation as base
from wizard_env.games.extreme import game
from wizard_env.games.extreme.game import CARDS, HAND_SIZE, MAX_PLAYERS, RED, SEALS, SUITS, SUPPLY
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints
from wizard_env.view import Observed, View

_BASE = base.LAYOUT.fields
_SUPPLY = dict(zip(SEALS, SUPPLY, strict=True))


def _by_seat(name: str, low: int, high: int, meaning: str) -> Field:
    return Field(name, MAX_PLAYERS, low, high, f"by seat: {meaning}")


_FIELDS: tuple[Field | list[Field], ...] = (
    _BASE["players"]._replace(high=MAX_PLAYERS),
    _BASE["round"],
    _BASE["hand_size"]._replace(high=HAND_SIZE),
    Field("phase", 1, BID, RETURN, "1 to predict, 2 to play, 3 when over, 9 to return a seal"),
    Field("follow", UNDECIDED + 1, 0, 1, "one-hot: R, Y, G, B, V, undecided"),
    _BASE["best"]._replace(size=CARDS + 1),
    Field("hand", CARDS, 0, 1, "the cards held"),
    Field("played", CARDS, 0, 1, "the cards played in this round"),
    [
        _by_seat("bids", NO_BID, HAND_SIZE, "seals taken in all; -1 until its turn is over"),
        _by_seat("tricks", 0, HAND_SIZE, "taken in this round"),
        _by_seat("score_hundreds", -127, 127, "the total's hundreds, signed"),
        _by_seat("score_ones", -99, 99, "the rest of the total, signed"),
        *(_by_seat(f"void_{s}", 0, 1, f"has failed to follow {s}") for s in SUITS),
        *(_by_seat(f"seals_{s}", 0, _SUPPLY[s], f"{s} seals held") for s in SEALS),
        *(_by_seat(f"predicted_{s}", 0, _SUPPLY[s], f"{s} seals taken") for s in SUITS),
        _by_seat("black_wizard", 0, 1, "holds the Black Wizard"),
    ],
    Field("middle", len(SEALS), 0, max(SUPPLY), "seals there: R, Y, G, B, V, white, black"),
    Field("history", CARDS, NO_CARD, CARDS - 1, _BASE["history"].meaning),
    *(_BASE[name]._replace(high=MAX_PLAYERS - 1) for name in ("dealer", "to_act", "winner")),
    _BASE["leaders"]._replace(size=HAND_SIZE, high=MAX_PLAYERS - 1),
)
LAYOUT = Layout(_FIELDS, {"follow": 0, "best": NO_CARD})


def observe(state: game.ExtremeState, rules: Rules, rows: Ints, seats: Ints) -> Ints:
    out, order = observe_table(state, LAYOUT, rows, seats, ("phase", "middle"))
    put(out, LAYOUT.at["hand"], state.hands.reshape(-1, CARDS).take(order[:, 0], axis=0))
    return out


class ExtremeView(View):
    """There are five suits, `bids` count the seals taken, and `scores` are negative penalties."""

    middle = Observed()  # [table, seal] the seals in the middle

    @cached_property
    def seals(self) -> Ints:
        """[table, seat, seal] held: of each suit, then white, then black."""
        return np.stack([self._decode(f"seals_{seal}") for seal in SEALS], axis=-1)

    @cached_property
    def predicted(self) -> Ints:
        """[table, seat, suit] the seals taken in its turn."""
        return np.stack([self._decode(f"predicted_{suit}") for suit in SUITS], axis=-1)

    @cached_property
    def black_wizard(self) -> Bools:
        """[table, seat] holds it."""
        return self._decode("black_wizard") > 0

    def _decode(self, name: str, dtype: type = np.int64) -> Ints:
        constants = {"turned": NO_CARD, "trump": RED}  # so the observation leaves them out
        if name in constants:
            return np.full(len(self), constants[name], dtype)
        return super()._decode(name, dtype)

    def details(self, table: int) -> dict[str, Any]:
        return {
            "seals": [np.repeat(SEALS, held).tolist() for held in self.seals[table]],
            "middle": np.repeat(SEALS, self.middle[table]).tolist(),
            "black_wizard": next(map(int, self.black_wizard[table].nonzero()[0]), None),
        }
