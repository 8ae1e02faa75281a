"""Worlds from a belief model, refined by how well each hand explains its seat's moves.

A seat's moves depend on its own hand and on what all can see. So a world's likelihood is a product
over the hands, and hands from different worlds can be recombined. If one hand in six explains its
seat's moves, then with three opponents only one world in two hundred explains all; but a hundred
worlds hold thousands of combinations that do, of which many share no card.
"""

from math import comb

import numpy as np

from wizard_agents.agent import Agent
from wizard_agents.beliefs.likelihood import effective_sample_size, likelihoods
from wizard_agents.beliefs.models import BeliefModel
from wizard_agents.beliefs.worlds import draw_hands
from wizard_agents.compiling import compiled
from wizard_env import Tables, View
from wizard_env.cards import JESTER, MAX_COPIES, WIZARD
from wizard_env.determinization import retraced, world_bits, worlds_with
from wizard_env.engine import rng
from wizard_env.support.arrays import Floats, Ints

# The belief model has already read the same moves, so their likelihood is raised to this power.
_POWER = 0.7
_PRIOR_ODDS = 0.5  # that the others play like the policy
_MOST_REFINED = 0.9  # of the worlds. The rest hedge against a few hands that happen to fit.
_COMBINATIONS, _FEWEST = 512, 24  # that are tried, and the effective number that must fit
_CHOOSE = np.array([[comb(n, k) for k in range(MAX_COPIES + 1)] for n in range(MAX_COPIES + 1)])


def refined_worlds(
    view: View, model: BeliefModel, policy: Agent, worlds: int, dealt: int, noise: Floats
) -> Tables:
    """As `draw_worlds`, from the hands of `dealt` worlds and the likelihood under `policy`."""
    dealt, players = max(dealt, worlds), view.rules.players
    hands = draw_hands(view, model, dealt, noise)  # [table, world, seat, card]
    # A hand is known by its set of number cards, its Wizards and its Jesters.
    sets = hands[..., :WIZARD].astype(np.int64) @ (1 << np.arange(WIZARD))
    keys = np.stack([sets, hands[..., WIZARD], hands[..., JESTER]], -1)
    tables = worlds_with(view, hands, world_bits(view, dealt, noise))
    found = _likelihoods_of_hands(view, policy, tables, keys)
    weights = found.mean(-1) ** _POWER

    bits = rng.draw(rng.stream_key("combinations"), rng.spread(noise, _COMBINATIONS))
    draws = rng.uniform(rng.draw(bits[..., None], np.arange(players)))
    sources, odds = np.zeros(draws.shape, np.int64), np.ones(bits.shape)
    _combine(keys, weights, view.unseen[:, WIZARD:].astype(np.int64), draws, sources, odds)

    # The other worlds stay as the model drew them, and all do where few combinations fit.
    kept = np.indices((len(view), worlds, players))[1]  # the world that each hand comes from
    for row, share in enumerate(_MOST_REFINED * _trust(found)):
        if odds[row].any() and effective_sample_size(odds[row]) >= _FEWEST:
            marks = np.linspace(0, odds[row].sum(), round(share * worlds), endpoint=False)
            kept[row, : len(marks)] = sources[row, odds[row].cumsum().searchsorted(marks, "right")]
    hands = np.take_along_axis(hands, kept[..., None], 1)
    return retraced(worlds_with(view, hands, world_bits(view, worlds, noise)), view, policy.act)


def _likelihoods_of_hands(view: View, policy: Agent, tables: Tables, keys: Ints) -> Floats:
    """[table, world, seat, epsilon] A hand that several worlds have is replayed in only one."""
    places = np.indices(keys.shape[:3])
    table, seat = places[0], places[2]
    names = rng.draw(0, table, seat, *np.moveaxis(keys, -1, 0)).ravel()
    _, firsts, same = np.unique(names, return_index=True, return_inverse=True)
    asked = np.isin(np.arange(len(names)), firsts) & (seat != view.seat[table]).ravel()
    found = likelihoods(tables, view, policy, asked.reshape(len(tables), -1))
    return found.reshape(len(names), -1)[firsts[same]].reshape(*seat.shape, -1)


def _trust(found: Floats) -> Floats:
    """[table] the probability that the others play like the policy, and so with the least epsilon.

    Among many hands, some explain even a stranger's moves, and favouring those would mislead.
    """
    evidence = found.mean(1)  # [table, seat, epsilon]
    odds = _PRIOR_ODDS * (evidence[..., 0] / evidence[..., 1:].mean(-1)).prod(1)
    return odds / (1 + odds)


@compiled
def _combine(
    keys: Ints, weights: Floats, unseen: Ints, draws: Floats, sources: Ints, odds: Floats
) -> None:
    """Sequential importance sampling: each seat draws one of its hands that still fits.

    It fills the `[table, combination, seat]` worlds that the hands come from, and the
    `[table, combination]` importance weights, which are 0 where a seat found no hand.
    """
    running = np.zeros(keys.shape[1])
    for table, combination in np.ndindex(odds.shape):
        taken, wizards, jesters = 0, unseen[table, 0], unseen[table, 1]
        for seat in range(keys.shape[2]):
            total = 0.0
            for world, hand in enumerate(keys[table, :, seat]):
                if not hand[0] & taken:
                    ways = _CHOOSE[wizards, hand[1]] * _CHOOSE[jesters, hand[2]]
                    ways /= _CHOOSE[unseen[table, 0], hand[1]] * _CHOOSE[unseen[table, 1], hand[2]]
                    total += weights[table, world, seat] * ways
                running[world] = total
            odds[table, combination] *= total
            if not total:
                break
            world = np.searchsorted(running, draws[table, combination, seat] * total, "right")
            sources[table, combination, seat], hand = world, keys[table, world, seat]
            taken, wizards, jesters = taken | hand[0], wizards - hand[1], jesters - hand[2]
