"""The `random` baseline."""

import numpy as np

from wizard_agents.agent import Chooser, uniform
from wizard_env import View
from wizard_env.support.arrays import Floats, Ints


class RandomBot(Chooser):
    """Every legal action is equally likely."""

    name = "random-v1"

    def choose(self, view: View, noise: Floats) -> Ints:
        counts = view.legal.sum(1, dtype=np.int8).astype(np.int64)
        picks = np.cumsum(counts) - counts + (noise * counts).astype(np.int64)
        return np.flatnonzero(view.legal)[picks] % view.legal.shape[1]

    def probabilities(self, view: View, noise: Floats) -> Floats:
        if type(self) is not RandomBot:  # A subclass may choose in another way.
            return super().probabilities(view, noise)
        return uniform(view)
