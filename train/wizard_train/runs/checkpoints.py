"""All that a run needs to go on. It is loaded with `weights_only`, and so runs no code."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch

from wizard_agents import features
from wizard_agents.neural.contexts import explain_out_of_memory
from wizard_env import WizardError
from wizard_env.support.files import check_format, write_whole

# Version 2 adds score sheets to the games in play, and further inputs to the replay buffer.
FORMAT, VERSION = "wizard-checkpoint", 2


def save(state: dict[str, Any], path: Path, encoder: int) -> None:
    """`encoder` is the version of the canonical features."""
    buffer = io.BytesIO()
    torch.save({"format": FORMAT, "version": VERSION, "encoder": encoder} | state, buffer)
    write_whole(path, buffer.getvalue())


def load(path: Path) -> dict[str, Any]:
    try:
        with explain_out_of_memory("loading it", "free some and resume again"):
            state = torch.load(path, map_location="cpu", weights_only=True)
        check_format(state, FORMAT, VERSION)
        features.check_version(state.get("encoder"))
    except WizardError as error:
        raise WizardError(f"{path}: {error}") from None
    except (RuntimeError, OSError, EOFError, KeyError, ValueError, pickle.UnpicklingError):
        raise WizardError(f"{path} is cut off, damaged or not a checkpoint") from None
    return state
