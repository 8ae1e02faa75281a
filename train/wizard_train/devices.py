"""Where a run's network lies, and the number type of its matrix products."""

import logging
import os
import sys
from typing import Any

import torch

from wizard_agents.neural.precision import has_bfloat16
from wizard_env import WizardError
from wizard_train.config import Config
from wizard_train.distributed import ProcessGroup


def choose_device(config: Config) -> torch.device:
    if config.device == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise WizardError('device = "cuda", but this torch sees no GPU')
    if config.actors and sys.platform == "win32":
        # `torch.multiprocessing` passes a CUDA tensor by a CUDA IPC handle, and has no other way.
        raise WizardError("actors share GPU memory, which Windows cannot do; set actors to 0")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


def choose_precision(config: Config, manifest: dict[str, Any] | None, group: ProcessGroup) -> str:
    """Either "float32" or "bfloat16", the same in all processes. `manifest` is a resumed run's."""
    available = all(group.gather(has_bfloat16(choose_device(config))))
    lacking = f"this {config.device} does not multiply bfloat16 in hardware"
    if config.precision == "bfloat16" and not available:
        raise WizardError(f'precision = "bfloat16", but {lacking}; use "auto" or "float32"')
    if config.precision != "auto":
        return config.precision
    # A run of version 1 does not name its precision.
    if manifest and manifest.get("precision", "float32") == "float32":
        return "float32"
    if manifest and not available and group.rank == 0:
        logging.getLogger(__name__).warning("The run goes on in float32, because %s.", lacking)
    return "bfloat16" if available else "float32"
