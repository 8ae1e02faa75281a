"""The network, encoder and learner of a run: built in, named by a spec, or given as objects."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn

from wizard_agents import load
from wizard_agents.features.inputs import Encode, Inputs
from wizard_agents.hosting import trust
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.config import NetworkConfig, Partner
from wizard_agents.neural.network import Network
from wizard_agents.neural.precision import use_fast_products
from wizard_agents.neural.weights import WeightsFile, fill
from wizard_agents.specs import versions
from wizard_agents.specs.loading import load_network, runs_code
from wizard_agents.specs.parts import blaming_user, make_encoder, make_network
from wizard_agents.specs.registry import is_built_in, with_version
from wizard_agents.specs.syntax import split_pair, split_settings
from wizard_agents.specs.trained import weights_path
from wizard_env import Rules, WizardError
from wizard_train.config import (
    ARCHITECTURE,
    START_RATE,
    Config,
    changed,
    chosen,
    own_specs,
    with_specs,
)
from wizard_train.distributed import ProcessGroup
from wizard_train.growing import grow
from wizard_train.learners.base import Learner
from wizard_train.learners.dqn import DQN
from wizard_train.learners.ppo import PPO
from wizard_train.runs.code import find_code
from wizard_train.runs.folder import Run
from wizard_train.specs import CANONICAL, canonical_name

LEARNERS: dict[str, type[Learner]] = {"ppo": PPO, "dqn": DQN}
_START = "the start"
MakeNetwork = Callable[[], nn.Module]


@dataclass(frozen=True)
class Given:
    """The parts that were passed to `train` as objects. They replace the config's specs."""

    learner: type[Learner] | None = None
    network: MakeNetwork | None = None
    encoder: Encode | None = None
    as_begun: bool = False
    """Whether a resumed run takes its own copy of code that has changed, and does not refuse it."""


class Parts:
    """Makes the parts of one run. The network is on the CPU, with the weights that it starts from.

    Attributes:
        config: The settings, with those that a `start` brought along, and with absolute paths in
            the specs, so that the run resumes from any folder.
        code: By role, the user's code that the specs name.
        files: The SHA-256 of the start's weights, and of each file that the specs' settings name.
        inputs: What the network reads.
        network: The network.
    """

    def __init__(self, config: Config, resumed: Run | None, given: Given) -> None:
        self._given = given
        # A run that has a checkpoint no longer needs the weights that it started from.
        is_new = not (resumed and resumed.checkpoint.exists())
        is_custom = _is_custom(config, given)
        start = _start_agent(config) if is_new and not is_custom else None
        weights = _StartWeights.read(config) if is_new and is_custom and config.start else None
        if config.grow and is_custom:
            raise WizardError("grow works only with the built-in network and encoders")
        asked = {} if resumed else chosen(config)  # A stored run's settings have been settled.
        if config.start and not resumed and (source := start or weights):
            config = _suited_to(source.partner, config)
        if start and not config.grow:
            config = _with_parts_of(start, config)
        elif weights and not given.network:
            network = NetworkConfig(**config.network.model_dump() | weights.shape)
            config = config.model_copy(update={"network": network})
        if weights and config.encoder in CANONICAL:
            config = config.model_copy(update={"encoder": canonical_name(weights.encoder)})
        _check_kept(asked, config)

        for role, spec in own_specs(config).items():
            if getattr(given, role):
                raise WizardError(f"the {role} is given twice: as an argument, and as {spec!r}")
        self.code = find_code(config, resumed, given.as_begun)
        self.config = with_specs(config, {role: p.anywhere for role, p in self.code.items()})
        settings = (value for part in self.code.values() for value in part.settings.values())
        self.files = {name: sha.hex() for name, sha in trust.named_files(settings).items()}
        if first := start.network.state_dict() if start else weights and weights.tensors:
            self.files[_START] = _digest(first)
        elif resumed and not is_new and _START in (noted := resumed.manifest().get("files", {})):
            self.files[_START] = noted[_START]  # Further seeds must begin as this one did.
        encoder = make_encoder(self.code["encoder"]) if "encoder" in self.code else given.encoder
        version = CANONICAL.get(config.encoder, 1)

        torch.manual_seed(config.seed)
        inputs = Inputs(encoder=encoder, version=version)
        self.network = self._make_network(inputs, {} if start or weights else asked)
        self.inputs = Inputs.of(self.network, encoder, version)
        if start and config.grow:
            grow(start, self.network, version)
        elif start:
            self.network.load_state_dict(start.network.state_dict())
        elif weights:
            weights.load_into(self.network, config)
        if given.network and type(self.network) is Network:
            shape = NetworkConfig.model_validate(self.network.shape)
            self.config = self.config.model_copy(update={"network": shape})
        use_fast_products(self.network)

    def _make_network(self, inputs: Inputs, asked: dict[str, Any]) -> nn.Module:
        if self._given.network:
            return self._given.network()
        shape, rules = self.config.network.shape, self.config.rules
        with blaming_user("the encoder"):
            sizes = inputs.sizes(rules)
        if not (part := self.code.get("network")):
            return Network(**shape, rules=rules, sizes=sizes)
        make = partial(make_network, part, rules=rules, sizes=sizes)
        network = make(shape)
        for key in shape:
            if f"network.{key}" in asked and not _has_effect(key, shape, network, make):
                raise WizardError(
                    f"network.{key} = {shape[key]} would not reach {part.name}, "
                    "whose own settings go in its brackets"
                )
        return network

    def make_learner(self, group: ProcessGroup) -> Learner:
        """The learner, for the network where it now lies."""
        arguments = self.network, self.config, group
        if not (part := self.code.get("learner")):
            return (self._given.learner or LEARNERS[self.config.learner])(*arguments)
        kind = part.source.resolve()
        if isinstance(kind, type) and not issubclass(kind, Learner):
            raise WizardError(f"{part.name} is no learner: it must subclass Learner, PPO or DQN")
        make = part.bind(*arguments)
        with blaming_user(part.name):
            learner = make()
        if not isinstance(learner, Learner):
            raise WizardError(f"{part.name} is no learner: it made a {type(learner).__name__}")
        return learner


def _digest(tensors: dict[str, torch.Tensor]) -> str:
    data = (it.detach().cpu().float().numpy().tobytes() for _, it in sorted(tensors.items()))
    return hashlib.sha256(b"".join(data)).hexdigest()


def _has_effect(
    key: str, shape: dict[str, int], network: nn.Module, make: Callable[..., nn.Module]
) -> bool:
    """Whether a user's `network` has this setting of the `shape`, or would differ with another."""
    if isinstance(network, Network) and network.shape[key] == shape[key]:
        return True
    with torch.random.fork_rng(devices=[]):
        other = make(shape | {key: 2 * shape[key]})
    return [p.shape for p in other.parameters()] != [p.shape for p in network.parameters()]


def _is_custom(config: Config, given: Given) -> bool:
    return bool(given.network or given.encoder or own_specs(config).keys() - {"learner"})


def suited_to_start(config: Config) -> Config:
    """`config` with the `learn`, `partner` and learning rate that a new run of it would take."""
    if not config.start:
        return config
    start = _StartWeights.read(config) if _is_custom(config, Given()) else _start_agent(config)
    return _suited_to(start.partner if start else None, config)


def _suited_to(partner: Partner | None, config: Config) -> Config:
    """`config` for its start, which has a `partner` if it learnt only half of the game."""
    asked = chosen(config)
    if partner and "learn" not in asked:
        spec = asked.get("partner") or _inherited(partner, config.start)
        config = changed(config, {"learn": partner.learn, "partner": spec})
    if partner and config.learn != partner.learn:
        return config  # The weights are as good as fresh for what is to be learnt.
    # A rate that suits fresh weights undoes trained ones within an update.
    rate = asked.get("optimizer.learning_rate", START_RATE)
    final = min(config.optimizer.final_learning_rate, rate)
    final = asked.get("optimizer.final_learning_rate", final)
    return changed(config, {"optimizer": {"learning_rate": rate, "final_learning_rate": final}})


def _inherited(partner: Partner, start: str) -> str:
    """The spec of the `start`'s partner, with the versions of its day."""
    if split_settings(start.strip())[1].get("trust_code") is not True and runs_code(partner.spec):
        raise WizardError(
            f"{start} learnt half of the game beside {partner.spec}, which may run code. "
            "If you trust that, add (trust_code=true) to the start; or else set partner"
        )
    halves = [half.strip().partition("(") for half in split_pair(partner.spec)]
    with versions.as_in({versions.FIELD: partner.agent_versions}):
        return "+".join(with_version(name) + "".join(rest) for name, *rest in halves)


def _check_kept(asked: dict[str, Any], config: Config) -> None:
    """Refuses if the start has replaced a network or encoder that the user `asked` for."""
    for name in sorted(ARCHITECTURE & asked.keys()):
        if (brought := attrgetter(name)(config)) != asked[name]:
            raise WizardError(
                f"{name} = {asked[name]} would be dropped, because the run starts from "
                f"{config.start or config.exploit}, which has {brought}. Leave it out, or carry "
                "the weights into a larger built-in network with --start and --grow"
            )


def _start_agent(config: Config) -> NetworkAgent | None:
    """The trained agent whose network the run takes over, if there is one."""
    if not (spec := config.start or config.exploit):
        return None
    # An exploiter's target that learnt half of the game is a pair, and no network plays as it does.
    agent = load_network(spec) if config.start else load(spec)
    if isinstance(agent, NetworkAgent):
        if not config.grow:
            agent.check(config.rules)
        return agent.for_rules(config.rules)
    if config.start:
        raise WizardError(f"start = {spec!r} is not a trained agent, so it has no weights")
    return None


def _with_parts_of(agent: NetworkAgent, config: Config) -> Config:
    shape = agent.shape or getattr(agent.network, "shape", {})
    changes = {"network": NetworkConfig(**shape), "encoder": canonical_name(agent.inputs.version)}
    specs = {role: part.anywhere for role, part in agent.parts.items()}
    return with_specs(config.model_copy(update=changes), specs)


@dataclass(frozen=True)
class _StartWeights:
    """What a user's own network takes from its `start`, whose own code is not run."""

    name: str
    rules: Rules
    shape: dict[str, Any]
    encoder: int
    tensors: dict[str, torch.Tensor]
    partner: Partner | None = None

    @classmethod
    def read(cls, config: Config) -> Self:
        name = split_settings(config.start)[0]
        if is_built_in(name) and not Path(name).exists() and (agent := _start_agent(config)):
            shape = getattr(agent.network, "shape", {})
            return cls(name, config.rules, shape, agent.inputs.version, agent.network.state_dict())
        file = WeightsFile.read(weights_path(name))
        return cls(
            name, file.rules, file.shape, file.header["encoder"], file.tensors, file.partner()
        )

    def load_into(self, network: nn.Module, config: Config) -> None:
        """Layers that `network` adds stay as they are."""
        NetworkAgent(network, self.name, self.rules).check(config.rules)
        try:
            fill(network, network.state_dict() | self.tensors)
        except WizardError as error:
            raise WizardError(f"start = {config.start!r}: {error}") from None
