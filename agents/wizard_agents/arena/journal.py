"""A slow bot's answers, saved as they arrive, since the games of a chunk all finish together."""

import base64
import hashlib
import json
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from wizard_agents.arena.contest import Contest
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
    data: str  # a pickle, in base 64
    signature: str


class _Line(Section):
    moves: dict[NonNegativeInt, list[NonNegativeInt]]  # by table, all seats' since its last line
    counts: list[dict[str, NonNegativeInt]]  # for each bot, its counts so far
    rejected: list[list[dict[str, Any]]]  # for each bot, its rejected answers since the last line
    memories: list[_Memory]


class Journal:
    """The unfinished games of one chunk, as a file of JSON lines, which may be missing.

    Opening it gives the contest's bots the counts and rejected answers of its last line.

    Attributes:
        moves: By table, the moves that are saved.
    """

    def __init__(self, contest: Contest, chunk: int) -> None:
        self._bots, self._reminded = contest.bots, contest.reminded
        self._path, self._size = _path_of(contest, chunk), 0
        self.moves = defaultdict[int, list[int]](list)
        self._rejected = [0] * len(self._bots)  # how many of each bot's are saved
        self._memories: dict[tuple[int, int, int], _Memory] = {}  # by bot, table and seat
        for bot in self._bots:
            bot.counts, bot.rejected = Counter(), []
        data = self._path.read_bytes() if self._path and self._path.exists() else b""
        try:
            for text in data.split(b"\n")[:-1]:  # A kill may have cut the last line short.
                line = _Line(**parse_json(text.decode()))
                for bot, counts, new in zip(self._bots, line.counts, line.rejected, strict=True):
                    bot.counts = Counter(counts)
                    bot.rejected += new
                self._note(line, len(text) + 1)
        except (ValueError, TypeError):
            raise WizardError(f"{self._path} is damaged; delete it, and resume") from None

    def play(self, seating: Seating, tables: Tables, is_due: Bools) -> None:
        """Makes the saved moves at the tables that are due, and plays on, saving slow answers.

        A `Player` gets back what it remembered, and is asked again for any moves since. A program
        that must be reminded is asked again for all. The saved moves stand in any case.
        """
        moves = [self.moves.get(table, []) if due else [] for table, due in enumerate(is_due)]
        known = {
            index: self._restore(index, seating, tables, is_due)
            for index, bot in enumerate(self._bots)
            if bot.kind == "player" or index in self._reminded
        }
        for step, made in enumerate(seating.follow(tables, moves)):
            for index, last in known.items():
                is_new = (made >= 0) & (step > last[np.arange(len(tables)), tables.seat])
                with self._bots[index].uncounted() as bot:
                    is_shown = is_new & seating.is_to_act(bot, tables)
                    seating.actions(tables, np.where(is_shown, seating.movers(tables), OPEN))
        if self._path:
            seating.on_slow_answer = partial(self._save, self._path, seating.first_game, tables)
        seating.play(tables)

    def _restore(self, index: int, seating: Seating, tables: Tables, is_due: Bools) -> Ints:
        """[table, seat] the last move that the bot with this index remembers again, or -1."""
        last, bot = np.full(seating.seats.shape, -1), self._bots[index]
        own = (it for it in self._memories.values() if it.bot == index and is_due[it.table])
        # A pickle can run code, so only those that this user's own contests wrote are loaded.
        if saved := [it for it in own if it.signature == signature(it.data.encode())]:
            rows, seats, moves = np.array([(it.table, it.seat, it.move) for it in saved]).T
            view, held = tables.view(rows, seats), seating.seats_of(bot, rows, seats)
            done = bot.restore(view, held, [base64.b64decode(it.data) for it in saved])
            last[rows[done], seats[done]] = moves[done]
        return last

    def _save(self, path: Path, first_game: int, tables: Tables, rows: Ints, actions: Any) -> None:
        moves, memories = {}, []
        for row, action in zip(rows.tolist(), actions, strict=True):
            before = tables.moves(row).tolist()
            moves[row] = [*before[len(self.moves[row]) :], int(action)]
            place = {"table": row, "seat": tables.seat[row], "move": len(before)}
            for index, bot in enumerate(self._bots):
                if data := base64.b64encode(bot.memories.pop(first_game + row, None) or b""):
                    signed: Any = {"data": data.decode(), "signature": signature(data)}
                    memories.append(_Memory(bot=index, **place, **signed))
        counts = [dict(bot.counts) for bot in self._bots]
        rejected = [bot.rejected[old:] for bot, old in zip(self._bots, self._rejected, strict=True)]
        line = _Line(moves=moves, counts=counts, rejected=rejected, memories=memories)
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.truncate(self._size)
            self._note(line, file.write(json.dumps(line.model_dump()).encode() + b"\n"))

    def _note(self, line: _Line, size: int) -> None:
        """Takes in a line of the file, which has this many bytes."""
        for table, moves in line.moves.items():
            self.moves[table] += moves
        self._rejected = [len(bot.rejected) for bot in self._bots]
        self._memories |= {(it.bot, it.table, it.seat): it for it in line.memories}
        self._size += size


def _path_of(contest: Contest, chunk: int) -> Path | None:
    """It is named after who plays which deals, as a growth that is replaced changes that."""
    if not (contest.bots and contest.folder and contest.folder.is_dir()):  # A Ray node may lack it.
        return None
    games, hashes = contest.games_of(chunk), [bot.hashes for bot in contest.bots]
    plan = games.deals.tolist(), games.seats.tolist(), tuple(contest.names), hashes
    digest = hashlib.sha256(repr(plan).encode()).hexdigest()[:12]
    return contest.folder / FOLDER / f"part-{chunk:07}-{digest}.jsonl"
