"""The built-in network, which scores each legal action from its features."""

from functools import partial

import torch
from torch import Tensor, nn

from wizard_agents import features
from wizard_agents.neural import fused
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.config import NetworkConfig
from wizard_agents.neural.kernels import can_fuse
from wizard_agents.neural.precision import Linear, product_type
from wizard_env import Rules

_DEFAULT = NetworkConfig()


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
        is_ours = (type(self).encode, type(self).decode) == (Network.encode, Network.decode)
        if is_ours and self._can_fuse_trunk(batch) and self._can_fuse_heads(batch):
            # This spares the hidden units the way to float32 and back.
            return self._fused_heads(self._fused_trunk(batch), batch)
        if is_ours and batch.table.is_cuda and product_type() == torch.bfloat16:
            with torch.autocast("cuda", torch.bfloat16):  # Likewise.
                scores, values = self._heads(self._trunk(batch), batch)
            return scores.float(), values.float()
        return self.decode(self.encode(batch), batch)

    def encode(self, batch: Batch) -> Tensor:
        """The trunk: [decision, width] what the network makes of each decision as a whole.

        Args:
            batch: The decisions to make.
        """
        if self._can_fuse_trunk(batch):
            # The copy is the caller's to change.
            return self._fused_trunk(batch)[: len(batch.table)].to(torch.float32, copy=True)
        return self._trunk(batch)

    def decode(self, hidden: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The heads: [choice] scores and [decision] values.

        Args:
            hidden: [decision, width] What `encode` returned.
            batch: The decisions to make.
        """
        is_usual = hidden.shape[:-1] == batch.table.shape[:1] and can_fuse(hidden)
        if is_usual and self._can_fuse_heads(batch):
            return self._fused_heads(hidden, batch)
        return self._heads(hidden, batch)

    def _trunk(self, batch: Batch) -> Tensor:
        hidden = self.first(batch.table).relu()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu()
        return hidden

    def _heads(self, hidden: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        units = self.choice(batch.choices)  # [choice, unit]
        # For each decision, the trunk gives the head a shift and a weight for each of its units,
        # and a weight for each feature, which is a direct path to the score.
        context = self.context(hidden).index_select(0, batch.rows)
        shift, weights, direct = context.split([*units.shape[1:] * 2, batch.choices.shape[1]], 1)
        scores = ((units + shift).relu() * weights).sum(1) + (batch.choices * direct).sum(1)
        return scores, self.value(hidden).squeeze(1)

    # On a CPU, `fused.py` computes the two methods above, unless their layers have been changed.

    def _can_fuse_trunk(self, batch: Batch) -> bool:
        return fused.fits_trunk(batch.table, [self.first, *self.layers])

    def _can_fuse_heads(self, batch: Batch) -> bool:
        return fused.fits_heads(batch, self.context, self.choice, self.value)

    def _fused_trunk(self, batch: Batch) -> Tensor:
        return fused.trunk(partial(self._trunk, batch), batch.table, [self.first, *self.layers])

    def _fused_heads(self, hidden: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        layers = self.context, self.choice, self.value
        return fused.heads(partial(self._heads, batch=batch), hidden, batch, layers)
