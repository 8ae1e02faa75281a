"""A bot that is written in Python, called in this process."""

import copy
import inspect
import reprlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wizard_agents.agent import Agent, BotError
from wizard_agents.determinism import CANNOT_STATE
from wizard_agents.loading.source import Source
from wizard_agents.loading.users.calls import Answers, Fault, Kind, Request, read_answers, screen
from wizard_agents.loading.users.guard import Calls, Guard
from wizard_agents.loading.users.options import BotOptions
from wizard_agents.loading.users.turn import Player
from wizard_env import Rules, WizardError
from wizard_env.support.arrays import Floats, Ints


class Recipe(NamedTuple):
    """All that any process needs to make a Python bot."""

    spec: str  # what messages about loading call it
    code: Any  # a `Source`, or the user's function, class or object itself
    settings: Mapping[str, Any]


class PythonBot:
    """A function of a `Turn`, a `Player`, or a batched agent. See `Bot` for its methods.

    Args:
        recipe: The bot.
        options: Its time limit and concurrency.
        calls: Is given in a process that runs only this bot, to note its calls in.
    """

    is_closed = False

    def __init__(self, recipe: Recipe, options: BotOptions, calls: Calls | None = None) -> None:
        spec, bot, settings = recipe
        if isinstance(bot, Source):
            try:
                bot = bot.resolve(as_script=calls is not None)
            except WizardError as error:
                raise BotError(str(error)) from error.__cause__
        calls = calls or Calls(bytearray(Calls.size(options.concurrency)))
        self._guard, self._threads = Guard(options.time_limit, calls), options.concurrency
        self._players: dict[int, Player] = {}  # by key
        untimed = Guard(None, calls)  # Making a bot may take longer than a move.
        if is_player(bot):
            if settings and not inspect.isclass(bot):
                raise WizardError(f"{spec}: settings are for a class, and this is an instance")
            self._new_player: Callable[[], Any] = (
                partial(bot, **settings) if inspect.isclass(bot) else partial(copy.deepcopy, bot)
            )
            bot, settings = untimed.call(self._new_player), {}
        elif inspect.isclass(bot):
            bot, settings = untimed.call(partial(bot, **settings)), {}
        function = getattr(bot, "act", bot)
        if not callable(function):
            raise WizardError(f"{spec} is {reprlib.repr(bot)}, not a function or an agent")
        if inspect.iscoroutinefunction(function):
            raise WizardError(f"{spec} is async; write it plainly, and set the concurrency")
        self.bot, self._untimed = bot, untimed
        self._function: Callable[..., Any] = partial(function, **settings)
        self._kind = _kind(spec, bot, self._function)

    def describe(self) -> tuple[Kind, dict[str, str]]:
        return self._kind, self.bot.hashes if isinstance(self.bot, Agent) else {}

    def check(self, rules: Rules) -> None:
        if isinstance(self.bot, Agent):
            self._untimed.call(self.bot.check, rules)

    def ask(self, request: Request) -> Answers:
        if self._kind == "batched":
            return self._ask_about_all(request)
        turns = list(request.turns())

        def ask(row: int) -> object:
            act = self._player(request.keys[row]).act if self._kind == "player" else self._function
            return act(turns[row])

        return read_answers(request.view, self._guard.map(ask, len(request.view), self._threads))

    def probabilities(self, request: Request) -> Floats | None:
        if self._kind == "function":
            # A draw may change the answer so rarely that asking again would never show it.
            turns = list(request.turns())
            self._guard.map(lambda row: self._function(turns[row]), len(turns), self._threads)
            if any("rng" in vars(turn) for turn in turns):
                raise Fault(f"draws from turn.rng, {CANNOT_STATE}")
            return None
        stated = getattr(self.bot, "probabilities", None)
        if not callable(stated) or getattr(stated, "__func__", None) is Agent.probabilities:
            return None
        view = request.view.select(np.arange(len(request.view)))  # The bot may write to it.
        answer = self._guard.call(stated, view, request.noise.copy())
        return self._untimed.call(np.array, answer, np.float64)

    def round_over(self, request: Request) -> None:
        turns = list(request.turns())

        def tell(row: int) -> None:
            self._player(request.keys[row]).round_over(turns[row])

        self._guard.map(tell, len(request.view), self._threads)

    def game_over(self, keys: list[int]) -> None:
        for key in keys:
            self._players.pop(key, None)

    def close(self) -> None:
        self._players.clear()

    def _player(self, key: int) -> Player:
        if key not in self._players:
            self._players[key] = self._new_player()
        return self._players[key]

    def _ask_about_all(self, request: Request) -> Answers:
        rows = np.arange(len(request.view))
        try:
            answer = self._call_on(request, rows)
        except Fault as fault:
            fault.row = self._find_fault(request)
            raise
        actions = self._untimed.call(np.asarray, answer)
        if actions.shape != rows.shape or actions.dtype.kind not in "iu":
            wanted = f"{len(rows)} whole action numbers, one a table"
            raise Fault(f"answered {reprlib.repr(answer)}, not {wanted}")
        return screen(request.view, actions.astype(np.int64), lambda row: f"action {actions[row]}")

    def _call_on(self, request: Request, rows: Ints) -> Any:
        """The bot gets copies, because it may write to them."""
        return self._guard.call(self._function, request.view.select(rows), request.noise[rows])

    def _find_fault(self, request: Request) -> int:
        """Finds a table that makes a batched bot fail, by bisection."""
        rows = np.arange(len(request.view))
        while len(rows) > 1:
            half, rest = np.array_split(rows, 2)
            try:
                self._call_on(request, half)
                rows = rest
            except Fault:
                rows = half
        return int(rows[0])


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
