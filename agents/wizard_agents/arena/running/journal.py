"""A slow bot's answers, saved as they arrive, since the games of a chunk all finish together."""

import base64
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from wizard_agents.hosting.agent import UserAgent
from wizard_agents.hosting.trust import signature
from wizard_agents.seating import OPEN, Seating
from wizard_env import Tables, WizardError
from wizard_env.support.arrays import Bools, Ints
from wizard_env.support.files import parse_json
from wizard_env.support.settings import Section

FOLDER = "unfinished"  # in a results folder


class _Memory(Section):
    """What a `Player` remembered after one of its moves."""

    bot: NonNegativeInt
    table: NonNegativeInt
    seat: NonNegativeInt
    move: NonNegativeInt
    data: str
    """A pickle, in base 64."""
    signature: str


class _Line(Section):
    moves: dict[NonNegativeInt, list[NonNegativeInt]]
    """By table, the moves of all seats since its last line, up to the answer that has come."""
    counts: list[dict[str, NonNegativeInt]]
    """For each bot, its counts so far."""
    rejected: list[list[dict[str, Any]]]
    """For each bot, its rejected answers since the last line."""
    memories: list[_Memory]


class Journal:
    """The unfinished games of one chunk, as a file of JSON lines.

    Args:
        path: The file, which may be missing; or None if nothing is to be saved.
        bots: The users' bots of the contest.

    Attributes:
        moves: By table, the moves that are saved.
    """

    def __init__(self, path: Path | None, bots: Sequence[UserAgent]) -> None:
        self._path, self._bots, self._size = path, bots, 0
        self.moves = defaultdict[int, list[int]](list)
        self._counts: list[dict[str, int]] = [{} for _ in bots]
        self._rejected: list[list[dict[str, Any]]] = [[] for _ in bots]
        self._memories: dict[tuple[int, int, int], _Memory] = {}  # by bot, table and seat
        data = path.read_bytes() if path and path.exists() else b""
        try:
            for text in data.split(b"\n")[:-1]:  # A kill may have cut the last line short.
                self._take_in(_Line(**parse_json(text.decode())))
                self._size += len(text) + 1
        except (ValueError, TypeError):
            raise WizardError(f"{path} is damaged; delete it, and resume") from None

    def restore_counts(self) -> None:
        """Gives the bots the counts and rejected answers that they had at the last line."""
        for bot, counts, rejected in zip(self._bots, self._counts, self._rejected, strict=True):
            bot.counts, bot.rejected = Counter(counts), list(rejected)

    def catch_up(
        self, seating: Seating, tables: Tables, is_due: Bools, reminded: Collection[int]
    ) -> None:
        """Makes the saved moves at the tables that are due.

        A `Player` gets back what it remembered, and is asked again for any moves since. The bots
        whose indices are `reminded` are asked again for all. The saved moves stand in any case.
        """
        moves = [self.moves.get(table, []) if due else [] for table, due in enumerate(is_due)]
        asked = [i for i, bot in enumerate(self._bots) if bot.kind == "player" or i in reminded]
        known = {index: self._restore(index, seating, tables, is_due) for index in asked}
        for step, made in enumerate(seating.follow(tables, moves)):
            for index, last in known.items():
                is_new = (made >= 0) & (step > last[np.arange(len(tables)), tables.seat])
                with self._bots[index].uncounted() as bot:
                    is_shown = is_new & seating.is_to_act(bot, tables)
                    seating.actions(tables, np.where(is_shown, seating.movers(tables), OPEN))

    def _restore(self, index: int, seating: Seating, tables: Tables, is_due: Bools) -> Ints:
        """[table, seat] the last move that the bot with this index remembers again, or -1."""
        last, bot = np.full(seating.seats.shape, -1), self._bots[index]
        saved = [
            it
            for it in self._memories.values()
            if it.bot == index and is_due[it.table] and it.signature == signature(it.data.encode())
        ]
        if saved:
            rows, seats, moves = np.array([(it.table, it.seat, it.move) for it in saved]).T
            memories = [base64.b64decode(it.data) for it in saved]
            done = bot.restore(
                tables.view(rows, seats), seating.seats_of(bot, rows, seats), memories
            )
            last[rows[done], seats[done]] = moves[done]
        return last

    def keep(self, seating: Seating, tables: Tables) -> None:
        """From now on, saves the answers that slow bots give at these tables."""

        def save(rows: Ints, actions: Any) -> None:
            moves = {
                row: [*tables.moves(row)[len(self.moves[row]) :].tolist(), int(action)]
                for row, action in zip(rows.tolist(), actions, strict=True)
            }
            pairs = zip(self._bots, self._rejected, strict=True)
            line = _Line(
                moves=moves,
                counts=[bot.counts for bot in self._bots],
                rejected=[bot.rejected[len(saved) :] for bot, saved in pairs],
                memories=[it for row in moves for it in self._remembered(seating, tables, row)],
            )
            self._append(line)

        seating.on_slow_answer = save if self._path else None

    def _remembered(self, seating: Seating, tables: Tables, row: int) -> Iterator[_Memory]:
        for index, bot in enumerate(self._bots):
            if memory := bot.memories.pop(seating.first_game + row, None):
                data, move = base64.b64encode(memory), len(tables.moves(row))
                place = {"bot": index, "table": row, "seat": tables.seat[row], "move": move}
                yield _Memory(**place, data=data.decode(), signature=signature(data))

    def _append(self, line: _Line) -> None:
        assert self._path
        self._path.parent.mkdir(exist_ok=True)
        with self._path.open("ab") as file:
            file.truncate(self._size)
            self._size += file.write(json.dumps(line.model_dump()).encode() + b"\n")
        self._take_in(line)

    def _take_in(self, line: _Line) -> None:
        for table, moves in line.moves.items():
            self.moves[table] += moves
        for saved, rejected in zip(self._rejected, line.rejected, strict=True):
            saved += rejected
        self._memories |= {(it.bot, it.table, it.seat): it for it in line.memories}
        self._counts = line.counts
