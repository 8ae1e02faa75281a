"""The rewards that a learner is trained on: the environment's, scaled, and the win bonus."""

import numpy as np
from scipy.special import softmax

from wizard_env import Rules, Tables
from wizard_env.engine import scoring
from wizard_env.support.arrays import Floats, Ints
from wizard_train.config import Config


def round_rewards(config: Config, points: Ints, tables: Tables) -> Floats:
    """[table, seat] The rewards for a round that has just ended with [table, seat] `points`.

    Rewards in points are divided by the game's reward scale, so that values are of the order of 1.
    """
    rules, scores, points_scale = tables.rules, tables.scores, tables.rules.spec.reward_scale
    scale = points_scale if config.reward in ("points", "margin") else 1
    rewards = scoring.rewards(config.reward, points, scores, tables.done) / scale
    if config.win_bonus:
        # This is reward shaping, with the probability of winning the game as the potential.
        after = win_probs(scores, tables.round, rules)
        before = win_probs(scores - points, tables.round - 1, rules)
        rewards += config.win_bonus / points_scale * (after - before)
    return rewards


def win_probs(scores: Ints, rounds_over: Ints, rules: Rules) -> Floats:
    """[table, seat] A rough probability of winning the game, if all players are equally strong.

    The points of the remaining rounds count as noise on the [table, seat] `scores` that were
    reached after [table] `rounds_over` rounds. Rounds with larger hands add more noise.
    """
    variances = (8 + 10 * np.sqrt(np.array(rules.hand_sizes) / rules.players)) ** 2  # [round]
    to_come = np.append(variances[::-1].cumsum()[::-1], 0)[rounds_over]
    # A softmax is exact for Gumbel noise, whose scale is 0.78 standard deviations.
    return softmax(scores / (0.78 * np.sqrt(to_come) + 0.1)[:, None], axis=1)
