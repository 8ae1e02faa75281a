"""What a view adds in Extreme."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from wizard_env.cards import NO_CARD
from wizard_env.games.extreme.cards import RED, SEALS, SUITS
from wizard_env.games.extreme.layout import LAYOUT
from wizard_env.support.arrays import Bools, Ints
from wizard_env.view import View


class ExtremeView(View):
    """There are five suits here, and `bids` count the seals that each seat took."""

    layout, suits = LAYOUT, SUITS

    @cached_property
    def phase(self) -> Ints:
        return self._field("phase")[:, 0].astype(np.int64)

    @cached_property
    def turned(self) -> Ints:
        return np.full(len(self), NO_CARD)

    @cached_property
    def trump(self) -> Ints:
        return np.full(len(self), RED)

    @cached_property
    def scores(self) -> Ints:
        """[table, seat] the penalties so far, as negative totals."""
        return 100 * self._by_seat("score_hundreds") + self._by_seat("score_ones")

    @cached_property
    def seals(self) -> Ints:
        """[table, seat, seal] held: of each suit, then white, then black."""
        return np.stack([self._by_seat(f"seals_{seal}") for seal in SEALS], axis=-1)

    @cached_property
    def predicted(self) -> Ints:
        """[table, seat, suit] the seals taken in its turn."""
        return np.stack([self._by_seat(f"predicted_{suit}") for suit in SUITS], axis=-1)

    @cached_property
    def black_wizard(self) -> Bools:
        """[table, seat] holds it."""
        return self._by_seat("black_wizard") > 0

    @cached_property
    def middle(self) -> Ints:
        """[table, seal] in the middle."""
        return self._field("middle").astype(np.int64)

    def details(self, table: int) -> dict[str, Any]:
        return {
            "seals": [_names(held) for held in self.seals[table]],
            "middle": _names(self.middle[table]),
            "black_wizard": next(map(int, self.black_wizard[table].nonzero()[0]), None),
        }

    def remarks(self, table: int, names: Sequence[str]) -> list[str]:
        facts = self.details(table)
        lines = [
            f"{names[s]}'s seals: {' '.join(held)}" for s, held in enumerate(facts["seals"]) if held
        ]
        if facts["black_wizard"] is not None:
            lines.append(f"{names[facts['black_wizard']]} has the Black Wizard.")
        middle = (f"{n} {seal}" for seal, n in zip(SEALS, self.middle[table], strict=True))
        return [*lines, f"In the middle: {', '.join(middle)}"]


def _names(counts: Ints) -> list[str]:
    return [SEALS[seal] for seal in np.repeat(np.arange(len(SEALS)), counts)]
