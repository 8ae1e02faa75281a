"""How many nodes a walk would visit, and which smaller game would fit.

The estimate is that of Knuth (1975), "Estimating the Efficiency of Backtrack Programs": follow
random paths, and multiply the numbers of branches along each.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import perm
from typing import Any

import numpy as np

from wizard_agents.agent import certain, uniform
from wizard_env import NO_SEAT, NO_SUIT, Rules, View, WizardError
from wizard_env.support.arrays import Floats, Ints
from wizard_env.tree import GameTree

MAX_NODES = 250_000_000
_PATHS = 128

Policy = Callable[[View, Ints], Floats]
"""Maps a view and the `[table, place]` histories behind it to `[table, action]` probabilities."""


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


def count_nodes(tree: GameTree, policy: Policy) -> float:
    """An estimate of the nodes below the deals on whose paths at most one seat leaves `policy`."""
    rng, paths = np.random.default_rng(0), np.arange(_PATHS)
    histories, nodes = np.zeros((_PATHS, 0), np.int64), np.ones(_PATHS)
    for _ in range(tree.deal_length):
        probs = tree.next_card(histories)
        cards = _sample(probs, rng)
        histories, nodes = np.c_[histories, cards], nodes / probs[paths, cards]

    tables, total = tree.start(histories), nodes.mean()
    deviator = np.full(_PATHS, NO_SEAT)
    while not (done := tables.done).all():
        legal, seat = tables.mask(), tables.seat
        legal[done, 0] = True  # A finished table ignores its action.
        usual = legal.copy()
        if (asked := (legal.sum(1) > 1) & (deviator != seat)).any():
            usual[asked] = policy(tables.view(asked), histories[asked]) > 0
        branches = np.where((deviator == NO_SEAT)[:, None], legal, usual)
        actions = _sample(branches, rng)
        deviator = np.where(usual[paths, actions], deviator, seat)
        nodes *= branches.sum(1) * ~done
        total += nodes.mean()
        histories = np.c_[histories, actions]
        tables.step(actions)
    return float(total)


def _sample(weights: Floats, rng: np.random.Generator) -> Ints:
    sums = weights.cumsum(1)
    return (sums > rng.random((len(sums), 1)) * sums[:, -1:]).argmax(1)


def fits_any_agent(tree: GameTree, limit: int) -> bool:
    """Whether the whole tree has at most about `limit` nodes."""
    # A rough bound spares a tiny tree the estimate: all orders of the cards, trumps and bids.
    calls = NO_SUIT * (tree.hand_size + 1) ** tree.rules.players
    bound = perm(tree.rules.deck_size, tree.deal_length) * calls * (tree.most_moves + 1)
    return bound <= limit or count_nodes(tree, any_agent) <= limit


def check_size(tree: GameTree, policy: Policy, limit: int) -> None:
    """Raises `TooLargeError` if the walk for `policy` would visit more than `limit` nodes."""
    if (nodes := count_nodes(tree, policy)) <= limit:
        return
    fitting = (it for it in _smaller(tree) if fits_any_agent(GameTree(it), limit))
    smaller = next(fitting, None)
    agents = " even for a deterministic agent" * (policy is any_deterministic_agent)
    error = TooLargeError(
        f"the game tree is too large: with {tree.rules.players} players, {tree.rules.deck_size} "
        f"cards and hands of {tree.hand_size} it has about {_rounded(nodes)} nodes{agents}, and "
        f"the limit is {limit:,}" + (f". This would fit: {smaller}" if smaller else "")
    )
    error.smaller = smaller
    raise error


def _smaller(tree: GameTree) -> Iterator[Rules]:
    """Single rounds with the same options: first with a choice of card, and with the same deck."""
    rules, sizes = tree.rules, range(min(tree.hand_size, 2), 0, -1)
    few = {"wizards": min(rules.wizards, 1), "jesters": min(rules.jesters, 1)}
    decks: list[dict[str, Any]] = [
        few | {"ranks": ranks} for ranks in range(min(rules.ranks, 3), 0, -1)
    ]
    decks += [{"ranks": 1, "wizards": wizards, "jesters": 0} for wizards in (1, 0)]
    for size in sizes:
        # Hands of two rarely fit with more than three players.
        others = [deck | {"players": 3} for deck in [{}, *decks]] if size > 1 else decks
        for changes in [dict[str, Any](), *others]:
            with suppress(WizardError):  # The deck may be too small, or an option may not suit it.
                yield replace(rules, schedule=(size,), **changes)


def _rounded(nodes: float) -> str:
    return f"{float(f'{nodes:.2g}'):,.0f}" if nodes < 1e12 else f"{nodes:.1e}"
