"""Starting a run from trained weights: the settings that they bring, and growing by Net2Net."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from wizard_agents import features, load
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.config import ENCODERS, Partner
from wizard_agents.neural.network import Network
from wizard_agents.neural.weights import WeightsFile, fill
from wizard_agents.specs import versions
from wizard_agents.specs.loading import load_network, runs_code, weights_path
from wizard_agents.specs.registry import is_built_in, with_version
from wizard_agents.specs.syntax import split_pair, split_settings
from wizard_env import WizardError
from wizard_train.config import SPECS, START_RATE, Config, changed, chosen, own_specs

_ENCODER_NAMES = {version: name for name, version in ENCODERS.items()}
_ONLY_BUILT_IN = "grow works only with the built-in network and encoders"
# A new layer keeps this share of its random weights. With none, its ReLU would pass no gradient.
_NEW_LAYER_SCALE = 0.01


@dataclass(frozen=True)
class Start:
    """The trained network that a run begins with: its `start`, or an exploiter's target."""

    tensors: dict[str, Tensor]
    shape: dict[str, int]
    encoder: int  # the version of the canonical features
    partner: Partner | None  # if it learnt only half of the game
    agent: NetworkAgent | None  # None if the run has a network or encoder of its own

    @property
    def digest(self) -> str:
        data = (it.cpu().float().numpy().tobytes() for _, it in sorted(self.tensors.items()))
        return hashlib.sha256(b"".join(data)).hexdigest()

    def with_training_settings(self, config: Config) -> Config:
        """`config` with the `learn`, `partner` and learning rate that suit these weights."""
        asked, partner = chosen(config), self.partner
        if not config.start:
            return config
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

    def with_architecture(self, config: Config, objects: Collection[str]) -> Config:
        """`config` with the start's network and encoder, where the user brings none."""
        if config.grow:
            return config
        brought: dict[str, Any] = {}
        if "network" not in objects:
            brought |= {f"network.{key}": size for key, size in self.shape.items()}
        if config.encoder in ENCODERS:
            brought["encoder"] = _ENCODER_NAMES[self.encoder]
        if self.agent:
            brought |= {SPECS[role]: part.anywhere for role, part in self.agent.parts.items()}
        for name, value in chosen(config).items():
            if brought.get(name, value) != value:
                raise WizardError(
                    f"{name} = {value} would be dropped, because the run starts from "
                    f"{config.start or config.exploit}, which has {brought[name]}. Leave it out, "
                    "or carry the weights into a larger built-in network with --start and --grow"
                )
        return changed(config, brought)

    def load_into(self, network: nn.Module, config: Config) -> None:
        """Layers that a user's `network` adds stay as they are."""
        if config.grow and self.agent:
            net2net(self.agent, network, ENCODERS[config.encoder])
            return
        try:
            fill(network, network.state_dict() | self.tensors)
        except WizardError as error:
            raise WizardError(f"start = {config.start!r}: {error}") from None


def read_start(config: Config, objects: Collection[str] = (), noted: bool = False) -> Start | None:
    """What a run begins with, if not random weights. `objects` are the roles given to `train`.

    `noted` says that a stored run has a start. An exploiter's config may then name its target's
    code, which is no network of the user's own.
    """
    is_custom = bool({*objects, *own_specs(config)} - {"learner"})
    if config.grow and is_custom:
        raise WizardError(_ONLY_BUILT_IN)
    if not (spec := config.start or (config.exploit if noted or not is_custom else "")):
        return None
    name = split_settings(spec)[0]
    if is_custom and (Path(name).exists() or not is_built_in(name)):
        file = WeightsFile.read(weights_path(name))  # The start's own code need not run.
        NetworkAgent(nn.Module(), name, file.rules).check(config.rules)
        return Start(file.tensors, file.shape, file.header["encoder"], file.partner(), None)

    # An exploiter's target that learnt half of the game is a pair, and no network plays as it does.
    agent = load_network(spec) if config.start else load(spec)
    if not isinstance(agent, NetworkAgent):
        if config.start:
            raise WizardError(f"start = {spec!r} is not a trained agent, so it has no weights")
        return None
    if not config.grow:
        agent.check(config.rules)
    agent = agent.for_rules(config.rules)
    tensors, shape = agent.network.state_dict(), agent.shape or getattr(agent.network, "shape", {})
    own = None if is_custom else agent
    return Start(tensors, dict(shape), agent.inputs.version, agent.partner, own)


def _inherited(partner: Partner, start: str) -> str:
    """The spec of the `start`'s partner, with the versions that its bare names had in training."""
    if split_settings(start.strip())[1].get("trust_code") is not True and runs_code(partner.spec):
        raise WizardError(
            f"{start} learnt half of the game beside {partner.spec}, which may run code. "
            "If you trust that, add (trust_code=true) to the start; or else set partner"
        )
    halves = [half.strip().partition("(") for half in split_pair(partner.spec)]
    with versions.as_in({versions.FIELD: partner.agent_versions}):
        return "+".join(with_version(name) + "".join(rest) for name, *rest in halves)


@torch.no_grad()
def net2net(start: NetworkAgent, new: nn.Module, version: int) -> None:
    """Puts the weights of `start` into `new`, which reads the canonical features of `version`.

    As in Net2Net (Chen, Goodfellow and Shlens 2016), whatever is new starts without effect. So the
    larger network plays almost as the old one did, and training goes on from there.
    """
    old = start.network
    if type(old) is not Network or type(new) is not Network or start.inputs.encoder:
        raise WizardError(_ONLY_BUILT_IN)
    for name, size in old.shape.items():
        if new.shape[name] < size:
            raise WizardError(f"grow cannot shrink the {name} of its start, which is {size}")
    if version < start.inputs.version:
        needed = _ENCODER_NAMES[start.inputs.version]
        raise WizardError(f"grow cannot drop features of its start; set encoder to {needed}")
    had, has = features.fields(old.rules, start.inputs.version), features.fields(new.rules, version)
    table, choice = (_columns(*pair) for pair in zip(had, has, strict=True))
    units, heads = torch.arange(old.width), torch.arange(old.shape["head"])

    _copy(old.first, new.first, units, table)
    for old_layer, new_layer in zip(old.layers, new.layers, strict=False):
        _copy(old_layer, new_layer, units, units)
    for layer in new.layers[len(old.layers) :]:
        for parameter in layer.parameters():
            parameter.mul_(_NEW_LAYER_SCALE)
    _copy(old.choice, new.choice, heads, choice)
    _copy(old.value, new.value, torch.arange(1), units)
    # The context has the head's shifts, then its weights, and then those of the direct path.
    head = new.shape["head"]
    new.context.weight[head:] = new.context.bias[head:] = 0
    _copy(old.context, new.context, torch.cat([heads, head + heads, 2 * head + choice]), units)


def _columns(had: dict[str, slice], has: dict[str, slice]) -> Tensor:
    """[old feature] where each one lies among the new features."""
    if lost := [field for field in had if field not in has]:
        raise WizardError(f"grow cannot drop the feature {lost[0]!r}, which its start reads")
    return torch.cat([torch.arange(has[field].start, has[field].stop) for field in had])


def _copy(old: Any, new: Any, outputs: Tensor, inputs: Tensor) -> None:
    """The `outputs` of the layer `new` become those of `old`, and read only these `inputs`."""
    new.weight[outputs] = 0
    new.weight[outputs[:, None], inputs] = old.weight
    new.bias[outputs] = old.bias
