"""From a spec, the short text that names an agent, to the agent itself."""

import copy
import inspect
import re
import shlex
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from wizard_agents import naming, tabular
from wizard_agents.agent import Agent, BotError, Pair, roles
from wizard_agents.features.inputs import Inputs
from wizard_agents.hosting import trust
from wizard_agents.hosting.agent import UserAgent
from wizard_agents.hosting.errors import explain
from wizard_agents.hosting.options import BotOptions
from wizard_agents.hosting.program import command_of
from wizard_agents.hosting.python_bot import BotCode
from wizard_agents.hosting.source import Source
from wizard_agents.hosting.turn import Player
from wizard_agents.mixture import Mixture, read_settings
from wizard_agents.naming import spec_text
from wizard_agents.specs import registry, versions
from wizard_agents.specs.beliefs import code_of_model
from wizard_agents.specs.parts import Copy, Part, make_encoder, make_network
from wizard_agents.specs.syntax import is_path, split_halves, split_settings
from wizard_env import Rules, WizardError
from wizard_env.support.errors import check_flag, unknown
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section, validate

if TYPE_CHECKING:
    from wizard_agents.neural.agent import NetworkAgent

Spec: TypeAlias = str | Path | Agent | Player | Callable[..., Any]
Task: TypeAlias = Literal["both", "bids", "play", "weights"]
"""What an agent is loaded for: all decisions, one half of a pair, or only its network."""
_AWAITING_PARTNER = ContextVar[tuple[str, ...]]("agents whose partners are loading", default=())
WEIGHTS_FILE = "weights.safetensors"  # in a run folder
MAX_LABEL = 100
_SOURCE = re.compile(r"(.*\.py|[\w.]+):\w+")
# A name that reads as a built-in agent's, alone or in a pair, with or without settings.
_RESERVED = re.compile(rf"(^|\+)\s*({'|'.join(registry.BUILT_IN)})\s*(\(.*\))?( #\d+)?\s*($|\+)")


def load(spec: Spec, rules: Rules | None = None, **options: Any) -> Agent:
    """Makes an agent from a spec. A file, module or command that the spec names is run.

    Args:
        spec: A built-in name ("heuristic"), a run folder or weights file, a saved best response,
            or your own bot as "file.py:name", "module:name" or "program(command='node bot.js')".
            Settings go in brackets, as in "naive(shift=1)"; "X+Y" lets X bid and Y play the cards;
            "mixture(agents=['X', 'Y'], weights=[1, 3])" draws one for each seat of each game;
            and "Label=spec" gives it a name. It may also be an `Agent`, a `Player`, a function of
            a `Turn`, a function of `(view, noise)`, or a class or object with such an `act`.
        rules: If given, the agent is checked against them. They also choose which of the
            champion's networks is its `network`.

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
        agent = _load_text(str(spec), "both", checked)
        for half in roles(agent):
            if rules is not None and hasattr(half, "show_network_for"):
                half.show_network_for(rules)
    elif isinstance(spec, Agent) and naming.is_ours(spec):
        agent = _truthfully_named(spec, options)
    else:
        agent = _load_object(spec, checked)
    if rules is not None:
        agent.check(rules)
    return agent


def load_network(spec: str) -> Agent:
    """As `load`, but a run that learnt half of the game comes without its partner."""
    return _load_text(spec, "weights", BotOptions())


def _load_text(text: str, task: Task, options: BotOptions) -> Agent:
    label, halves = split_halves(text)
    tasks: list[Task] = ["bids", "play"] if len(halves) == 2 else [task]
    agents = [
        _labelled(_load_half(half, its_task, options), name)
        for (name, half), its_task in zip(halves, tasks, strict=True)
    ]
    with suppress(WizardError):  # A run may name a partner that is gone, and is not needed now.
        trust.remember(code_in(text))
    return _labelled(Pair(*agents) if len(agents) == 2 else agents[0], label)


def _load_half(text: str, task: Task, options: BotOptions) -> Agent:
    target, settings = split_settings(text)
    spec = spec_text(target, settings)
    if registry.is_built_in(target):
        return registry.make_built_in(target, settings, load)
    if specs := _mixed_specs(target, settings):
        return Mixture([_load_text(it, task, options) for it in specs[0]], specs[1])
    if _is_program(target, settings):
        command = command_of(settings)
        if shutil.which(command[0]) is None:
            raise WizardError(f"{spec}: {command[0]!r} is not found, or is not executable")
        return UserAgent(spec, command, options, trust.digest_with_files(b"", command))
    if _SOURCE.fullmatch(target):
        return _load_source(spec, Source.find(target), settings, options)
    if target.endswith(".py"):
        raise WizardError(f"{target}: name the bot in the file too, as in {target}:bot")
    path = str(Path(target))
    name = spec_text(f"./{path}" if _RESERVED.match(path) else path, settings)
    if target.endswith(tabular.SUFFIX) and not user_path(target).is_dir():
        for key in settings:
            raise unknown(f"setting of {target}", key, [])
        return naming.freeze(tabular.TabularAgent.load(user_path(target)), name)
    if target.endswith(".safetensors") or "/" in target or is_path(target):
        agent = naming.freeze(_load_trained(target, settings), name)
        return with_partner(agent, task, bool(settings.get("trust_code")), options)
    known = [*registry.BARE_NAMES, *(registry.BUILT_IN if "-v" in target else ())]
    raise unknown("agent", target, known)


def _mixed_specs(target: str, settings: Mapping[str, Any]) -> tuple[list[str], list[float]] | None:
    """The members and weights of a mixture, or None for any other spec."""
    if target != "mixture" or ("agents" not in settings and is_path(target)):
        return None
    return read_settings(settings)


def _is_program(target: str, settings: Mapping[str, Any]) -> bool:
    return target == "program" and bool(settings or not is_path(target))


def _load_source(
    spec: str, source: Source, settings: Mapping[str, Any], options: BotOptions
) -> UserAgent:
    """From `file.py:name` or `module:name`."""
    bot: object = source
    is_module, values = ".py:" not in source.target, [it for _, it in sorted(settings.items())]
    if is_module and source.module in sys.modules:
        # The caller has imported this module, and may have set it up or may read it afterwards.
        bot = replace(source, path=None).resolve()
    digest = trust.digest_with_files(source.contents, values)
    agent, text = UserAgent(spec, BotCode(spec, bot, settings), options, digest), source.code
    if is_module:  # Version 1 hashed the text as `inspect.getsource` gives it.
        with suppress(SyntaxError, UnicodeError):
            text = (decode_source(text).removesuffix("\n") + "\n").encode()
    agent.digest_v1 = trust.digest_with_files(text, values)
    return agent


def _load_object(bot: Any, options: BotOptions) -> UserAgent:
    """From a function, class or object. Its hash is of the function's text, or of the class's."""
    name = _users_name(bot)
    if inspect.isclass(bot) and not issubclass(bot, Player):
        try:
            bot = bot()  # All its processes get copies of this one instance.
        except Exception as error:
            raise BotError(f"{name} raised {explain(error)}") from error
    try:
        has_text = inspect.isroutine(bot) or inspect.isclass(bot)
        code = inspect.getsource(bot if has_text else type(bot)).encode()
    except (OSError, TypeError, SyntaxError):  # typed at a prompt, or a class in a notebook
        code = _compiled(getattr(getattr(bot, "act", bot), "__code__", None))
    return UserAgent(name, BotCode(name, bot, {}), options, trust.digest_with_files(code, []))


def _compiled(code: object) -> bytes:
    """Bytecode, names and constants as bytes, which stand in for source that cannot be read."""
    if not isinstance(code, CodeType):
        return repr(sorted(map(repr, code)) if isinstance(code, frozenset) else code).encode()
    return b"".join([code.co_code, *map(_compiled, (*code.co_names, *code.co_consts))])


# Trained agents. Those with a user's own network or encoder run that code only with consent.


class _Code(Section):
    """What a weights file says about the user's code."""

    network: Copy | None = None
    encoder: Copy | None = None
    shape: dict[str, int]


def weights_path(target: str) -> Path:
    """The weights file that `target` is, or that lies in that run folder."""
    path = user_path(target)
    if path.is_dir():
        path /= WEIGHTS_FILE
        if not path.exists():
            raise WizardError(f"{target} is not a run folder: it has no {WEIGHTS_FILE}")
    elif not path.exists():
        raise WizardError(f"{target}: no such run folder or weights file")
    return path


def _load_trained(target: str, settings: Mapping[str, Any]) -> Agent:
    """The agent in a run folder or weights file. It takes two settings."""
    for key in settings.keys() - (known := ["temperature", "trust_code"]):
        raise unknown(f"setting of {target}", key, known)
    trusted = check_flag("trust_code", settings.get("trust_code", False))
    path = weights_path(target)
    from wizard_agents.neural.agent import check_temperature  # loads torch

    temperature = check_temperature(settings.get("temperature", 0))
    agent = _with_its_code(target, path, trusted)
    agent.temperature = temperature
    return agent


def _with_its_code(target: str, path: Path, trusted: bool) -> "NetworkAgent":
    from wizard_agents.neural.weights import WeightsFile  # loads torch

    file = WeightsFile.read(path)
    if not isinstance(file.header.get("code"), dict):
        return file.agent(None, None)
    code = validate(_Code, file.header["code"], str(path))
    copies = {role: copy for role in ("network", "encoder") if (copy := getattr(code, role))}
    if not trusted:
        listed = " and ".join(f"{c.spec} in {path.parent / c.folder}" for c in copies.values())
        raise WizardError(
            f"{target} needs code of its own to play: {listed}. If you trust that code, "
            f'name the agent as "{spec_text(target, {})}(trust_code=true)"'
        )

    parts = {role: Part.stored(dict(copy), path.parent) for role, copy in copies.items()}
    encoder = make_encoder(parts["encoder"]) if "encoder" in parts else None
    network = None
    if "network" in parts:
        sizes = Inputs(encoder=encoder, version=file.header["encoder"]).sizes(file.rules)
        network = make_network(parts["network"], code.shape, file.rules, sizes)
    agent = file.agent(network, encoder, "".join(p.source.digest for p in parts.values()))
    agent.parts, agent.shape = parts, code.shape
    return agent


def with_partner(agent: Agent, task: Task, trusted: bool, options: BotOptions) -> Agent:
    """A trained agent as it was trained: its partner makes the decisions that it did not learn.

    Any code that the partner needs runs only if it is `trusted`.
    """
    partner = getattr(agent, "partner", None)
    if partner is None or task in (partner.learn, "weights"):
        return agent
    bids, waiting = partner.learn == "bids", _AWAITING_PARTNER.get()
    token = _AWAITING_PARTNER.set((*waiting, agent.name))
    try:
        if agent.name in waiting:
            raise WizardError("it is its own partner")
        with versions.as_in({versions.FIELD: partner.agent_versions}):
            if not trusted and code_in(partner.spec):
                advice = "if you trust that, load the run with trust_code=true"
                raise WizardError(f"it runs code; {advice}")
            other = roles(_load_text(partner.spec, "play" if bids else "bids", options))[bids]
    except WizardError as error:
        learnt = "to bid" if bids else "to play the cards"
        pair = f"{agent.name}+OTHER" if bids else f"OTHER+{agent.name}"
        raise WizardError(
            f"{agent.name} learnt only {learnt}, and its partner {partner.spec} is not loaded: "
            f"{error}. To give it another partner, write {pair}"
        ) from None
    finally:
        _AWAITING_PARTNER.reset(token)
    if task != "both":
        return other
    return Pair(agent, other) if bids else Pair(other, agent)


def is_trained(agent: Agent) -> bool:
    """Whether it is a network from a run folder or a weights file, and not a built-in one."""
    # Its class is known by its module, because importing that would load torch.
    is_network = type(agent).__module__.startswith("wizard_agents.neural.")
    return is_network and not _RESERVED.fullmatch(naming.original_name(agent) or "")


# The code that a spec would run, for the gate that stored folders pass.


def code_in(spec: str, within: tuple[str, ...] = ()) -> list[trust.Code]:
    """The users' code and the commands that loading `spec` would run. This runs nothing.

    `within` are the specs that have led to this one, since a run may be its own partner.
    """
    halves = () if spec in within else split_halves(spec)[1]
    return [code for _, half in halves for code in _code_in_half(half, (*within, spec))]


def _code_in_half(text: str, within: tuple[str, ...]) -> Iterator[trust.Code]:
    target, settings = split_settings(text)
    if registry.is_built_in(target):
        yield from code_in(it, within) if isinstance(it := settings.get("network"), str) else ()
        yield from code_of_model(settings.get("belief_model"))
    elif specs := _mixed_specs(target, settings):
        yield from (code for spec in specs[0] for code in code_in(spec, within))
    elif _is_program(target, settings):
        # What a command such as `make` runs also depends on the folder that it starts in.
        words = command_of(settings)
        digest = trust.digest_with_files(repr((words, Path.cwd())).encode(), words)
        yield trust.Code(f"the command {shlex.join(words)}", digest)
    elif _SOURCE.fullmatch(target):
        yield trust.Code.of(spec_text(target, settings), Source.find(target), settings)
    elif settings.get("trust_code"):
        from wizard_agents.neural.weights import WeightsFile  # loads torch

        file = WeightsFile.read(path := weights_path(target))
        code, partner = file.header.get("code"), file.partner()
        for role in ("network", "encoder"):
            if isinstance(code, dict) and code.get(role):
                part = Part.stored(code[role], path.parent)
                yield trust.Code.of(part.name, part.source, part.settings)
        yield from code_in(partner.spec, within) if partner else ()


def runs_code(spec: str) -> bool:
    """Whether loading `spec` may run a user's code or a command."""
    try:
        return bool(code_in(spec))
    except WizardError:
        return True


def require_trust(specs: Iterable[str], folder: Path, trust_code: bool) -> None:
    """Returns if the agents that the stored `folder` names may be loaded."""
    trust.require([code for spec in specs for code in code_in(spec)], folder, trust_code)


# Names. Only a real built-in agent may have a built-in name.


def _users_name(bot: object) -> str:
    """The bot's `name`; if that is missing or reserved, the name of its function or class."""
    for name in (getattr(bot, "name", None), getattr(bot, "__name__", None)):
        if isinstance(name, str) and name != Agent.name and not _RESERVED.search(name):
            return name
    return type(bot).__name__


def _truthfully_named(agent: Agent, options: dict[str, Any]) -> Agent:
    """One of our agents, which is renamed if its user has changed its name or its weights."""
    name, original = agent.name, naming.original_name(agent)
    is_reserved = bool(_RESERVED.search(name))
    if isinstance(agent, Pair):
        pair = Pair(load(agent.bidder, **options), load(agent.player, **options))
        if name != f"{agent.bidder.name}+{agent.player.name}" and not is_reserved:
            pair.name, pair._unlabelled = name, agent._unlabelled
        return pair
    if isinstance(agent, Mixture):
        mixture = Mixture([load(it, **options) for it in agent.agents], agent.weights)
        if name != original and not is_reserved:
            mixture.name, mixture._unlabelled = name, agent._unlabelled
        return mixture
    if original and not naming.is_unchanged(agent):
        if name == original or is_reserved:
            bare = _RESERVED.sub(lambda it: re.sub(r"-v\d+", "", it[0], count=1), original)
            name = f"modified {bare}"
        return naming.Modified(name, agent)
    if isinstance(agent, UserAgent) and options:
        agent = agent.with_options(options)
    if name != original and is_reserved:
        agent = copy.copy(agent)
        agent.name = agent.spec if isinstance(agent, UserAgent) else original or _users_name(agent)
    return agent


def _labelled(agent: Agent, label: str | None) -> Agent:
    """`agent` under this label, unless that would pass it off as a built-in agent."""
    if label is None:
        return agent
    if not label.isprintable() or not 0 < len(label) <= MAX_LABEL or re.search(r" #\d+$", label):
        raise WizardError(
            f"a label is 1 to {MAX_LABEL} printable characters without a closing #2, "
            f"not {label[:MAX_LABEL]!r}"
        )
    reading = registry.with_version(unicodedata.normalize("NFKC", label).casefold())
    if _RESERVED.search(reading) and reading != naming.spec_behind(agent):
        raise WizardError(f"the label {label} would pass {agent.name} off as a built-in agent")
    naming.set_label(agent, label)
    return agent
