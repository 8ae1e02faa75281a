"""Dealing and playing one process's episodes for each update."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from wizard_agents.seating import OPEN, Seating
from wizard_env import Rules, Tables, WizardError
from wizard_env.engine import scoring
from wizard_env.support.arrays import Ints
from wizard_train.config import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.rollouts.collecting import Explore, Rollout, collect
from wizard_train.rollouts.opponent_pool import OpponentPool
from wizard_train.rollouts.rewards import round_rewards


class Games(NamedTuple):
    """How the tables stand before an episode."""

    rounds: Ints  # [table] the round to deal, from 0, if an episode is a single round
    seats: Ints  # [table, seat] as `OpponentPool.draw_seats` gives them
    scores: Ints  # [table, seat] the totals so far


class RolloutWorker:
    """Collects this process's share of each update's episodes.

    Attributes:
        pool: The opponents.
        carried: With `carry_scores`, the games that go on, by the index of their rule variant.
    """

    def __init__(self, config: Config, network: nn.Module, group: ProcessGroup) -> None:
        self._config, self._group, self._variants = config, group, config.all_rules
        self._device = next(network.parameters()).device
        self._count = config.episodes // group.size
        if not self._count:
            raise WizardError(f"{config.episodes} episodes are too few for {group.size} processes")
        self.pool = OpponentPool(config, network)
        self.carried: dict[int, Games] = {}

    def play(
        self, update: int, explore: Explore, rng: np.random.Generator
    ) -> tuple[Rollout, dict[str, float]]:
        """Plays one update's episodes. Returns the rollout, and how the learner did in it."""
        self.pool.draw_past(update, rng)
        variant = (update + self._group.rank) % len(self._variants)
        rules = self._variants[variant]
        new = self._new_games(rules, rng)
        games = self.carried.get(variant, new)

        tables = self._deal(update, rules, games)
        seating, rewards = (
            Seating(self.pool.agents, games.seats),
            partial(round_rewards, self._config),
        )
        rollout = collect(tables, seating, explore, rewards, self._device, self.pool.partner)

        if self._config.carry_scores:
            following = (games.rounds + 1) % len(rules.hand_sizes)
            over = (following == 0)[:, None]
            seats, scores = np.where(over, new.seats, games.seats), np.where(over, 0, tables.scores)
            self.carried[variant] = Games(following, seats, scores)
        return rollout, _learner_metrics(tables, games.seats)

    def _new_games(self, rules: Rules, rng: np.random.Generator) -> Games:
        """Games without points, spread evenly over the rounds of the schedule."""
        seats, length = self.pool.draw_seats(self._count, rules.players, rng), len(rules.hand_sizes)
        rounds = (np.arange(self._count) + rng.integers(length)) % length
        return Games(rounds, seats, np.zeros_like(seats))

    def _deal(self, update: int, rules: Rules, games: Games) -> Tables:
        config, count = self._config, self._count
        # Rounds can share a hand size, so a game that goes on must ask for its round by number.
        by_size = config.episode == "round" and not config.carry_scores
        return Tables(
            count,
            rules,
            config.seed,
            games=(update * self._group.size + self._group.rank) * count + np.arange(count),
            hand_sizes=np.array(rules.hand_sizes)[games.rounds] if by_size else None,
            rounds=games.rounds + 1 if config.carry_scores else None,
            scores=games.scores,
            stream="training",
        )

    def state_dict(self) -> dict[str, Any]:
        """For a checkpoint. All processes must call it, because it gathers their games."""
        games = {k: [torch.from_numpy(a).int() for a in game] for k, game in self.carried.items()}
        return {"snapshots": self.pool.snapshots, "games": self._group.gather(games)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.pool.snapshots = state["snapshots"]
        games = state["games"][self._group.rank]
        self.carried = {k: Games(*(t.long().numpy() for t in game)) for k, game in games.items()}


def _learner_metrics(tables: Tables, seats: Ints) -> dict[str, float]:
    """Means over the rounds that the learner's seats played."""
    sheet = tables.sheet()
    mine = (seats == OPEN)[:, None] & (sheet.bids >= 0)  # [table, round, seat]
    return {
        "points": sheet.points[mine].mean(),
        "margin": scoring.margins(sheet.points)[mine].mean(),
        "accuracy": scoring.made(sheet.points[mine]).mean(),
    }
