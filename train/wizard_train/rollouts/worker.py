"""Dealing and playing one process's episodes for each update."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn

from wizard_agents.features.inputs import Inputs
from wizard_agents.seating import OPEN, Seating
from wizard_env import NO_BID, Rules, Tables, WizardError
from wizard_env.engine import scoring
from wizard_env.support.arrays import Ints
from wizard_env.tables import Sheet
from wizard_train.config import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.rollouts.collecting import Actor, Explore, collect
from wizard_train.rollouts.opponent_pool import OpponentPool
from wizard_train.rollouts.rewards import round_rewards
from wizard_train.rollouts.rollout import Rollout


class Games(NamedTuple):
    """How the tables stand before an episode."""

    rounds: Ints  # [table] the round to deal, from 0, if an episode is a single round
    seats: Ints  # [table, seat] as `OpponentPool.draw_seats` gives them
    scores: Ints  # [table, seat] the totals so far
    bids: Ints  # [table, round, seat] this and the next two are the score sheet so far
    tricks: Ints
    points: Ints

    @classmethod
    def unplayed(cls, rounds: Ints, seats: Ints, scores: Ints, rules: Rules) -> Self:
        """Games with a blank score sheet."""
        blank = np.zeros((len(seats), len(rules.hand_sizes), rules.players), np.int16)
        return cls(rounds, seats, scores, blank + NO_BID, blank, blank)


class RolloutWorker:
    """Collects this process's share of each update's episodes.

    Attributes:
        pool: The opponents.
        carried: With `carry_scores`, the games that go on, by the index of their rule variant.
        parts: How many parts the tables are played in. With two, the CPU works beside a GPU.
    """

    def __init__(
        self, config: Config, network: nn.Module, inputs: Inputs, group: ProcessGroup
    ) -> None:
        self._config, self._group, self._variants = config, group, config.all_rules
        self._device, self._inputs = next(network.parameters()).device, inputs
        self._count = config.episodes // group.size
        if not self._count:
            raise WizardError(f"{config.episodes} episodes are too few for {group.size} processes")
        self.pool = OpponentPool(config, network, inputs)
        self.carried: dict[int, Games] = {}
        self.parts = 1 if self._device.type == "cpu" else min(2, self._count)

    def play(
        self,
        update: int,
        explore: Explore,
        rng: np.random.Generator,
        privileged: Sequence[str] = (),
    ) -> tuple[Rollout, dict[str, float]]:
        """Plays one update's episodes. Returns the rollout, and how the learner did in it."""
        self.pool.draw_past(update, rng)
        variant = (update + self._group.rank) % len(self._variants)
        rules = self._variants[variant]
        new = self._new_games(rules, rng)
        games = self.carried.get(variant, new)

        parts = [
            (self._deal(update, rules, games, rows), Seating(self.pool.agents, games.seats[rows]))
            for rows in np.array_split(np.arange(self._count), self.parts)
        ]
        actor = Actor(explore, self._device, self._inputs, privileged, self.pool.partner)
        rollout = collect(parts, actor, partial(round_rewards, self._config))

        sheets = [tables.sheet() for tables, _ in parts]
        sheet = Sheet(*map(np.concatenate, zip(*sheets, strict=True)))
        if self._config.carry_scores:
            rounds = (games.rounds + 1) % len(rules.hand_sizes)
            scores = np.concatenate([tables.scores for tables, _ in parts])
            after = Games(rounds, games.seats, scores, sheet.bids, sheet.tricks, sheet.points)
            self.carried[variant] = carried = Games(*(array.copy() for array in after))
            for column, fresh in zip(carried[1:], new[1:], strict=True):
                column[rounds == 0] = fresh[rounds == 0]
        return rollout, _learner_metrics(sheet, games)

    def _new_games(self, rules: Rules, rng: np.random.Generator) -> Games:
        """Games without points, spread evenly over the rounds of the schedule."""
        seats, length = self.pool.draw_seats(self._count, rules.players, rng), len(rules.hand_sizes)
        rounds = (np.arange(self._count) + rng.integers(length)) % length
        return Games.unplayed(rounds, seats, np.zeros_like(seats), rules)

    def _deal(self, update: int, rules: Rules, games: Games, rows: Ints) -> Tables:
        config, rounds = self._config, games.rounds[rows]
        # Rounds can share a hand size, so a game that goes on must ask for its round by number.
        by_size = config.episode == "round" and not config.carry_scores
        tables = Tables(
            len(rows),
            rules,
            config.seed,
            games=(update * self._group.size + self._group.rank) * self._count + rows,
            hand_sizes=np.array(rules.hand_sizes)[rounds] if by_size else None,
            rounds=rounds + 1 if config.carry_scores else None,
            scores=games.scores[rows],
            stream="training",
        )
        if config.carry_scores:
            tables.fill_sheet(games.bids[rows], games.tricks[rows], games.points[rows])
        return tables

    def state_dict(self) -> dict[str, Any]:
        """For a checkpoint. All processes must call it, because it gathers their games."""
        games = {k: [torch.from_numpy(a).int() for a in game] for k, game in self.carried.items()}
        return {"snapshots": self.pool.snapshots, "games": self._group.gather(games)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.pool.snapshots, self.carried = state["snapshots"], {}
        for variant, tensors in state["games"][self._group.rank].items():
            rounds, seats, scores, *sheet = (tensor.long().numpy() for tensor in tensors)
            # A checkpoint of version 1 has the totals without the sheet.
            blank = Games.unplayed(rounds, seats, scores, self._variants[variant])
            self.carried[variant] = Games(rounds, seats, scores, *sheet) if sheet else blank


def _learner_metrics(sheet: Sheet, before: Games) -> dict[str, float]:
    """Means over the rounds that the learner's seats have just played."""
    played = (sheet.bids[..., 0] != NO_BID) & (before.bids[..., 0] == NO_BID)  # [table, round]
    points, mine = sheet.points[played], (before.seats == OPEN)[played.nonzero()[0]]  # [row, seat]
    return {
        "points": points[mine].mean(),
        "margin": scoring.margins(points)[mine].mean(),
        "accuracy": scoring.made(points[mine]).mean(),
    }
