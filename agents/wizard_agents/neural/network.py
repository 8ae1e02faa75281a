"""The built-in network, which scores each legal action from its features."""

import torch
from torch import Tensor, nn

from wizard_agents import features
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.config import NetworkConfig
from wizard_agents.neural.fast import accelerated
from wizard_agents.neural.fast.products import Linear
from wizard_env import Rules, WizardError

_DEFAULT = NetworkConfig()
_OTHER_FEATURES = (
    "the features have the shape {given}, but this network reads {needed}: it was made for another "
    "encoder or game. By default, Network and Batch.of use canonical-v1; champion uses canonical-v2"
)
_OTHER_TRUNK = "encode returned the shape {given}, but must return [decision, width], here {needed}"


@accelerated
class Network(nn.Module):
    """A residual MLP reads the table, and one small head that all actions share scores each one.

    To use another trunk, subclass it and override `encode`. To read more than the features, list
    what you need in the class attribute `inputs`, such as `inputs = ("features", "history")`.

    Args:
        width: Units in each layer of the trunk.
        depth: Layers in the trunk.
        head: Units in the head.
        rules: They name the game, which decides how many canonical features there are.
        sizes: The numbers of features, if another encoder makes them.

    Attributes:
        rules: The rules that it was made for.
        width: The size of what `encode` returns for each decision.
    """

    def __init__(
        self,
        width: int = _DEFAULT.width,
        depth: int = _DEFAULT.depth,
        head: int = _DEFAULT.head,
        rules: Rules | None = None,
        sizes: features.Sizes | None = None,
    ) -> None:
        super().__init__()
        self.rules, self.width = rules or Rules(), width
        self.shape = {"width": width, "depth": depth, "head": head}
        sizes = sizes or features.sizes(self.rules)
        self.first = Linear(sizes.table, width)
        self.layers = nn.ModuleList(Linear(width, width) for _ in range(depth - 1))
        self.context = Linear(width, 2 * head + sizes.choice)
        self.choice = Linear(sizes.choice, head)
        self.value = Linear(width, 1)
        with torch.no_grad():
            # Some features are only set under optional rules. Their weights start at zero, so
            # that they add no noise to a network that was trained without those rules.
            self.first.weight[:, sizes.table - sizes.optional :] = 0
            self.context.weight[head:] *= 0.1
            self.context.bias[head:] = 0

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """[choice] scores (logits, or action values), and [decision] state values.

        Args:
            batch: The decisions to make.
        """
        return self.decode(self.encode(batch), batch)

    def encode(self, batch: Batch) -> Tensor:
        """The trunk: [decision, width] what the network makes of each decision as a whole.

        Args:
            batch: The decisions to make.
        """
        _check_input(self.first, batch.table, len(batch.table), _OTHER_FEATURES)
        hidden = self.first(batch.table).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        return hidden

    def decode(self, hidden: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The heads: [choice] scores and [decision] values.

        Args:
            hidden: [decision, width] What `encode` returned.
            batch: The decisions to make.
        """
        _check_input(self.choice, batch.choices, len(batch.rows), _OTHER_FEATURES)
        _check_input(self.context, hidden, len(batch.table), _OTHER_TRUNK)
        units = self.choice(batch.choices)  # [choice, unit]
        # For each decision, the trunk gives the head a shift and a weight for each of its units,
        # and a weight for each feature, which is a direct path to the score.
        context = self.context(hidden).index_select(0, batch.rows)
        head, width = units.shape[1], batch.choices.shape[1]
        shift, weights, direct = context.split([head, head, width], 1)
        scores = ((units + shift).relu() * weights).sum(1) + (batch.choices * direct).sum(1)
        return scores, self.value(hidden).squeeze(1)


def _check_input(layer: nn.Module, given: Tensor, rows: int, fault: str) -> None:
    """Names the cause of a misfit, as torch would not. A user's own layer may take any shape."""
    if type(layer) is Linear and list(given.shape) != (needed := [rows, layer.weight.shape[1]]):
        raise WizardError(fault.format(given=list(given.shape), needed=needed))
