"""Two ways to make sure that an agent's choice does not depend on its noise."""

from collections.abc import Callable
from typing import Any, NoReturn, Self, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from wizard_env import WizardError
from wizard_env.engine import rng
from wizard_env.support.arrays import Floats, Ints

Act = Callable[[Floats], Ints]
"""Maps `[table]` noise to an agent's `[table]` actions in some fixed positions."""

CANNOT_STATE = (
    "so it chooses at random, and it does not state its action probabilities; "
    "a batched agent can, in a method probabilities(view, noise)"
)
# A small batch is asked about more often, so that a rare random move still has room to show.
_ANSWERS, _FEWEST_REPEATS, _MOST_REPEATS = 4096, 4, 64


def sure_choice(name: str, act: Act, noise: Floats) -> Ints:
    """[table] the actions, if they stay the same with other noise. This suits any code."""
    repeats = int(np.clip(_ANSWERS // max(len(noise), 1), _FEWEST_REPEATS, _MOST_REPEATS))
    bits = rng.draw(
        rng.stream_key("repeats"), np.arange(repeats)[:, None], np.arange(len(noise))[None]
    )
    others = rng.uniform(bits)
    # The two ends of the range expose any threshold, as in `noise < epsilon`.
    others[0], others[1] = 0, np.nextafter(1, 0)
    actions = np.array(act(noise.copy()))
    if any((act(other) != actions).any() for other in others):
        raise WizardError(f"{name} gave two answers in one position, {CANNOT_STATE}")
    return actions


def without_noise(name: str, act: Act) -> Ints:
    """[table] the actions, if they are chosen without a look at the noise."""
    return act(cast(Floats, _SealedNoise(name)))


class _SealedNoise(NDArrayOperatorsMixin):
    """Stands in for the noise. It can be passed on, whole or in part, but reading it raises."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getitem__(self, rows: object) -> Self:
        return self

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise WizardError(
            f"{self._name} cannot state its action probabilities: "
            "its choice depends on random draws, such as the deals that a search samples"
        )

    __array__ = __array_ufunc__ = __getattr__ = __iter__ = __float__ = __len__ = _refuse
