"""From a spec, the short text that names an agent, to the agent itself."""

import copy
import re
import shlex
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from wizard_agents import tabular
from wizard_agents.agent import Agent, Pair
from wizard_agents.hosting import making, trust
from wizard_agents.hosting.agent import ModifiedAgent, UserAgent
from wizard_agents.hosting.options import BotKeywords, BotOptions
from wizard_agents.hosting.program import Command
from wizard_agents.hosting.source import Source
from wizard_agents.hosting.turn import Player
from wizard_agents.identity import (
    is_labelled,
    is_ours,
    is_unchanged,
    original_name,
    set_label,
    set_origin,
    spec_behind,
    spec_text,
)
from wizard_agents.specs.registry import (
    BARE_NAMES,
    BUILT_IN,
    is_built_in,
    make_built_in,
    with_version,
)
from wizard_agents.specs.syntax import is_path, split_label, split_pair, split_settings
from wizard_agents.specs.trained import Task, code_of_trained, load_trained, with_partner
from wizard_env import Rules, WizardError
from wizard_env.support.errors import unknown
from wizard_env.support.files import user_path

Spec: TypeAlias = str | Path | Agent | Player | Callable[..., Any]
MAX_LABEL = 100
_SOURCE = re.compile(r"(.*\.py|[\w.]+):\w+")

# A name that reads as a built-in agent's, alone or in a pair, with or without settings.
_RESERVED = re.compile(rf"(^|\+)\s*({'|'.join(BUILT_IN)})\s*(\(.*\))?( #\d+)?\s*($|\+)")


def load(spec: Spec, rules: Rules | None = None, **options: Unpack[BotKeywords]) -> Agent:
    """Makes an agent from a spec. A file, module or command that the spec names is run.

    Args:
        spec: A built-in name ("heuristic"), a run folder or weights file, a saved best response,
            or your own bot as "file.py:name", "module:name" or "program(command='node bot.js')".
            Settings go in brackets, as in "naive(shift=1)"; "X+Y" lets X bid and Y play the cards;
            and "Label=spec" gives it a name. It may also be an `Agent`, a `Player`, a function of
            a `Turn`, a function of `(view, noise)`, or a class or object with such an `act`.
        rules: If given, the agent is checked against them.

    Keyword Args:
        illegal: What becomes of an illegal answer from a user's bot. "stop", the default, raises
            `BotError`; "replace" plays a random legal move; and "retry" first asks again, with
            the reason in `turn.rejection`.
        retries: How often "retry" asks again before it replaces the answer; 2 by default. Giving
            it implies "retry".
        skip_forced: Whether to make a move without asking the bot, if no other is legal.
        concurrency: How many calls of a slow bot may overlap; 1 by default.
        time_limit: Seconds allowed for each call. By default a program has 60, and Python has
            no limit.
        in_process: Whether a Python bot plays all its seats in this process, where a debugger can
            reach it and an object need not be copied. It is then shown several hands of a deal.
        sealed: Whether the bot gets a process for each seat number even where your own code asks
            it, as through `act` or `policy`.

    Raises:
        WizardError: The spec names no agent, or the agent cannot play under `rules`.
    """
    checked = BotOptions(**options)
    if isinstance(spec, str | Path):
        agent = _load_text(str(spec).strip(), checked)
    elif isinstance(spec, Agent) and is_ours(spec):
        agent = _truthfully_named(spec, options)
    else:
        agent = making.from_object(_users_name(spec), spec, checked)
    if rules is not None:
        agent.check(rules)
    return agent


def load_network(spec: str) -> Agent:
    """As `load`, but a run that learnt half of the game comes without its partner."""
    return _load_text(spec.strip(), BotOptions(), "weights")


def load_partner(spec: str, task: Task, trusted: bool, options: BotOptions | None = None) -> Agent:
    """The partner that a stored run names. Any code that it needs runs only if `trusted`."""
    if not trusted and code_in(spec):
        raise WizardError("it runs code; if you trust that, load the run with trust_code=true")
    return _load_text(spec.strip(), options or BotOptions(), task)


def code_in(spec: str, within: tuple[str, ...] = ()) -> list[trust.Code]:
    """The users' code and the commands that loading `spec` would run. This runs nothing.

    `within` are the specs that have led to this one, since a run may be its own partner.
    """
    halves = () if spec in within else _split(spec.strip())[1]
    inner = partial(code_in, within=(*within, spec))
    return [code for _, half in halves for code in _code_in_one(half, inner)]


def runs_code(spec: str) -> bool:
    """Whether loading `spec` may run a user's code or a command."""
    try:
        return bool(code_in(spec))
    except WizardError:
        return True


def _code_in_one(text: str, inner: Callable[[str], list[trust.Code]]) -> Iterator[trust.Code]:
    target, settings = split_settings(text)
    if is_built_in(target):
        yield from inner(it) if isinstance(it := settings.get("network"), str) else ()
    elif _is_program(target, settings):
        # What a command such as `make` runs also depends on the folder that it starts in.
        words = Command.parse(settings).words
        digest = trust.digest_with_files(repr((words, Path.cwd())).encode(), words)
        yield trust.Code(f"the command {shlex.join(words)}", digest)
    elif _SOURCE.fullmatch(target):
        yield trust.Code.of(spec_text(target, settings), Source.find(target), settings)
    elif settings.get("trust_code"):
        parts, partner = code_of_trained(target)
        yield from (trust.Code.of(part.name, part.source, part.settings) for part in parts)
        yield from inner(partner) if partner else ()


def require_trust(specs: Iterable[str], folder: Path, trust_code: bool) -> None:
    """Returns if the agents that the stored `folder` names may be loaded."""
    trust.require([code for spec in specs for code in code_in(spec)], folder, trust_code)


def _is_program(target: str, settings: dict[str, Any]) -> bool:
    return target == "program" and bool(settings or not is_path(target))


def is_trained(agent: Agent) -> bool:
    """Whether it is a network from a run folder or a weights file, and not a built-in one."""
    # Its class is known by its module, because importing that would load torch.
    is_network = type(agent).__module__.startswith("wizard_agents.neural.")
    return is_network and original_name(agent) not in BUILT_IN


def _users_name(bot: object) -> str:
    """The bot's `name`; if that is missing or reserved, the name of its function or class."""
    for name in (getattr(bot, "name", None), getattr(bot, "__name__", None)):
        if isinstance(name, str) and name != Agent.name and not _RESERVED.search(name):
            return name
    return type(bot).__name__


def _truthfully_named(agent: Agent, options: BotKeywords) -> Agent:
    """`agent`, renamed if need be, so that only a real built-in agent has a built-in name."""
    name, original = agent.name, original_name(agent)
    if isinstance(agent, Pair):
        pair = Pair(load(agent.bidder, **options), load(agent.player, **options))
        if name != f"{agent.bidder.name}+{agent.player.name}" and not _RESERVED.search(name):
            if is_labelled(agent):
                set_label(pair, name)
            pair.name = name
        return pair
    if original and not is_unchanged(agent):
        if name == original or _RESERVED.search(name):
            name = "modified " + _RESERVED.sub(_without_version, original)
        return making.from_object(name, agent, BotOptions(**options), ModifiedAgent)
    if isinstance(agent, UserAgent) and options:
        agent = agent.with_options(options)
    if name != original and _RESERVED.search(name):
        agent = copy.copy(agent)
        agent.name = agent.spec if isinstance(agent, UserAgent) else original or _users_name(agent)
    return agent


def _without_version(reserved: re.Match[str]) -> str:
    return re.sub(r"-v\d+", "", reserved[0], count=1)


def _split(text: str) -> tuple[str | None, list[tuple[str | None, str]]]:
    """The label of a whole spec, and the label and text of its one or two halves."""
    label, spec = split_label(text)
    first, *others = split_pair(spec)
    halves = [(None, first), *map(split_label, others)]
    if len(halves) > 2 or not all(half for _, half in halves):
        raise WizardError(f"{text!r} is not an agent: write one name, or BIDDER+PLAYER")
    if halves[-1][0] is not None:  # In `A=x+B=y`, each label names a half.
        return None, [(label, first), halves[1]]
    return label, halves


def _load_text(text: str, options: BotOptions, task: Task = "both") -> Agent:
    label, halves = _split(text)
    tasks: list[Task] = ["bids", "play"] if len(halves) == 2 else [task]
    agents = [
        _labelled(_load_one(half, options, its_task), name)
        for (name, half), its_task in zip(halves, tasks, strict=True)
    ]
    with suppress(WizardError):  # A run may name a partner that is gone, and is not needed now.
        trust.remember(code_in(text))
    return _labelled(Pair(*agents) if len(agents) == 2 else agents[0], label)


def _labelled(agent: Agent, label: str | None) -> Agent:
    """`agent` under this label, unless that would pass it off as a built-in agent."""
    if label is None:
        return agent
    if not label.isprintable() or not 0 < len(label) <= MAX_LABEL or re.search(r" #\d+$", label):
        raise WizardError(
            f"a label is 1 to {MAX_LABEL} printable characters without a closing #2, "
            f"not {label[:MAX_LABEL]!r}"
        )
    reading = unicodedata.normalize("NFKC", label).casefold()
    reading = with_version(reading)
    if _RESERVED.search(reading) and reading != spec_behind(agent):
        raise WizardError(f"the label {label} would pass {agent.name} off as a built-in agent")
    set_label(agent, label)
    return agent


def _load_one(text: str, options: BotOptions, task: Task) -> Agent:
    target, settings = split_settings(text)
    if is_built_in(target):
        return make_built_in(target, settings, load)
    if _is_program(target, settings):
        return making.from_command(spec_text(target, settings), settings, options)
    if _SOURCE.fullmatch(target):
        return making.from_source(spec_text(target, settings), target, settings, options)
    if target.endswith(".py"):
        raise WizardError(f"{target}: name the bot in the file too, as in {target}:bot")
    if target.endswith(tabular.SUFFIX) and not user_path(target).is_dir():
        for key in settings:
            raise unknown(f"setting of {target}", key, [])
        return _named_by_path(tabular.TabularAgent.load(user_path(target)), target, settings)
    if target.endswith(".safetensors") or "/" in target or is_path(target):
        agent = _named_by_path(load_trained(target, settings), target, settings)
        trusted = bool(settings.get("trust_code"))
        return with_partner(agent, task, partial(load_partner, trusted=trusted, options=options))
    raise unknown("agent", target, [*BARE_NAMES, *(BUILT_IN if "-v" in target else ())])


def _named_by_path(agent: Agent, target: str, settings: dict[str, Any]) -> Agent:
    name = str(Path(target))
    set_origin(agent, spec_text(f"./{name}" if _RESERVED.match(name) else name, settings))
    return agent
