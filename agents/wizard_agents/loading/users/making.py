"""From a user's object, file or command to an agent, with the SHA-256 that results store."""

import hashlib
import inspect
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import Any

from wizard_agents.loading.source import Source
from wizard_agents.loading.users.agent import UserAgent, naming
from wizard_agents.loading.users.copies import Copies
from wizard_agents.loading.users.options import BotOptions
from wizard_agents.loading.users.program import Command
from wizard_agents.loading.users.python_bot import PythonBot, Recipe, is_player
from wizard_env.support.files import user_path


def from_object(
    name: str, bot: Any, options: BotOptions, agent_class: type[UserAgent] = UserAgent
) -> UserAgent:
    """From a function, class or object, which is called in this process unless it is sealed."""
    with naming(name):
        made = PythonBot(Recipe(name, bot, {}), options)
    recipe = Recipe(name, bot if is_player(bot) else made.bot, {})
    kind, hashes = made.describe()
    copies = Copies(recipe, options, Path.cwd(), None)
    return agent_class(name, copies, kind, _digest(_code_of(made.bot), []), hashes)


def from_source(
    spec: str, target: str, settings: Mapping[str, Any], options: BotOptions
) -> UserAgent:
    """From `file.py:name` or `module:name`, which gets a process of its own unless in-process."""
    source, is_module = Source.find(target), ".py:" not in target
    code: object = source
    if is_module and source.module in sys.modules:
        # The caller has imported this module, and may have set it up or may read it afterwards.
        code = replace(source, path=None).resolve()
    copies = Copies(Recipe(spec, code, settings), options, Path.cwd(), None)
    with naming(spec):
        kind, hashes = copies.for_seat(0).describe()
    values = [value for _, value in sorted(settings.items())]
    agent = UserAgent(spec, copies, kind, _digest(source.contents, values), hashes)
    agent.digest_v1 = _digest(_as_lines(source.code) if is_module else source.code, values)
    return agent


def from_command(spec: str, settings: Mapping[str, Any], options: BotOptions) -> UserAgent:
    """From `program(command=...)`. The program starts when it is first asked to move."""
    command = Command.parse(settings)
    command.check_exists(spec)
    copies = Copies(command, options, Path.cwd(), None)
    return UserAgent(spec, copies, "program", _digest(b"", command.words), {})


def _digest(code: bytes, settings: Iterable[object]) -> str:
    """The SHA-256 of `code` and of the files that any of the `settings` name."""
    digest = hashlib.sha256(code)
    for value in settings:
        if isinstance(value, str) and os.path.isfile(user_path(value)):  # noqa: PTH113 (never raises)
            with user_path(value).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _as_lines(code: bytes) -> bytes:
    """A module's text as `inspect.getsource` gives it. A compiled module has none."""
    try:
        return (decode_source(code).removesuffix("\n") + "\n").encode()
    except (SyntaxError, UnicodeError):
        return code


def _code_of(bot: Any) -> bytes:
    """The text of a function, or of an object's class."""
    try:
        return inspect.getsource(bot if inspect.isroutine(bot) else type(bot)).encode()
    except (OSError, TypeError, SyntaxError):  # typed at a prompt, or a class in a notebook
        return _compiled(getattr(getattr(bot, "act", bot), "__code__", None))


def _compiled(code: object) -> bytes:
    """Bytecode, names and constants as bytes, which stand in for source that cannot be read."""
    if not isinstance(code, CodeType):
        return repr(sorted(map(repr, code)) if isinstance(code, frozenset) else code).encode()
    return b"".join([code.co_code, *map(_compiled, (*code.co_names, *code.co_consts))])
