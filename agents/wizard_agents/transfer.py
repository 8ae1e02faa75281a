"""Networks that play under a scoring which they did not train on. It is allowed, and marked."""

import logging
from collections.abc import Iterable, Mapping

from wizard_agents.agent import Agent
from wizard_agents.mixture import parts
from wizard_env import Rules

_log = logging.getLogger(__name__)


def transferred(agents: Iterable[Agent], rules: Rules) -> dict[str, str]:
    """By name, the networks in `agents` that learnt another scoring, and that scoring's name."""
    learnt = {it.name: getattr(it, "trained_on", None) for agent in agents for it in parts(agent)}
    return {
        name: own.points.name
        for name, own in learnt.items()
        if isinstance(own, Rules) and not own.points.agrees_with(rules.points)
    }


def about_transfer(scorings: Mapping[str, str], rules: Rules) -> list[str]:
    """A sentence for each of the `transferred` networks."""
    return [
        f"{name} was trained under the {scoring} scoring, and plays here under {rules.points.name}."
        for name, scoring in scorings.items()
    ]


def warn_of_transfer(agents: Iterable[Agent], rules: Rules) -> None:
    """Logs those sentences, for work that has no results folder to hold them."""
    for sentence in about_transfer(transferred(agents, rules), rules):
        _log.warning("%s", sentence)
