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

    def after(self, sheet: Sheet, scores: Ints, new: "Games") -> "Games":
        """These games once their round is on `sheet`. Finished ones give way to `new` ones."""
        now, rounds = (np.arange(len(scores)), self.rounds), (self.rounds + 1) % sheet.bids.shape[1]
        lines = [column.astype(np.int16) for column in (self.bids, self.tricks, self.points)]
        for column, played in zip(lines, (sheet.bids, sheet.tricks, sheet.points), strict=True):
            column[now] = played[now]
        games = Games(rounds, self.seats.copy(), scores, *lines)
        for column, fresh in zip(games[1:], new[1:], strict=True):
            column[rounds == 0] = fresh[rounds == 0]
        return games


class RolloutWorker:
    """Collects this process's share of each update's episodes.

    Attributes:
        pool: The opponents.
        carried: With `carry_scores`, the games that go on, by the index of their variant.
        parts: How many parts the tables are played in. With two, the CPU works beside a GPU.
    """

    def __init__(
        self, config: Config, network: nn.Module, inputs: Inputs, group: ProcessGroup
    ) -> None:
        self._config, self._group, self._variants = config, group, config.all_variants
        self._device, self._inputs = next(network.parameters()).device, inputs
        self._count = config.episodes // group.size // config.batches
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
        rank, size = self._group.rank, self._group.size
        variant = (update + rank) % len(self._variants)
        rollout, metrics, games = self.play_batch(
            update * size + rank, variant, self.carried.get(variant), explore, rng, privileged
        )
        if games:
            self.carried[variant] = games
        return rollout, metrics

    def play_batch(
        self,
        number: int,
        variant: int,
        games: Games | None,
        explore: Explore,
        rng: np.random.Generator,
        privileged: Sequence[str],
    ) -> tuple[Rollout, dict[str, float], Games | None]:
        """Plays the run's batch of episodes with this `number`, which decides their deals.

        It goes on with `games` if there are any. The last result is what they become.
        """
        config = self._variant(variant)
        new = self._new_games(config, rng)
        games = games or new
        shown = _with_blank_sheets(games, new, config.blank_sheets, rng)
        parts = [
            (self._deal(number, config, shown, rows), Seating(self.pool.agents, games.seats[rows]))
            for rows in np.array_split(np.arange(self._count), self.parts)
        ]
        actor = Actor(explore, self._device, self._inputs, privileged, self.pool.partner)
        # Autocast keeps its rounded weights until its outermost block ends, even one that is off.
        with torch.autocast(self._device.type, enabled=False):
            rollout = collect(parts, actor, partial(round_rewards, config))

        sheets = [tables.sheet() for tables, _ in parts]
        sheet = Sheet(*map(np.concatenate, zip(*sheets, strict=True)))
        scores = np.concatenate([tables.scores for tables, _ in parts])
        after = games.after(sheet, scores, new) if config.carry_scores else None
        return rollout, _learner_metrics(sheet, games), after

    def _variant(self, index: int) -> Config:
        return self._variants[index % len(self._variants)]

    def _new_games(self, config: Config, rng: np.random.Generator) -> Games:
        """Games without points, spread evenly over the rounds of the schedule."""
        seats, length = self.pool.draw_seats(self._count, config, rng), len(config.rules.hand_sizes)
        rounds = (np.arange(self._count) + rng.integers(length)) % length
        return Games.unplayed(rounds, seats, np.zeros_like(seats), config.rules)

    def _deal(self, number: int, config: Config, games: Games, rows: Ints) -> Tables:
        rules, rounds = config.rules, games.rounds[rows]
        # Rounds can share a hand size, so a game that goes on must ask for its round by number.
        by_size = config.episode == "round" and not config.carry_scores
        tables = Tables(
            len(rows),
            rules,
            config.seed,
            games=number * self._count + rows,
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
            blank = Games.unplayed(rounds, seats, scores, self._variant(variant).rules)
            self.carried[variant] = Games(rounds, seats, scores, *sheet) if sheet else blank


def _with_blank_sheets(games: Games, new: Games, share: float, rng: np.random.Generator) -> Games:
    """`games`, of which a random `share` have the blank score sheets of the `new` ones."""
    if not share:
        return games
    blank = rng.random((len(games.rounds), 1, 1)) < share
    sheets = (np.where(blank, *pair) for pair in zip(new[3:], games[3:], strict=True))
    return Games(games.rounds, games.seats, games.scores, *sheets)


def _learner_metrics(sheet: Sheet, before: Games) -> dict[str, float]:
    """Means over the rounds that the learner's seats have just played."""
    played = (sheet.bids[..., 0] != NO_BID) & (before.bids[..., 0] == NO_BID)  # [table, round]
    points, mine = sheet.points[played], (before.seats == OPEN)[played.nonzero()[0]]  # [row, seat]
    return {
        "points": points[mine].mean(),
        "margin": scoring.margins(points)[mine].mean(),
        "accuracy": scoring.made(points[mine]).mean(),
    }
