"""How agents learn: configs, learners and run folders. Names that need torch load it on use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wizard_train.config import Config, load_config

if TYPE_CHECKING:
    from wizard_agents.neural.batch import Batch
    from wizard_agents.neural.network import Network
    from wizard_train.cloning import clone
    from wizard_train.judging import train_judge
    from wizard_train.learners.base import Learner
    from wizard_train.learners.dqn import DQN
    from wizard_train.learners.ppo import PPO, Minibatch
    from wizard_train.learners.rollout import Rollout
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
    "clone",
    "load_config",
    "resume",
    "train",
    "train_judge",
]

_LAZY = {
    "wizard_agents.neural.batch": ["Batch"],
    "wizard_agents.neural.network": ["Network"],
    "wizard_train.cloning": ["clone", "resume"],
    "wizard_train.judging": ["train_judge"],
    "wizard_train.learners.base": ["Learner"],
    "wizard_train.learners.dqn": ["DQN"],
    "wizard_train.learners.ppo": ["PPO", "Minibatch"],
    "wizard_train.learners.rollout": ["Rollout"],
    "wizard_train.runs.folder": ["Run"],
    "wizard_train.trainer": ["train"],
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
