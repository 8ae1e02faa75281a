"""Weights files: safetensors with a JSON header. Loading one runs no code."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import safetensors.torch
import torch
from torch import Tensor, nn

from wizard_agents import features
from wizard_agents.features.inputs import Encode, Inputs
from wizard_agents.folders import read_manifest
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.config import MAX_SHAPE, Partner
from wizard_agents.neural.network import Network
from wizard_agents.neural.runtime import explain_out_of_memory
from wizard_env import Rules, WizardError
from wizard_env.support.errors import check_flag, check_int, check_number
from wizard_env.support.files import check_format, parse_json, read_bytes, user_path, write_whole
from wizard_env.support.settings import read_toml, validate

# Version 1 lacks `own_encoder` and `code`. Any entry after `rules` may be missing from a header.
FORMAT, VERSION = "wizard-weights", 2
MAX_BYTES = 1 << 30


def write_weights(
    network: nn.Module,
    rules: Rules,
    path: Path,
    margin_scale: float = 0,
    inputs: Inputs | None = None,
    code: Mapping[str, Any] | None = None,
    *,
    win_bonus: float = 0,
    any_specials: bool = False,
    partner: Partner | None = None,
) -> None:
    """Writes a weights file.

    Args:
        network: The trained network.
        rules: The rules that it was trained under.
        path: The file.
        margin_scale: As in `NetworkAgent`, like the other arguments.
        code: Where the user's network and encoder are, relative to the file.
    """
    inputs = inputs or Inputs()
    header = {
        "format": FORMAT,
        "version": VERSION,
        "encoder": inputs.version,
        "network": network.shape if type(network) is Network else type(network).__qualname__,
        "rules": rules.to_dict(),
        "margin_scale": margin_scale,
        "win_bonus": win_bonus,
        "any_specials": any_specials,
        "partner": partner and partner.model_dump(),
        "own_encoder": inputs.encoder is not None,
        "code": code or None,
    }
    # One key, because safetensors writes several in a random order and the hash would vary.
    write_whole(path, _as_bytes(network, {"wizard": json.dumps(header)}))


def check_storable(network: nn.Module) -> None:
    """Raises `WizardError` unless a weights file can hold the network's state and give it back."""
    try:
        safetensors.torch.load(_as_bytes(network, None))
    except (safetensors.SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise WizardError(f"a weights file cannot hold this network: {error}") from None


def _as_bytes(network: nn.Module, metadata: dict[str, str] | None) -> bytes:
    tensors = {}
    for name, value in network.state_dict().items():
        if not isinstance(value, Tensor):
            raise WizardError(
                f"its {name} is a {type(value).__name__}, and only tensors are saved. "
                "Keep such state in a buffer, or have get_extra_state return a tensor"
            )
        # It is copied, because safetensors refuses weights that two layers share.
        tensors[name] = value.cpu().contiguous().clone()
    return safetensors.torch.save(tensors, metadata)


def load_weights(
    path: str | Path, network: nn.Module | None = None, encoder: Encode | None = None
) -> NetworkAgent:
    """The agent in a weights file. A user's own `network` and `encoder` must be given."""
    return WeightsFile.read(user_path(path)).agent(network, encoder)


def read_tensors(
    path: Path, name: str, version: int
) -> tuple[dict[str, Tensor], dict[str, Any], str]:
    """The tensors, header and SHA-256 of a file in the format `name`, up to that `version`."""
    with explain_out_of_memory(f"loading {path}", "free some and try again"):
        data = read_bytes(path, MAX_BYTES)
    with naming_file(path):
        try:
            tensors = safetensors.torch.load(data)
            # The library reads metadata only from a path, but a run that is still training may
            # replace its file at any moment. A file begins with the size of its JSON index.
            index = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            header = parse_json((index.get("__metadata__") or {}).get("wizard", "null"))
        except (safetensors.SafetensorError, ValueError, KeyError) as error:
            raise WizardError(f"cut off, damaged or not a safetensors file ({error})") from None
        check_format(header, name, version)
    return tensors, header, hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class WeightsFile:
    """The contents of a weights file."""

    path: Path
    tensors: dict[str, Tensor]
    header: dict[str, Any]
    rules: Rules
    sha256: str

    @classmethod
    def read(cls, path: Path) -> Self:
        tensors, header, sha256 = read_tensors(path, FORMAT, VERSION)
        with naming_file(path):
            features.check_version(header.get("encoder"))
            rules = Rules.from_dict(header.get("rules", {}))
        return cls(path, tensors, header, rules, sha256)

    @property
    def shape(self) -> dict[str, Any]:
        """The width, depth and head that the network was made with, if the file names them."""
        code = self.header.get("code")
        shape = code.get("shape") if isinstance(code, dict) else self.header.get("network")
        return shape if isinstance(shape, dict) else {}

    def agent(
        self, network: nn.Module | None, encoder: Encode | None, code_hashes: str = ""
    ) -> NetworkAgent:
        """Loads the weights into `network`, or into a new built-in one.

        The hashes of the user's code, if given, become part of the agent's hash.
        """
        with naming_file(self.path):
            if self.header.get("own_encoder") and encoder is None:
                raise WizardError(
                    "these weights were trained with a custom encoder; "
                    "load them with wizard_agents.load_weights(path, network, encoder)"
                )
            inputs = Inputs.of(network, encoder, self.header["encoder"])
            sha256 = self.sha256
            if code_hashes:
                sha256 = hashlib.sha256((sha256 + code_hashes).encode()).hexdigest()
            if network is None:
                network = self._built_in(inputs)
            else:
                fill(network, self.tensors)
            agent = NetworkAgent(network.eval(), str(self.path), self.rules, sha256, inputs)
            stated = self.header.get
            agent.margin_scale = check_number("margin_scale", stated("margin_scale", 0), 0, 1e6)
            agent.win_bonus = check_number("win_bonus", stated("win_bonus", 0), 0, math.inf)
            agent.any_specials = check_flag("any_specials", stated("any_specials", False))
        agent.partner, agent.path = self.partner(), self.path.absolute()
        return agent

    def partner(self) -> Partner | None:
        """Who made the other decisions, if the network learnt only bids or only cards."""
        if not (stated := self.header.get("partner") or _partner_in_folder(self.path)):
            return None
        fields = stated if isinstance(stated, dict) else {}
        return validate(Partner, fields, f"{self.path}: partner")

    def _built_in(self, inputs: Inputs) -> Network:
        if not isinstance(shape := self.header.get("network"), dict):
            raise WizardError(
                f"these are weights of a custom network, {shape}; "
                "load them with wizard_agents.load_weights(path, network)"
            )
        shape = {key: check_int(key, shape.get(key), 1, top) for key, top in MAX_SHAPE.items()}
        sizes = inputs.sizes(self.rules)
        with torch.device("meta"):  # It takes no memory until the file's own tensors are assigned.
            network = Network(**shape, rules=self.rules, sizes=sizes)
        fill(network, {name: tensor.float() for name, tensor in self.tensors.items()}, assign=True)
        return network


def _partner_in_folder(path: Path) -> dict[str, Any] | None:
    """Version 0.1 named a run's partner only in the files beside its weights."""
    config, manifest = path.with_name("config.toml"), path.with_name("run.json")
    if path.name != "weights.safetensors" or not (config.exists() and manifest.exists()):
        return None
    settings = read_toml(config)
    if (learn := settings.get("learn", "both")) == "both":
        return None
    versions = read_manifest(manifest, "wizard-run", 2).get("agent_versions", {})
    return {"learn": learn, "spec": settings.get("partner"), "agent_versions": versions}


def fill(network: nn.Module, tensors: Mapping[str, Tensor], assign: bool = False) -> None:
    """`load_state_dict`, with an error of one line."""
    try:
        network.load_state_dict(tensors, assign=assign)
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()
        raise WizardError(f"the tensors do not fit the network: {detail}") from None
    # A user's network may hold infinities on purpose, as an attention mask does.
    is_damaged = torch.isnan if type(network) is not Network else lambda t: ~t.isfinite()
    if any(is_damaged(parameter).any() for parameter in network.parameters()):
        raise WizardError("some weights are not finite")


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Puts the file's name into the errors of a block."""
    with explain_out_of_memory(f"loading {path}", "free some and try again"):
        try:
            yield
        except WizardError as error:
            raise WizardError(f"{path}: {error}") from None
