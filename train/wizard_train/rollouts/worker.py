"""One process's episodes for each update: their opponents, their deals and their rewards."""

import copy
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn

from wizard_agents import Agent, load, mixture
from wizard_agents.features.inputs import Inputs, names_in
from wizard_agents.features.standings import win_prob_gains
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.seating import OPEN, Seating
from wizard_env import NO_BID, Rules, Tables, WizardError
from wizard_env.engine import scoring
from wizard_env.support.arrays import Bools, Floats, Ints
from wizard_env.support.errors import unknown
from wizard_env.tables import Sheet
from wizard_train.config import PAST, SELF, Config, opponent_shares
from wizard_train.learners.base import Learner
from wizard_train.learners.reference import WithReference, load_reference
from wizard_train.learners.rollout import Rollout
from wizard_train.rollouts.collecting import Collector
from wizard_train.rollouts.scoreboard import Scoreboard


class OpponentPool:
    """Whom a learner plays against: itself, snapshots of its earlier self, and fixed agents.

    Attributes:
        agents: The opponents of all variants, with its members in place of each mixture, and then
            the learner's partner if it has one.
        scoreboard: The learner's results against each opponent.
        partner: The partner's index in `agents` and whether it plays the cards, or None.
        past: The agent that plays a snapshot.
        snapshots: The weights that "past" is drawn from, or None if it is not an opponent.
    """

    def __init__(self, config: Config, network: nn.Module, inputs: Inputs) -> None:
        self._config, self._network = config, network
        variants = config.all_variants
        self._specs = sorted({spec for it in variants for spec in opponent_shares(it)} - {SELF})
        self.past = NetworkAgent(copy.deepcopy(network), PAST, None, inputs=inputs)
        self.snapshots: list[dict[str, torch.Tensor]] | None = [] if PAST in self._specs else None

        self.scoreboard, opponents = Scoreboard(self._specs), []
        for spec in self._specs:
            seated = [variant for variant in variants if spec in opponent_shares(variant)]
            opponents.append(self.past if spec == PAST else self._load(spec, seated))
        # Members are drawn with the seats, since a game may go on through many updates.
        self._population = mixture.Population(opponents)
        self.agents = list(self._population.members)
        self.partner: tuple[int, bool] | None = None
        if config.learn != "both":
            self.partner = len(self.agents), config.learn == "bids"
            self.agents.append(self._load(config.partner, variants))
            if mixture.is_mixed(self.agents[-1]):
                raise WizardError("a mixture can be an opponent, but not the partner")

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
        for part in (part for part in mixture.parts(agent) if isinstance(part, NetworkAgent)):
            for variant in variants:
                part.for_rules(variant.rules).network.to(next(self._network.parameters()).device)
        return agent

    def draw_seats(self, tables: int, variant: Config, rng: np.random.Generator) -> Ints:
        """[table, seat] Indices in `agents`, with `OPEN` for the learner.

        The learner has at least one seat. A table has one kind of opponent, unless it is mixed.
        """
        shares, players = opponent_shares(variant), variant.rules.players
        ids = [OPEN if spec == SELF else self._specs.index(spec) for spec in shares]
        probs = self.scoreboard.prioritised(shares, variant.prioritise) / sum(shares.values())
        opponents = rng.choice(ids, (tables, 1), p=probs)
        if variant.mixed_tables:
            mixed = rng.random((tables, 1)) < variant.mixed_tables
            opponents = np.where(mixed, rng.choice(ids, (tables, players), p=probs), opponents)
        company = 0 if variant.exploit else variant.company
        learning = rng.random((tables, players)) < company
        learning[np.arange(tables), rng.integers(players, size=tables)] = True
        seats = np.where(learning, OPEN, opponents)
        if self._population.has_draws:
            return self._population.draw(seats, rng.random(seats.shape))
        return seats

    def results(self, points: Ints, made: Bools, seats: Ints) -> dict[str, float]:
        """How the learner did in rounds with these `[round, seat]` points, bids made and seats."""
        is_own = seats == OPEN
        return {
            "points": points[is_own].mean(),
            "margin": scoring.margins(points)[is_own].mean(),
            "accuracy": made[is_own].mean(),
        } | self.scoreboard.tally(points, self._population.owners[seats])

    def draw_past(self, update: int, rng: np.random.Generator) -> None:
        """Takes a snapshot if one is due, and draws the one that plays as "past" this update."""
        if self.snapshots is None:
            return
        if update % self._config.past_interval == 0:
            snapshot = {k: v.cpu().clone() for k, v in self._network.state_dict().items()}
            self.snapshots = [*self.snapshots, snapshot][-self._config.past_size :]
        self.past.network.load_state_dict(self.snapshots[rng.integers(len(self.snapshots))])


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
        reference: The fixed agent that the learner is pulled towards, if any.
        carried: With `carry_scores`, the games that go on, by the index of their variant.
        parts: How many parts the tables are played in. With two, the CPU works beside a GPU.
    """

    def __init__(self, learner: Learner, inputs: Inputs) -> None:
        self.learner, self.inputs, config = learner, inputs, learner.config
        self._variants = config.all_variants
        self._device = next(learner.network.parameters()).device
        self._count = config.episodes // (size := learner.processes.size) // config.batches
        if not self._count:
            raise WizardError(f"{config.episodes} episodes are too few for {size} processes")
        self.pool = OpponentPool(config, learner.network, inputs)
        self.reference = load_reference(config, self._device)
        self.carried: dict[int, Games] = {}
        self.parts = 1 if self._device.type == "cpu" else min(2, self._count)

    @property
    def collected(self) -> Inputs:
        """What a rollout keeps of each decision: the network's inputs, and any fixed reference."""
        if self.reference is None:
            return self.inputs
        return WithReference(**vars(self.inputs), agent=self.reference)

    def play(self, rng: np.random.Generator) -> tuple[Rollout, dict[str, float]]:
        """Plays the next update's episodes. Returns the rollout, and how the learner did in it."""
        update, processes = self.learner.update, self.learner.processes
        self.pool.draw_past(update, rng)
        number = update * processes.size + processes.rank
        variant = (update + processes.rank) % len(self._variants)
        rollout, metrics, games = self.play_batch(number, variant, self.carried.get(variant), rng)
        if games:
            self.carried[variant] = games
        return rollout, metrics

    def play_batch(
        self, number: int, variant: int, games: Games | None, rng: np.random.Generator
    ) -> tuple[Rollout, dict[str, float], Games | None]:
        """Plays the run's batch of episodes with this `number`, which decides their deals.

        It goes on with `games` if there are any. The last result is what they become.
        """
        config = self._variants[variant % len(self._variants)]
        # New games are spread evenly over the rounds of the schedule.
        seats, length = self.pool.draw_seats(self._count, config, rng), len(config.rules.hand_sizes)
        rounds = (np.arange(self._count) + rng.integers(length)) % length
        new = Games.unplayed(rounds, seats, np.zeros_like(seats), config.rules)
        games = shown = games or new
        if config.blank_sheets:
            is_blank = rng.random((self._count, 1, 1)) < config.blank_sheets
            lines = (np.where(is_blank, *pair) for pair in zip(new[3:], games[3:], strict=True))
            shown = Games(games.rounds, games.seats, games.scores, *lines)
        parts = [
            (self._deal(number, config, shown, rows), Seating(self.pool.agents, games.seats[rows]))
            for rows in np.array_split(np.arange(self._count), self.parts)
        ]
        # A network's values have one unit, whatever the variant's own rules would suggest.
        rewards = partial(round_rewards, config, unit=self.learner.config.rules.reward_scale)
        privileged = names_in(self.learner, "privileged")
        collector = Collector(
            self.learner.explore,
            rewards,
            self._device,
            self.collected,
            privileged,
            self.pool.partner,
        )
        # Autocast keeps its rounded weights until its outermost block ends, even one that is off.
        with torch.autocast(self._device.type, enabled=False):
            rollout = collector.collect(parts)

        sheets = [tables.sheet() for tables, _ in parts]
        sheet = Sheet(*map(np.concatenate, zip(*sheets, strict=True)))
        scores = np.concatenate([tables.scores for tables, _ in parts])
        after = games.after(sheet, scores, new) if config.carry_scores else None
        played = (sheet.bids[..., 0] != NO_BID) & (games.bids[..., 0] == NO_BID)  # [table, round]
        made = config.rules.spec.made(sheet.bids, sheet.tricks, sheet.points)[played]
        metrics = self.pool.results(sheet.points[played], made, games.seats[played.nonzero()[0]])
        return rollout, metrics, after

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
        return {
            "snapshots": self.pool.snapshots,
            "games": self.learner.processes.gather(games),
            "win_rates": torch.from_numpy(self.pool.scoreboard.win_rates),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.pool.snapshots, self.carried = state["snapshots"], {}
        if "win_rates" in state:  # An older checkpoint has none, and its run does not prioritise.
            self.pool.scoreboard.win_rates = state["win_rates"].numpy().copy()
        for variant, tensors in state["games"][self.learner.processes.rank].items():
            rounds, seats, scores, *sheet = (tensor.long().numpy() for tensor in tensors)
            # A checkpoint of version 1 has the totals without the sheet.
            rules = self._variants[variant % len(self._variants)].rules
            blank = Games.unplayed(rounds, seats, scores, rules)
            self.carried[variant] = Games(rounds, seats, scores, *sheet) if sheet else blank


def round_rewards(config: Config, points: Ints, tables: Tables, unit: float = 0) -> Floats:
    """[table, seat] The rewards for a round that has just ended with [table, seat] `points`.

    Rewards in points are divided by `unit`, so that values are of the order of 1. By default that
    is the game's reward scale.
    """
    rules, scores, points_scale = tables.rules, tables.scores, unit or tables.rules.reward_scale
    scale = points_scale if config.reward in ("points", "margin") else 1
    rewards = tables.rewards(config.reward, points) / scale
    if config.win_bonus:
        # This is reward shaping, with the probability of winning the game as the potential.
        paid = points.any(1) | tables.done  # Most tables are in the middle of a round.
        gains = win_prob_gains(points[paid], scores[paid], tables.round[paid], rules)
        rewards[paid] += config.win_bonus / points_scale * gains
    return rewards
