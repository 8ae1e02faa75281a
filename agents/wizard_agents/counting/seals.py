"""Card counting in Extreme. The features use these estimates, so a change needs a new version."""

from functools import cached_property

import numpy as np

from wizard_agents.counting.arrays import Seats
from wizard_env import UNDECIDED
from wizard_env.games.extreme.cards import BLACK, RANKS, RED, SUITS
from wizard_env.games.extreme.tricks import TRICKS, fitting
from wizard_env.games.extreme.view import ExtremeView
from wizard_env.support.arrays import Bools, Floats, Ints

_IS_RED = (np.arange(len(SUITS)) == RED)[:, None]


class SealCount(Seats):
    """What a seat of Extreme can work out from its view, and its estimates of winning tricks."""

    view: ExtremeView

    def __init__(self, view: ExtremeView) -> None:
        super().__init__(view)
        # [table, suit, rank] each
        self.own, self.unseen = (a.reshape(-1, len(SUITS), RANKS) for a in (view.hand, view.unseen))
        self.above, self.below = _around(self.unseen)
        self.own_above, self.own_below = _around(self.own)
        self.seals = self.clockwise(view.seals)  # [table, me and others, seal]
        self.voids = self.clockwise(view.voids)[:, 1:]  # [table, other, suit]
        self.black_wizard = self.clockwise(view.black_wizard)  # [table, me and others]

    @cached_property
    def later(self) -> Floats:
        """[table, suit, rank] each held card's rough chance to take a later trick."""
        above, deeper, guards = (
            a.astype(np.float32) for a in (self.above, self.own_above, self.own_below)
        )
        trumped = (self.voids & ~self.voids[..., [RED]]).any(1) & self.unseen[:, [RED]].any(2)
        side = (
            0.85
            * np.exp(-0.7 * above - 0.45 * deeper)
            * np.where(trumped, 0.4, 1).astype(np.float32)[..., None]
        )
        red = np.exp(-0.4 * np.maximum(above - 0.7 * guards, 0))
        return self.own * np.where(_IS_RED, red, side)

    def led(self, rows: Ints, cards: Ints) -> Ints:
        """The trick's suit once each card is played."""
        follow = self.view.follow[rows]
        return np.where(follow == UNDECIDED, cards // RANKS, follow)

    def fits(self, rows: Ints, cards: Ints) -> Bools:
        """[card, seal but black] the seat's seals that fit, if the card takes this trick."""
        return fitting(self.led(rows, cards), cards) & (self.seals[rows, 0, :BLACK] > 0)

    def ahead(self, rows: Ints, cards: Ints) -> Bools:
        """Whether each card, played now at its table, would beat the trick so far."""
        return TRICKS.overtakes(self.view.trump[rows], self.view.best[rows], cards)

    def wins_now(self, rows: Ints, cards: Ints) -> Floats:
        """The rough chance that each card, played now, takes the trick."""
        (suit, rank), led, misses = (
            np.divmod(cards, RANKS),
            self.led(rows, cards),
            1 - 1 / (self.players - 1),
        )
        lengths = self.unseen.sum(2, dtype=np.int8)

        def holds(suits: Ints | int, copies: Ints) -> Floats:
            """[card, other] the chance of having any of `copies` unseen cards of the suit."""
            return ~self.voids[rows, :, suits] * (1 - misses**copies)[:, None]

        higher, lower = (holds(suit, side[rows, suit, rank]) for side in (self.above, self.below))
        free = 1 - holds(led, lengths[rows, led])
        wants = (self.seals[rows, 1:, led] + self.seals[rows, 1:, BLACK - 1]) > 0
        keen, keen_red = (
            np.where(w, 0.8, 0.1) for w in (wants, wants | (self.seals[rows, 1:, RED] > 0))
        )
        trumps = holds(RED, lengths[rows, RED] * (suit != RED))
        beaten = np.where(
            (suit == led)[:, None],
            higher * (1 - lower * (1 - keen)) + free * trumps * keen_red,
            free * higher * keen_red,
        )
        return self.ahead(rows, cards) * np.where(self.behind[rows], 1 - beaten, 1).prod(1)


def _around(cards: Ints) -> tuple[Ints, Ints]:
    """[table, suit, rank] how many of `cards` are above and below, in the suit."""
    up_to = cards.cumsum(2, dtype=np.int8)
    return up_to[..., -1:] - up_to, up_to - cards
