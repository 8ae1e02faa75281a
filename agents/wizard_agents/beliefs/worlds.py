"""Drawing worlds from a belief model, by a Markov chain of swaps.

Each world starts as a uniform one. Two unseen cards then change places by the rule of Metropolis,
with a weight for each card in each place. A place that the view rules out has no weight, so every
world fits the view at every step. After each sweep the weights are adjusted, until the worlds
together hold each card as often as the model expects.
"""

import numpy as np

from wizard_agents.beliefs.models import BeliefModel
from wizard_agents.compiling import compiled
from wizard_env import Tables, View
from wizard_env.determinization import (
    Bidder,
    deal_unseen,
    retraced,
    unknowns,
    world_bits,
    worlds_with,
)
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Floats, Ints

_SWEEPS, _OFFERS = 12, 64  # the second is the swaps that a sweep offers in each world
_STEP = 0.25  # With larger steps the weights overshoot, as the worlds lag behind them.
_FEWEST = 32  # worlds that are drawn, since fewer would say too little about the weights
_GRID = 2.0**-16  # Beliefs are rounded to this, so that rounding errors do not change the worlds.
# Knuth's linear congruential generator from MMIX, of which only the upper bits are used
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_BITS = 20


def draw_worlds(
    view: View, model: BeliefModel, worlds: int, noise: Floats, bidder: Bidder | None = None
) -> Tables:
    """As `wizard_env.resample`, but each card is in each hand as often as `model` expects."""
    bits = world_bits(view, worlds, noise)
    return retraced(worlds_with(view, draw_hands(view, model, worlds, noise), bits), view, bidder)


def draw_hands(view: View, model: BeliefModel, worlds: int, noise: Floats) -> Ints:
    """[table, world, seat, card] the copies of the unseen cards in those worlds."""
    bits = world_bits(view, max(worlds, _FEWEST), noise)
    held = deal_unseen(view, bits)
    expected = np.ceil(model.unseen_copies(view) / _GRID) * _GRID * unknowns(view).allowed
    undealt = np.maximum(view.unseen - expected.sum(1), _GRID)
    targets = np.concatenate([expected, undealt[:, None]], 1)
    left = view.unseen[:, None] - held.sum(2, dtype=np.int8)
    copies = np.concatenate([held, left[:, :, None]], 2, dtype=np.int8)
    _mix(copies, targets, rng.draw(rng.stream_key("swaps"), bits))
    return copies[:, :worlds, :-1]


@compiled
def _mix(copies: Ints, targets: Floats, bits: Array) -> None:
    """Swaps within `[table, world, place, card]` copies. The last place is the undealt cards'."""
    worlds, places, cards = copies.shape[1:]
    for table, target in enumerate(targets):
        # A world is a row of slots, with the card in each. A slot has one place in all worlds.
        place_of = np.repeat(np.arange(places), copies[table, 0].sum(1))
        slots = np.empty((worlds, len(place_of)), np.int64)
        counts, weights = np.zeros((places, cards)), target.copy()
        for world in range(worlds):
            slot = 0
            for place in range(places):
                for card in range(cards):
                    for _ in range(copies[table, world, place, card]):
                        slots[world, slot], slot = card, slot + 1
                        counts[place, card] += 1
        in_hands = int((place_of < places - 1).sum())
        for sweep in range(_SWEEPS):
            for world in range(worlds):
                row, state = slots[world], bits[table, world]
                bits[table, world] = _sweep(row, place_of, in_hands, weights, counts, state)
            if sweep:  # After the first, the worlds are still too close to uniform ones.
                weights *= ((worlds * target + 1) / (counts + 1)) ** _STEP
        copies[table] = 0
        for world in range(worlds):
            for slot in range(len(place_of)):
                copies[table, world, place_of[slot], slots[world, slot]] += 1


def _sweep(
    slots: Ints, place_of: Ints, in_hands: int, weights: Floats, counts: Floats, state: np.uint64
) -> np.uint64:
    """Offers swaps to the cards in hands in turn. Returns the next state of the random numbers."""
    for offer in range(_OFFERS if in_hands else 0):
        state = state * _MULTIPLIER + _INCREMENT
        pick, chance = divmod(np.int64(state >> np.uint64(64 - 2 * _BITS)), 1 << _BITS)
        first, second = offer % in_hands, pick * len(slots) >> _BITS
        here, there, given, taken = place_of[first], place_of[second], slots[first], slots[second]
        before = weights[here, given] * weights[there, taken]
        if chance * before < weights[here, taken] * weights[there, given] * (1 << _BITS):
            slots[first], slots[second] = taken, given
            counts[here, given] -= 1
            counts[there, taken] -= 1
            counts[here, taken] += 1
            counts[there, given] += 1
    return state
