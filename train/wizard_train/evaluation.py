"""How a learner is doing, on deals that training never sees."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from wizard_agents import Agent, load
from wizard_agents.agent import Pair
from wizard_agents.arena import match
from wizard_agents.arena.jobs import make_job
from wizard_agents.arena.stats import tallies
from wizard_env import WizardError
from wizard_train.config import Config, EvaluationConfig
from wizard_train.distributed import ProcessGroup


def with_partner(agent: Agent, config: Config) -> Agent:
    """`agent`, with the config's partner making the decisions that it does not learn."""
    if config.learn == "both":
        return agent
    partner = load(config.partner)
    return Pair(agent, partner) if config.learn == "bids" else Pair(partner, agent)


def evaluation_opponents(config: Config) -> list[tuple[str, Agent]]:
    """The specs and agents to evaluate against. Defaults that cannot play the game are left out."""
    specs = (config.exploit,) if config.exploit else config.evaluation.opponents
    if specs != EvaluationConfig().opponents:
        return [(spec, load(spec, config.rules)) for spec in specs]
    opponents = []
    for spec in specs:
        with suppress(WizardError):
            opponents.append((spec, load(spec, config.rules)))
    return opponents


def evaluate(
    agent: Agent, opponents: Sequence[tuple[str, Agent]], config: Config, group: ProcessGroup
) -> dict[str, float]:
    """`OPPONENT/measure` for each opponent. The processes divide the opponents between them."""
    games, metrics = config.evaluation.games, dict[str, float]()
    for spec, opponent in opponents[group.rank :: group.size]:
        options: Any = {"rules": config.rules, "games": games, "chunk": games, "seed": config.seed}
        job = make_job([agent, opponent], "match", options, stream="selection")
        seats = tallies.seats_of(job.play(0).rows, config.rules.players)
        by_deal = tallies.total([seats], ["role", "deal"], tallies.GAME_SUMS)
        line = tallies.estimates(by_deal, ["role"], tallies.OF_GAMES).loc["alone"]
        metrics |= {f"{spec}/{name}": float(value) for name, value in line.dropna().items()}
    return {name: value for part in group.gather(metrics) for name, value in part.items()}


def exploiter_gain(agent: Agent, config: Config) -> dict[str, Any]:
    """The margin a round over the frozen agent, on deals that evaluation did not use either."""
    games, rules = config.exploit_games, config.rules
    summary = match(agent, config.exploit, rules=rules, games=games, seed=config.seed).summary()
    gain = {k: v and v / len(rules.hand_sizes) for k, v in summary["margin"].items()}
    return {"against": config.exploit, "games": summary["games"], "margin_a_round": gain}
