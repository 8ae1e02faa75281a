"""Many games at once, behind checked steps."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from wizard_env import streams
from wizard_env._types import Bools, Floats, Ints
from wizard_env.cards import OVER
from wizard_env.deals import Deal, DealSource, Shuffler, Stack
from wizard_env.errors import IllegalActionError, WizardError, check_int
from wizard_env.families import parts
from wizard_env.packing import packing
from wizard_env.rules import Rules
from wizard_env.state import State
from wizard_env.view import View

MAX_TABLES = 1 << 20
MAX_GAME = (1 << 62) - 1


class Privileged(NamedTuple):
    """What no seat may know. For critics and analysis, never for an agent."""

    hands: Ints  # [table, seat, card] copies held
    bids: Ints  # [table, seat] secret ones too


class Sheet(NamedTuple):
    """The score sheet. A round that is not over has NO_BID, 0, NO_SEAT, UNDECIDED and 0."""

    bids: Ints  # [table, round, seat]
    tricks: Ints  # [table, round, seat]
    dealers: Ints  # [table, round]
    trumps: Ints  # [table, round]
    points: Ints  # [table, round, seat]


class Tables:
    """A batch of games, each at its own phase and round.

    A deal depends only on `seed`, `stream`, the table's game number and the round. `games`
    numbers the tables (0, 1, ... by default); tables with one number get the same cards. With
    `hand_sizes`, each table plays only the round of its game that has that hand size; `rounds`
    picks that round by its number instead, from 1.
    `scores` are `[table, seat]` totals to start from.

    `where`, in any method, picks tables by a `[table]` mask or by their indices.
    """

    def __init__(
        self,
        count: int,
        rules: Rules | None = None,
        seed: int = 0,
        *,
        games: ArrayLike | None = None,
        hand_sizes: ArrayLike | None = None,
        rounds: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        stream: str = "play",
    ) -> None:
        rules = checked_rules(rules)
        seed = check_int("the seed", seed, 0)
        self._set_up(count, rules, Shuffler(rules, streams.stream_key("deals", stream, seed)))
        self._noise_key = streams.stream_key("noise", stream, seed)
        self._next_game = 0
        self.restart(self._all, games=games, hand_sizes=hand_sizes, rounds=rounds)
        if scores is not None:
            self._open_with(scores)

    def _open_with(self, scores: ArrayLike) -> None:
        totals = np.asarray(scores)
        if totals.shape != self._opening.shape or totals.dtype.kind not in "iu":
            raise WizardError(f"scores are a whole total for each table and seat, not {scores!r}")
        check_scores(totals, self.rules)
        self._opening[:] = totals
        self._game.state.set_scores(self._all, self._opening)

    def _set_up(self, count: int, rules: Rules, deals: DealSource) -> None:
        count = check_int("the number of tables", count, 1, MAX_TABLES)
        self._parts = parts(rules.family)
        self._game = self._parts.game(count, rules, deals)
        self._all = np.arange(count)
        self._noise_keys = np.zeros(count, np.uint64)  # [table] of its game
        self._legal: Bools  # [table, action]
        self._opening = np.zeros((count, rules.players), np.int64)  # [table, seat] given totals
        self._single = np.zeros(count, np.int64)  # [table] its one hand size; 0 for whole games
        self._only = np.zeros(count, np.int64)  # [table] its one round, if chosen by number; else 0

    @classmethod
    def from_deals(
        cls, deals: Sequence[Mapping[str, Any]], rules: Rules | None = None, seed: int = 0
    ) -> Self:
        """One table for each deal, playing that one round. `seed` only sets `noise()`.

        A deal has `dealer`, `hands` and `turned`, and may have `round` and opening `scores`.
        """
        rules = checked_rules(rules)
        check_int("the number of deals", len(deals), 1, MAX_TABLES)
        games = [[Deal.parse(deal, rules)] for deal in deals]
        return cls._from_games(games, rules, [opening_scores(d, rules) for d in deals], seed)

    @classmethod
    def _from_games(
        cls, games: Sequence[Sequence[Deal]], rules: Rules, scores: ArrayLike, seed: int = 0
    ) -> Self:
        first, last = np.array([(game[0].round, game[-1].round) for game in games]).T
        return cls._from_stack(Stack.of(games, rules), rules, first, last, scores, seed)

    @classmethod
    def _from_stack(
        cls, stack: Stack, rules: Rules, first: Ints, last: Ints, scores: ArrayLike, seed: int = 0
    ) -> Self:
        tables = cls.__new__(cls)
        tables._set_up(len(first), rules, stack)
        key = streams.stream_key("noise", "given", check_int("the seed", seed, 0))
        tables._noise_keys = streams.draw(key, tables._all)
        tables._game.start(tables._all, tables._all, first, last)
        tables._open_with(scores)
        tables._legal = tables._game.legal()
        return tables

    def __len__(self) -> int:
        return len(self._all)

    def select(self, where: ArrayLike) -> Self:
        """Copies of the chosen tables. An index may repeat, to try several actions at one."""
        rows, tables = self._rows(where), copy.copy(self)
        tables._set_up(len(rows), self.rules, self._game.deals)
        tables._game.state.copy_from(self._game.state, rows)
        for name in ("_noise_keys", "_legal", "_opening", "_single", "_only"):
            setattr(tables, name, getattr(self, name).take(rows, axis=0))
        return tables

    @property
    def rules(self) -> Rules:
        return self._game.rules

    @property
    def games(self) -> Ints:
        """[table] game numbers."""
        return self._game.state.game.copy()

    @property
    def phase(self) -> Ints:
        """[table] a `Phase`."""
        return self._game.state.phase.copy()

    @property
    def seat(self) -> Ints:
        """[table] the seat to act. It has no meaning at a finished table."""
        return self._game.state.seat.copy()

    @property
    def done(self) -> Bools:
        """[table] whether the game is over."""
        return self._game.state.phase == OVER

    @property
    def scores(self) -> Ints:
        """[table, seat] totals."""
        return self._game.state.scores.copy()

    @property
    def rounds_played(self) -> Ints:
        """[table] the rounds that have been scored."""
        return self._game.state.rounds_played.copy()

    def mask(self) -> Bools:
        """[table, action] what the seat to act may do; nothing at a finished table."""
        return self._legal.copy()

    def view(self, where: ArrayLike | None = None, seat: ArrayLike | None = None) -> View:
        """What `seat` (one, or one for each chosen table) knows; by default the seat to act."""
        s, rows = self._game.state, self._rows(where)
        seats = self._seats(rows, seat)
        legal = self._legal.take(rows, axis=0)
        legal[seats != s.seat[rows]] = False
        seen = self._parts.observe(s, self.rules, rows, seats)
        sheet = (a.take(rows, axis=0) for a in (s.sheet_bids, s.sheet_tricks, s.sheet_points))
        return self._parts.view(self.rules, seen, legal, seats, *sheet)

    def observe(self, where: ArrayLike | None = None, seat: ArrayLike | None = None) -> Ints:
        """[table, feature] int8 observations, for the same tables and seats as `view`."""
        rows = self._rows(where)
        return self._parts.observe(self._game.state, self.rules, rows, self._seats(rows, seat))

    def _seats(self, rows: Ints, seat: ArrayLike | None) -> Ints:
        if seat is None:
            return self._game.state.seat[rows]
        return _ints("seat", seat, len(rows), self.rules.players - 1)

    def noise(self) -> Floats:
        """[table] the random number in [0, 1) that belongs to each table's next decision."""
        s = self._game.state
        return streams.uniform(streams.draw(self._noise_keys, s.round, s.seat, s.moves))

    def sheet(self) -> Sheet:
        s = self._game.state
        columns = s.sheet_bids, s.sheet_tricks, s.sheet_dealers, s.sheet_trumps, s.sheet_points
        return Sheet(*(column.astype(np.int64) for column in columns))

    def privileged(self) -> Privileged:
        """Every hand and bid."""
        s = self._game.state
        return Privileged(packing(self.rules).unpack(s.hands), s.bids.copy())

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> Ints:
        """Plays one action at each table and returns the `[table, seat]` points that it paid.

        `actions` has an entry for each chosen table; finished tables ignore theirs. If any
        action is illegal, this raises `IllegalActionError` and no table changes.
        """
        rows, given = self._rows(where), np.asarray(actions)
        if given.shape != rows.shape or (given.dtype.kind not in "iu" and given.size):
            if len(rows) == 1 and not self.done[rows[0]]:
                raise self._illegal(rows[0], f"{given.tolist()}, which is not one action number")
            raise IllegalActionError(
                f"expected {len(rows)} whole action numbers, one a table, "
                f"not an array of {given.dtype} with shape {given.shape}"
            )
        if where is not None:
            _check_distinct(rows)
        live = self._game.state.phase[rows] != OVER
        if np.count_nonzero(live) < len(rows):
            rows, given = rows[live], given[live]
        chosen, width = given.astype(np.int64, copy=False), self._legal.shape[1]
        in_range = chosen.view(np.uint64) < width  # as unsigned, negatives are huge
        allowed = in_range & self._legal.take(rows * width + chosen, mode="clip")
        if np.count_nonzero(allowed) < len(rows):
            first = allowed.argmin()
            name = (
                repr(self.rules.action_names[given[first]]) if in_range[first] else "out of range"
            )
            raise self._illegal(rows[first], f"{given[first]} ({name})")
        paid = self._game.act(rows, chosen)
        self._legal = self._game.legal()
        return paid

    def _illegal(self, row: int, action: str) -> IllegalActionError:
        table = f" at table {row}" if len(self) > 1 else ""
        return IllegalActionError(
            f"seat {self.seat[row]}{table} may not take action {action}; "
            f"legal: {', '.join(self.rules.vocabulary.legal_names(self._legal[row]))}"
        )

    def restart(
        self,
        where: ArrayLike | None = None,
        *,
        games: ArrayLike | None = None,
        hand_sizes: ArrayLike | None = None,
        rounds: ArrayLike | None = None,
    ) -> None:
        """Starts new games, by default at the finished tables and with the next unused numbers.

        A table that plays single rounds keeps its hand size or round, unless a new one is given.
        """
        if isinstance(self._game.deals, Stack):
            raise WizardError("tables made from given deals have no further games to start")
        rows = self._rows(self.done if where is None else where)
        _check_distinct(rows)
        if games is None:
            games = self._next_game + np.arange(len(rows))
        numbers = _ints("games", games, len(rows), MAX_GAME)
        sizes, only = self._single[rows], self._only[rows]
        if hand_sizes is not None and rounds is not None:
            raise WizardError("give hand_sizes or rounds, not both")
        if hand_sizes is not None:
            sizes, only = self._sizes(hand_sizes, len(rows)), np.zeros_like(only)
        elif rounds is not None:
            only = _ints("rounds", rounds, len(rows), len(self.rules.hand_sizes), low=1)
            sizes = np.take(self.rules.hand_sizes, only - 1)
        if not len(rows):
            return
        self._single[rows], self._only[rows], self._opening[rows] = sizes, only, 0
        self._noise_keys[rows] = streams.draw(self._noise_key, numbers)
        self._next_game = max(self._next_game, int(numbers.max()) + 1)

        # Where several rounds share a hand size, as in Maximus, games take them in turn.
        fits = np.cumsum(sizes[:, None] == self.rules.hand_sizes, axis=1)
        first = (fits > (numbers % np.maximum(fits[:, -1], 1))[:, None]).argmax(1) + 1
        first = np.where(only, only, first)
        self._game.start(rows, numbers, first, np.where(sizes, first, fits.shape[1]))
        self._legal = self._game.legal()

    def _sizes(self, hand_sizes: ArrayLike, count: int) -> Ints:
        sizes = _ints("hand_sizes", hand_sizes, count, self.rules.largest_hand)
        if missing := set(sizes.tolist()) - set(self.rules.hand_sizes):
            raise WizardError(
                f"no round has hand size {min(missing)}; the schedule is {self.rules.hand_sizes}"
            )
        return sizes

    def _rows(self, where: ArrayLike | None) -> Ints:
        if where is None:
            return self._all
        chosen = np.asarray(where)
        if chosen.dtype != np.bool_:
            return _ints("where", chosen, chosen.size, len(self) - 1)
        if chosen.shape != self._all.shape:
            raise WizardError(f"where has shape {chosen.shape}, for {len(self)} tables")
        return chosen.nonzero()[0]


def checked_rules(rules: Rules | None) -> Rules:
    if not isinstance(rules, Rules | None):
        raise WizardError(f"rules must be a Rules, such as Rules(players=4), not {rules!r}")
    return rules or Rules()


def opening_scores(deal: Mapping[str, Any], rules: Rules) -> list[int]:
    """The totals that a given deal starts from."""
    scores, most = deal.get("scores", [0] * rules.players), State.max_score
    if not isinstance(scores, list | tuple) or len(scores) != rules.players:
        raise WizardError(f"a deal's scores are one total for each seat, not {scores!r}")
    totals = [check_int("a score", score, -most, most) for score in scores]
    check_scores(np.array(totals), rules)
    return totals


def check_scores(totals: Ints, rules: Rules) -> None:
    kind = parts(rules.family).game.state_class
    unit, most = kind.score_unit, kind.max_score
    if (wrong := totals[(totals % unit != 0) | (np.abs(totals) > most)]).size:
        kind_ = f"a multiple of {unit}" if unit > 1 else "a whole number"
        raise WizardError(f"a score is {kind_} up to {most:,}, not {wrong[0]}")


def _check_distinct(rows: Ints) -> None:
    if len(rows) > 1 and np.bincount(rows).max() > 1:
        raise WizardError("where names a table twice")


def _ints(name: str, values: ArrayLike, count: int, high: int, low: int = 0) -> Ints:
    """[count] a fresh int64 array from one number or `count` of them, from `low` to `high`."""
    array = np.asarray(values)
    if array.shape not in ((), (count,)) or (array.dtype.kind not in "iu" and array.size):
        raise WizardError(
            f"{name} must be one whole number or {count} of them, "
            f"not an array of {array.dtype} with shape {array.shape}"
        )
    if array.size and (array.min() < low or array.max() > high):
        wrong = array[(array < low) | (array > high)][0]
        raise WizardError(f"{name} must be from {low} to {high:,}, not {wrong}")
    return np.full(count, array, np.int64)
