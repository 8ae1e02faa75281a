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
from typing import Any, NamedTuple, NoReturn

import cloudpickle
import numpy as np

from wizard_agents.agent import Agent, BotError
from wizard_agents.determinism import CANNOT_STATE
from wizard_agents.hosting.calls import Answers, Fault, Kind, Request, read_answers, too_slow
from wizard_agents.hosting.source import Source
from wizard_agents.hosting.tracebacks import explain, place
from wizard_agents.hosting.turn import Player, Turn, view_of
from wizard_env import Rules, WizardError

SLOW_SECONDS = 0.001  # for a decision
_MOST_MEMORY, _MEMORY_A_SECOND = 1 << 24, 1 << 21  # bytes of a `Player` that are worth saving


class Recipe(NamedTuple):
    """All that any process needs to make a Python bot."""

    spec: str  # what messages about loading call it
    code: Any  # a `Source`, or the user's function, class or object itself
    settings: Mapping[str, Any]


class PythonBot:
    """A function of a `Turn`, a `Player`, or a batched agent. See `Bot` for its methods.

    Args:
        recipe: The bot.
        time_limit: The seconds that each move may take. Making the bot may take longer.
        is_alone: Whether this process runs no other user's code.
    """

    def __init__(self, recipe: Recipe, time_limit: float | None, is_alone: bool = False) -> None:
        spec, bot, settings = recipe
        if isinstance(bot, Source):
            try:
                bot = bot.resolve(as_script=is_alone)
            except WizardError as error:
                raise BotError(str(error)) from error.__cause__
        self._limit, self._players = time_limit, dict[int, Player]()  # by key
        self._restored, self._can_save = dict[int, int](), True  # by key, the round of its memory
        if is_player(bot):
            if settings and not inspect.isclass(bot):
                raise WizardError(f"{spec}: settings are for a class, and this is an instance")
            self._new_player: Callable[[], Any] = (
                partial(bot, **settings) if inspect.isclass(bot) else partial(copy.deepcopy, bot)
            )
            bot, settings = _guarded(None, self._new_player), {}
        elif inspect.isclass(bot):
            bot, settings = _guarded(None, partial(bot, **settings)), {}
        function = getattr(bot, "act", bot)
        if not callable(function):
            raise WizardError(f"{spec} is {reprlib.repr(bot)}, not a function or an agent")
        if inspect.iscoroutinefunction(function):
            raise WizardError(f"{spec} is async; write it plainly, and set the concurrency")
        self.bot, self._function = bot, partial(function, **settings)
        self.kind = _kind(spec, bot, self._function)
        self.hashes = bot.hashes if isinstance(bot, Agent) else {}

    def check(self, rules: Rules) -> None:
        if isinstance(self.bot, Agent):
            _guarded(None, self.bot.check, rules)

    def ask(self, request: Request) -> Iterator[Answers]:
        if self.kind == "batched":
            yield self._ask_about_all(request)
            return
        said, memories = list[object](), dict[int, bytes]()

        def act(turn: Turn, key: int) -> object:
            if self.kind == "function":
                return self._function(turn)
            started, round_ = time.monotonic(), turn.round
            answer = self._player(key).act(turn)
            if memory := self._memory(key, round_, time.monotonic() - started):
                memories[len(said)] = memory
            return answer

        try:
            self._for_each(request, act, said)
        finally:  # The answers that came before a fault are not lost.
            if said:
                yield *read_answers(request, said)[:2], memories

    def probabilities(self, request: Request) -> Iterator[Answers]:
        """As `Agent.probabilities`, with None for each table if it does not state them."""
        stated = getattr(self.bot, "probabilities", None)
        shape = request.size, len(request.format.numbers)
        if self.kind == "function":
            self._for_each(request, self._refuse_a_draw, [])
        elif callable(stated) and getattr(stated, "__func__", None) is not Agent.probabilities:
            probs = _guarded(None, np.array, self._call_on(request, stated), np.float64)
            if probs.shape != shape:
                raise Fault(f"stated probabilities of shape {probs.shape}, not {shape}").at(0)
            yield probs, {}, {}
            return
        yield [None] * request.size, {}, {}

    def round_over(self, request: Request) -> Iterator[Answers]:
        def tell(turn: Turn, key: int) -> None:
            if turn.round >= self._restored.get(key, 0):
                self._player(key).round_over(turn)

        self._for_each(request, tell, [])
        yield [None] * request.size, {}, {}

    def restore(self, request: Request) -> Iterator[Answers]:
        """Gives each seat's `Player` the memory in the request's notes. Yields whether it could."""
        keys = [key for _, key in request.format.turns(request.data)]
        for key, memory in zip(keys, request.notes, strict=True):
            with suppress(Exception):
                round_, attributes = pickle.loads(zlib.decompress(memory))
                self._player(key).__dict__, self._restored[key] = attributes, round_
        yield [key in self._restored for key in keys], {}, {}

    def game_over(self, keys: list[int]) -> None:
        for key in keys:
            self._players.pop(key, None)
            self._restored.pop(key, None)

    def close(self) -> None:
        self._players.clear()

    def _player(self, key: int) -> Player:
        if key not in self._players:
            self._players[key] = self._new_player()
        return self._players[key]

    def _memory(self, key: int, round_: int, seconds: float) -> bytes | None:
        """What a `Player` remembers after a move, unless asking it again would be cheaper."""
        if seconds < SLOW_SECONDS or not self._can_save or hasattr(self.bot, "__slots__"):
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

    def _for_each(self, request: Request, call: Callable[..., Any], results: list[Any]) -> None:
        """Adds `call(turn, key)` for each table to `results`."""
        try:
            for turn, key in request.turns():
                results.append(_guarded(self._limit, call, turn, key))
        except Fault as fault:
            fault.at(len(results))
            raise

    def _call_on(self, request: Request, function: Callable[..., Any]) -> Any:
        format, data, _ = request
        view = view_of(format.rules, format.layout, data)
        noise = np.frombuffer(data, format.layout)["noise"].copy()
        return _guarded(self._limit, function, view, noise)

    def _ask_about_all(self, request: Request) -> Answers:
        answer = self._call_on(request, self._function)
        legal = np.frombuffer(request.data, request.format.layout)["legal"]
        actions, rows = _guarded(None, np.asarray, answer), np.arange(len(legal))
        if actions.shape != rows.shape or actions.dtype.kind not in "iu":
            wanted = f"{len(rows)} whole action numbers, one a table"
            raise Fault(f"answered {reprlib.repr(answer)}, not {wanted}").at(0)
        known = actions.astype(np.int64).clip(0, legal.shape[1] - 1)
        wrong = rows[(known != actions) | ~legal[rows, known]].tolist()
        return known.tolist(), {row: f"action {actions[row]}" for row in wrong}, {}


class _Late(BaseException):
    """Not an `Exception`, so that a bot's own handlers let it through."""


def _interrupt(*_: object) -> NoReturn:
    raise _Late


def can_interrupt() -> bool:
    """Whether an alarm can stop a call in this thread."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


def _guarded(seconds: float | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Returns `function(*arguments)` within `seconds`, or raises `Fault`."""
    try:
        return _within(seconds, function, arguments) if seconds else function(*arguments)
    except _Late as error:
        raise too_slow(seconds or 0, place(error)).at(0) from None
    except (KeyboardInterrupt, Fault):
        raise
    except BaseException as error:
        raise Fault(f"raised {explain(error)}") from error


def _within(seconds: float, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    started, has_alarm = time.monotonic(), can_interrupt()
    if has_alarm:
        handler = signal.signal(signal.SIGALRM, _interrupt)
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        result = function(*arguments)
    finally:
        if has_alarm:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)
    if time.monotonic() - started > seconds:  # The bot caught the alarm, or had none.
        raise _Late
    return result


def is_player(bot: object) -> bool:
    """Whether it is a subclass of `Player`, or an instance."""
    return issubclass(bot if inspect.isclass(bot) else type(bot), Player)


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
