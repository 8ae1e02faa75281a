"""`exploitability`: the exact best response to an agent in each position, and NashConv."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, get_args

import numpy as np

from wizard_agents.agent import certain, uniform
from wizard_agents.exact.asking import ask, check_honesty
from wizard_agents.exact.walk import Policy, Responses, SequenceForm, Walk, count_nodes
from wizard_agents.hosting.agent import close_bots
from wizard_agents.hosting.turn import turns_of
from wizard_agents.specs.loading import Spec, load
from wizard_agents.tabular import TabularAgent
from wizard_agents.transfer import warn_of_transfer
from wizard_env import Rules, View, WizardError, games
from wizard_env.rules import checked_rules, require_game
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_choice, check_int
from wizard_env.tree import GameTree, Payoff, require_one_round

MAX_NODES = 250_000_000
MAX_SITUATIONS = 10_000
_ROUNDING = 1e-12  # A smaller gain is a tie.


class Situation(NamedTuple):
    """One information state. Its lists are by position, and cards and actions are names."""

    position: int
    """Whose decision it is: from 1, which bids first, to the dealer's."""
    hand: list[str]
    turned: str | None
    trump: str | None
    shown: list[str | None]
    """The others' cards that clairvoyance shows."""
    bids: list[int | None]
    played: list[str]
    """The round's cards so far, in order."""
    policy: dict[str, float]
    """The probabilities of the actions that the agent takes."""
    best: str
    """The best response's action."""
    probability: float
    """That the situation arises in a round, at a table of the agent."""
    gain: float
    """Its part of NashConv: `probability` times what `best` earns above the agent's choice, when
    the best response makes the seat's later choices after either."""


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
    max_nodes: int = MAX_NODES,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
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
    tree = checked_tree(rules, max_nodes)
    target = load(agent, tree.rules, **options)
    warn_of_transfer([target], tree.rules)
    try:
        policy = partial(ask, target, tree)
        _check_size(tree, policy, max_nodes)
        check_honesty(target, tree)
        total = count_nodes(tree, policy) if progress else 0

        def report(nodes: int) -> None:
            if progress:  # The total is only an estimate.
                progress(min(int(100 * nodes / total), 99), 100)

        walk = Walk(tree, policy, reward, report)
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
        situations=list(_costliest(tree, walk.form, responses, situations)),
        best_response=TabularAgent("best response", tree.rules, states["key"], responses.actions),
        deals=walk.deals,
        nodes=walk.nodes,
        information_states=len(states),
    )


def _costliest(
    tree: GameTree, form: SequenceForm, responses: Responses, count: int
) -> Iterator[Situation]:
    """Up to `count` situations with a gain, the largest first."""
    (gaining,) = (responses.gains > _ROUNDING).nonzero()
    rows = gaining[np.argsort(-responses.gains[gaining].round(12), kind="stable")[:count]]
    if not rows.size:
        return
    view = tree.replay(form.states["history"][rows]).view()
    for turn, row, state in zip(turns_of(view), rows, form.states[rows], strict=True):
        choices = form.sequences[state["first"] : state["first"] + state["width"]]
        probs = choices["reach"] / form.sequences["reach"][state["parent"]]
        yield Situation(
            position=turn.seat + 1,
            hand=turn.hand,
            turned=turn.turned,
            trump=turn.trump,
            shown=turn.shown,
            bids=turn.bids,
            played=[card for trick in (*turn.played, turn.trick) for _, card in trick],
            policy={name: p for name, p in zip(turn.legal, probs.tolist(), strict=True) if p},
            best=tree.rules.action_names[responses.actions[row]],
            probability=float(state["probability"]),
            gain=float(responses.gains[row]),
        )


class TooLargeError(WizardError):
    """The tree has more nodes than the limit."""

    smaller: Rules | None = None
    """Similar rules whose tree is within the limit for every agent, if any were found."""


def any_agent(view: View, histories: Ints) -> Floats:
    """The policy with the largest tree: no action can be left out."""
    return uniform(view)


def any_deterministic_agent(view: View, histories: Ints) -> Floats:
    """All deterministic policies have trees of about the size of this one's."""
    return certain(view, view.legal.argmax(1))


def checked_tree(rules: Rules, max_nodes: int = MAX_NODES) -> GameTree:
    """The tree of the one round of `rules`, if at least a deterministic agent can be measured."""
    rules = checked_rules(rules)
    require_game(rules, [games.BASE.name], "exact exploitability")
    tree = GameTree(rules, int(np.argmax(rules.hand_sizes)) + 1)
    _check_size(tree, any_deterministic_agent, max_nodes)
    require_one_round(rules, "exact exploitability")
    return tree


def _check_size(tree: GameTree, policy: Policy, limit: int) -> None:
    """Raises `TooLargeError` if the walk for `policy` would visit more than `limit` nodes."""
    # The agent is asked only if the whole tree is too large, since it may be slow.
    if count_nodes(tree, any_agent) <= limit or (nodes := count_nodes(tree, policy)) <= limit:
        return
    fitting = (it for it in _smaller(tree) if count_nodes(GameTree(it), any_agent) <= limit)
    about = f"{float(f'{nodes:.2g}'):,.0f}" if nodes < 1e12 else f"{nodes:.1e}"
    smaller = next(fitting, None)
    agents = " even for a deterministic agent" * (policy is any_deterministic_agent)
    error = TooLargeError(
        f"the game tree is too large: with {tree.rules.players} players, {tree.rules.deck_size} "
        f"cards and hands of {tree.hand_size} it has about {about} nodes{agents}, and "
        f"the limit is {limit:,}" + (f". This would fit: {smaller}" if smaller else "")
    )
    error.smaller = smaller
    raise error


def _smaller(tree: GameTree) -> Iterator[Rules]:
    """Single rounds with the same options: first with a choice of card, and with the same deck."""
    rules, sizes = tree.rules, range(min(tree.hand_size, 2), 0, -1)
    few = {"wizards": min(rules.wizards, 1), "jesters": min(rules.jesters, 1)}
    decks = [few | {"ranks": ranks} for ranks in range(min(rules.ranks, 3), 0, -1)]
    decks += [{"ranks": 1, "wizards": wizards, "jesters": 0} for wizards in (1, 0)]
    for size in sizes:
        # Hands of two rarely fit with more than three players.
        others: list[Any] = [deck | {"players": 3} for deck in [{}, *decks]] if size > 1 else decks
        for changes in [dict[str, Any](), *others]:
            with suppress(WizardError):  # The deck may be too small, or an option may not suit it.
                yield replace(rules, schedule=(size,), **changes)
