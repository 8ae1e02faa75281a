import math

import numpy as np
import pytest

from train.scripted import CPU, first_legal
from wizard_agents.features.standings import win_probs
from wizard_agents.seating import OPEN, Seating
from wizard_env import Rules, Tables
from wizard_train import Config
from wizard_train.rollouts.collecting import Collector
from wizard_train.rollouts.worker import round_rewards


def test_the_chance_to_win_firms_up_as_the_rounds_run_out():
    scores = np.tile([100, 60, 60, 20], (3, 1))
    early, late, over = win_probs(scores, np.array([2, 13, 15]), Rules())
    assert 0.25 < early[0] < late[0] < 1
    assert over == pytest.approx([1, 0, 0, 0])
    assert (early.sum(), early[1]) == pytest.approx((1, early[2]))


def test_the_win_bonus_matches_a_calculation_by_hand():
    rules = Rules(players=3, schedule=(3, 3))
    config = Config(rules=rules, reward="points", carry_scores=True, win_bonus=80)
    opening = [30, 0, -10]
    tables = Tables(1, rules, rounds=np.array([2]), scores=np.array([opening]))
    seating = Seating([], np.full((1, 3), OPEN))
    paid = []

    def rewards(points, tables):
        paid.append(round_rewards(config, points, tables))
        return paid[-1]

    Collector(first_legal, rewards, CPU).collect([(tables, seating)])
    final = tables.scores[0]
    assert (final == final.max()).sum() == 1
    # One round of three cards for three players is to come, so the deviation is 8 + 10.
    odds = np.array([math.exp(score / (0.78 * 18 + 0.1)) for score in opening])
    change = (final == final.max()) - odds / odds.sum()
    assert paid[0][0] == pytest.approx((final - opening + 80 * change) / 40)
