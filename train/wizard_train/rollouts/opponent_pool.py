"""Where the learner practises: the rules, opponents and rewards of each update."""

import copy
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from torch import nn

from wizard_agents import Agent, load
from wizard_agents.agent import all_hashes
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.seating import OPEN, Seating
from wizard_env import Rules, Tables, WizardError
from wizard_env.engine import scoring
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import unknown
from wizard_train.config import PAST, SELF, Config
from wizard_train.distributed import Team
from wizard_train.rollouts.collecting import Explore, Rollout, collect


def win_chances(scores: Ints, rounds_over: Ints, rules: Rules) -> Floats:
    """[table, seat] roughly, among equal players."""
    variances = (8 + 10 * np.sqrt(np.array(rules.hand_sizes) / rules.players)) ** 2  # [round]
    to_come = np.append(variances[::-1].cumsum()[::-1], 0)[rounds_over]
    # A softmax is exact for Gumbel noise, whose scale is 0.78 standard deviations.
    return softmax(scores / (0.78 * np.sqrt(to_come) + 0.1)[:, None], axis=1)


class Practice:
    def __init__(self, config: Config, network: nn.Module, team: Team) -> None:
        self._config, self._network, self._team = config, network, team
        self._device = next(network.parameters()).device
        self._variants = config.all_rules
        self._count = config.episodes // team.size
        if not self._count:
            raise WizardError(f"{config.episodes} episodes are too few for {team.size} processes")

        shares = {config.exploit: 1.0} if config.exploit else config.opponents
        shares = {spec: share for spec, share in sorted(shares.items()) if share}
        self._shares = np.array(list(shares.values())) / sum(shares.values())
        self._past = NetworkAgent(copy.deepcopy(network), PAST, None)
        self._snapshots: list[dict[str, torch.Tensor]] | None = [] if PAST in shares else None
        specs = [spec for spec in shares if spec != SELF]
        self._hosts = np.array([OPEN if spec == SELF else specs.index(spec) for spec in shares])
        self._agents = [self._past if spec == PAST else self._load(spec) for spec in specs]
        self._partner = None
        if config.learn != "both":
            self._partner = len(self._agents), config.learn == "bids"
            self._agents.append(self._load(config.partner))
        # With carry_scores, by variant: [table] the next round, [table, seat] agents and totals.
        self._games: dict[int, tuple[Ints, Ints, Ints]] = {}

    @property
    def hashes(self) -> dict[str, str]:
        """Of the files behind the other agents."""
        return all_hashes(self._agents)

    def _load(self, spec: str) -> Agent:
        if get_close_matches(spec, [SELF, PAST], cutoff=0.75) and not Path(spec).exists():
            raise unknown("opponent", spec, [SELF, PAST])
        agent = load(spec)
        try:
            for rules in self._variants:
                agent.check(rules)
        except WizardError as error:
            raise WizardError(
                f"opponents or partner: {error}. Name others, "
                "or start from the edition's own config, such as edition_30 or extreme"
                if rules.family != "base"
                else str(error)
            ) from None
        if isinstance(agent, NetworkAgent):
            agent.network.to(self._device)
        return agent

    def play(
        self, update: int, explore: Explore, rng: np.random.Generator
    ) -> tuple[Rollout, dict[str, float]]:
        """One update's episodes, and how the learner did in them."""
        config, count = self._config, self._count
        self._recall_past(update, rng)
        variant = (update + self._team.rank) % len(self._variants)
        rules = self._variants[variant]
        rounds = len(rules.hand_sizes)
        fresh = self._draw_seats(rules, rng)
        blank = (np.arange(count) + rng.integers(rounds)) % rounds, fresh, np.zeros_like(fresh)
        number, seats, opening = self._games.get(variant, blank)

        # Rounds can share a hand size, so a game that goes on must ask for its round by number.
        by_size = config.episode == "round" and not config.carry_scores
        tables = Tables(
            count,
            rules,
            config.seed,
            games=(update * self._team.size + self._team.rank) * count + np.arange(count),
            hand_sizes=np.array(rules.hand_sizes)[number] if by_size else None,
            rounds=number + 1 if config.carry_scores else None,
            scores=opening,
            stream="training",
        )
        seating = Seating(self._agents, seats)
        rollout = collect(tables, seating, explore, self._pay, self._device, self._partner)
        if config.carry_scores:
            over = (number + 1 == rounds)[:, None]
            seats_next, totals = np.where(over, fresh, seats), np.where(over, 0, tables.scores)
            self._games[variant] = (number + 1) % rounds, seats_next, totals

        sheet = tables.sheet()
        mine = (seats == OPEN)[:, None] & (sheet.bids >= 0)  # [table, round, seat]
        points = sheet.points
        return rollout, {
            "points": points[mine].mean(),
            "margin": scoring.margins(points)[mine].mean(),
            "accuracy": scoring.made(points[mine]).mean(),
        }

    def _draw_seats(self, rules: Rules, rng: np.random.Generator) -> Ints:
        """[table, seat] one opponent a table, and the learner in at least one seat."""
        hosts = rng.choice(self._hosts, self._count, p=self._shares)
        company = 0 if self._config.exploit else self._config.company
        learning = rng.random((self._count, rules.players)) < company
        learning[np.arange(self._count), rng.integers(rules.players, size=self._count)] = True
        return np.where(learning, OPEN, hosts[:, None])

    def _pay(self, paid: Ints, tables: Tables) -> Floats:
        reward, bonus, scores = self._config.reward, self._config.win_bonus, tables.scores
        rules, unit = tables.rules, tables.rules.spec.reward_scale
        scale = unit if reward in ("points", "margin") else 1
        rewards = scoring.rewards(reward, paid, scores, tables.done) / scale
        if bonus:
            over = tables.round
            gain = win_chances(scores, over, rules) - win_chances(scores - paid, over - 1, rules)
            rewards += bonus / unit * gain
        return rewards

    def _recall_past(self, update: int, rng: np.random.Generator) -> None:
        if self._snapshots is None:
            return
        if update % self._config.past_interval == 0:
            snapshot = {k: v.cpu().clone() for k, v in self._network.state_dict().items()}
            self._snapshots = [*self._snapshots, snapshot][-self._config.past_size :]
        self._past.network.load_state_dict(self._snapshots[rng.integers(len(self._snapshots))])

    def state_dict(self) -> dict[str, Any]:
        """Called in every process at once."""
        games = {k: [torch.from_numpy(a).int() for a in game] for k, game in self._games.items()}
        return {"snapshots": self._snapshots, "games": self._team.gather(games)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._snapshots = state["snapshots"]
        games = state["games"][self._team.rank]
        self._games = {k: tuple(t.long().numpy() for t in game) for k, game in games.items()}
