"""A bot in any language, which reads and writes lines. docs/programs.md has the protocol."""

import os
import shlex
import shutil
import time
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from wizard_agents.loading.users.calls import Answers, Fault, Kind, Request, read_answers, refusal
from wizard_agents.loading.users.options import BotOptions
from wizard_agents.loading.users.turn import fields_of
from wizard_env import Rules, WizardError
from wizard_env.support.children import Child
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
    """A running program. See `Bot` for its methods."""

    def __init__(self, command: Command, options: BotOptions, folder: Path) -> None:
        self._limit = options.time_limit or DEFAULT_SECONDS
        self._strict = options.illegal == "stop"
        self._patience = max(self._limit, START_SECONDS)  # for the next answer
        try:
            self._child = Child(command.words, folder)
        except OSError as error:
            raise Fault(f"cannot be started: {error.strerror}") from None
        self._send([{"type": "hello", "protocol": PROTOCOL}])

    @property
    def is_closed(self) -> bool:
        return self._child.is_closed

    def describe(self) -> tuple[Kind, dict[str, str]]:
        return "program", {}

    def check(self, rules: Rules) -> None:
        """A program has no way to refuse rules."""

    def ask(self, request: Request) -> Answers:
        try:
            self._expect_silence(self._child.receive(0))
            self._send(_messages("turn", request))
            lines, surplus = self._read(len(request.view))
            answers = read_answers(request.view, lines)
            if answers.illegal:
                row = min(answers.illegal)
                # A stray line shifts all later answers, so the first bad one is likely to be it.
                if surplus or (self._strict and self._child.receive(0.2)):
                    raise self._too_much(str(lines[row]).encode())
                if self._strict:
                    raise self._fault(refusal(request.view, row, answers.illegal[row]), row)
            self._expect_silence(surplus)
        except BaseException:
            self._child.kill()
            raise
        return answers

    def probabilities(self, request: Request) -> None:
        """A program has no way to state them."""

    def round_over(self, request: Request) -> None:
        self._send(_messages("round_over", request))

    def game_over(self, keys: list[int]) -> None:
        self._send({"type": "game_over", "key": _text(key)} for key in keys)

    def close(self) -> None:
        """Ends the program. If it has a line left over, its answers were out of step."""
        self._expect_silence(self._child.close())

    def _send(self, messages: Iterable[dict[str, Any]]) -> None:
        from pydantic_core import to_json  # several times as fast as `json`; hosts need not load it

        # They leave in small lots, so that the program works while we write the rest.
        lines = (to_json(message) + b"\n" for message in messages)
        while lot := b"".join(islice(lines, 64)):
            self._child.send(lot)

    def _read(self, count: int) -> tuple[list[object], bytes]:
        """The next `count` lines, and any output beyond them. Each line has the time limit."""
        lines, rest, deadline = list[bytes](), b"", time.monotonic() + self._patience
        while len(lines) < count:
            block = self._child.receive(max(deadline - time.monotonic(), 0))
            if block == b"":
                raise Fault(self._child.obituary(), len(lines))
            *whole, rest = (rest + (block or b"")).split(b"\n")
            if len(rest) > MAX_LINE:
                raise self._fault(f"wrote a line of more than {MAX_LINE:,} bytes", len(lines))
            if whole:
                lines += whole
                self._patience, deadline = self._limit, time.monotonic() + self._limit
            elif time.monotonic() >= deadline:
                advice = "it must end each answer with a newline, and flush its output"
                raise self._fault(f"gave no answer in {self._patience:g} s; {advice}", len(lines))
        surplus = b"\n".join([*lines[count:], rest])
        return [line.decode("utf-8-sig", "replace").strip() for line in lines[:count]], surplus

    def _expect_silence(self, output: bytes | None) -> None:
        if output:
            raise self._too_much(output)

    def _too_much(self, output: bytes) -> Fault:
        extra = output.partition(b"\n")[0][:80].decode(errors="replace")
        return self._fault(
            f"wrote more lines than it was asked for, such as {extra!r}; only a line with `legal` "
            "gets an answer, and anything else belongs on standard error"
        )

    def _fault(self, message: str, row: int = 0) -> Fault:
        return Fault(message + self._child.last_words(), row)


def _messages(kind: str, request: Request) -> Iterable[dict[str, Any]]:
    rules = request.view.rules.to_dict()
    for key, turn in zip(request.keys, request.turns(), strict=True):
        message = {"type": kind, "key": _text(key), **fields_of(turn), "rules": rules}
        if kind != "turn":
            del message["legal"]  # Its presence is what asks for an answer.
        yield message


def _text(key: int) -> str:
    """A key travels as text, because JavaScript would round so large a number."""
    return f"{key:016x}"
