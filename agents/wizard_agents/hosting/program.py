"""A bot in any language, which reads and writes lines. docs/programs.md has the protocol."""

import os
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from queue import Empty, Queue
from typing import IO, Any, NamedTuple, Self

from pydantic_core import to_json  # It is several times as fast as `json`.

from wizard_agents import keeper
from wizard_agents.hosting.calls import Answers, Fault, Kind, Request, read_answers
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.turn import fields_of
from wizard_env import Rules, WizardError
from wizard_env.support.files import user_path

PROTOCOL = 1
DEFAULT_SECONDS = 60  # for an answer; without any limit, a forgotten flush would hang for ever
START_SECONDS = 2  # the least time for the first answer, which includes the program's start
MAX_LINE = 1 << 16  # bytes


class Command(NamedTuple):
    """A program and its arguments. No shell ever reads them."""

    words: tuple[str, ...]

    @classmethod
    def parse(cls, settings: Mapping[str, Any]) -> Self:
        """From the settings of a spec `program(command=...)`."""
        words = settings.get("command") if len(settings) == 1 else None
        if isinstance(words, str):
            try:  # On Windows a backslash belongs to a path, and escapes nothing.
                words = shlex.split(words.replace("\\", "\\\\") if os.name == "nt" else words)
            except ValueError as error:
                raise WizardError(f"cannot read the command {words!r}: {error}") from None
        listed = isinstance(words, list | tuple) and all(isinstance(w, str) for w in words)
        if not words or not listed or "\0" in "".join(words):
            raise WizardError("write a program as program(command='node bot.js')")
        return cls(tuple(str(user_path(w)) if w.startswith("~/") else w for w in words))

    def check_exists(self, spec: str) -> None:
        if shutil.which(self.words[0]) is None:
            raise WizardError(f"{spec}: {self.words[0]!r} is not found, or is not executable")


class Program:
    """A program, which its host starts at the first request. See `Bot` for its methods."""

    kind: Kind = "program"

    def __init__(self, command: Command, options: BotOptions) -> None:
        self._command, self._limit = command, options.time_limit or DEFAULT_SECONDS
        self._patience = max(self._limit, START_SECONDS)  # for the next answer
        self._strict, self.hashes = options.on_illegal == "stop", dict[str, str]()
        self._process: subprocess.Popen[bytes] | None = None
        # Threads serve both pipes, so that a program which reads ahead cannot block us. One that
        # writes without end has to wait.
        self._input, self._output = Queue[bytes](), Queue[bytes](64)

    def check(self, rules: Rules) -> None:
        """A program has no way to refuse rules."""

    def ask(self, request: Request) -> Iterator[Answers]:
        self._send(_messages("turn", request))
        done, rest, deadline = 0, b"", time.monotonic() + self._patience
        while left := request.size - done:
            *lines, rest = (rest + self._receive(deadline, done)).split(b"\n")
            if len(rest) > MAX_LINE:
                raise Fault(f"wrote a line of more than {MAX_LINE:,} bytes").at(done)
            if not lines:
                continue
            said = [line.decode("utf-8-sig", "replace").strip() for line in lines[:left]]
            actions, illegal, _ = read_answers(request, said, done)
            surplus = b"\n".join([*lines[left:], rest]) if len(lines) >= left else b""
            # A stray line shifts all later answers, so the first bad one is likely to be it.
            if illegal and (surplus or (self._strict and self._exceeds(left - len(said)))):
                raise _too_much(lines[min(illegal)])
            if surplus:
                raise _too_much(surplus)
            yield actions, illegal, {}
            done += len(said)
            self._patience, deadline = self._limit, time.monotonic() + self._limit

    def round_over(self, request: Request) -> Iterator[Answers]:
        self._send(_messages("round_over", request))
        yield [None] * request.size, {}, {}

    def game_over(self, keys: list[int]) -> None:
        self._send({"type": "game_over", "key": _text(key)} for key in keys)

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
                keeper.end_family(self._process.pid, running=self._process.poll() is None)

    def _send(self, messages: Iterable[dict[str, Any]]) -> None:
        if not self._process:
            pipe = subprocess.PIPE
            try:
                self._process = subprocess.Popen(self._command.words, stdin=pipe, stdout=pipe)
            except OSError as error:
                raise Fault(f"cannot be started: {error.strerror}").at(0) from None
            for work, end in (
                (self._write, self._process.stdin),
                (self._read, self._process.stdout),
            ):
                threading.Thread(target=work, args=(end,), daemon=True).start()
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
                    raise Fault(keeper.describe_exit(self._process.wait(0.5))).at(row)
                raise Fault("closed its output").at(row)
        advice = "it must end each answer with a newline, and flush its output"
        raise Fault(f"gave no answer in {self._patience:g} s; {advice}").at(row)

    def _exceeds(self, owed: int) -> bool:
        """Whether more lines follow at once than it owes."""
        with suppress(Empty):
            while owed >= 0 and (block := self._output.get(timeout=0.2)):
                owed -= block.count(b"\n")
        return owed < 0


def _too_much(output: bytes) -> Fault:
    extra = output.partition(b"\n")[0][:80].decode(errors="replace")
    return Fault(
        f"wrote more lines than it was asked for, such as {extra!r}; only a line with `legal` "
        "gets an answer, and anything else belongs on standard error"
    ).at(0)


def _messages(kind: str, request: Request) -> Iterable[dict[str, Any]]:
    rules = request.format.rules.to_dict()
    for turn, key in request.turns():
        message = {"type": kind, "key": _text(key), **fields_of(turn), "rules": rules}
        if kind != "turn":
            del message["legal"]  # Its presence is what asks for an answer.
        yield message


def _text(key: int) -> str:
    """A key travels as text, because JavaScript would round so large a number."""
    return f"{key:016x}"
