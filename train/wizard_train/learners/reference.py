"""The reference policy that PPO is pulled towards: a fixed agent, or the run's own recent past."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents import Agent, BotError, Features, load
from wizard_agents.agent import roles
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.batch import Batch
from wizard_env import View, WizardError
from wizard_env.support.arrays import Array
from wizard_train.config import PAST, UNIFORM, Config

REFERENCE = "reference_log_probs"  # in `Batch.inputs`: [decision, action]
_FLOOR = 1e-3  # for an action that the reference never takes, so that the KL divergence is finite


def load_reference(config: Config, device: torch.device) -> Agent | None:
    """The config's fixed reference, if it has one. A trained agent's policy is its softmax."""
    if config.reference in ("", PAST):
        return None
    try:
        # Sealed, a user's bot has a process for each seat, and so sees one hand of a deal.
        agent = load("random" if config.reference == UNIFORM else config.reference, sealed=True)
    except WizardError as error:
        raise WizardError(f"the reference must be {UNIFORM}, {PAST} or an agent: {error}") from None
    for variant in config.all_variants:
        agent.check(variant.rules)
        for half in (half for half in roles(agent) if isinstance(half, NetworkAgent)):
            half.temperature = half.temperature or 1.0
            half.for_rules(variant.rules).network.to(device)
    return agent


@dataclass(frozen=True)
class WithReference(Inputs):
    """A network's inputs, and a fixed agent's policy at the same decisions.

    The agent needs the view, which a rollout does not keep, so it is asked while the tables play.
    """

    agent: Agent = field(kw_only=True)

    def __call__(self, view: View) -> tuple[Features, dict[str, Array]]:
        features, more = super().__call__(view)
        try:
            probs = self.agent.probabilities(view, np.full(len(view), 0.5))
        except BotError:
            raise
        except WizardError as error:
            advice = "Make a network that imitates it with wizard clone, and name that"
            raise WizardError(f"reference: {error}. {advice}") from None
        probs = np.where(probs > 0, probs, _FLOOR)
        log_probs = np.log(probs) - np.log((probs * view.legal).sum(1, keepdims=True))
        return features, more | {REFERENCE: log_probs.astype(np.float32)}


class RecentPast:
    """A frozen copy of the network in training, which is renewed every `interval` updates."""

    def __init__(self, network: nn.Module, interval: int) -> None:
        self._network, self._interval = network, interval
        self._copy = copy.deepcopy(network).eval()
        self._period = -1  # the number of the interval at whose start the copy was made

    @torch.no_grad()
    def log_probs(self, batch: Batch, update: int) -> Tensor:
        """[choice] The copy's log-probabilities. The first call in each interval renews it."""
        if self._period != update // self._interval:
            self._period = update // self._interval
            self._copy.load_state_dict(self._network.state_dict())
        return batch.log_softmax(self._copy(batch)[0])

    def state_dict(self) -> dict[str, Any]:
        return {"network": self._copy.state_dict(), "period": self._period}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._copy.load_state_dict(state["network"])
        self._period = state["period"]
