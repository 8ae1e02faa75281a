"""Users' agents, checked at every move: plain functions and batched ones."""

import hashlib
import importlib
import inspect
import os
import reprlib
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from wizard_agents.agent import Agent, BotError, action_probs, blaming
from wizard_agents.identity import fingerprint
from wizard_agents.loading import guard
from wizard_agents.loading.turn import Turn
from wizard_env import Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import unknown
from wizard_env.support.files import read_bytes, user_path

MAX_SOURCE = 1 << 26


@dataclass(frozen=True)
class Source:
    """Where an agent comes from. It holds a file's bytes, so that any machine can load it."""

    name: str
    module: str
    attribute: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    code: bytes | None = None
    folder: str = ""

    @classmethod
    def find(cls, name: str, target: str, settings: Mapping[str, Any]) -> "Source":
        """From `file.py:attribute` or `package.module:attribute`."""
        module, _, attribute = target.rpartition(":")
        if not module.endswith(".py"):
            return cls(name, module, attribute, settings, folder=str(Path.cwd()))
        path = user_path(module).absolute()
        code = read_bytes(path, MAX_SOURCE)
        return cls(name, str(path), attribute, settings, code, str(path.parent))

    def load(self) -> "UserAgent":
        if self.folder not in sys.path:
            sys.path.append(self.folder)  # last, so that a user's `random.py` shadows nothing
        module = guard.call(f"loading {self.name}", self._import)
        if not hasattr(module, self.attribute):
            names = [name for name in vars(module) if not name.startswith("_")]
            raise WizardError(f"{self.name}: {unknown('name', self.attribute, names)}")
        return UserAgent(getattr(module, self.attribute), self.name, self.settings, self)

    def _import(self) -> ModuleType:
        if self.code is None:
            return importlib.import_module(self.module)
        digest = hashlib.sha256(self.module.encode() + self.code).hexdigest()
        if (name := f"wizard_bot_{digest[:16]}") not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = self.module
            try:
                exec(compile(self.code, self.module, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


class UserAgent(Agent):
    """A function of a `Turn`, a function of `(view, noise)`, or a class or object with `act`."""

    def __init__(
        self,
        bot: Any,
        name: str,
        settings: Mapping[str, Any] | None = None,
        source: Source | None = None,
    ) -> None:
        self.name, self._source, given = name, source, settings or {}
        if inspect.isclass(bot):
            bot = guard.call(name, partial(bot, **given))
            settings = None
        self._bot, function = bot, getattr(bot, "act", bot)
        if not callable(function):
            raise WizardError(f"{name} is {reprlib.repr(bot)}, not a function or an agent")
        self._function: Callable[..., Any] = partial(function, **settings or {})
        self._batched = hasattr(bot, "act") or _takes_a_batch(name, self._function)
        self._digest = _digest(bot, source, given)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._source:
            return self._source.load, (), {"name": self.name}
        return super().__reduce_ex__(protocol)

    @property
    def bot(self) -> Any:
        """The user's own function or object."""
        return self._bot

    def check(self, rules: Rules) -> None:
        if isinstance(self._bot, Agent):
            guard.call(self.name, self._bot.check, rules)

    @property
    def hashes(self) -> dict[str, str]:
        inner = self._bot.hashes if isinstance(self._bot, Agent) else {}
        return inner | {self.name: self._digest}

    def act(self, view: View, noise: Floats) -> Ints:
        actions, rows = np.zeros(len(view), np.int64), np.flatnonzero(view.legal.any(1))
        if rows.size:
            act = self._act_on_batch if self._batched else self._act_on_each
            with blaming(rows):
                actions[rows] = act(view.select(rows), noise[rows])
        return actions

    def _act_on_each(self, view: View, noise: Floats) -> Ints:
        actions = np.zeros(len(view), np.int64)
        for row in range(len(view)):
            try:
                answer = guard.call(self.name, self._function, Turn(view, row, noise[row]))
                actions[row] = self._read(answer, view, row)
            except BotError as error:
                error.row = row
                raise
        return actions

    def _read(self, answer: object, view: View, row: int) -> int:
        try:
            if view.legal[row, action := view.rules.vocabulary.action_number(answer)]:
                return action
        except WizardError:
            pass
        raise self._illegal(reprlib.repr(answer), view, row)

    def _illegal(self, answer: str, view: View, row: int) -> BotError:
        legal = ", ".join(view.rules.vocabulary.legal_names(view.legal[row]))
        return BotError(f"{self.name} answered {answer}; legal: {legal}")

    def _act_on_batch(self, view: View, noise: Floats) -> Ints:
        rows = np.arange(len(view))
        try:  # The bot gets copies, because it may write to them.
            answer = guard.call(self.name, self._function, view.select(rows), noise.copy())
        except BotError as error:
            error.row = self._find_fault(view, noise)
            raise
        actions = guard.call(self.name, np.asarray, answer)
        if actions.shape != rows.shape or actions.dtype.kind not in "iu":
            raise BotError(
                f"{self.name} answered {reprlib.repr(answer)}, "
                f"not {len(view)} whole action numbers, one a table"
            )
        fine = (view.legal & (actions[:, None] == np.arange(view.legal.shape[1]))).any(1)
        if not fine.all():
            row = fine.argmin(keepdims=True)
            with blaming(row):
                raise self._illegal(f"action {actions[row[0]]}", view, row[0])
        return actions.astype(np.int64)

    def _find_fault(self, view: View, noise: Floats) -> int:
        """Finds a table that makes the bot fail, by bisecting the batch."""
        rows = np.arange(len(view))
        while len(rows) > 1:
            half, rest = np.array_split(rows, 2)
            try:
                guard.call(self.name, self._function, view.select(half), noise[half])
                rows = rest
            except BotError:
                rows = half
        return int(rows[0])


class ModifiedAgent(UserAgent):
    """One of our agents whose attributes or weights a user has changed."""

    @property
    def hashes(self) -> dict[str, str]:
        return {self.name: fingerprint(self._bot)}

    def _probs(self, view: View, noise: Floats) -> Floats:
        return action_probs(self._bot, view, noise)


def _takes_a_batch(name: str, function: Callable[..., Any]) -> bool:
    """Whether `function` wants `(view, noise)`, and not a turn."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # no signature to read; calling it will tell
        return False
    variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    needed = [p.name for p in parameters if p.default is p.empty and p.kind not in variadic]
    batched = len(needed) > 1 and needed[0] != "turn"
    if missing := needed[1 + batched :]:
        raise WizardError(f"{name} needs a setting, as in {name}({missing[0]}=...)")
    return batched


def _digest(bot: Any, source: Source | None, settings: Mapping[str, Any]) -> str:
    """The SHA-256 of the bot's code and of the files that its settings name, to notice edits."""
    code = source.code if source else None
    if code is None:
        defined = bot if inspect.isroutine(bot) else type(bot)
        try:
            code = inspect.getsource(sys.modules[source.module] if source else defined).encode()
        except (OSError, TypeError, SyntaxError):  # typed at a prompt, or a class in a notebook
            code = _compiled(getattr(getattr(bot, "act", bot), "__code__", None))
    digest = hashlib.sha256(code)
    for _, value in sorted(settings.items()):
        if isinstance(value, str) and os.path.isfile(user_path(value)):  # noqa: PTH113 (never raises)
            with user_path(value).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _compiled(code: object) -> bytes:
    """Bytecode, names and constants as bytes, which stand in for source that cannot be read."""
    if not isinstance(code, CodeType):
        return repr(sorted(map(repr, code)) if isinstance(code, frozenset) else code).encode()
    return b"".join([code.co_code, *map(_compiled, (*code.co_names, *code.co_consts))])
