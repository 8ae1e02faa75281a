"""Games as values: taken from tables, and played again on new ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wizard_env.engine.deals import Deal, Stack
from wizard_env.names.notation import Notation
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints
from wizard_env.support.errors import WizardError
from wizard_env.tables import Tables, tables_on

BATCH = 2048  # games that are replayed together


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
    """The rules that it was played under."""
    rounds: tuple[Round, ...]
    """Each round's `deal` and `moves`, up to the round in which the record stops."""
    opening_scores: tuple[int, ...]
    """Each seat's total before the first of those rounds."""
    scores: tuple[int, ...]
    """Each seat's total after the last move."""
    finished: bool
    """Whether the game was played to its end."""
    names: tuple[str, ...] = ()
    """Who sat in each seat, if known."""
    note: str = ""
    """Any text, such as the game's number in a match or why it stopped."""
    noise_key: int = 0
    """Gives a replay the same random numbers, from `Tables.noise()`, that the agents had."""
    notation: Notation = field(default=Notation.COLOURS, compare=False, repr=False)
    """How its file wrote the cards, for advice to answer in. `rounds` always has colour names."""

    @property
    def moves(self) -> tuple[Move, ...]:
        """Every move of the game in order, as `(seat, action)` with the action's name."""
        return tuple(move for round_ in self.rounds for move in round_.moves)

    def replay(self, moves: int | None = None) -> Tables:
        """One table with this game. It has no later deals, so it ends with the last recorded round.

        Args:
            moves: How many moves to make on it; by default all.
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
    """A record of the game so far at each table.

    Args:
        tables: The tables, finished or not.
        where: Some of them, by a mask or by their indices; by default all.
    """
    rows, rules = tables.indices(where), tables.rules
    if not len(rows):
        return []
    history = tables.history(rows)
    lengths = np.array(list(map(len, history.actions)))
    seats, rounds, log = np.zeros((3, lengths.max(), len(rows)), np.int64)  # [move, table]
    for table, actions in enumerate(history.actions):
        log[: len(actions), table] = actions

    # The tables keep only the actions; playing them again tells the seat and round of each.
    again = tables_on(
        Stack.of_games(rules, history.deals), history.opening_scores, history.noise_keys
    )
    for step, actions in enumerate(log):
        seats[step], rounds[step] = again.seat, again.round
        again.step(actions[step < lengths], where=step < lengths)

    moves = [[Move(seat, name) for name in rules.action_names] for seat in range(rules.players)]
    records, done, scores = [], tables.done, tables.scores
    for i, row in enumerate(rows):
        by_round = defaultdict(list)
        columns = (array[: lengths[i], i].tolist() for array in (rounds, seats, log))
        for number, seat, action in zip(*columns, strict=True):
            by_round[number].append(moves[seat][action])
        records.append(
            Record(
                rules,
                tuple(Round(deal, tuple(by_round[deal.round])) for deal in history.deals[i]),
                opening_scores=tuple(history.opening_scores[i].tolist()),
                scores=tuple(scores[row].tolist()),
                finished=bool(done[row]),
                noise_key=int(history.noise_keys[i]),
            )
        )
    return records


def current_deal(table: Tables) -> Deal:
    """The cards of the round that a single table is in."""
    return table.history().deals[0][-1]


def deal_again(records: Sequence[Record]) -> Tables:
    """Tables at the start of `records`, which share their rules."""
    deals = [[round_.deal for round_ in game.rounds] for game in records]
    scores, keys = zip(*((game.opening_scores, game.noise_key) for game in records), strict=True)
    return tables_on(Stack.of_games(records[0].rules, deals), scores, keys)


def batches(records: Sequence[Record]) -> Iterator[Ints]:
    """The indices of `records`, in groups that can be replayed together."""
    by_rules = defaultdict(list)
    for index, game in enumerate(records):
        by_rules[game.rules].append(index)
    for indices in by_rules.values():
        for start in range(0, len(indices), BATCH):
            yield np.array(indices[start : start + BATCH])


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
