"""Weights files: safetensors with a JSON header. Loading one runs no code."""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from wizard_agents import features
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.config import MAX_SHAPE
from wizard_agents.neural.contexts import explain_out_of_memory
from wizard_agents.neural.network import Network
from wizard_env import Rules, WizardError
from wizard_env.support.checks import check_int, check_number
from wizard_env.support.files import check_format, parse_json, read_bytes, user_path, write_whole

FORMAT, VERSION = "wizard-weights", 1
MAX_BYTES = 1 << 30


def save_weights(network: nn.Module, rules: Rules, path: Path, margin_scale: float = 0) -> None:
    """Writes a weights file. `NetworkAgent` explains `margin_scale`."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "encoder": features.VERSION,
        "network": network.shape if type(network) is Network else type(network).__qualname__,
        "rules": rules.to_dict(),
        "margin_scale": margin_scale,
    }
    tensors = {name: t.detach().cpu().contiguous() for name, t in network.state_dict().items()}
    # One key, because safetensors writes several in a random order and the hash would vary.
    write_whole(path, safetensors.torch.save(tensors, {"wizard": json.dumps(header)}))


def load_weights(path: str | Path, network: nn.Module | None = None) -> NetworkAgent:
    """The agent in a weights file. Weights of a network of your own load into `network`."""
    path = user_path(path)
    with explain_out_of_memory(f"loading {path}", "free some and try again"):
        data = read_bytes(path, MAX_BYTES)
        try:
            tensors, header = _read(data)
            rules = Rules.from_dict(header.get("rules", {}))
            network = _fill(network, header.get("network"), tensors, rules)
            scale = check_number("margin_scale", header.get("margin_scale", 0), 0, 1e6)
        except WizardError as error:
            raise WizardError(f"{path}: {error}") from None
    agent = NetworkAgent(network, str(path), rules, hashlib.sha256(data).hexdigest())
    agent.margin_scale = scale
    return agent


def _read(data: bytes) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    try:
        tensors = safetensors.torch.load(data)
        header = parse_json(_metadata(data).get("wizard", "null"))
    except (safetensors.SafetensorError, ValueError, KeyError) as error:
        raise WizardError(f"cut off, damaged or not a safetensors file ({error})") from None
    check_format(header, FORMAT, VERSION)
    features.check_version(header.get("encoder"))
    if not all(tensor.float().isfinite().all() for tensor in tensors.values()):
        raise WizardError("some weights are not finite")
    return tensors, header


def _metadata(data: bytes) -> dict[str, str]:
    # safetensors reads metadata only from a path. It is given a copy of the bytes that were
    # hashed, because a run that is still training may replace the original at any moment.
    try:
        with tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder) / "weights").write_bytes(data)
            with safetensors.safe_open(copy, "numpy") as file:
                return file.metadata() or {}
    except OSError as error:
        raise WizardError(f"cannot make a temporary copy to read it: {error}") from None


def _fill(
    network: nn.Module | None, shape: Any, tensors: dict[str, torch.Tensor], rules: Rules
) -> nn.Module:
    built = network is None
    if network is None:
        if not isinstance(shape, dict):
            raise WizardError(
                f"these are weights of a custom network, {shape}; "
                "load them with wizard_agents.load_weights(path, network)"
            )
        sizes = {key: check_int(key, shape.get(key), 1, most) for key, most in MAX_SHAPE.items()}
        with torch.device("meta"):  # takes no memory until the file's own tensors are assigned
            network = Network(**sizes, rules=rules)
        tensors = {name: tensor.float() for name, tensor in tensors.items()}
    try:
        network.load_state_dict(tensors, assign=built)
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()
        raise WizardError(f"the tensors do not fit the network: {detail}") from None
    return network.eval()
