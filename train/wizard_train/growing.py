"""Carrying trained weights into a larger network, or into one that reads more features.

As in Net2Net (Chen, Goodfellow and Shlens 2016), whatever is new starts without effect. So the
grown network plays almost as the old one did, and training goes on from there.
"""

import torch
from torch import Tensor, nn

from wizard_agents import features
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.network import Network
from wizard_env import WizardError
from wizard_train.specs import canonical_name

# A new layer keeps this share of its random weights. With none, its ReLU would pass no gradient.
_NEW_LAYER_SCALE = 0.01


@torch.no_grad()
def grow(start: NetworkAgent, new: nn.Module, version: int) -> None:
    """Puts the weights of `start` into `new`, which reads the canonical features of `version`."""
    old = start.network
    if type(old) is not Network or type(new) is not Network or start.inputs.encoder:
        raise WizardError("grow works only with the built-in network and encoders")
    for name, size in old.shape.items():
        if new.shape[name] < size:
            raise WizardError(f"grow cannot shrink the {name} of its start, which is {size}")
    if version < start.inputs.version:
        needed = canonical_name(start.inputs.version)
        raise WizardError(
            f"grow cannot drop features that its start reads; set encoder to {needed}"
        )
    had, has = features.fields(old.rules, start.inputs.version), features.fields(new.rules, version)
    table, choice = (_columns(*pair) for pair in zip(had, has, strict=True))
    units, heads = torch.arange(old.width), torch.arange(old.shape["head"])

    _copy(old.first, new.first, units, table)
    for old_layer, new_layer in zip(old.layers, new.layers, strict=False):
        _copy(old_layer, new_layer, units, units)
    for layer in new.layers[len(old.layers) :]:
        for parameter in layer.parameters():
            parameter.mul_(_NEW_LAYER_SCALE)
    _copy(old.choice, new.choice, heads, choice)
    _copy(old.value, new.value, torch.arange(1), units)
    # The context has the head's shifts, then its weights, and then those of the direct path.
    head = new.shape["head"]
    new.context.weight[head:] = new.context.bias[head:] = 0
    _copy(old.context, new.context, torch.cat([heads, head + heads, 2 * head + choice]), units)


def _columns(had: dict[str, slice], has: dict[str, slice]) -> Tensor:
    """[old feature] where each one lies among the new features."""
    if lost := [field for field in had if field not in has]:
        raise WizardError(f"grow cannot drop the feature {lost[0]!r}, which its start reads")
    return torch.cat([torch.arange(has[field].start, has[field].stop) for field in had])


def _copy(old: nn.Module, new: nn.Module, outputs: Tensor, inputs: Tensor) -> None:
    """The `outputs` of the layer `new` become those of `old`, and read only these `inputs`."""
    assert isinstance(old, nn.Linear)
    assert isinstance(new, nn.Linear)
    new.weight[outputs] = 0
    new.weight[outputs[:, None], inputs] = old.weight
    new.bias[outputs] = old.bias
