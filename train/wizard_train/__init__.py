"""How agents learn: configs, learners and run folders. Names that need torch load it on use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wizard_train.config import Config, load_config

if TYPE_CHECKING:
    from wizard_agents.network import Batch
    from wizard_train.learner import Learner
    from wizard_train.loop import resume, train
    from wizard_train.rollouts import Rollout
    from wizard_train.run_folder import Run

__all__ = ["Batch", "Config", "Learner", "Rollout", "Run", "load_config", "resume", "train"]

_LAZY = {
    "Batch": "wizard_agents.network",
    "Learner": "wizard_train.learner",
    "Rollout": "wizard_train.rollouts",
    "Run": "wizard_train.run_folder",
    "resume": "wizard_train.loop",
    "train": "wizard_train.loop",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
