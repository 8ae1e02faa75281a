"""Calling a bot that is written in Python. Its exceptions and hangs become short errors."""

import copy
import inspect
import pickle
import reprlib
import signal
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NamedTuple, NoReturn

import cloudpickle
import numpy as np

from wizard_agents.agent import Agent, BotError
from wizard_agents.determinism import CANNOT_STATE
from wizard_agents.hosting.errors import Fault, explain, place
from wizard_agents.hosting.source import Source
from wizard_agents.hosting.turn import Player, Positions, Turn
from wizard_env import Rules, WizardError

Kind = Literal["function", "batched", "player", "program"]
SLOW_SECONDS = 0.001  # for a decision
_MOST_MEMORY, _MEMORY_A_SECOND = 1 << 24, 1 << 21  # bytes of a `Player` that are worth saving


class BotCode(NamedTuple):
    """All that any process needs to make a Python bot."""

    spec: str  # what messages about loading call it
    bot: Any  # a `Source`, or the user's function, class or object itself
    settings: Mapping[str, Any]


class PythonBot:
    """A running function of a `Turn`, `Player` or batched agent. Its methods raise `Fault`.

    Those that take positions yield lists, which together have a result for each table in order.

    Args:
        code: The bot.
        time_limit: The seconds for each move, if any. Making the bot may take longer.
        concurrency: How many of its calls may overlap.
        is_alone: Whether this process runs no other user's code.
    """

    def __init__(
        self, code: BotCode, time_limit: float | None, concurrency: int, is_alone: bool = False
    ) -> None:
        spec, bot, settings = code
        if isinstance(bot, Source):
            try:
                bot = bot.resolve(as_script=is_alone)
            except WizardError as error:
                raise BotError(str(error)) from error.__cause__
        if inspect.isclass(bot):
            self._new_player: Callable[[], Any] = partial(bot, **settings)
            bot, settings = _guarded(None, self._new_player), {}
        elif isinstance(bot, Player):
            if settings:
                raise WizardError(f"{spec}: settings are for a class, and this is an instance")
            self._new_player = partial(copy.deepcopy, bot)
            bot = _guarded(None, self._new_player)
        function = getattr(bot, "act", bot)
        if not callable(function):
            raise WizardError(f"{spec} is {reprlib.repr(bot)}, not a function or an agent")
        if inspect.iscoroutinefunction(function):
            raise WizardError(f"{spec} is async; write it plainly, and set the concurrency")
        self.bot, self._function = bot, partial(function, **settings)
        self.kind = _kind(spec, bot, self._function)
        self.hashes = bot.hashes if isinstance(bot, Agent) else {}
        self._limit, self._overlaps = time_limit, concurrency > 1
        self._players: dict[int, Player] = {}  # by key
        self._restored: dict[int, int] = {}  # by key, the round in which its memory was saved
        self._can_save = not hasattr(bot, "__slots__")

    @property
    def needs_thread(self) -> bool:
        """Whether its calls overlap, or have a time limit that no alarm can keep here."""
        overlaps = self._overlaps and self.kind != "batched"
        return overlaps or (bool(self._limit) and not _can_interrupt())

    def check(self, rules: Rules) -> None:
        if isinstance(self.bot, Agent):
            _guarded(None, self.bot.check, rules)

    def ask(self, positions: Positions) -> Iterator[list[Any]]:
        """Its answers, as `Positions.read` gives them. A `Player`'s are paired with its memory."""
        if self.kind == "batched":
            yield self._ask_about_all(positions)
            return
        said, memories = list[object](), list[bytes | None]()

        def act(turn: Turn, key: int) -> object:
            if self.kind == "function":
                return self._function(turn)
            started, round_ = time.monotonic(), turn.round
            answer = self._player(key).act(turn)
            memories.append(self._memory(key, round_, time.monotonic() - started))
            return answer

        try:
            self._for_each(positions, act, said)
        finally:  # The answers that came before a fault are not lost.
            if answers := positions.read(said):
                yield list(zip(answers, memories, strict=False)) if memories else answers

    def probabilities(self, positions: Positions) -> Iterator[Any]:
        """As `Agent.probabilities`, with None for each table if it does not state them."""
        stated = getattr(self.bot, "probabilities", None)
        if self.kind == "function":
            self._for_each(positions, self._refuse_a_draw, [])
        elif stated and getattr(stated, "__func__", None) is not Agent.probabilities:
            probs = _guarded(None, np.array, self._call_on(positions, stated), np.float64)
            if probs.shape != (shape := positions.records["legal"].shape):
                raise Fault(f"stated probabilities of shape {probs.shape}, not {shape}", 0)
            yield probs
            return
        yield [None] * len(positions)

    def round_over(self, positions: Positions) -> Iterator[list[None]]:
        def tell(turn: Turn, key: int) -> None:
            if turn.round >= self._restored.get(key, 0):
                self._player(key).round_over(turn)

        yield self._for_each(positions, tell, [])

    def restore(self, positions: Positions) -> Iterator[list[bool]]:
        """Gives each seat's `Player` the memory in its note, and yields whether it could."""
        keys = positions.records["key"].tolist()
        for key, memory in zip(keys, positions.notes, strict=True):
            with suppress(Exception):
                round_, attributes = pickle.loads(zlib.decompress(memory))
                self._player(key).__dict__, self._restored[key] = attributes, round_
        yield [key in self._restored for key in keys]

    def game_over(self, keys: list[int]) -> None:
        for key in keys:
            self._players.pop(key, None)
            self._restored.pop(key, None)

    def _player(self, key: int) -> Player:
        if key not in self._players:
            self._players[key] = self._new_player()
        return self._players[key]

    def _memory(self, key: int, round_: int, seconds: float) -> bytes | None:
        """What a `Player` remembers after a move, unless asking it again would be cheaper."""
        if seconds < SLOW_SECONDS or not self._can_save:
            return None
        self._can_save = False  # This stands if the memory holds a connection, or a whole model.
        with suppress(Exception):
            data = cloudpickle.dumps((round_, vars(self._players[key])))
            self._can_save = len(data) <= _MOST_MEMORY
            if self._can_save and len(data) <= seconds * _MEMORY_A_SECOND + 4096:
                return zlib.compress(data, 1)
        return None

    def _refuse_a_draw(self, turn: Turn, _: int) -> None:
        # A draw may change the answer so rarely that asking again would never show it.
        self._function(turn)
        if "rng" in vars(turn):
            raise Fault(f"draws from turn.rng, {CANNOT_STATE}")

    def _for_each(self, positions: Positions, call: Any, results: list[Any]) -> list[Any]:
        """`results`, to which `call(turn, key)` is added for each table."""
        try:
            for turn, key in positions.turns():
                results.append(_guarded(self._limit, call, turn, key))
        except Fault as fault:
            fault.row = len(results)
            raise
        return results

    def _call_on(self, positions: Positions, function: Callable[..., Any]) -> Any:
        return _guarded(self._limit, function, positions.view(), positions.records["noise"].copy())

    def _ask_about_all(self, positions: Positions) -> list[int | str]:
        answer, legal = self._call_on(positions, self._function), positions.records["legal"]
        actions, rows = _guarded(None, np.asarray, answer), np.arange(len(legal))
        if actions.shape != rows.shape or actions.dtype.kind not in "iu":
            wanted = f"{len(rows)} whole action numbers, one a table"
            raise Fault(f"answered {reprlib.repr(answer)}, not {wanted}", 0)
        known, answers = actions.astype(np.int64).clip(0, legal.shape[1] - 1), actions.tolist()
        for row in rows[(known != actions) | ~legal[rows, known]]:
            answers[row] = f"action {actions[row]}"
        return answers


def _kind(spec: str, bot: object, function: Callable[..., Any]) -> Kind:
    """How to call `function`, which is `bot` or its `act`."""
    if isinstance(bot, Player):
        return "player"
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # There is no signature to read; calling it will tell.
        return "batched" if hasattr(bot, "act") else "function"
    variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    needed = [p.name for p in parameters if p.default is p.empty and p.kind not in variadic]
    if hasattr(bot, "act"):
        if len(parameters) == len(needed) == 1:
            raise WizardError(f"{spec}: for `act(turn)`, subclass wizard_agents.Player")
        return "batched"
    batched = len(needed) > 1 and needed[0] != "turn"
    if missing := needed[1 + batched :]:
        raise WizardError(f"{spec} needs a setting, as in {spec}({missing[0]}=...)")
    return "batched" if batched else "function"


class _TimeIsUp(BaseException):
    """Not an `Exception`, so that a bot's own handlers let it through."""


def _guarded(seconds: float | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Returns `function(*arguments)` within `seconds`, or raises `Fault`."""
    try:
        return _within(seconds, function, arguments) if seconds else function(*arguments)
    except _TimeIsUp as error:
        raise Fault(f"took longer than {seconds:g} s{place(error)}", 0) from None
    except (KeyboardInterrupt, Fault):
        raise
    except BaseException as error:
        raise Fault(f"raised {explain(error)}") from error


def _within(seconds: float, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    def interrupt(*_: object) -> NoReturn:
        raise _TimeIsUp

    started, has_alarm = time.monotonic(), _can_interrupt()
    if has_alarm:
        handler = signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        result = function(*arguments)
    finally:
        if has_alarm:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)
    if time.monotonic() - started > seconds:  # The bot caught the alarm, or had none.
        raise _TimeIsUp
    return result


def _can_interrupt() -> bool:
    """Whether an alarm can stop a call in this thread."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
