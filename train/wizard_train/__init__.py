"""How agents learn: configs, learners and run folders. Names that need torch load it on use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wizard_train.config import Config, load_config

if TYPE_CHECKING:
    from wizard_agents.neural.batch import Batch
    from wizard_agents.neural.network import Network
    from wizard_train.learners.base import Learner
    from wizard_train.learners.dqn import DQN
    from wizard_train.learners.ppo import PPO, Minibatch
    from wizard_train.rollouts.rollout import Rollout
    from wizard_train.runs.folder import Run
    from wizard_train.trainer import resume, train

__all__ = [
    "DQN",
    "PPO",
    "Batch",
    "Config",
    "Learner",
    "Minibatch",
    "Network",
    "Rollout",
    "Run",
    "load_config",
    "resume",
    "train",
]

_LAZY = {
    "Batch": "wizard_agents.neural.batch",
    "Learner": "wizard_train.learners.base",
    "DQN": "wizard_train.learners.dqn",
    "PPO": "wizard_train.learners.ppo",
    "Minibatch": "wizard_train.learners.ppo",
    "Network": "wizard_agents.neural.network",
    "Rollout": "wizard_train.rollouts.rollout",
    "Run": "wizard_train.runs.folder",
    "resume": "wizard_train.trainer",
    "train": "wizard_train.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
