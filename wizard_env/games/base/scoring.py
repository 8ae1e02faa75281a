"""What a round is worth."""

import numpy as np

from wizard_env.support.arrays import Ints


def points(bids: Ints, tricks: Ints) -> Ints:
    """An exact bid earns 20, and 10 a trick. Any other loses 10 for each trick of difference."""
    bids = np.asarray(bids, np.int64)
    return np.where(bids == tricks, 20 + 10 * bids, -10 * np.abs(bids - tricks))
