"""Games as values: taken from tables, and played again on new ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wizard_env._types import Ints
from wizard_env.deals import Deal, name_deals
from wizard_env.errors import WizardError
from wizard_env.rules import Rules
from wizard_env.tables import Tables

_BATCH = 2048


class Move(NamedTuple):
    seat: int
    action: str


@dataclass(frozen=True)
class Round:
    deal: Deal
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class Record:
    """One game, or its beginning."""

    rules: Rules
    rounds: tuple[Round, ...]
    opening_scores: tuple[int, ...]
    scores: tuple[int, ...]
    """The totals after the last move."""
    finished: bool
    names: tuple[str, ...] = ()
    """Who sat in each seat, if known."""
    note: str = ""
    noise_key: int = 0
    """Gives a replay the game's own `noise()`."""

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(move for round_ in self.rounds for move in round_.moves)

    def replay(self, moves: int | None = None) -> Tables:
        """One table on which the first `moves` moves, by default all, have been made.

        A record has no later deals, so the table ends with its last recorded round.
        """
        tables = deal_again([self])
        for move in self.moves[:moves]:
            tables.step([self.rules.vocabulary.action_number(move.action)])
        return tables


class ReplayError(WizardError):
    """A move of a record that the rules refuse."""

    def __init__(self, message: str, game: int = 0, move: int = 0) -> None:
        super().__init__(message)
        self.game, self.move = game, move


def record(tables: Tables, where: ArrayLike | None = None) -> list[Record]:
    """The games at `tables` so far, by default at all of them."""
    rows, game = tables._rows(where), tables._game
    state, rules = game.state, tables.rules
    if not len(rows):
        return []
    spans = [range(state.first_round[row], state.round[row] + 1) for row in rows]
    numbers = np.concatenate(spans)
    dealt = game.deals.deal(state.game[rows].repeat(list(map(len, spans))), numbers)
    named = iter(name_deals(dealt, numbers, rules))
    deals = [[next(named) for _ in span] for span in spans]

    # The tables keep only the actions; playing them again tells the seat and round of each.
    again = Tables._from_games(deals, rules, tables._opening[rows])
    log, lengths = state.log[: state.moves[rows].max(), rows], state.moves[rows]
    seats, rounds = np.zeros((2, *log.shape), np.int64)
    for step, actions in enumerate(log):
        seats[step], rounds[step] = again.seat, again._game.state.round
        again.step(actions[step < lengths], where=step < lengths)

    moves = [[Move(seat, name) for name in rules.action_names] for seat in range(rules.players)]
    records, done = [], tables.done
    for i, row in enumerate(rows):
        by_round = defaultdict(list)
        columns = (array[: lengths[i], i].tolist() for array in (rounds, seats, log))
        for number, seat, action in zip(*columns, strict=True):
            by_round[number].append(moves[seat][action])
        records.append(
            Record(
                rules,
                tuple(Round(deal, tuple(by_round[deal.round])) for deal in deals[i]),
                opening_scores=tuple(tables._opening[row].tolist()),
                scores=tuple(state.scores[row].tolist()),
                finished=bool(done[row]),
                noise_key=int(tables._noise_keys[row]),
            )
        )
    return records


def current_deal(table: Tables) -> Deal:
    """The cards of the round that a single table is in."""
    state = table._game.state
    return name_deals(table._game.deals.deal(state.game, state.round), state.round, table.rules)[0]


def deal_again(records: Sequence[Record]) -> Tables:
    """Tables at the start of `records`, which share their rules."""
    deals = [[round_.deal for round_ in record.rounds] for record in records]
    tables = Tables._from_games(deals, records[0].rules, [r.opening_scores for r in records])
    tables._noise_keys[:] = [record.noise_key for record in records]
    return tables


def batches(records: Sequence[Record]) -> Iterator[Ints]:
    """The indices of `records`, in groups that can be replayed together."""
    by_rules = defaultdict(list)
    for index, game in enumerate(records):
        by_rules[game.rules].append(index)
    for indices in by_rules.values():
        for start in range(0, len(indices), _BATCH):
            yield np.array(indices[start : start + _BATCH])


def steps(records: Sequence[Record], tables: Tables) -> Iterator[tuple[Ints, Ints]]:
    """Replays `records` on `deal_again(records)`, yielding tables and actions before each step."""
    games = [game.moves for game in records]
    lengths, number = np.array(list(map(len, games))), tables.rules.vocabulary.action_number
    seats, actions = np.zeros((2, lengths.max(), len(games)), np.int64)  # [move, table]
    for i, moves in enumerate(games):
        seats[: len(moves), i] = [move.seat for move in moves]
        actions[: len(moves), i] = [number(move.action) for move in moves]

    for step in range(lengths.max()):
        (rows,) = (step < lengths).nonzero()
        in_turn = tables.seat[rows] == seats[step, rows]
        fine = in_turn & tables.mask()[rows, actions[step, rows]]
        if not fine.all():
            row = int(rows[fine.argmin()])
            raise ReplayError(_why_not(tables, row, games[row][step]), row, step)
        yield rows, actions[step, rows]
        tables.step(actions[step, rows], where=rows)


def _why_not(tables: Tables, row: int, move: Move) -> str:
    if tables.done[row]:
        return f"{move.action!r} comes after the end of the game"
    if tables.seat[row] != move.seat:
        return f"seat {move.seat} plays {move.action!r}, but seat {tables.seat[row]} is to act"
    legal = ", ".join(tables.rules.vocabulary.legal_names(tables.mask()[row]))
    return f"seat {move.seat} may not play {move.action!r}; legal: {legal}"
