"""Whom the learner plays against: itself, snapshots of its earlier self, and fixed agents."""

import copy
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import torch
from torch import nn

from wizard_agents import Agent, load
from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.seating import OPEN
from wizard_env import WizardError
from wizard_env.support.arrays import Ints
from wizard_env.support.errors import unknown
from wizard_train.config import PAST, SELF, Config


class OpponentPool:
    """The other agents at the tables on which `network` is trained.

    Attributes:
        agents: The opponents of all variants, and then the learner's partner if it has one.
        partner: The partner's index in `agents` and whether it plays the cards, or None.
        past: The agent that plays a snapshot.
        snapshots: The weights that "past" is drawn from, or None if it is not an opponent.
    """

    def __init__(self, config: Config, network: nn.Module, inputs: Inputs) -> None:
        self._config, self._network = config, network
        self._variants = config.all_variants
        self._specs = sorted({spec for v in self._variants for spec in _shares(v)} - {SELF})
        self.past = NetworkAgent(copy.deepcopy(network), PAST, None, inputs=inputs)
        self.snapshots: list[dict[str, torch.Tensor]] | None = [] if PAST in self._specs else None

        self.agents: list[Agent] = []
        for spec in self._specs:
            seated = [variant for variant in self._variants if spec in _shares(variant)]
            self.agents.append(self.past if spec == PAST else self._load(spec, seated))
        self.partner: tuple[int, bool] | None = None
        if config.learn != "both":
            self.partner = len(self.agents), config.learn == "bids"
            self.agents.append(self._load(config.partner, self._variants))

    def _load(self, spec: str, variants: list[Config]) -> Agent:
        if get_close_matches(spec, [SELF, PAST], cutoff=0.75) and not Path(spec).exists():
            raise unknown("opponent", spec, [SELF, PAST])
        agent = load(spec)
        try:
            for variant in variants:
                agent.check(variant.rules)
        except WizardError as error:
            raise WizardError(
                f"opponents or partner: {error}. Name others or, for an edition, "
                "start from the edition's own config, such as edition_30 or extreme"
            ) from None
        if isinstance(agent, NetworkAgent):
            for variant in variants:
                agent.for_rules(variant.rules).network.to(next(self._network.parameters()).device)
        return agent

    def draw_seats(self, tables: int, variant: Config, rng: np.random.Generator) -> Ints:
        """[table, seat] Indices in `agents`, with `OPEN` for the learner.

        The learner has at least one seat. A table has one kind of opponent, unless it is mixed.
        """
        shares, players = _shares(variant), variant.rules.players
        ids = [OPEN if spec == SELF else self._specs.index(spec) for spec in shares]
        probs = np.array(list(shares.values())) / sum(shares.values())
        opponent_ids = rng.choice(ids, (tables, 1), p=probs)
        if variant.mixed_tables:
            mixed = rng.random((tables, 1)) < variant.mixed_tables
            opponent_ids = np.where(
                mixed, rng.choice(ids, (tables, players), p=probs), opponent_ids
            )
        company = 0 if variant.exploit else variant.company
        learning = rng.random((tables, players)) < company
        learning[np.arange(tables), rng.integers(players, size=tables)] = True
        return np.where(learning, OPEN, opponent_ids)

    def draw_past(self, update: int, rng: np.random.Generator) -> None:
        """Takes a snapshot if one is due, and draws the one that plays as "past" this update."""
        if self.snapshots is None:
            return
        if update % self._config.past_interval == 0:
            snapshot = {k: v.cpu().clone() for k, v in self._network.state_dict().items()}
            self.snapshots = [*self.snapshots, snapshot][-self._config.past_size :]
        self.past.network.load_state_dict(self.snapshots[rng.integers(len(self.snapshots))])


def _shares(config: Config) -> dict[str, float]:
    """By spec and in the order of the specs, the opponents that have a share of the tables."""
    shares = {config.exploit: 1.0} if config.exploit else config.opponents
    return {spec: share for spec, share in sorted(shares.items()) if share}
