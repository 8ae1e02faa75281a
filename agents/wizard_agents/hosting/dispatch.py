"""Putting one batch of positions to the copies of a bot, and collecting what they answer."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Any

import numpy as np

from wizard_agents.hosting import python_bot
from wizard_agents.hosting.calls import Answers, Crash, Fault, Kind, too_slow
from wizard_agents.hosting.copies import Hosts, InProcess
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.processes import name_if_silent
from wizard_agents.hosting.turn import Format
from wizard_env.support.arrays import Array, Ints

_WORTH_SAVING = 0.05  # seconds in all; the first call in a new process says little
_GRACE = 0.5  # seconds past the time limit after which a call that ignores its alarm is given up
_SERIALS = count(2)  # A reply to a request that a fault has cut short is known by its number.


@dataclass
class Caller:
    """What all calls of one bot share."""

    name: str
    kind: Kind
    options: BotOptions
    seconds: float = 0
    """The time that it has spent on its calls."""
    decisions: int = 0

    @property
    def is_slow(self) -> bool:
        """A bot counts as slow until it has shown otherwise."""
        return self.seconds >= python_bot.SLOW_SECONDS * self.decisions

    @property
    def is_surely_slow(self) -> bool:
        return self.is_slow and self.seconds >= _WORTH_SAVING


@dataclass(slots=True)
class _Call:
    copy: int
    rows: list[int]  # its tables in the batch
    notes: Sequence[Any] = ()
    answered: int = 0
    since: float = field(default_factory=time.monotonic)  # when it was last heard of


class Dispatch:
    """Sets the copies to work. Iterating gives tables with their `Answers`, as these arrive.

    All copies of a fast bot work at once. A slow one may be waiting for a server with a rate
    limit, so it gets `concurrency` calls at a time. It is also asked about each table apart, as is
    a bot with a time limit, unless it takes whole batches.

    Args:
        caller: The bot.
        copies: Where it runs.
        method: That of `Bot` to call.
        positions: As `turn.pack` gives them.
        numbers: [table] the copy that serves each.
        notes: As for `Request`.

    Attributes:
        memories: By table, what a `Player` remembers after its latest answer there, if it has said.
    """

    def __init__(
        self,
        caller: Caller,
        copies: Hosts | InProcess,
        method: str,
        positions: tuple[Format, Array],
        numbers: Ints,
        notes: Sequence[Any] = (),
    ) -> None:
        self._caller, self._copies, self._method, self.numbers = caller, copies, method, numbers
        (self._format, self._data), self.memories = positions, dict[int, bytes | None]()
        self._waiting, self._open = deque[_Call](), dict[int, _Call]()  # the latter by serial
        # A program's host keeps the time itself, line by line.
        self._limit = None if caller.kind == "program" else caller.options.time_limit
        is_paced = bool(caller.is_slow or self._limit)
        self._most = caller.options.concurrency if is_paced else len(numbers)
        self._is_one_by_one = is_paced and caller.kind in ("function", "player")
        copies.expect(np.unique(numbers).tolist())
        self.add(np.arange(len(numbers)), notes)
        self._send()

    def add(self, rows: Ints, notes: Sequence[Any] = ()) -> None:
        """Adds calls about these tables."""
        order = self.numbers[rows].argsort(kind="stable")
        numbers, tables = self.numbers[rows[order]], rows[order].tolist()
        notes = notes and [notes[place] for place in order]
        ends = np.flatnonzero(np.diff(numbers).astype(bool) | self._is_one_by_one) + 1
        for start, end in pairwise([0, *ends.tolist(), len(tables)]):
            copy = int(numbers[start])
            self._waiting.append(_Call(copy, tables[start:end], notes[start:end]))

    def __iter__(self) -> Iterator[tuple[Ints, list[Any], dict[int, str]]]:
        while self._send():
            rows, values, illegal, fault = list[int](), list[Any](), dict[int, str](), None
            for call, answers in self._receive():
                if isinstance(answers, Fault):
                    fault = fault or (answers, call)
                    continue
                if answers[1]:
                    illegal |= {len(rows) + place: said for place, said in answers[1].items()}
                start, call.answered = call.answered, call.answered + len(answers[0])
                rows += (some := call.rows[start : call.answered])
                if answers[2] or self.memories:
                    self.memories |= {row: answers[2].get(i) for i, row in enumerate(some)}
                values.extend(answers[0])
            if rows:
                yield np.array(rows), values, illegal
            if fault:
                raise self._explained(*fault)

    def _send(self) -> bool:
        """Sends the calls for which there is room. False if none is left to wait for."""
        while self._waiting and len(self._open) < self._most:
            call = self._open[serial := next(_SERIALS)] = self._waiting.popleft()
            argument = self._data.take(call.rows, 0).tobytes(), call.notes
            self._copies.send(call.copy, (serial, self._method, argument), self._format)
            call.since = time.monotonic()
        return bool(self._open)

    def _receive(self) -> list[tuple[_Call, Answers | Fault]]:
        """The next replies, each with its call. There may be none yet."""
        replies, before = list[tuple[_Call, Answers | Fault]](), time.monotonic()
        try:
            for serial, answers, seconds in self._copies.receive(0.1 if self._limit else 1):
                if call := self._open.get(serial):
                    replies.append((call, answers))
                    size = 0 if isinstance(answers, Fault) else len(answers[0])
                    self._caller.seconds += seconds
                    self._caller.decisions += size * (self._method == "ask")
                    call.since = time.monotonic()
                    if not size or call.answered + size == len(call.rows):
                        del self._open[serial]
        except Crash as crash:
            calls = (call for call in self._open.values() if call.copy == crash.row)
            return [*replies, (next(calls, _Call(crash.row, [0])), crash)]
        if self._open:
            oldest, now = next(iter(self._open.values())), time.monotonic()
            name_if_silent(self._caller.name, before - oldest.since, now - oldest.since)
            if self._limit and not replies and now - oldest.since > self._limit + _GRACE:
                words = self._copies.last_words(oldest.copy)
                return [(oldest, too_slow(self._limit, words).at(0))]
        return replies

    def _explained(self, fault: Fault, call: _Call) -> Fault:
        """`fault` with its table in the whole batch, and with the last words of a process."""
        row = call.rows[fault.row] if fault.is_placed else self._find_table(call)
        if isinstance(fault, Crash) or self._caller.kind == "program":
            fault.args = (f"{fault}{self._copies.last_words(call.copy)}",)
        return fault.at(row)

    def _find_table(self, call: _Call) -> int:
        """Finds a table that makes a whole call fail, by bisection in new processes."""
        rows = call.rows
        while len(rows) > 1:
            half, rest = rows[: len(rows) // 2], rows[len(rows) // 2 :]
            for other in self._open.values():
                self._copies.kill(other.copy)
            self._copies.kill(call.copy)
            self._open, self._waiting, failed = {}, deque([_Call(call.copy, half)]), False
            while not failed and self._send():
                failed = any(isinstance(answers, Fault) for _, answers in self._receive())
            rows = half if failed else rest
        return rows[0]
