"""Importance sampling of the decisions that a policy gradient learns from.

A trained policy is sure of most of its moves, and those add almost nothing to the gradient. Leaving
most of them out makes learning cheaper, and only a little noisier.
"""

import math

import numpy as np
import torch
from torch import Tensor

from wizard_agents.neural.transfer import fetch, send
from wizard_env.support.arrays import Ints

_VALUE_PART = 0.15  # The value has something to learn even where the policy is sure.
_FLOOR = 0.03  # Every decision can be drawn, so that no weight is huge.


def subsample_evenly(probs: Tensor, share: float, rng: np.random.Generator) -> tuple[Ints, Tensor]:
    """As `subsample`, but all decisions are equally likely, so every weight is 1."""
    total = len(probs)
    return rng.choice(total, math.ceil(share * total), replace=False), torch.ones_like(probs)


def subsample(
    advantages: Tensor, probs: Tensor, share: float, rng: np.random.Generator
) -> tuple[Ints, Tensor]:
    """Draws a `share` of the decisions by priority sampling (Duffield et al. 2007).

    Args:
        advantages: [decision] Normalised advantages.
        probs: [decision] The probability that the behaviour policy gave its action.
        share: How many of the decisions to keep.
        rng: The source of the draws.

    Returns:
        The [kept] indices, and [decision] weights. A weighted mean over the kept decisions is an
        unbiased estimate of the plain mean over all.
    """
    total = len(probs)
    if (count := math.ceil(share * total)) == total:
        return np.arange(total), torch.ones_like(probs)
    # The gradient of a softmax policy's logits grows with the advantage, and with 1 - probability.
    sizes = fetch(advantages.abs() * (1 - probs + _VALUE_PART) + _FLOOR)()
    priorities = sizes / (1 - rng.random(total))
    order = np.argpartition(-priorities, count)
    weights = np.maximum(1, priorities[order[count]] / sizes) * count / total
    return order[:count], send([weights.astype(np.float32)], probs.device)[0]
