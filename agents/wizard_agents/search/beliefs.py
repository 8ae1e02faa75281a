"""Which worlds are likely, given how the other seats have bid and played."""

from typing import NamedTuple

import numpy as np

from wizard_agents.agent import Agent
from wizard_env import Tables, View
from wizard_env.determinization.resampling import deal_worlds, resample, retrace
from wizard_env.engine import rng
from wizard_env.support.arrays import Bools, Floats, Ints

# How often a seat acts at random instead of by the policy. A stranger is one of three kinds, and
# its own moves tell which; the last kind's moves say nothing about its cards.
_STRANGER_SLIPS = np.array([0.03, 0.25, 1.0])
_KNOWN_SLIPS = np.array([1e-6])
_FEWEST_WORLDS = 24  # evidence is weakened until the weights are worth this many worlds
_MOST_MOVES = 1 << 19  # to retrace in all, when looking for worlds that fit known opponents


class Beliefs(NamedTuple):
    tables: Tables  # [table and world]
    weights: Floats  # [table, world] they sum to 1
    weakened: Bools  # [table] too few worlds fitted the evidence, so it was not taken in full


def believe(
    view: View, noise: Floats, policy: Agent, worlds: int, dealt: int, known: bool = False
) -> Beliefs:
    """`worlds` of `dealt` worlds, weighted by the chance of the others' moves under `policy`.

    `known` says that the others really are `policy`. With `dealt` 0, their moves are not read.
    """
    if not dealt:
        weights = np.full((len(view), worlds), 1 / worlds)
        return Beliefs(
            resample(view, worlds, noise, policy.act), weights, np.zeros(len(view), bool)
        )
    dealt = max(dealt, worlds)
    while True:
        tables = deal_worlds(view, dealt, noise)
        evidence = _evidence(tables, view, policy, known).reshape(len(view), dealt)
        fitting = (evidence > np.log(_KNOWN_SLIPS[0])).sum(1)  # known opponents need no slip there
        moves = len(tables) * (view.rules.players + view.plays.max())
        if not known or 2 * fitting.min() >= worlds or 4 * moves > _MOST_MOVES:
            break
        dealt *= 4
    weights, weakened = _temper(evidence, min(_FEWEST_WORLDS, dealt / 2))
    weakened |= known & (fitting == 0)
    # A stream of its own: which worlds are kept must not depend on their cards.
    bits = rng.draw(rng.stream_key("thinning"), rng.spread(noise, dealt))
    kept, weights = _thin(weights, worlds, rng.uniform(bits))
    rows = kept + dealt * np.arange(len(view))[:, None]
    return Beliefs(tables.select(rows.ravel()), weights, weakened)


def _evidence(tables: Tables, view: View, policy: Agent, known: bool) -> Floats:
    """[world] the log-likelihood of the others' moves, which this makes on `tables`."""
    slips = _KNOWN_SLIPS if known else _STRANGER_SLIPS
    me = view.seat.repeat(len(tables) // len(view))
    likelihood = np.ones((len(tables), view.rules.players, len(slips)))
    for rows, actions in retrace(tables, view, policy.act):
        options = tables.mask()[rows].sum(1)
        (telling,) = ((tables.seat[rows] != me[rows]) & (options > 1)).nonzero()
        if not telling.size:
            continue
        rows, actions = rows[telling], actions[telling]
        seen, noise = tables.view(rows), tables.noise()[rows]
        if known:
            chance = policy.act(seen, noise) == actions
        else:
            chance = policy._probs(seen, noise)[np.arange(len(rows)), actions]
        by_kind = (1 - slips) * chance[:, None] + slips / options[telling, None]
        likelihood[rows, seen.seat] *= by_kind
    return np.log(likelihood.mean(-1)).sum(1)


def effective_worlds(weights: Floats) -> Floats:
    """[...] how many equal worlds the `[..., world]` weights are worth."""
    return weights.sum(-1) ** 2 / (weights**2).sum(-1)


def _temper(evidence: Floats, fewest: float) -> tuple[Floats, Bools]:
    """[table, world] the likelihoods, to the highest power up to 1 that leaves `fewest` worlds.

    And [table] whether that power is under 1.
    """
    powers = np.append(0.8 ** np.arange(24), 0)[:, None, None]
    weights = np.exp(powers * (evidence - evidence.max(1, keepdims=True)))
    chosen = (effective_worlds(weights) >= fewest).argmax(0)
    return weights[chosen, np.arange(len(evidence))], chosen > 0


def _thin(weights: Floats, count: int, draws: Floats) -> tuple[Ints, Floats]:
    """[table, count] distinct worlds and their weights, by priority sampling (Duffield 2007)."""
    priority = np.pad(weights / (1 - draws), ((0, 0), (0, 1)))
    order = (-priority).argsort(1, kind="stable")
    kept, threshold = np.sort(order[:, :count]), np.take_along_axis(priority, order[:, [count]], 1)
    weights = np.maximum(np.take_along_axis(weights, kept, 1), threshold)
    return kept, weights / weights.sum(1, keepdims=True)
