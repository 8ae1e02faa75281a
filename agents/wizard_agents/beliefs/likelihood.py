"""The likelihood of the other seats' moves, and uniform worlds that are weighted by it.

This follows Rebstock, Solinas, Buro and Sturtevant (2019), "Policy Based Inference in Trick-Taking
Card Games". The importance weights are tempered, and a subset of the worlds is kept.
"""

from typing import NamedTuple

import numpy as np

from wizard_agents.agent import Agent
from wizard_env import Tables, View
from wizard_env.determinization import deal_worlds, retrace
from wizard_env.engine import rng
from wizard_env.support.arrays import Bools, Floats, Ints

# The opponent model is epsilon-greedy: with probability epsilon, a seat acts at random and not by
# the policy. An unknown opponent has one of three epsilons, each equally likely before its moves
# are seen. With an epsilon of 1, its moves say nothing about its cards.
_STRANGER_EPSILONS = np.array([0.03, 0.25, 1.0])
_KNOWN_EPSILONS = np.array([1e-6])
_MIN_SAMPLE_SIZE = 24  # The weights are tempered until the effective sample size reaches this.
_MAX_MOVES = 1 << 19  # The most moves to replay in looking for worlds that fit known opponents.


class Beliefs(NamedTuple):
    """A weighted sample of determinizations for each table."""

    tables: Tables  # [table and world]
    weights: Floats  # [table, world] importance weights, which sum to 1
    tempered: Bools  # [table] whether too few worlds fitted the moves to use their full likelihood


def sample_beliefs(
    view: View, noise: Floats, policy: Agent, worlds: int, dealt: int, known: bool = False
) -> Beliefs:
    """Draws determinizations, weighted by the likelihood of the other seats' moves.

    Args:
        view: What the deciding seat knows at each table.
        noise: [table] numbers in [0, 1), from which all random draws are derived.
        policy: The model of how the other seats act.
        worlds: How many determinizations to keep for each table.
        dealt: How many to draw and weigh first.
        known: Whether the other seats really are `policy`, so that it explains every move.
    """
    dealt = max(dealt, worlds)
    while True:
        tables = deal_worlds(view, dealt, noise)
        others = np.arange(view.rules.players) != view.seat.repeat(dealt)[:, None]
        by_seat = np.log(likelihoods(tables, view, policy, others, known).mean(-1))
        log_weights = by_seat.sum(1).reshape(len(view), dealt)
        # A world fits known opponents if it explains their moves without a random one.
        fitting = (log_weights > np.log(_KNOWN_EPSILONS[0])).sum(1)
        moves = len(tables) * (view.rules.players + view.plays.max())
        if not known or 2 * fitting.min() >= worlds or 4 * moves > _MAX_MOVES:
            break
        dealt *= 4
    weights, tempered = _tempered(log_weights, min(_MIN_SAMPLE_SIZE, dealt / 2))
    tempered |= known & (fitting == 0)
    # These draws have their own stream, so that they are independent of the worlds' cards.
    bits = rng.draw(rng.stream_key("thinning"), rng.spread(noise, dealt))
    kept, weights = _priority_sample(weights, worlds, rng.uniform(bits))
    rows = kept + dealt * np.arange(len(view))[:, None]
    return Beliefs(tables.select(rows.ravel()), weights, tempered)


def likelihoods(
    tables: Tables, view: View, policy: Agent, asked: Bools, known: bool = False
) -> Floats:
    """[world, seat, epsilon] that of each `asked` seat's moves, which this replays on `tables`."""
    epsilons = _KNOWN_EPSILONS if known else _STRANGER_EPSILONS
    likelihood = np.ones((len(tables), view.rules.players, len(epsilons)))
    for rows, actions in retrace(tables, view, policy.act):
        options = tables.mask()[rows].sum(1)
        (informative,) = (asked[rows, tables.seat[rows]] & (options > 1)).nonzero()
        if not informative.size:
            continue
        rows, actions = rows[informative], actions[informative]
        seen, noise = tables.view(rows), tables.noise()[rows]
        if known:
            probs = policy.act(seen, noise) == actions
        else:
            probs = policy._modelled_policy(seen, noise)[np.arange(len(rows)), actions]
        by_epsilon = (1 - epsilons) * probs[:, None] + epsilons / options[informative, None]
        likelihood[rows, seen.seat] *= by_epsilon
    return likelihood


def effective_sample_size(weights: Floats) -> Floats:
    """[...] Kish's effective sample size of `[..., world]` importance weights."""
    return weights.sum(-1) ** 2 / (weights**2).sum(-1)


def _tempered(log_weights: Floats, min_size: float) -> tuple[Floats, Bools]:
    """Raises the weights to the highest power up to 1 whose effective sample size is `min_size`.

    This trades variance for bias: a power of 0 makes all weights equal. The powers tried are 1,
    0.8, 0.8 squared and so on, and the first to reach `min_size` or more is taken.

    Returns:
        The `[table, world]` weights, not normalized, and `[table]` whether the power is below 1.
    """
    powers = np.append(0.8 ** np.arange(24), 0)[:, None, None]
    weights = np.exp(powers * (log_weights - log_weights.max(1, keepdims=True)))
    chosen = (effective_sample_size(weights) >= min_size).argmax(0)
    return weights[chosen, np.arange(len(log_weights))], chosen > 0


def _priority_sample(weights: Floats, count: int, draws: Floats) -> tuple[Ints, Floats]:
    """Keeps `count` distinct worlds at each table, favouring those of high weight.

    This is the priority sampling of Duffield, Lund and Thorup (2007), "Priority Sampling for
    Estimation of Arbitrary Subset Sums". `draws` are `[table, world]` uniform numbers in [0, 1).

    Returns:
        The `[table, count]` indices of the kept worlds, and their new weights, which sum to 1.
    """
    priority = np.pad(weights / (1 - draws), ((0, 0), (0, 1)))
    order = (-priority).argsort(1, kind="stable")
    kept, threshold = np.sort(order[:, :count]), np.take_along_axis(priority, order[:, [count]], 1)
    weights = np.maximum(np.take_along_axis(weights, kept, 1), threshold)
    return kept, weights / weights.sum(1, keepdims=True)
