"""Belief models, and the correction that makes the answer of any of them fit the view."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from wizard_agents.compiling import compiled
from wizard_env import Rules, View, WizardError
from wizard_env.determinization import unknowns
from wizard_env.rules import require_feature, same_cards
from wizard_env.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from wizard_agents.beliefs.network import BeliefNetwork

WEIGHTS = Path(__file__).with_name("learned-v1.safetensors")
_FLOOR = 1e-4  # No place that the view allows gets less than this share of a card.
_TOLERANCE, _MAX_FITS = 1e-6, 2000


@dataclass(frozen=True)
class BeliefModel:
    """A function from a view to the `[table, seat, card]` expected copies in each hand."""

    name: str
    function: Callable[[View], ArrayLike]
    sha256: str = ""
    """The hash of a user's code."""

    def unseen_copies(self, view: View) -> Floats:
        """[table, seat, card] its answer for the unseen cards, corrected so that it fits."""
        require_feature(view.rules, "determinization", "a belief model")
        # The function gets a copy, so that it cannot change what is checked here.
        answer = np.asarray(self.function(view.select(np.arange(len(view)))))
        shape = len(view), view.rules.players, view.hand.shape[1]
        if answer.shape != shape or answer.dtype.kind not in "biuf":
            raise WizardError(
                f"the belief model {self.name} must return [table, seat, card] numbers, here of "
                f"shape {shape}, and not {answer.dtype} of shape {answer.shape}"
            )
        if not (np.isfinite(answer) & (answer >= 0)).all():
            raise WizardError(
                f"the belief model {self.name} returned a number that is negative or not finite"
            )
        unseen, held = view.unseen, answer * unknowns(view).allowed.astype(np.float64)
        undealt = np.maximum(unseen - held.sum(1), _FLOOR * unseen)
        return _fitted(view, np.maximum(held, _FLOOR * unseen[:, None]), undealt)

    def knows(self, rules: Rules) -> bool:
        """The learned model knows only the standard deck, and with any other it just counts."""
        return self != LEARNED or same_cards(rules, Rules())


def _fitted(view: View, held: Floats, undealt: Floats) -> Floats:
    """Scales `[table, seat, card]` and `[table, card]` weights until they fit the view."""
    room, allowed = unknowns(view)
    copies = np.concatenate([held * allowed, undealt[:, None]], 1, dtype=np.float64)
    sizes = np.column_stack([room, view.unseen.sum(1) - room.sum(1)]).astype(np.int64)
    _fit(copies, sizes, view.unseen.astype(np.int64))
    return copies[:, :-1]


@compiled
def _fit(copies: Floats, sizes: Ints, unseen: Ints) -> None:
    """Iterative proportional fitting of `[table, place, card]` copies to their two sums."""
    for table, weights in enumerate(copies):
        for _ in range(_MAX_FITS):
            error = 0.0
            for place, size in enumerate(sizes[table]):
                error = max(error, _scale(weights[place], size))
            for card, size in enumerate(unseen[table]):
                _scale(weights[:, card], size)
            if error < _TOLERANCE:
                break


def _scale(weights: Floats, size: int) -> float:
    """Makes them add up to `size`, and returns how far off they were."""
    total = weights.sum()
    for index in range(len(weights) if total else 0):
        weights[index] *= size / total
    return abs(total - size)


def _counting(view: View) -> Floats:
    return _fitted(view, view.unseen[:, None], view.unseen)


def _learned(view: View) -> Floats:
    if not LEARNED.knows(view.rules):
        return _counting(view)
    return _fitted(view, _network().odds(view) * view.unseen[:, None], view.unseen)


@cache
def _network() -> "BeliefNetwork":
    from wizard_agents.beliefs.network import BeliefNetwork  # loads torch

    return BeliefNetwork.load(WEIGHTS)


COUNTING = BeliefModel("counting", _counting)
LEARNED = BeliefModel("learned-v1", _learned)
