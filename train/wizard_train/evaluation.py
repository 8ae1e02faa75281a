"""How a learner is doing, on deals that training never sees."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from wizard_agents import Agent, exploitability, load
from wizard_agents.agent import Pair
from wizard_agents.arena import match
from wizard_agents.arena.jobs import make_job
from wizard_agents.arena.stats import tallies
from wizard_agents.exact.nash_conv import checked_tree
from wizard_env import WizardError
from wizard_train.config import Config, EvaluationConfig
from wizard_train.distributed import ProcessGroup
from wizard_train.runs.folder import NASH_CONV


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
    """`OPPONENT/measure` for each opponent, and NashConv. The processes divide the work."""
    games, metrics = config.evaluation.games, dict[str, float]()
    for spec, opponent in opponents[group.rank :: group.size]:
        options: Any = {"rules": config.rules, "games": games, "chunk": games, "seed": config.seed}
        job = make_job([agent, opponent], "match", options, stream="selection")
        seats = tallies.seats_of(job.play(0).rows, config.rules.players)
        by_deal = tallies.total([seats], ["role", "deal"], tallies.GAME_SUMS)
        line = tallies.estimates(by_deal, ["role"], tallies.OF_GAMES).loc["alone"]
        metrics |= {f"{spec}/{name}": float(value) for name, value in line.dropna().items()}
    if group.rank == len(opponents) % group.size:
        metrics |= _exact_metrics(agent, config)
    return {name: value for part in group.gather(metrics) for name, value in part.items()}


def _exact_metrics(agent: Agent, config: Config) -> dict[str, float]:
    """NashConv and each position's gain, if the config asks for them."""
    if (reward := config.evaluation.exploitability) == "off":
        return {}
    result = exploitability(agent, config.rules, reward=reward, situations=0)
    gains = {f"gain_position_{place}": gain for place, gain in enumerate(result.gains, 1)}
    return {NASH_CONV: result.nash_conv} | gains


def check_exploitability(config: Config) -> None:
    """Refuses before a run begins what would stop it at its first exact evaluation."""
    if config.evaluation.exploitability == "off":
        return
    try:
        checked_tree(config.rules)
        if config.learn != "both":
            # The network is deterministic, as this stand-in is, but its partner may not be.
            _exact_metrics(with_partner(load("rule-v1"), config), config)
    except WizardError as error:
        raise WizardError(f"evaluation.exploitability: {error}") from None


def exploiter_gain(agent: Agent, config: Config) -> dict[str, Any]:
    """The margin a round over the frozen agent, on deals that evaluation did not use either."""
    games, rules = config.exploit_games, config.rules
    summary = match(agent, config.exploit, rules=rules, games=games, seed=config.seed).summary()
    gain = {k: v and v / len(rules.hand_sizes) for k, v in summary["margin"].items()}
    return {"against": config.exploit, "games": summary["games"], "margin_a_round": gain}
