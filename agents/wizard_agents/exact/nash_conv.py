"""`exploitability`: the exact best response to an agent in each position, and NashConv."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Unpack, get_args

import numpy as np

from wizard_agents.exact import size
from wizard_agents.exact.asking import ask, check_honesty
from wizard_agents.exact.situations import Situation, costliest
from wizard_agents.exact.walk import Walk
from wizard_agents.hosting.agent import close_bots
from wizard_agents.hosting.options import BotKeywords
from wizard_agents.specs.loading import Spec, load
from wizard_agents.tabular import TabularAgent
from wizard_env import Rules, games
from wizard_env.rules import checked_rules, require_game
from wizard_env.support.checks import check_choice, check_int
from wizard_env.tree import GameTree, Payoff, require_one_round

MAX_SITUATIONS = 10_000


@dataclass(frozen=True)
class Exploitability:
    """What `exploitability` finds. Lists are by position, from the first bidder to the dealer."""

    agent: str
    """The agent's name."""
    rules: Rules
    """The rules of the round."""
    reward: Payoff
    """What all values are in: a round's "points", or its "margin"."""
    nash_conv: float
    """The sum of the `gains`. It is 0 exactly if the agent's play is a Nash equilibrium."""
    gains: list[float]
    """What the best response earns above the agent, while the agent has the other seats."""
    values: list[float]
    """What the agent earns at a table of itself."""
    best_response_values: list[float]
    """What the best response earns."""
    situations: list[Situation] = field(repr=False)
    """The decisions that add most to NashConv, the largest first."""
    best_response: TabularAgent = field(repr=False)
    """An agent that plays the best response in every position. `save(path)` keeps it."""
    deals: int
    """The number of different deals."""
    nodes: int
    """The nodes of the tree that were visited, from the deals on."""
    information_states: int
    """The different information states among them in which a seat has a choice."""

    def summary(self) -> dict[str, Any]:
        """All but the best response, as plain JSON values."""
        situations = [situation._asdict() for situation in self.situations]
        summary = vars(self) | {"rules": self.rules.to_dict(), "situations": situations}
        del summary["best_response"]
        return summary


def exploitability(
    agent: Spec,
    rules: Rules,
    *,
    reward: Payoff = "points",
    situations: int = 10,
    max_nodes: int = size.MAX_NODES,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[BotKeywords],
) -> Exploitability:
    """Computes the exact best response, in each position, to a table of one agent.

    Args:
        agent: The agent, in any form that `load` takes. It must be deterministic, or state its
            `probabilities`.
        rules: The base game with a schedule of one round, and a deck that is small enough.
        reward: What a seat maximizes: its "points", or its "margin" over the others' mean.
        situations: How many of the decisions with the largest gain to describe.
        max_nodes: A tree with more nodes than about this many is refused.
        progress: Called now and then with the percentage that is done, and 100.
        **options: How a user's bot is run, as for `load`.

    Raises:
        WizardError: The rules are an edition's or have several rounds, the tree is too large,
            or the agent cannot state its probabilities.
    """
    check_choice("reward", reward, get_args(Payoff))
    situations = check_int("situations", situations, 0, MAX_SITUATIONS)
    max_nodes = check_int("max_nodes", max_nodes, 1)
    # The rules come first, since an agent may take seconds to load.
    tree, fits_any_agent = checked_tree(rules, max_nodes)
    target = load(agent, tree.rules, **options)
    try:
        policy = partial(ask, target, tree)
        if not fits_any_agent:
            size.check_size(tree, policy, max_nodes)
        check_honesty(target, tree)
        walk = Walk(tree, policy, reward, _in_percent(progress, tree, policy))
        walk.run()
    finally:
        if target is not agent:
            close_bots([target])

    responses, states = walk.form.best_responses(), walk.form.states
    gains = np.bincount(states["seat"], responses.gains, tree.rules.players)
    return Exploitability(
        agent=target.name,
        rules=tree.rules,
        reward=reward,
        nash_conv=float(gains.sum()),
        gains=gains.tolist(),
        values=responses.policy_values.tolist(),
        best_response_values=responses.values.tolist(),
        situations=costliest(tree, walk.form, responses, situations),
        best_response=TabularAgent("best response", tree.rules, states["key"], responses.actions),
        deals=walk.deals,
        nodes=walk.nodes,
        information_states=len(states),
    )


def _in_percent(
    progress: Callable[[int, int], None] | None, tree: GameTree, policy: size.Policy
) -> Callable[[int], None]:
    """A function of the nodes visited that tells `progress`. Their total is only an estimate."""
    if progress is None:
        return lambda nodes: None
    total = size.count_nodes(tree, policy)
    return lambda nodes: progress(min(int(100 * nodes / total), 99), 100)


def checked_tree(rules: Rules, max_nodes: int = size.MAX_NODES) -> tuple[GameTree, bool]:
    """The tree of the one round of `rules`, and whether it is small enough for every agent.

    It refuses rules under which not even a deterministic agent could be measured.
    """
    rules = checked_rules(rules)
    require_game(rules, [games.BASE.name], "exact exploitability")
    tree = GameTree(rules, int(np.argmax(rules.hand_sizes)) + 1)
    fits_any_agent = size.fits_any_agent(tree, max_nodes)
    if not fits_any_agent:
        size.check_size(tree, size.any_deterministic_agent, max_nodes)
    require_one_round(rules, "exact exploitability")
    return tree, fits_any_agent
