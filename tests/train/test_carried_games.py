import numpy as np
import pytest

from train.tiny_runs import tiny
from wizard_train import train
from wizard_train.rollouts import opponent_pool


@pytest.mark.parametrize(
    "rules",
    [
        {"schedule": [2, 2, 2, 2]},
        {"schedule": "maximus", "players": 6},
        {"edition": "extreme"},
        {"schedule": [1, 2, 3]},
    ],
    ids=str,
)
def test_carried_scores_go_through_the_rounds_in_order(tmp_path, monkeypatch, rules):
    played, collect = [], opponent_pool.collect

    def watch(tables, *others):
        rollout = collect(tables, *others)
        played.append((tables.sheet().bids >= 0).any(2).argmax(1))  # [table] its round
        return rollout

    monkeypatch.setattr(opponent_pool, "collect", watch)
    config = tiny(rules=rules, carry_scores=True, evaluation={"opponents": []})
    train(config, tmp_path / "run")
    assert len(played) == 4
    assert (np.diff(played, axis=0) % len(config.rules.hand_sizes) == 1).all()
