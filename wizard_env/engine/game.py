"""What every game of the family has: rounds that are dealt, played in tricks and scored.

Every method takes `rows`, the tables that it applies to, and trusts its actions. Code that runs
at each move indexes flattened arrays, which numpy does about four times as fast as `a[i, j]`,
and also takes a single table's numbers as scalars (see `support/arrays.py`).
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, Self

import numpy as np

from wizard_env.cards import NO_BID, NO_CARD, NO_SEAT, OVER, UNDECIDED
from wizard_env.engine.deals import DealArrays, Shuffler, Stack
from wizard_env.engine.state import TRICKS, VOIDS, State
from wizard_env.engine.tricks import Tricks
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints, those, unwrapped

# A handler takes `[row]` tables, their `[row]` actions, and the `[table, seat]` points to pay.
Handler = Callable[[Ints, Ints, Ints], None]
_NO_ROWS = np.zeros(0, np.int64)


def _as_bytes(numbers: Ints) -> Ints:
    """For an int8 array. Numpy scatters numbers twice as fast if it need not convert them."""
    return numbers.astype(np.int8) if numbers.ndim else numbers


class TrickTakingGame(ABC):
    """A game fills in the four abstract methods, and builds them from the steps below."""

    tricks: ClassVar[Tricks]

    def __init__(self, count: int, rules: Rules, deals: Shuffler | Stack) -> None:
        self.rules, self.deals = rules, deals
        self.state: State = rules.spec.state(count, rules)
        self._left = np.roll(np.arange(rules.players), -1)  # [seat] the next seat
        self._first_seat = np.arange(count) * rules.players  # [table] in flat [table, seat] arrays
        self._place = self.state.places.shape[-1]
        plays = np.arange(self.state.history.shape[1] + 1)
        self._ends_trick = plays % rules.players == 0  # [cards played]

    def select(self, rows: Ints) -> Self:
        """A copy of the tables `rows`. Tree searches make many, so it builds nothing anew."""
        game = copy.copy(self)
        game.state = self.state.select(rows)
        game._first_seat = np.arange(len(rows)) * self.rules.players
        return game

    @abstractmethod
    def legal(self) -> Bools:
        """[table, action] what the seat to act may do."""

    @abstractmethod
    def _open(self, rows: Ints, dealt: DealArrays) -> None:
        """Sets up a round's first decision."""

    @abstractmethod
    def _apply(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        """Makes the moves. Where one ends a round, `_next_trick` enters its points in `paid`."""

    @abstractmethod
    def _points(self, rows: Ints) -> Ints:
        """[row, seat] the points of a round that is over."""

    def start(self, rows: Ints, games: Ints, first_round: Ints, last_round: Ints) -> None:
        """Begins the numbered `games`, to be played from `first_round` to `last_round`."""
        s = self.state
        s.game[rows] = games
        s.round[rows] = s.first_round[rows] = first_round
        s.last_round[rows] = last_round
        s.set_scores(rows, np.zeros((len(rows), self.rules.players), np.int64), 1)
        s.moves[rows] = s.rounds_played[rows] = s.sheet_tricks[rows] = s.sheet_points[rows] = 0
        s.sheet_bids[rows], s.sheet_dealers[rows], s.sheet_trumps[rows] = NO_BID, NO_SEAT, UNDECIDED
        self._deal(rows)

    def act(self, rows: Ints, actions: Ints) -> Ints:
        """Applies one action at each of `rows`. Returns the `[table, seat]` points paid."""
        s, (tables, taken) = self.state, unwrapped(rows, actions)
        moves = s.moves[tables]
        s.log.ravel()[moves * len(s.moves) + tables] = _as_bytes(taken)
        s.moves[tables] = moves + 1
        paid = np.zeros(s.scores.shape, np.int64)
        self._apply(rows, actions, paid)
        return paid

    def _by_phase(
        self, handlers: Mapping[int, Handler], rows: Ints, actions: Ints, paid: Ints
    ) -> None:
        phases = self.state.phase[rows]
        for phase, handle in handlers.items():
            if (chosen := (phases == phase).nonzero()[0]).size:
                handle(rows[chosen], actions[chosen], paid)

    def _deal(self, rows: Ints) -> None:
        s = self.state
        dealt = self.deals.deal(s.game[rows], s.round[rows])
        s.dealer[rows], s.hand_size[rows] = dealt.dealer, dealt.hand_size
        s.hands[rows], s.turned[rows] = dealt.hands, dealt.turned
        s.bids[rows] = NO_BID
        s.history[rows] = NO_CARD
        s.leaders[rows] = NO_SEAT
        s.leaders[rows, 0] = s.seat[rows] = self._left[dealt.dealer]
        s.tricks[rows] = s.places[rows, :, VOIDS:] = s.played[rows] = s.plays[rows] = 0
        self._clear_trick(rows)
        self._open(rows, dealt)

    def _show(self, rows: Ints, cards: Ints, place: Ints, follow: Ints, plays: Ints) -> None:
        """Notes the cards that the seats at `place` lay down, and the voids that they give away."""
        s, shows_void = self.state, self.tricks.shows_void
        s.played.ravel()[rows * s.played.shape[1] + cards] += 1
        s.history.ravel()[rows * s.history.shape[1] + plays] = _as_bytes(cards)
        if void := those(shows_void.ravel()[follow * shows_void.shape[1] + cards], place, follow):
            place, suit = void
            s.places.ravel()[place * self._place + VOIDS + suit] = True

    def _add_to_trick(self, rows: Ints, cards: Ints, place: Ints, seat: Ints) -> Ints:
        """Plays cards that have left their hands. Returns the rows whose trick is full."""
        follow, plays = self.state.follow[rows], self.state.plays[rows]
        self._show(rows, cards, place, follow, plays)
        self._compete(rows, cards, seat, follow)
        return self._pass_turn(rows, seat, plays)

    def _compete(self, rows: Ints, cards: Ints, seat: Ints, follow: Ints) -> None:
        """Updates the suit to follow and who is winning the trick, as `seat` plays `cards`."""
        s, after = self.state, self.tricks.follow_after
        s.follow[rows] = after.ravel()[follow * after.shape[1] + cards]
        overtakes = self.tricks.overtakes(s.trump[rows], s.best[rows], cards)
        if ahead := those(overtakes, rows, cards, seat):
            rows, cards, seat = ahead
            s.best[rows], s.winner[rows] = cards, seat

    def _pass_turn(self, rows: Ints, seat: Ints, plays: Ints) -> Ints:
        """Counts a card and moves on to the left. Returns the rows whose trick is full."""
        plays += 1
        self.state.plays[rows], self.state.seat[rows] = plays, self._left[seat]
        full = those(self._ends_trick[plays], rows)
        return np.atleast_1d(full[0]) if full else _NO_ROWS

    def _score_trick(self, rows: Ints) -> None:
        s, (rows,) = self.state, unwrapped(rows)
        s.places.ravel()[(self._first_seat[rows] + s.winner[rows]) * self._place + TRICKS] += 1

    def _next_trick(self, rows: Ints, paid: Ints) -> None:
        """The winner leads, or the round is over."""
        s, (rows,) = self.state, unwrapped(rows)
        winner, finished = s.winner[rows], s.plays[rows] // self.rules.players
        s.seat[rows] = winner
        self._clear_trick(rows)
        more = finished < s.hand_size[rows]
        if going_on := those(more, rows * s.leaders.shape[1] + finished, winner):
            tricks, leaders = going_on
            s.leaders.ravel()[tricks] = _as_bytes(leaders)
        if ended := those(~more, rows):
            self._end_round(np.atleast_1d(ended[0]), paid)

    def _clear_trick(self, rows: Ints) -> None:
        s = self.state
        s.follow[rows] = UNDECIDED
        s.best[rows] = NO_CARD
        s.winner[rows] = NO_SEAT

    def _end_round(self, rows: Ints, paid: Ints) -> None:
        s = self.state
        number = s.round[rows]
        line = rows, number - 1
        s.sheet_bids[line], s.sheet_tricks[line] = s.bids[rows], s.tricks[rows]
        s.sheet_dealers[line], s.sheet_trumps[line] = s.dealer[rows], s.trump[rows]
        paid[rows] = s.sheet_points[line] = points = self._points(rows)
        s.set_scores(rows, s.scores[rows] + points, self.rules.score_unit)
        s.rounds_played[rows] += 1

        last = number == s.last_round[rows]
        s.phase[rows[last]] = OVER
        going_on = rows[~last]
        if going_on.size:
            s.round[going_on] += 1
            self._deal(going_on)
