"""Tianshou's DQN, which reads the action mask from the observation. Needs the `tianshou` extra.

python train/examples/tianshou_dqn.py --out tianshou.pt
wizard match "train/examples/tianshou_dqn.py:Trained(path='tianshou.pt')" random --schedule 3
"""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
import tyro
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import wizard_agents
import wizard_env
from wizard_env.cards import ACTION_NAMES, ACTIONS

ENVS = 16


def make_env(hand_size: int = 3) -> gymnasium.Env[Any, Any]:
    """Single rounds against the rule bot, with rewards near 1."""
    env = gymnasium.make("wizard_agents:Wizard-v0", opponents="rule", schedule=(hand_size,))
    env = gymnasium.wrappers.TransformReward(env, lambda points: float(points) / 40)
    return wizard_agents.MaskInObservation(wizard_agents.CanonicalFeatures(env))


def make_network() -> Net:
    space: Any = make_env().observation_space
    return Net(state_shape=space["obs"].shape, action_shape=ACTIONS, hidden_sizes=[64, 64])


def train(
    out: Path = Path("tianshou.pt"), steps: int = 10_000, hand_size: int = 3, seed: int = 0
) -> None:
    """Learns from `steps` moves."""
    out = out.expanduser()
    if out.exists():
        raise SystemExit(f"{out} exists already; name a new file with --out")
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (Tianshou explores with numpy's global generator.)
    envs = DummyVectorEnv([lambda: make_env(hand_size)] * ENVS)
    envs.seed([seed * ENVS + index for index in range(ENVS)])
    network = make_network()
    policy = DiscreteQLearningPolicy(
        model=network, action_space=envs.action_space[0], eps_training=0.2
    )
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=1.0,
        n_step_return_horizon=4,
        target_update_freq=100,
    )
    collector = Collector(dqn, envs, VectorReplayBuffer(steps, ENVS), exploration_noise=True)
    settings = OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=4 * ENVS,
        update_step_num_gradient_steps_per_sample=0.1,
    )
    dqn.run_training(settings)
    torch.save(network.state_dict(), out)


class Trained(wizard_agents.Agent):
    """The saved network as an agent for matches and tournaments."""

    def __init__(self, path: str = "tianshou.pt") -> None:
        self.network = make_network()
        self.network.load_state_dict(torch.load(Path(path).expanduser(), weights_only=True))

    def check(self, rules: wizard_env.Rules) -> None:
        # The network has one output for each action, and the editions have other actions.
        if rules.action_names != ACTION_NAMES:
            raise wizard_env.WizardError("it was trained for the base game")

    def act(self, view: wizard_env.View, noise: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            values, _ = self.network(wizard_agents.encode(view).flat(ACTIONS))
        return np.where(view.legal, values.numpy(), -np.inf).argmax(1)


if __name__ == "__main__":
    tyro.cli(train)
