"""Train mode is for gradient steps, and eval mode for everything else."""

import numpy as np
import pytest
import torch

from train.tiny_runs import MIXED, Noisy, resumes_exactly, tiny
from wizard_agents.neural.agent import NetworkAgent
from wizard_env import Tables
from wizard_train import train


@pytest.mark.parametrize("start", [False, True])
@pytest.mark.parametrize(
    "changes", [MIXED, {"learner": "dqn"}, {"exploit": "random", "exploit_games": 4}]
)
def test_only_gradient_steps_are_in_train_mode(tmp_path, changes, start):
    seen = set()

    class Watched(Noisy):
        def forward(self, batch):
            seen.add((torch.is_grad_enabled(), self.noise.training))
            return super().forward(batch)

    first = str(train(tiny(updates=1), tmp_path / "first", network=Noisy).folder) if start else ""
    train(tiny(updates=2, start=first, **changes), tmp_path / "run", network=Watched)
    assert seen == {(True, True), (False, False)}


@pytest.mark.parametrize("learner", ["ppo", "dqn"])
def test_dropout_and_batch_norm_resume_exactly(tmp_path, learner):
    first = train(tiny(updates=1), tmp_path / "first", network=Noisy)
    config = tiny(learner=learner, start=str(first.folder), **MIXED)
    assert resumes_exactly(config, tmp_path / "run", network=Noisy)


def test_an_agent_plays_in_eval_mode_and_leaves_the_modes_as_they_were():
    network, view = Noisy(), Tables(8).view()
    network.value.eval()
    modes = [module.training for module in network.modules()]
    scores = NetworkAgent(network, "noisy", None).scores(view)
    assert [module.training for module in network.modules()] == modes
    assert np.array_equal(scores, NetworkAgent(network.eval(), "quiet", None).scores(view))
