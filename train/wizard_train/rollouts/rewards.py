"""The rewards that a learner is trained on: the environment's, scaled, and the win bonus."""

from wizard_agents.counting.standings import win_prob_gains
from wizard_env import Tables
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
        paid = points.any(1)  # Most tables are in the middle of a round.
        gains = win_prob_gains(points[paid], scores[paid], tables.round[paid], rules)
        rewards[paid] += config.win_bonus / points_scale * gains
    return rewards
