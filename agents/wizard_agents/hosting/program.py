"""A bot in any language, which reads and writes lines. docs/programs.md has the protocol."""

import os
import shlex
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from queue import Empty, Queue
from typing import IO, Any

from pydantic_core import to_json  # It is several times as fast as `json`.

from wizard_agents.hosting import keeper
from wizard_agents.hosting.errors import Fault
from wizard_agents.hosting.turn import Positions, fields_of
from wizard_env import WizardError
from wizard_env.support.files import user_path

PROTOCOL = 1
DEFAULT_SECONDS = 60  # for an answer; without any limit, a forgotten flush would hang for ever
START_SECONDS = 2  # the least time for the first answer, which includes the program's start
MAX_LINE = 1 << 16  # bytes
_KEY = "{:016x}"  # A key travels as text, because JavaScript would round so large a number.


def command_of(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """The words of a spec `program(command=...)`. No shell ever reads them."""
    words = settings.get("command") if len(settings) == 1 else None
    if isinstance(words, str):
        try:  # On Windows a backslash belongs to a path, and escapes nothing.
            words = shlex.split(words.replace("\\", "\\\\") if os.name == "nt" else words)
        except ValueError as error:
            raise WizardError(f"cannot read the command {words!r}: {error}") from None
    listed = isinstance(words, list | tuple) and all(isinstance(w, str) for w in words)
    if not words or not listed or "\0" in "".join(words):
        raise WizardError("write a program as program(command='node bot.js')")
    return tuple(str(user_path(w)) if w.startswith("~/") else w for w in words)


class Program:
    """A program, which its host starts at the first call. Its methods are as `PythonBot`'s."""

    kind, needs_thread = "program", False

    def __init__(self, command: tuple[str, ...], time_limit: float | None) -> None:
        self._command, self._limit = command, time_limit or DEFAULT_SECONDS
        self._patience = max(self._limit, START_SECONDS)  # for the next answer
        self.hashes: dict[str, str] = {}
        self._process: subprocess.Popen[bytes] | None = None
        # Threads serve both pipes, so that a program which reads ahead cannot block us. One that
        # writes without end has to wait.
        self._input, self._output = Queue[bytes](), Queue[bytes](64)

    def ask(self, positions: Positions) -> Iterator[list[int | str]]:
        self._send(_messages("turn", positions))
        done, rest, deadline = 0, b"", time.monotonic() + self._patience
        while left := len(positions) - done:
            *lines, rest = (rest + self._receive(deadline, done)).split(b"\n")
            if len(rest) > MAX_LINE:
                raise Fault(f"wrote a line of more than {MAX_LINE:,} bytes", done)
            said = [line.decode("utf-8-sig", "replace").strip() for line in lines[:left]]
            answers = positions.read(said, done)
            if len(lines) >= left and (surplus := b"\n".join([*lines[left:], rest])):
                # A stray line shifts all later answers, so the first bad one is likely to be it.
                bad = (lines[place] for place, it in enumerate(answers) if isinstance(it, str))
                raise _too_much(next(bad, surplus))
            if answers:
                yield answers
                done += len(answers)
                self._patience, deadline = self._limit, time.monotonic() + self._limit

    def round_over(self, positions: Positions) -> Iterator[list[None]]:
        self._send(_messages("round_over", positions))
        yield [None] * len(positions)

    def game_over(self, keys: list[int]) -> None:
        self._send({"type": "game_over", "key": _KEY.format(key)} for key in keys)

    def close(self) -> None:
        """Ends the program. If it has a line left over, its answers were out of step."""
        if self._process:
            self._input.put(b"")
            try:
                with suppress(Empty):
                    if surplus := self._output.get(timeout=keeper.EXIT_SECONDS):
                        raise _too_much(surplus)
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(keeper.EXIT_SECONDS)
            finally:
                keeper.kill_tree(self._process.pid, running=self._process.poll() is None)

    def _send(self, messages: Iterable[dict[str, Any]]) -> None:
        if not self._process:
            pipe = subprocess.PIPE
            try:
                self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe)
            except OSError as error:
                raise Fault(f"cannot be started: {error.strerror}", 0) from None
            threading.Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
            threading.Thread(target=self._read, args=[self._process.stdout], daemon=True).start()
            self._send([{"type": "hello", "protocol": PROTOCOL}])
        if lines := b"".join(to_json(message) + b"\n" for message in messages):
            self._input.put(lines)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while lines := self._input.get():
                pipe.write(lines)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        while block := os.read(pipe.fileno(), MAX_LINE):
            self._output.put(block)
        self._output.put(b"")

    def _receive(self, deadline: float, row: int) -> bytes:
        """Its next block of output, while it owes the answer at this table."""
        assert self._process
        while time.monotonic() < deadline:
            # A process that it started may hold the pipe open after its own end.
            has_ended, block = self._process.poll() is not None, None
            with suppress(Empty):
                block = self._output.get(timeout=0.1)
            if block:
                return block
            if has_ended or block is not None:
                with suppress(subprocess.TimeoutExpired):
                    raise Fault(keeper.describe_exit(self._process.wait(0.5)), row)
                raise Fault("closed its output", row)
        advice = "it must end each answer with a newline, and flush its output"
        raise Fault(f"gave no answer in {self._patience:g} s; {advice}", row)


def _too_much(output: bytes) -> Fault:
    extra = output.partition(b"\n")[0][:80].decode(errors="replace")
    rule = "only a line with `legal` gets an answer, and anything else belongs on standard error"
    return Fault(f"wrote more lines than it was asked for, such as {extra!r}; {rule}", 0)


def _messages(kind: str, positions: Positions) -> Iterator[dict[str, Any]]:
    rules = positions.rules.to_dict()
    for turn, key in positions.turns():
        message = {"type": kind, "key": _KEY.format(key), **fields_of(turn), "rules": rules}
        if kind != "turn":
            del message["legal"]  # Its presence is what asks for an answer.
        yield message
