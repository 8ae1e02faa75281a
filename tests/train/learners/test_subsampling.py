import numpy as np
import pytest
import torch

from train.tiny_runs import tiny
from wizard_train import PPO, train
from wizard_train.learners.subsampling import subsample

ADVANTAGES = torch.linspace(-3, 3, 200)
PROBS = torch.tensor([0.2, 0.99, 1.0, 1.0] * 50)


def test_weighted_means_over_the_kept_decisions_are_unbiased():
    rng, shares = np.random.default_rng(0), np.zeros(200)
    for _ in range(4000):
        kept, weights = subsample(ADVANTAGES, PROBS, 0.25, rng)
        assert len(set(kept)) == 50
        shares[kept] += weights.numpy()[kept] / 50 / 4000
    assert shares * 200 == pytest.approx(1, abs=0.3)
    assert shares.reshape(50, 4).sum(0) == pytest.approx(0.25, abs=0.005)


def test_surprising_decisions_are_always_kept():
    kept, _ = subsample(ADVANTAGES, PROBS, 0.25, np.random.default_rng(0))
    assert {0, 4, 192, 196} <= set(kept)


def test_a_share_of_one_draws_no_random_number():
    kept, weights = subsample(ADVANTAGES, PROBS, 1.0, rng=None)
    assert kept.tolist() == list(range(200))
    assert (weights == 1).all()


def test_ppo_learns_from_its_share_with_weights(tmp_path):
    sizes, weights = [], []

    class Watched(PPO):
        def learn(self, rollout, rng):
            sizes.append(len(rollout))
            return super().learn(rollout, rng)

        def loss(self, minibatch):
            weights.append(minibatch.weights)
            return super().loss(minibatch)

    train(tiny(updates=1, ppo={"subsample": 0.5}), tmp_path / "run", learner=Watched)
    drawn = torch.cat([part for part in weights if torch.is_tensor(part)])
    assert len(drawn) == -(-sizes[-1] // 2)
    assert drawn.min() == pytest.approx(0.5, abs=0.02)
    assert drawn.max() > 1
