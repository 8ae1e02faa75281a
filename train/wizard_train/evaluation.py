"""How a learner is doing, on deals that training never sees."""

from collections.abc import Sequence
from typing import Any

from wizard_agents import Agent, load
from wizard_agents.agent import Pair
from wizard_agents.arena import match
from wizard_agents.arena.contests import make_job
from wizard_agents.arena.stats import tallies
from wizard_train.config import Config
from wizard_train.distributed import Team


def with_partner(agent: Agent, config: Config) -> Agent:
    if config.learn == "both":
        return agent
    partner = load(config.partner)
    return Pair(agent, partner) if config.learn == "bids" else Pair(partner, agent)


def evaluate(
    agent: Agent, opponents: Sequence[tuple[str, Agent]], config: Config, team: Team
) -> dict[str, float]:
    """`OPPONENT/measure` for each opponent. The processes divide the opponents between them."""
    games, metrics = config.evaluation.games, dict[str, float]()
    for spec, opponent in opponents[team.rank :: team.size]:
        options: Any = {"rules": config.rules, "games": games, "chunk": games, "seed": config.seed}
        job = make_job([agent, opponent], True, options, stream="selection")
        seats = tallies.seats_of(job.play(0).rows, config.rules.players)
        by_deal = tallies.total([seats], ["role", "deal"], tallies.GAME_SUMS)
        line = tallies.estimates(by_deal, ["role"], tallies.OF_GAMES).loc["alone"]
        metrics |= {f"{spec}/{name}": float(value) for name, value in line.dropna().items()}
    return {name: value for part in team.gather(metrics) for name, value in part.items()}


def exploiter_gain(agent: Agent, config: Config) -> dict[str, Any]:
    """The margin a round over the frozen agent, on deals that evaluation did not use either."""
    games, rules = config.exploit_games, config.rules
    summary = match(agent, config.exploit, rules=rules, games=games, seed=config.seed).summary()
    gain = {k: v and v / len(rules.hand_sizes) for k, v in summary["margin"].items()}
    return {"against": config.exploit, "games": summary["games"], "margin_a_round": gain}
