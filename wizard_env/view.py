"""What agents are given: observations and the score sheet, read by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from wizard_env.cards import NO_BID, NO_CARD, NO_SEAT
from wizard_env.engine.layout import Layout
from wizard_env.engine.observation import count_from
from wizard_env.notation import Notation
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.errors import WizardError


class _OfTheGame:
    """A class attribute that each game's view sets. On `View` itself, it is the base game's."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: "View | None", owner: type) -> Any:
        return getattr((Rules() if view is None else view.rules).spec.view, self._name)


@dataclass(eq=False)
class View:
    """All that one seat at each of some tables may know: its information state.

    It holds copies, and no way back to the tables. Its seats are the table's own numbers. Get one
    from `Tables.view` or `View.from_observations`. The editions' views have further fields.
    """

    layout = cast(Layout, _OfTheGame())
    """Where each field lies in an observation."""
    suits = cast(str, _OfTheGame())
    """The suits' letters, in the order of their numbers."""

    rules: Rules
    """The rules at all of these tables."""
    observations: Ints
    """[table, feature] the raw int8 observations, from which the other fields are read."""
    legal: Bools
    """[table, action] the action mask. It is all False unless `seat` is to act."""
    seat: Ints
    """[table] the seat whose view this is."""
    sheet_bids: Ints
    """[table, round, seat] the bids of the finished rounds, and NO_BID for the others."""
    sheet_tricks: Ints
    """[table, round, seat] the tricks taken in the finished rounds, and 0 for the others."""
    sheet_points: Ints
    """[table, round, seat] the points of the finished rounds, and 0 for the others."""

    notation = Notation.COLOURS
    """How advice on this view writes cards: as they were typed. It is no part of the position."""

    @classmethod
    def from_observations(
        cls, observations: ArrayLike, masks: ArrayLike, rules: Rules, seat: ArrayLike = 0
    ) -> "View":
        """The view behind `[table, feature]` `observations` and `[table, action]` `masks`.

        They must come from games under `rules`. `seat` is the observer's number, for all tables or
        for each. Observations hold no score sheet, so the view's is blank.
        """
        kind = rules.spec.view
        size = kind.layout.size
        seen, legal = np.array(observations, np.int8), np.array(masks, np.bool_)
        count, actions = len(np.atleast_1d(seen)), len(rules.action_names)
        if (seen.shape, legal.shape) != ((count, size), (count, actions)):
            raise WizardError(
                f"expected observations of shape [table, {size}] and masks of shape "
                f"[table, {actions}], not {seen.shape} and {legal.shape}"
            )
        if (seen[:, kind.layout.slices["players"]] != rules.players).any():
            raise WizardError(f"these are not observations of a game of {rules.players} players")
        sheet = np.zeros((count, len(rules.hand_sizes), rules.players), np.int8)
        seats = np.full(count, seat, np.int64)
        return kind(rules, seen, legal, seats, sheet + NO_BID, sheet, sheet.astype(np.int16))

    def __len__(self) -> int:
        return len(self.seat)

    def select(self, rows: Ints | Bools) -> Self:
        """The view of some of these tables, which `rows` gives by index or by mask."""
        rows = np.arange(len(self))[rows]
        return type(self)(self.rules, *(array.take(rows, axis=0) for array in self._arrays))

    @classmethod
    def join(cls, views: Sequence[Self]) -> Self:
        """One view of the tables of several `views`, which share their rules."""
        arrays = zip(*(view._arrays for view in views), strict=True)
        return type(views[0])(views[0].rules, *map(np.concatenate, arrays))

    @property
    def _arrays(self) -> tuple[Ints, ...]:
        sheet = self.sheet_bids, self.sheet_tricks, self.sheet_points
        return self.observations, self.legal, self.seat, *sheet

    @cached_property
    def phase(self) -> Ints:
        """[table] the kind of decision that is due, as a `Phase`."""
        return self._one_hot("phase")

    @cached_property
    def to_act(self) -> Ints:
        """[table] the seat to act."""
        return self._seats("to_act")[:, 0]

    @cached_property
    def round(self) -> Ints:
        """[table] the round's number, from 1."""
        return self._field("round")[:, 0].astype(np.int64)

    @cached_property
    def hand_size(self) -> Ints:
        """[table] cards dealt to each seat."""
        return self._field("hand_size")[:, 0].astype(np.int64)

    @cached_property
    def dealer(self) -> Ints:
        """[table] the dealer's seat."""
        return self._seats("dealer")[:, 0]

    @cached_property
    def turned(self) -> Ints:
        """[table] the face-up card, or NO_CARD."""
        return self._one_hot("turned")

    @cached_property
    def trump(self) -> Ints:
        """[table] a suit, NO_SUIT, or UNDECIDED until the dealer names it."""
        return self._one_hot("trump")

    @cached_property
    def hand(self) -> Ints:
        """[table, card] copies held; none while clairvoyance hides the card."""
        return self._field("hand").copy()

    @cached_property
    def shown(self) -> Ints:
        """[table, seat] the others' cards that the rules show, else NO_CARD."""
        if not self.rules.clairvoyance:
            return np.full((len(self), self.rules.players), NO_CARD)
        clockwise = np.insert(self._field("shown").astype(np.int64), 0, NO_CARD, axis=1)
        return np.take_along_axis(clockwise, self._seat_places, 1)

    @cached_property
    def bids(self) -> Ints:
        """[table, seat] the bids, and NO_BID where one is not made yet or is hidden."""
        return self._by_seat("bids")

    @cached_property
    def tricks(self) -> Ints:
        """[table, seat] the tricks taken in this round."""
        return self._by_seat("tricks")

    @cached_property
    def scores(self) -> Ints:
        """[table, seat] the totals of the earlier rounds."""
        return 1000 * self._by_seat("score_thousands") + 10 * self._by_seat("score_tens")

    @cached_property
    def voids(self) -> Bools:
        """[table, seat, suit] whether the seat has failed to follow the suit in this round."""
        return np.stack([self._by_seat(f"void_{suit}") > 0 for suit in self.suits], axis=-1)

    @cached_property
    def follow(self) -> Ints:
        """[table] the suit to follow, NO_SUIT after a Wizard, or UNDECIDED."""
        return self._one_hot("follow")

    @cached_property
    def best(self) -> Ints:
        """[table] the card that is winning this trick, or NO_CARD."""
        return self._one_hot("best")

    @cached_property
    def winner(self) -> Ints:
        """[table] who played `best`, or NO_SEAT."""
        return self._seats("winner")[:, 0]

    @cached_property
    def played(self) -> Ints:
        """[table, card] copies played in this round, this trick included."""
        return self._field("played").copy()

    @cached_property
    def plays(self) -> Ints:
        """[table] how many cards have been played in this round."""
        return self._field("played").sum(-1, dtype=np.int8).astype(np.int64)

    @cached_property
    def history(self) -> Ints:
        """[table, play] this round's cards in playing order, then NO_CARD."""
        return self._field("history").astype(np.int64)

    @cached_property
    def history_seats(self) -> Ints:
        """[table, play] who played each card of `history`, then NO_SEAT."""
        trick, turn = np.divmod(np.arange(self.history.shape[1]), self.rules.players)
        seats = (self._seats("leaders").take(trick, 1, mode="clip") + turn) % self.rules.players
        return np.where(self.history == NO_CARD, NO_SEAT, seats)

    @cached_property
    def unseen(self) -> Ints:
        """[table, card] copies that this seat has not seen: in other hands, or undealt."""
        unseen = self.rules.deck - self.hand - self.played
        for cards in (self.turned, *(self.shown.T if self.rules.clairvoyance else ())):
            (rows,) = (cards != NO_CARD).nonzero()
            unseen[rows, cards[rows]] -= 1
        return unseen

    def details(self, table: int) -> dict[str, Any]:
        """The fields that only this edition has, at one `table` and as plain Python values."""
        return {}

    def remarks(self, table: int, names: Sequence[str]) -> list[str]:
        """The `details` of one `table` as sentences, with these `names` for the seats."""
        return []

    def _field(self, name: str) -> Ints:
        return self.observations[:, self.layout.slices[name]]

    def _one_hot(self, name: str) -> Ints:
        return self._field(name).argmax(-1) + self.layout.one_hot[name]

    def _seats(self, name: str) -> Ints:
        players = self.rules.players
        return count_from(self._field(name), -self.seat % players, players).astype(np.int64)

    def _by_seat(self, name: str) -> Ints:
        columns = self.layout.slices[name]
        return self.observations.take(
            self._seat_places * columns.step + self._rows + columns.start
        ).astype(np.int64)

    @cached_property
    def _seat_places(self) -> Ints:
        """[table, seat] how far each seat sits to the observer's left."""
        players = self.rules.players
        return (np.add.outer(range(0, -players, -1), range(players)) % players).take(self.seat, 0)

    @cached_property
    def _rows(self) -> Ints:
        """[table, 1] where each observation starts in the flattened array."""
        return np.arange(len(self))[:, None] * self.layout.size


def observation_layout(rules: Rules) -> dict[str, slice]:
    """Each field's slice in an observation of a game under `rules`."""
    return dict(rules.spec.view.layout.slices)
