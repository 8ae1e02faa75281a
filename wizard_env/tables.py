"""Many games at once, behind checked steps."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from wizard_env.cards import OVER
from wizard_env.engine import deals, rng
from wizard_env.engine.deals import Deal, Shuffler, Stack, opening_scores
from wizard_env.engine.game import TrickTakingGame
from wizard_env.engine.scoring import Reward, margins, win_shares
from wizard_env.engine.state import MAX_SHOWN
from wizard_env.rules import Rules, checked_rules
from wizard_env.support.arrays import Array, Bools, Floats, Ints
from wizard_env.support.errors import (
    IllegalActionError,
    WizardError,
    check_int,
    check_ints,
    unknown,
)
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


class History(NamedTuple):
    """All that some tables have dealt and played, from which they can be played again."""

    deals: list[list[Deal]]  # [table][round] up to the round in play
    actions: list[Ints]  # [table][move]
    opening_scores: Ints  # [table, seat]
    noise_keys: Array  # [table] uint64


def _copy_of(field: str) -> Any:
    """A property that hands out a copy of one of the state's arrays."""
    return property(lambda tables: getattr(tables._game.state, field).copy())


class Tables:
    """A batch of games, each at its own phase and round. Nothing else touches their state.

    Args:
        count: The number of tables.
        rules: The rules at all of them; by default the standard ones.
        seed: Decides the deals and `noise()`.
        games: Each table's game number; by default 0, 1 and so on. A deal depends only on the
            seed, the stream, this number and the round, so equal numbers get the same cards.
        hand_sizes: If given, each table plays only the round of its game with this hand size.
        rounds: The same by the round's number, from 1.
        scores: `[table, seat]` totals to start from.
        stream: Any name. Streams of one seed have unrelated deals.

    Attributes:
        games: `[table]` the number of each table's game.
        phase: `[table]` the kind of decision that is due, as a `Phase`.
        seat: `[table]` the seat to act. It has no meaning at a finished table.
        scores: `[table, seat]` the totals of the finished rounds.
        rounds_played: `[table]` the rounds that have been scored.
        round: `[table]` the round in play, from 1; the last one at a finished table.
        plays: `[table]` how many cards have been played in that round.
    """

    games = _copy_of("game")
    phase = _copy_of("phase")
    seat = _copy_of("seat")
    scores = _copy_of("scores")
    rounds_played = _copy_of("rounds_played")
    round = _copy_of("round")
    plays = _copy_of("plays")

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
        self._set_up(count, rules, Shuffler(rules, rng.stream_key("deals", stream, seed)))
        self._noise_key = rng.stream_key("noise", stream, seed)
        self._next_game = 0
        self.restart(self._all, games=games, hand_sizes=hand_sizes, rounds=rounds)
        if scores is not None:
            self._open_with(scores)

    def _open_with(self, scores: ArrayLike) -> None:
        totals = np.asarray(scores)
        if totals.shape != self._opening.shape or totals.dtype.kind not in "iu":
            raise WizardError(f"scores are a whole total for each table and seat, not {scores!r}")
        deals.check_scores(totals, self.rules)
        if self.rules.scoring != "standard":  # That one has room above any opening totals.
            self._check_room_above(totals)
        self._opening[:] = totals
        self._game.state.set_scores(self._all, self._opening, self.rules.score_unit)

    def _check_room_above(self, totals: Ints) -> None:
        """Refuses `[table, seat]` opening totals that could outgrow the observation."""
        s, rules = self._game.state, self.rules
        # A given deal need not have the hand size that the schedule has for its round.
        starts = zip(
            s.hand_size.tolist(), s.first_round.tolist(), s.last_round.tolist(), strict=True
        )
        for size, first, last in set(starts):
            alike = (s.hand_size == size) & (s.first_round == first) & (s.last_round == last)
            to_come = sum(map(rules.most_points, (size, *rules.hand_sizes[first:last])))
            if (total := int(np.abs(totals[alike]).max())) + to_come > MAX_SHOWN * rules.score_unit:
                raise WizardError(
                    f"a score of {total:,} could grow by {to_come:,} under this scoring, which is "
                    "more than an observation holds"
                )

    def _set_up(self, count: int, rules: Rules, source: Shuffler | Stack) -> None:
        count = check_int("the number of tables", count, 1, MAX_TABLES)
        self._game: TrickTakingGame = rules.spec.game(count, rules, source)
        self._all = np.arange(count)
        self._noise_keys = np.zeros(count, np.uint64)  # [table] of its game
        self._legal: Bools  # [table, action]
        self._opening = np.zeros((count, rules.players), np.int64)  # [table, seat] given totals
        self._single = np.zeros(count, np.int64)  # [table] its one hand size; 0 for whole games
        self._only = np.zeros(count, np.int64)  # [table] its one round, if chosen by number; else 0

    @staticmethod
    def from_deals(
        deals: Sequence[Mapping[str, Any]], rules: Rules | None = None, seed: int = 0
    ) -> "Tables":
        """One table for each given deal, which plays that one round.

        Args:
            deals: Dicts of `dealer`, `hands` (card names by seat) and `turned`. Each may also
                have a `round` number and opening `scores`.
            rules: The rules at all of the tables; by default the standard ones.
            seed: Decides only `noise()`.
        """
        rules = checked_rules(rules)
        check_int("the number of deals", len(deals), 1, MAX_TABLES)
        stack = Stack.of_games(rules, [[Deal.parse(deal, rules)] for deal in deals])
        key = rng.stream_key("noise", "given", check_int("the seed", seed, 0))
        scores = [opening_scores(deal, rules) for deal in deals]
        return tables_on(stack, scores, rng.draw(key, np.arange(len(deals))))

    def __len__(self) -> int:
        return len(self._all)

    def select(self, where: ArrayLike) -> Self:
        """Copies of some tables.

        Args:
            where: A mask or indices. An index may repeat, to try several actions at one table.
        """
        rows, tables = self.indices(where), copy.copy(self)
        tables._all = np.arange(check_int("the number of tables", len(rows), 1, MAX_TABLES))
        tables._game = self._game.select(rows)
        for name in ("_noise_keys", "_legal", "_opening", "_single", "_only"):
            setattr(tables, name, getattr(self, name).take(rows, axis=0))
        return tables

    @property
    def rules(self) -> Rules:
        """The rules at all of these tables."""
        return self._game.rules

    @property
    def done(self) -> Bools:
        """[table] whether the game is over."""
        return self._game.state.phase == OVER

    @property
    def cards_left(self) -> Ints:
        """[table] how many cards are still to be played in the round."""
        s = self._game.state
        return s.hand_size * self.rules.players - s.plays

    def mask(self) -> Bools:
        """[table, action] what the seat to act may do; nothing at a finished table."""
        return self._legal.copy()

    def view(self, where: ArrayLike | None = None, seat: ArrayLike | None = None) -> View:
        """All that one seat at each table may know.

        Args:
            where: The tables, by a mask or by their indices; by default all.
            seat: One for all, or one for each chosen table; by default the seat to act.
        """
        s, rows = self._game.state, self.indices(where)
        seats = self._seats(rows, seat)
        legal = self._legal.take(rows, axis=0)
        if seat is not None:
            legal[seats != s.seat[rows]] = False
        seen = self.rules.spec.observe(s, self.rules, rows, seats)
        sheet = (a.take(rows, axis=0) for a in (s.sheet_bids, s.sheet_tricks, s.sheet_points))
        return self.rules.spec.view(self.rules, seen, legal, seats, *sheet)

    def observe(self, where: ArrayLike | None = None, seat: ArrayLike | None = None) -> Ints:
        """[table, feature] the int8 observations, without the rest of a view.

        Args:
            where: The tables, by a mask or by their indices; by default all.
            seat: One for all, or one for each chosen table; by default the seat to act.
        """
        rows = self.indices(where)
        return self.rules.spec.observe(self._game.state, self.rules, rows, self._seats(rows, seat))

    def _seats(self, rows: Ints, seat: ArrayLike | None) -> Ints:
        if seat is None:
            return self._game.state.seat[rows]
        return check_ints("seat", seat, len(rows), self.rules.players - 1)

    def forced(self, where: ArrayLike | None = None) -> Ints:
        """[table] the only legal action, or -1 where there are more or none.

        Args:
            where: The tables, by a mask or by their indices; by default all.
        """
        legal = self._legal.take(self.indices(where), axis=0)
        counts = np.einsum("ta->t", legal.view(np.int8))  # several times as fast as `sum`
        return np.where(counts == 1, legal.argmax(1), -1)

    def noise(self, where: ArrayLike | None = None) -> Floats:
        """[table] the random number in [0, 1) that belongs to each table's next decision.

        Args:
            where: The tables, by a mask or by their indices; by default all.
        """
        s, rows = self._game.state, slice(None) if where is None else self.indices(where)
        keys = self._noise_keys[rows]
        return rng.uniform(rng.draw(keys, s.round[rows], s.seat[rows], s.moves[rows]))

    def seat_noise(self) -> Floats:
        """[table, seat] a random number in [0, 1) for each seat, which lasts for the whole game."""
        seats = np.arange(self.rules.players)
        return rng.uniform(rng.draw(self._noise_keys[:, None], np.zeros_like(seats), seats))

    def sheet(self) -> Sheet:
        """The score sheet: each round's bids, tricks, dealer, trump and points."""
        s = self._game.state
        return Sheet(*(getattr(s, f"sheet_{name}").astype(np.int64) for name in Sheet._fields))

    def rewards(self, kind: Reward, paid: Ints) -> Floats:
        """[table, seat] the rewards, at those tables that have just ended a round.

        Args:
            kind: "points", "margin", "bid" or "win", as in `wizard_env.env`.
            paid: `[table, seat]` the points of that round, as `step` returns them.
        """
        s = self._game.state
        match kind:
            case "points":
                return paid.astype(np.float64)
            case "margin":
                return margins(paid)
            case "bid":
                line = self._all, s.first_round + s.rounds_played - 2
                made = self.rules.spec.made(s.sheet_bids[line], s.sheet_tricks[line], paid)
                return made.astype(np.float64)
            case "win":
                return win_shares(s.scores) * self.done[:, None]
        raise unknown("reward", kind, get_args(Reward))

    def fill_sheet(self, bids: Ints, tricks: Ints, points: Ints) -> None:
        """Enters earlier rounds, for tables that play one round of a game that went on elsewhere.

        Args:
            bids: `[table, round, seat]`, as in `sheet`.
            tricks: The same for the tricks taken.
            points: The same for the points. The totals stay as they are.
        """
        s = self._game.state
        s.sheet_bids[:], s.sheet_tricks[:], s.sheet_points[:] = bids, tricks, points

    def privileged(self, where: ArrayLike | None = None) -> Privileged:
        """Every hand and bid. This is for critics and analysis; never show it to an agent.

        Args:
            where: The tables, by a mask or by their indices; by default all.
        """
        s, rows = self._game.state, self.indices(where)
        return Privileged(deals.hand_format(self.rules).unpack(s.hands[rows]), s.bids[rows])

    def history(self, where: ArrayLike | None = None) -> History:
        """All that the chosen tables have dealt and played. Like `privileged`, it shows all.

        Args:
            where: The tables, by a mask or by their indices; by default all.
        """
        s, rows = self._game.state, self.indices(where)
        spans = [range(s.first_round[row], s.round[row] + 1) for row in rows]
        rounds = np.concatenate(spans)
        dealt = self._game.deals.deal(s.game[rows].repeat(list(map(len, spans))), rounds)
        named = deals.name_deals(dealt, rounds, self.rules)
        games = [[next(named) for _ in span] for span in spans]
        actions = [self.moves(row) for row in rows]
        return History(games, actions, self._opening[rows], self._noise_keys[rows])

    def moves(self, table: int) -> Ints:
        """[move] the actions that have been taken in one table's game, secret ones too.

        Args:
            table: Its index.
        """
        s = self._game.state
        return s.log[: s.moves[table], table].copy()

    def end_with_this_round(self) -> None:
        """Makes each game stop after the round in play, so that its last trick can be seen."""
        self._game.state.last_round[:] = self._game.state.round

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> Ints:
        """Plays one action at each table and returns the `[table, seat]` points that it paid.

        Args:
            actions: One for each chosen table; finished tables ignore theirs. If any is illegal,
                this raises `IllegalActionError` and no table changes.
            where: The tables, by a mask or by their indices; by default all.
        """
        rows, given = self.indices(where), np.asarray(actions)
        if given.shape != rows.shape or (given.dtype.kind not in "iu" and given.size):
            if len(rows) == 1 and not self.done[rows[0]]:
                raise self._illegal(rows[0], f"{given.tolist()}, which is not one action number")
            raise IllegalActionError(
                f"expected {len(rows)} whole action numbers, one a table, "
                f"not an array of {given.dtype} with shape {given.shape}"
            )
        if where is not None:
            _check_distinct(rows)
        paid = self._game.act(*self._live_moves(rows, given))
        self._legal = self._game.legal()
        return paid

    def _live_moves(self, rows: Ints, given: Ints) -> tuple[Ints, Ints]:
        """The unfinished tables among `rows`, and their int64 actions, if all are legal."""
        width = self._legal.shape[1]
        if len(rows) == 1 and 0 <= given[0] < width and self._legal[rows[0], given[0]]:
            return rows, given.astype(np.int64, copy=False)  # One table needs no array arithmetic.
        chosen = given.astype(np.int64, copy=False)
        in_range = chosen.view(np.uint64) < width  # as unsigned, negatives are huge
        allowed = in_range & self._legal.take(rows * width + chosen, mode="clip")
        if np.count_nonzero(allowed) == len(rows):
            return rows, chosen
        if (wrong := ~allowed & (self._game.state.phase[rows] != OVER)).any():
            first = wrong.argmax()
            action = given[first]
            name = repr(self.rules.action_names[action]) if in_range[first] else "out of range"
            raise self._illegal(rows[first], f"{action} ({name})")
        return rows[allowed], chosen[allowed]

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
        """Starts new games. A table that plays single rounds goes on doing so.

        Args:
            where: The tables, by a mask or by their indices; by default the finished ones.
            games: Their game numbers; by default the next unused ones.
            hand_sizes: If given, each plays only the round with this hand size from now on.
            rounds: The same by the round's number, from 1.
        """
        if isinstance(self._game.deals, Stack):
            raise WizardError("tables made from given deals have no further games to start")
        rows = self.indices(self.done if where is None else where)
        _check_distinct(rows)
        if games is None:
            games = self._next_game + np.arange(len(rows))
        numbers = check_ints("games", games, len(rows), MAX_GAME)
        sizes, only, schedule = self._single[rows], self._only[rows], self.rules.hand_sizes
        if hand_sizes is not None and rounds is not None:
            raise WizardError("give hand_sizes or rounds, not both")
        if hand_sizes is not None:
            sizes = check_ints("hand_sizes", hand_sizes, len(rows), self.rules.largest_hand)
            only = np.zeros_like(only)
            if missing := set(sizes.tolist()) - set(schedule):
                raise WizardError(
                    f"no round has hand size {min(missing)} in the schedule {schedule}"
                )
        elif rounds is not None:
            only = check_ints("rounds", rounds, len(rows), len(schedule), low=1)
            sizes = np.take(schedule, only - 1)
        if not len(rows):
            return
        self._single[rows], self._only[rows], self._opening[rows] = sizes, only, 0
        self._noise_keys[rows] = rng.draw(self._noise_key, numbers)
        self._next_game = max(self._next_game, int(numbers.max()) + 1)

        # Where several rounds share a hand size, as in Maximus, games take them in turn.
        fits = np.cumsum(sizes[:, None] == schedule, axis=1)
        first = (fits > (numbers % np.maximum(fits[:, -1], 1))[:, None]).argmax(1) + 1
        first = np.where(only, only, first)
        self._game.start(rows, numbers, first, np.where(sizes, first, fits.shape[1]))
        self._legal = self._game.legal()

    def indices(self, where: ArrayLike | None) -> Ints:
        """[row] the indices of the tables that `where` picks.

        Args:
            where: The tables, by a mask or by their indices; by default all.
        """
        if where is None:
            return self._all
        chosen = np.asarray(where)
        is_list = chosen.dtype == np.int64 and chosen.ndim == 1 and len(chosen)
        # The usual case is checked in one pass: as unsigned numbers, negatives are huge.
        if is_list and 0 <= chosen[chosen.view(np.uint64).argmax()] < len(self):
            return chosen.copy()
        if chosen.dtype != np.bool_:
            return check_ints("where", chosen, chosen.size, len(self) - 1)
        if chosen.shape != self._all.shape:
            raise WizardError(f"where has shape {chosen.shape}, for {len(self)} tables")
        return chosen.nonzero()[0]


def tables_on(stack: Stack, scores: ArrayLike, noise_keys: ArrayLike) -> Tables:
    """A table at the start of each game of `stack`, with these `[table, seat]` opening totals."""
    tables = Tables.__new__(Tables)
    tables._set_up(len(stack.first), stack.rules, stack)
    tables._noise_keys[:] = np.array(noise_keys, np.uint64)
    tables._game.start(tables._all, tables._all, stack.first, stack.last)
    tables._open_with(scores)
    tables._legal = tables._game.legal()
    return tables


def _check_distinct(rows: Ints) -> None:
    if len(rows) > 1 and np.count_nonzero(np.bincount(rows)) < len(rows):
        raise WizardError("where names a table twice")
