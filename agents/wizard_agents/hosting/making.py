"""From a user's object, file or command to an agent, with the SHA-256 that results store."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import Any

from wizard_agents.hosting.agent import UserAgent, naming
from wizard_agents.hosting.copies import Hosts
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.program import Command
from wizard_agents.hosting.python_bot import PythonBot, Recipe, is_player
from wizard_agents.hosting.source import Source
from wizard_agents.hosting.trust import digest_with_files


def from_object(
    name: str, bot: Any, options: BotOptions, agent_class: type[UserAgent] = UserAgent
) -> UserAgent:
    """From a function, class or object."""
    with naming(name):
        made = PythonBot(Recipe(name, bot, {}), None)
    hosts = Hosts(Recipe(name, bot if is_player(bot) else made.bot, {}), options, Path.cwd(), None)
    return agent_class(name, hosts, digest_with_files(_code_of(made.bot), []), made.kind)


def from_source(
    spec: str, target: str, settings: Mapping[str, Any], options: BotOptions
) -> UserAgent:
    """From `file.py:name` or `module:name`."""
    source, is_module = Source.find(target), ".py:" not in target
    code: object = source
    if is_module and source.module in sys.modules:
        # The caller has imported this module, and may have set it up or may read it afterwards.
        code = replace(source, path=None).resolve()
    hosts = Hosts(Recipe(spec, code, settings), options, Path.cwd(), None)
    values = [value for _, value in sorted(settings.items())]
    agent = UserAgent(spec, hosts, digest_with_files(source.contents, values))
    agent.digest_v1 = digest_with_files(
        _as_lines(source.code) if is_module else source.code, values
    )
    return agent


def from_command(spec: str, settings: Mapping[str, Any], options: BotOptions) -> UserAgent:
    """From `program(command=...)`. The program starts when it is first asked to move."""
    command = Command.parse(settings)
    command.check_exists(spec)
    hosts = Hosts(command, options, Path.cwd(), None)
    return UserAgent(spec, hosts, digest_with_files(b"", command.words), "program")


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
