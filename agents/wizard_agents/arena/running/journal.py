"""A slow bot's answers, saved as they arrive, since the games of a chunk all finish together."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt

from wizard_agents.loading.users.agent import UserAgent
from wizard_agents.seating import Seating
from wizard_env import Tables, WizardError
from wizard_env.support.arrays import Ints
from wizard_env.support.files import parse_json
from wizard_env.support.settings import Section

FOLDER = "unfinished"  # in a results folder


class _Line(Section):
    moves: dict[NonNegativeInt, list[NonNegativeInt]]
    """By table, the moves of all seats since its last line, up to the answer that has come."""
    counts: list[dict[str, NonNegativeInt]]
    """For each bot, its counts so far."""
    rejected: list[list[dict[str, Any]]]
    """For each bot, its rejected answers since the last line."""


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

    def keep(self, seating: Seating, tables: Tables) -> None:
        """From now on, saves the answers that slow bots give at these tables."""

        def save(rows: Ints, actions: Any) -> None:
            moves = {
                row: [*tables.moves(row)[len(self.moves[row]) :].tolist(), int(action)]
                for row, action in zip(rows.tolist(), actions, strict=True)
            }
            pairs = zip(self._bots, self._rejected, strict=True)
            rejected = [bot.rejected[len(saved) :] for bot, saved in pairs]
            self._append(
                _Line(moves=moves, counts=[b.counts for b in self._bots], rejected=rejected)
            )

        seating.on_slow_answer = save if self._path else None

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
        self._counts = line.counts
