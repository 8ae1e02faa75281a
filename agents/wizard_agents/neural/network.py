"""The network that scores each legal action from canonical features."""

import torch
from torch import Tensor, nn

from wizard_agents import features
from wizard_agents.neural.batch import Batch
from wizard_env import Rules


class Network(nn.Module):
    """A trunk reads the table; one small head, shared by all actions, scores each legal one."""

    def __init__(
        self, width: int = 192, depth: int = 2, head: int = 48, rules: Rules | None = None
    ) -> None:
        """`rules` tell which family of games it is for."""
        super().__init__()
        sizes = features.sizes(rules or Rules())
        self.shape = {"width": width, "depth": depth, "head": head}
        self.first = nn.Linear(sizes.table, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.context = nn.Linear(width, 2 * head + sizes.choice)
        self.choice = nn.Linear(sizes.choice, head)
        self.value = nn.Linear(width, 1)
        with torch.no_grad():
            # Inputs that training never sets must not become noise where they are set.
            self.first.weight[:, -sizes.optional :] = 0
            self.context.weight[head:] *= 0.1
            self.context.bias[head:] = 0

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """[choice] scores (logits, or action values), and [decision] state values."""
        hidden = self.first(batch.table).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        # The trunk shifts the head's units, and weighs both them and the plain features.
        head = self.shape["head"]
        context = self.context(hidden).index_select(0, batch.rows)
        shift, weights, direct = context.split([head, head, batch.choices.shape[1]], dim=1)
        units = (self.choice(batch.choices) + shift).relu()
        scores = (units * weights).sum(1) + (batch.choices * direct).sum(1)
        return scores, self.value(hidden).squeeze(1)
