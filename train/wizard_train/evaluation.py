"""How a learner is doing, on deals that training never sees."""

import copy
import logging
from typing import Any

from wizard_agents import Agent, exploitability, load
from wizard_agents.agent import Pair
from wizard_agents.arena import match, tallies
from wizard_agents.arena.chunks import play_chunk
from wizard_agents.arena.contest import Contest, Options
from wizard_agents.exact.nash_conv import MAX_NODES, any_agent, checked_tree
from wizard_agents.exact.walk import count_nodes
from wizard_agents.specs.syntax import shown_names
from wizard_env import WizardError
from wizard_env.tree import GameTree
from wizard_train.config import Config, EvaluationConfig
from wizard_train.distributed import ProcessGroup
from wizard_train.runs.folder import NASH_CONV, SAMPLED_NASH_CONV


class Evaluator:
    """Measures the agent of a network in training. What would fail later is refused at once.

    Args:
        agent: The network's agent, which takes its best action.
        config: The run's settings.
        has_policy: Whether the softmax of its scores is a policy, as that of Q-values is not.
    """

    def __init__(self, agent: Agent, config: Config, has_policy: bool = True) -> None:
        self._config, self._agent = config, _with_partner(agent, config)
        self._sampling: Agent | None = None
        self.opponents: list[tuple[str, Agent]] = []
        specs = config.evaluated_against
        for spec, name in shown_names(specs).items():
            try:
                self.opponents.append((name, load(spec, config.rules)))
            except WizardError:
                if specs != EvaluationConfig().opponents:  # A default may not know the game.
                    raise
        try:
            if config.evaluation.exploitability != "off":
                tree = checked_tree(config.rules)
                if has_policy and config.evaluation.sampled:
                    self._sampling = _sampling(agent, config, tree)
            if config.learn != "both":
                # The network is deterministic, as this stand-in is, but its partner may not be.
                self._exact_metrics(_with_partner(load("rule-v1"), config))
        except WizardError as error:
            raise WizardError(f"evaluation.exploitability: {error}") from None

    def evaluate(self, processes: ProcessGroup) -> dict[str, float]:
        """`OPPONENT/measure` for each opponent, and NashConv. The processes divide the work."""
        config, games, metrics = self._config, self._config.evaluation.games, dict[str, float]()
        options = Options(
            rules=config.rules, games=games, chunk=games, seed=config.seed, spot_checks=0
        )
        for name, opponent in self.opponents[processes.rank :: processes.size]:
            contest = Contest.planned("match", [self._agent, opponent], options, stream="selection")
            seats = tallies.seats_of(play_chunk(contest, 0).rows, config.rules)
            by_deal = tallies.total([seats], ["role", "deal"], tallies.GAME_SUMS)
            line = tallies.estimates(by_deal, ["role"], tallies.OF_GAMES).loc["alone"]
            metrics |= {f"{name}/{key}": float(value) for key, value in line.dropna().items()}
        if processes.rank == len(self.opponents) % processes.size:
            metrics |= self._exact_metrics(self._agent)
        if self._sampling and processes.rank == (len(self.opponents) + 1) % processes.size:
            metrics[SAMPLED_NASH_CONV] = self._exact_metrics(self._sampling)[NASH_CONV]
        return {name: value for part in processes.gather(metrics) for name, value in part.items()}

    def _exact_metrics(self, agent: Agent) -> dict[str, float]:
        """NashConv and each position's gain, if the config asks for them."""
        if (reward := self._config.evaluation.exploitability) == "off":
            return {}
        result = exploitability(agent, self._config.rules, reward=reward, situations=0)
        gains = {f"gain_position_{place}": gain for place, gain in enumerate(result.gains, 1)}
        return {NASH_CONV: result.nash_conv} | gains

    def gain(self) -> dict[str, Any]:
        """An exploiter's margin a round over its target, on deals that `evaluate` did not use."""
        config, rules, games = self._config, self._config.rules, self._config.exploit_games
        results = match(self._agent, config.exploit, rules=rules, games=games, seed=config.seed)
        summary = results.summary()
        gain = {key: it and it / len(rules.hand_sizes) for key, it in summary["margin"].items()}
        return {"against": config.exploit, "games": summary["games"], "margin_a_round": gain}


def _sampling(agent: Any, config: Config, tree: GameTree) -> Agent | None:
    """The same network at temperature 1, unless its tree is too large to walk."""
    if count_nodes(tree, any_agent) > MAX_NODES:
        logging.getLogger(__name__).warning("This tree is too large for %s.", SAMPLED_NASH_CONV)
        return None
    sampling = copy.copy(agent)
    sampling.temperature = 1.0
    return _with_partner(sampling, config)


def _with_partner(agent: Agent, config: Config) -> Agent:
    """`agent`, with the config's partner making the decisions that it does not learn."""
    if config.learn == "both":
        return agent
    partner = load(config.partner)
    return Pair(agent, partner) if config.learn == "bids" else Pair(partner, agent)
