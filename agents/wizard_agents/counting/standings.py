"""Who is likely to win the game. Features use it, so a changed value needs a new encoder."""

from functools import cache

import numpy as np

from wizard_env import Rules
from wizard_env.support.arrays import Floats, Ints


def win_probs(scores: Ints, rounds_over: Ints, rules: Rules) -> Floats:
    """[table, seat] A rough probability of winning the game, if all players are equally strong.

    The points of the remaining rounds count as noise on the [table, seat] `scores` that were
    reached after [table] `rounds_over` rounds.
    """
    odds = np.exp((scores - scores.max(1, keepdims=True)) / temperatures(rules)[rounds_over, None])
    return odds / odds.sum(1, keepdims=True)


def win_prob_gains(points: Ints, scores: Ints, rounds_over: Ints, rules: Rules) -> Floats:
    """[table, seat] How much the round that paid `points` has raised each seat's `win_probs`."""
    before = win_probs(scores - points, rounds_over - 1, rules)
    return win_probs(scores, rounds_over, rules) - before


@cache
def temperatures(rules: Rules) -> Floats:
    """[rounds over] The lead, in points, that multiplies a seat's odds of winning by e."""
    # Rounds with larger hands add more noise.
    variances = (8 + 10 * np.sqrt(np.array(rules.hand_sizes) / rules.players)) ** 2  # [round]
    to_come = np.append(variances[::-1].cumsum()[::-1], 0)
    # A softmax is exact for Gumbel noise, whose scale is 0.78 standard deviations.
    return 0.78 * rules.spec.luck * np.sqrt(to_come) + 0.1
