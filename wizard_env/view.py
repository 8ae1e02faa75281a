"""What agents are given: observations and the score sheet, read by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from wizard_env.cards import NO_BID, NO_CARD, NO_SEAT
from wizard_env.engine.observation import Layout, count_from
from wizard_env.names.notation import Notation
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.errors import WizardError


class Observed:
    """A field of a view, which is decoded from the observations when it is first read."""

    def __init__(self, dtype: type = np.int64) -> None:
        self._dtype = dtype

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: "View | None", owner: type) -> Ints:
        if view is None:
            return self  # type: ignore[return-value]
        vars(view)[self._name] = values = view._decode(self._name, self._dtype)
        return values


@dataclass(eq=False)
class View:
    """All that one seat at each of some tables may know: its information state.

    It holds copies, and no way back to the tables. Its seats are the table's own numbers. Get one
    from `Tables.view` or `View.from_observations`. The editions' views have further fields.

    Attributes:
        rules: The rules at all of these tables.
        observations: `[table, feature]` the raw int8 observations, which hold the other fields.
        legal: `[table, action]` the action mask. It is all False unless `seat` is to act.
        seat: `[table]` the seat whose view this is.
        sheet_bids: `[table, round, seat]` the bids of finished rounds, and NO_BID for the others.
        sheet_tricks: `[table, round, seat]` the tricks taken in finished rounds, and else 0.
        sheet_points: `[table, round, seat]` the points of finished rounds, and else 0.
        phase: `[table]` the kind of decision that is due, as a `Phase`.
        to_act: `[table]` the seat to act.
        round: `[table]` the round's number, from 1.
        hand_size: `[table]` cards dealt to each seat.
        dealer: `[table]` the dealer's seat.
        turned: `[table]` the face-up card, or NO_CARD.
        trump: `[table]` a suit, NO_SUIT, or UNDECIDED until the dealer names it.
        hand: `[table, card]` copies held; none while clairvoyance hides the card.
        bids: `[table, seat]` the bids, and NO_BID where one is not made yet or is hidden.
        tricks: `[table, seat]` the tricks taken in this round.
        follow: `[table]` the suit to follow, NO_SUIT after a Wizard, or UNDECIDED.
        best: `[table]` the card that is winning this trick, or NO_CARD.
        winner: `[table]` who played `best`, or NO_SEAT.
        played: `[table, card]` copies played in this round, this trick included.
        history: `[table, play]` this round's cards in playing order, then NO_CARD.
        notation: How advice on this view writes cards: as they were typed.
    """

    rules: Rules
    observations: Ints
    legal: Bools
    seat: Ints
    sheet_bids: Ints
    sheet_tricks: Ints
    sheet_points: Ints

    phase = Observed()
    to_act = Observed()
    round = Observed()
    hand_size = Observed()
    dealer = Observed()
    turned = Observed()
    trump = Observed()
    hand = Observed(np.int8)
    bids = Observed()
    tricks = Observed()
    follow = Observed()
    best = Observed()
    winner = Observed()
    played = Observed(np.int8)
    history = Observed()
    notation = Notation.COLOURS

    @classmethod
    def from_observations(
        cls, observations: ArrayLike, masks: ArrayLike, rules: Rules, seat: ArrayLike = 0
    ) -> "View":
        """The view behind raw observations. They hold no score sheet, so the view's is blank.

        Args:
            observations: `[table, feature]`, as an environment or `Tables.observe` gives them.
            masks: `[table, action]` the action masks that came with them.
            rules: The rules of their games.
            seat: The observer's number, for all tables or for each.
        """
        kind, layout = rules.spec.view, rules.spec.layout
        seen, legal = np.array(observations, np.int8), np.array(masks, np.bool_)
        count, actions = len(np.atleast_1d(seen)), len(rules.action_names)
        if (seen.shape, legal.shape) != ((count, layout.size), (count, actions)):
            raise WizardError(
                f"expected observations of shape [table, {layout.size}] and masks of shape "
                f"[table, {actions}], not {seen.shape} and {legal.shape}"
            )
        if (seen[:, layout.slices["players"]] != rules.players).any():
            raise WizardError(f"these are not observations of a game of {rules.players} players")
        sheet = np.zeros((count, len(rules.hand_sizes), rules.players), np.int8)
        seats = np.full(count, seat, np.int64)
        return kind(rules, seen, legal, seats, sheet + NO_BID, sheet, sheet.astype(np.int16))

    def __len__(self) -> int:
        return len(self.seat)

    def select(self, rows: Ints | Bools) -> Self:
        """The view of some of these tables.

        Args:
            rows: Their indices, or a mask.
        """
        rows = np.arange(len(self))[rows]
        return type(self)(self.rules, *(array.take(rows, axis=0) for array in self._arrays))

    def without_scores(self) -> "View":
        """The view of the same rounds played on their own, with totals of 0 and a blank sheet."""
        seen = self.observations.copy()
        for name, columns in self.layout.slices.items():
            if name.startswith("score_"):
                seen[:, columns] = 0
        return View.from_observations(seen, self.legal, self.rules, self.seat)

    @classmethod
    def join(cls, views: Sequence[Self]) -> Self:
        """One view of the tables of several.

        Args:
            views: Views that share their rules.
        """
        arrays = zip(*(view._arrays for view in views), strict=True)
        return type(views[0])(views[0].rules, *map(np.concatenate, arrays))

    @property
    def _arrays(self) -> tuple[Ints, ...]:
        sheet = self.sheet_bids, self.sheet_tricks, self.sheet_points
        return self.observations, self.legal, self.seat, *sheet

    @property
    def layout(self) -> Layout:
        """Where each field lies in an observation."""
        return self.rules.spec.layout

    @cached_property
    def shown(self) -> Ints:
        """[table, seat] the others' cards that the rules show, else NO_CARD."""
        if not self.rules.clairvoyance:
            return np.full((len(self), self.rules.players), NO_CARD)
        clockwise = np.insert(self._decode("shown"), 0, NO_CARD, axis=1)
        return np.take_along_axis(clockwise, self._seat_places, 1)

    @cached_property
    def scores(self) -> Ints:
        """[table, seat] the totals of the earlier rounds."""
        high, low = (self._decode(name) for name in self.layout.fields if name.startswith("score_"))
        return self.rules.score_unit * (100 * high + low)

    @cached_property
    def voids(self) -> Bools:
        """[table, seat, suit] whether the seat has failed to follow the suit in this round."""
        suits = self.rules.vocabulary.suits.letters
        return np.stack([self._decode(f"void_{suit}") > 0 for suit in suits], axis=-1)

    @cached_property
    def plays(self) -> Ints:
        """[table] how many cards have been played in this round."""
        return self.played.sum(-1, dtype=np.int8).astype(np.int64)

    @cached_property
    def history_seats(self) -> Ints:
        """[table, play] who played each card of `history`, then NO_SEAT."""
        trick, turn = np.divmod(np.arange(self.history.shape[1]), self.rules.players)
        seats = (self._decode("leaders").take(trick, 1, mode="clip") + turn) % self.rules.players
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
        """The fields that only this edition has, as plain Python values.

        Args:
            table: The index of one table.
        """
        return {}

    def _decode(self, name: str, dtype: type = np.int64) -> Ints:
        """A field as a new array, with seats by their own numbers and not the observer's."""
        layout, players = self.layout, self.rules.players
        columns = layout.slices[name]
        values = self.observations[:, columns]
        if name in layout.one_hot:
            return values.argmax(-1) + layout.one_hot[name]
        if columns.step > 1:
            starts = np.arange(columns.start, self.observations.size, layout.size)
            places = self._seat_places * columns.step + starts[:, None]
            return self.observations.take(places).astype(np.int64)
        if layout.seats.start <= columns.start < layout.seats.stop:
            values = count_from(values, -self.seat % players, players)
        return (values[:, 0] if values.shape[1] == 1 else values).astype(dtype)

    @cached_property
    def _seat_places(self) -> Ints:
        """[table, seat] how far each seat sits to the observer's left."""
        players = self.rules.players
        return (np.add.outer(range(0, -players, -1), range(players)) % players).take(self.seat, 0)


def observation_layout(rules: Rules) -> dict[str, slice]:
    """Each field's slice in an observation.

    Args:
        rules: The rules of the game. All rules of one family have the same layout.
    """
    return dict(rules.spec.layout.slices)
