import numpy as np
import pytest
import torch

from train.scripted import ByNumber, rollout_of
from train.tiny_runs import tiny
from wizard_env import Tables
from wizard_train import PPO, Config, train
from wizard_train.distributed import ProcessGroup

ADVANTAGES = torch.linspace(-3, 3, 200)
PROBS = torch.tensor([0.2, 0.99, 1.0, 1.0] * 50)


def subsampler(share):
    ppo = PPO(ByNumber(0), Config(ppo={"subsample": share}), ProcessGroup())
    return lambda rng: ppo._subsample(ADVANTAGES, PROBS, rng)


def test_weighted_means_over_the_kept_decisions_are_unbiased():
    subsample, rng, shares = subsampler(0.25), np.random.default_rng(0), np.zeros(200)
    for _ in range(4000):
        kept, weights = subsample(rng)
        assert len(set(kept)) == 50
        shares[kept] += weights.numpy()[kept] / 50 / 4000
    assert shares * 200 == pytest.approx(1, abs=0.3)
    assert shares.reshape(50, 4).sum(0) == pytest.approx(0.25, abs=0.005)


def test_surprising_decisions_are_always_kept():
    kept, _ = subsampler(0.25)(np.random.default_rng(0))
    assert {0, 4, 192, 196} <= set(kept)


def test_a_share_of_one_draws_no_random_number():
    kept, weights = subsampler(1.0)(rng=None)
    assert kept.tolist() == list(range(200))
    assert (weights == 1).all()


def test_ppo_learns_from_its_share_with_weights(tmp_path):
    sizes, weights = [], []

    class Watched(PPO):
        weighted = True

        def learn(self, rollout, rng):
            sizes.append(len(rollout))
            return super().learn(rollout, rng)

        def loss(self, minibatch):
            weights.append(minibatch.weights)
            return super().loss(minibatch)

    train(tiny(updates=1, ppo={"subsample": 0.5}), tmp_path / "run", learner=Watched)
    drawn = torch.cat(weights)
    assert len(drawn) == -(-sizes[-1] // 2)
    assert drawn.min() == pytest.approx(0.5, abs=0.02)
    assert drawn.max() > 1


class Weighted(PPO):
    weighted = True

    def value_loss(self, minibatch, values):
        return (minibatch.weights * minibatch.advantages.abs()).mean()


class Unweighted(Weighted):
    def value_loss(self, minibatch, values):
        return minibatch.advantages.abs().mean()


@pytest.mark.parametrize("learner", [Weighted, Unweighted])
def test_a_loss_has_the_same_mean_whether_or_not_it_reads_the_weights(learner):
    rollout, means = rollout_of(Tables(32, hand_sizes=4)), []
    for settings in ({}, {"subsample": 0.25, "epochs": 40}):
        config = Config(ppo=settings, optimizer={"steps": 1})
        ppo = learner(ByNumber(0.0), config, ProcessGroup())
        ppo.step = lambda _: None
        means.append(ppo.learn(rollout, np.random.default_rng(0))["value_loss"])
    assert means[1] == pytest.approx(means[0], rel=0.04)


def test_an_unweighted_loss_gets_a_weight_of_one_for_each_decision(tmp_path):
    class Plain(PPO):
        def loss(self, minibatch):
            assert minibatch.weights.tolist() == [1] * len(minibatch.actions)
            return super().loss(minibatch)

    train(tiny(updates=1, ppo={"subsample": 0.5}), tmp_path / "run", learner=Plain)
