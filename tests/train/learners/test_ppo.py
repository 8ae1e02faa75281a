from math import log

import numpy as np
import pytest
import torch
from torch import nn

from helpers import SHORT
from train.scripted import ByNumber, rollout_of
from wizard_agents.neural.batch import Batch
from wizard_env import Tables, WizardError
from wizard_train import Config, Rollout
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.ppo import PPO
from wizard_train.learners.rollout import END


class Fixed(nn.Module):
    """Four decisions of two actions each. The policy is (1/4, 3/4), and the values are 0 to 3."""

    def __init__(self):
        super().__init__()
        self.logits = nn.Parameter(torch.tensor([0, log(3)]))

    def forward(self, batch):
        return self.logits[batch.actions], batch.table[:, 0]


def test_the_loss_matches_a_calculation_by_hand():
    rows, actions = torch.arange(4).repeat_interleave(2), torch.tensor([0, 1] * 4)
    rollout = Rollout(
        Batch(torch.arange(4.0)[:, None], torch.zeros(8, 1), rows, actions, 2),
        actions=torch.tensor([1, 1, 0, 0]),
        chances=torch.full((4,), 0.5),  # so the ratios are 1.5, 1.5, 0.5 and 0.5
        values=torch.tensor([1.0, 1, 1, 1]),
        rewards=torch.tensor([4.0, 0, 4, 0]),  # so the normalised advantages are 1, -1, 1 and -1
        following=torch.full((4,), END),
        playing=torch.tensor([False, True, True, True]),
        steps=[0, 4],
    )
    settings = {"clip": 0.2, "value_weight": 0.5, "entropy": 0.3, "final_entropy": 0.1}
    config = Config(updates=2, optimizer={"steps": 1}, ppo=settings | {"bid_entropy": 5})
    ppo, losses = PPO(Fixed(), config, ProcessGroup()), []
    ppo.update, ppo.step = 1, losses.append  # halfway, so the entropy coefficient is 0.2
    metrics = ppo.learn(rollout, np.random.default_rng(0))

    # Clipping removes the gains of the first and last decision, and keeps the others' losses.
    policy_loss = -(1.2 - 1.5 + 0.5 - 0.8) / 4
    value_loss = ((0 - 4) ** 2 + (1 - 0) ** 2 + (2 - 4) ** 2 + (3 - 0) ** 2) / 4
    entropy = -(0.25 * log(0.25) + 0.75 * log(0.75))
    bonus = 0.2 * entropy * (5 + 1 + 1 + 1) / 4
    assert [loss.item() for loss in losses] == pytest.approx(
        [policy_loss + 0.5 * value_loss - bonus]
    )
    assert metrics == pytest.approx(
        {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "kl": (0.5 - log(1.5) - 0.5 - log(0.5)) / 2,
            "clip_fraction": 1,
            "explained_variance": 0,
        },
        abs=1e-6,
    )


@pytest.mark.parametrize("scale", [1e30, -1e30, 0])
def test_extreme_logits_stay_legal_and_finite(scale):
    ppo = PPO(ByNumber(scale), Config(), ProcessGroup())
    tables = Tables(8, SHORT)
    metrics = ppo.learn(rollout_of(tables, ppo.explore), np.random.default_rng(0))
    assert tables.done.all()
    assert np.isfinite(list(metrics.values())).all()


@pytest.mark.parametrize("action", [0, 999, -1])
def test_only_a_legal_action_has_a_log_probability(action):
    rows, actions = torch.tensor([0, 0, 1, 1]), torch.tensor([0, 1, 1, 2])
    batch, values = (
        Batch(torch.zeros(2, 1), torch.zeros(4, 1), rows, actions, 3),
        -torch.arange(4.0),
    )
    assert batch.of_actions(values, torch.tensor([1, 2])).tolist() == [-1, -3]
    with pytest.raises(WizardError, match=f"action {action} is not legal at decision 1"):
        batch.of_actions(values, torch.tensor([1, action]))
