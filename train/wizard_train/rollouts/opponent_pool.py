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
        agents: The opponents, and then the learner's partner if it has one.
        opponent_ids: [opponent] Each opponent's index in `agents`, or `OPEN` for self-play.
        partner: The partner's index in `agents` and whether it plays the cards, or None.
        snapshots: The weights that "past" is drawn from, or None if it is not an opponent.
    """

    def __init__(self, config: Config, network: nn.Module, inputs: Inputs) -> None:
        self._config, self._network = config, network
        shares = {config.exploit: 1.0} if config.exploit else config.opponents
        shares = {spec: share for spec, share in sorted(shares.items()) if share}
        self._probs = np.array(list(shares.values())) / sum(shares.values())
        self._past = NetworkAgent(copy.deepcopy(network), PAST, None, inputs=inputs)
        self.snapshots: list[dict[str, torch.Tensor]] | None = [] if PAST in shares else None

        specs = [spec for spec in shares if spec != SELF]
        self.opponent_ids = np.array([OPEN if s == SELF else specs.index(s) for s in shares])
        self.agents = [self._past if spec == PAST else self._load(spec) for spec in specs]
        self.partner: tuple[int, bool] | None = None
        if config.learn != "both":
            self.partner = len(self.agents), config.learn == "bids"
            self.agents.append(self._load(config.partner))

    def _load(self, spec: str) -> Agent:
        if get_close_matches(spec, [SELF, PAST], cutoff=0.75) and not Path(spec).exists():
            raise unknown("opponent", spec, [SELF, PAST])
        agent = load(spec)
        try:
            for rules in self._config.all_rules:
                agent.check(rules)
        except WizardError as error:
            raise WizardError(
                f"opponents or partner: {error}. Name others or, for an edition, "
                "start from the edition's own config, such as edition_30 or extreme"
            ) from None
        if isinstance(agent, NetworkAgent):
            agent.network.to(next(self._network.parameters()).device)
        return agent

    def draw_seats(self, tables: int, players: int, rng: np.random.Generator) -> Ints:
        """[table, seat] Indices in `agents`, with `OPEN` for the learner.

        Each table has one kind of opponent, and the learner in at least one seat.
        """
        opponent_ids = rng.choice(self.opponent_ids, tables, p=self._probs)
        company = 0 if self._config.exploit else self._config.company
        learning = rng.random((tables, players)) < company
        learning[np.arange(tables), rng.integers(players, size=tables)] = True
        return np.where(learning, OPEN, opponent_ids[:, None])

    def draw_past(self, update: int, rng: np.random.Generator) -> None:
        """Takes a snapshot if one is due, and draws the one that plays as "past" this update."""
        if self.snapshots is None:
            return
        if update % self._config.past_interval == 0:
            snapshot = {k: v.cpu().clone() for k, v in self._network.state_dict().items()}
            self.snapshots = [*self.snapshots, snapshot][-self._config.past_size :]
        self._past.network.load_state_dict(self.snapshots[rng.integers(len(self.snapshots))])
