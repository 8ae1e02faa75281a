"""The network that scores each legal action from canonical features."""

import torch
from torch import Tensor, nn

from wizard_agents import features
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.config import NetworkConfig
from wizard_env import Rules

_DEFAULT = NetworkConfig()


class Network(nn.Module):
    """A trunk reads the table; one small head, shared by all actions, scores each legal one.

    `width`, `depth` and `head` are those of `NetworkConfig`. `rules` name the game, which decides
    how many features there are.
    """

    def __init__(
        self,
        width: int = _DEFAULT.width,
        depth: int = _DEFAULT.depth,
        head: int = _DEFAULT.head,
        rules: Rules | None = None,
    ) -> None:
        super().__init__()
        sizes = features.sizes(rules or Rules())
        self.shape = {"width": width, "depth": depth, "head": head}
        self.first = nn.Linear(sizes.table, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.context = nn.Linear(width, 2 * head + sizes.choice)
        self.choice = nn.Linear(sizes.choice, head)
        self.value = nn.Linear(width, 1)
        with torch.no_grad():
            # Some features are only set under optional rules. Their weights start at zero, so
            # that they add no noise to a network that was trained without those rules.
            self.first.weight[:, -sizes.optional :] = 0
            self.context.weight[head:] *= 0.1
            self.context.bias[head:] = 0

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """[choice] scores (logits, or action values), and [decision] state values."""
        hidden = self.first(batch.table).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        # The trunk gives the head a bias for its hidden units, the weights of those units, and
        # the weights of a direct path from the action's features to its score.
        head = self.shape["head"]
        context = self.context(hidden).index_select(0, batch.rows)
        shift, weights, direct = context.split([head, head, batch.choices.shape[1]], dim=1)
        units = (self.choice(batch.choices) + shift).relu()
        scores = (units * weights).sum(1) + (batch.choices * direct).sum(1)
        return scores, self.value(hidden).squeeze(1)
