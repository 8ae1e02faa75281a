"""Making a weights file, which a spec can name, of a network that was trained anywhere."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from wizard_agents import features
from wizard_agents.features.inputs import Encode, Inputs
from wizard_agents.neural.config import ENCODERS, NetworkConfig
from wizard_agents.specs.parts import Part, blaming_user, make_encoder, make_network
from wizard_env import Rules, Tables, WizardError
from wizard_env.support.errors import check_choice, check_number
from wizard_env.support.files import user_path

if TYPE_CHECKING:
    from torch import nn


def save_weights(
    path: str | Path,
    network: "nn.Module",
    *,
    rules: Rules | None = None,
    encoder: str | Encode | None = None,
    kind: str | None = None,
    margin_scale: float = 0,
) -> None:
    """Writes a network to a weights file, after trying it on a deal.

    The built-in network then plays as `load(path)`. A class or encoder of your own plays as
    `load_weights(path, network, encoder)`. If you give their specs instead, their code is copied to
    a folder `code` beside the file, which then plays as the spec `PATH(trust_code=true)`.

    Args:
        path: The file, such as "mine.safetensors". One that exists is replaced.
        network: Maps a `Batch` to a score for each legal action and a value for each decision.
        rules: Those that it was trained under; by default its attribute `rules`, or the base game.
        encoder: "canonical-v1" or "canonical-v2", a function of a `View`, or a spec such as
            "my.py:encode". By default, the canonical features that the built-in network was made
            for, and version 1 for any other network.
        kind: The spec that makes a network of your own, such as "my.py:Gru(hidden=64)".
        margin_scale: If the network's value times this is the round's expected margin in points,
            `search` can use that value. With 0, it plays its rollouts to the end.

    Raises:
        WizardError: The network does not fit the rules, the encoder or `kind`. Nothing is written.
    """
    from wizard_agents.neural.agent import NetworkAgent  # loads torch
    from wizard_agents.neural.network import Network
    from wizard_agents.neural.weights import check_storable, fill, write_weights

    if not hasattr(network, "state_dict"):
        raise WizardError(f"the network must be a torch.nn.Module, not a {type(network).__name__}")
    path, scale = user_path(path), check_number("margin_scale", margin_scale, 0, 1e6)
    own = getattr(network, "rules", None)
    rules = rules or (own if isinstance(own, Rules) else Rules())
    parts, version = {"network": Part.find(kind)} if kind else {}, 1
    if encoder is None and isinstance(network, Network):
        versions = {features.sizes(rules, it).table: it for it in features.VERSIONS}
        version = versions.get(network.first.in_features, version)
    elif isinstance(encoder, str) and ":" in encoder:
        parts["encoder"] = Part.find(encoder)
        encoder = make_encoder(parts["encoder"])
    elif isinstance(encoder, str):
        check_choice("encoder", encoder, ENCODERS)
        version, encoder = ENCODERS[encoder], None
    if parts and not ((kind or type(network) is Network) and (not encoder or "encoder" in parts)):
        raise WizardError("give specs for both your network and your encoder, or for neither")

    inputs, tried = Inputs.of(network, encoder, version), network
    shape = network.shape if isinstance(network, Network) else NetworkConfig().shape
    check_storable(network)
    with blaming_user("the encoder"):
        sizes = inputs.sizes(rules)
    given = f"{sizes.table} features a table and {sizes.choice} a choice"
    with blaming_user(f"under {rules.title}, {type(network).__name__} with this encoder ({given})"):
        if kind:
            tried = make_network(parts["network"], shape, rules, sizes)
        fill(tried, network.state_dict())
        NetworkAgent(tried, str(path), rules, inputs=inputs).scores(Tables(7, rules).view())
    with suppress(OSError):  # Writing the file then says what is wrong with the folder.
        path.parent.mkdir(parents=True, exist_ok=True)
    for part in parts.values():
        part.copy_into(path.parent)
    code = {role: part.record() for role, part in parts.items()}
    write_weights(network, rules, path, scale, inputs, code | {"shape": shape} if code else None)
