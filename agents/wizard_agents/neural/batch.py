"""Features as tensors, and the operations over each decision's legal actions."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

from wizard_agents import features
from wizard_env import View
from wizard_env.cards import ACTIONS


class Batch(NamedTuple):
    """`Features` as tensors."""

    table: Tensor  # [decision, feature]
    choices: Tensor  # [choice, feature]
    rows: Tensor  # [choice] its decision, ascending
    actions: Tensor  # [choice]
    width: int = ACTIONS  # the actions of the game

    @classmethod
    def of(cls, view: View, device: torch.device) -> Self:
        table, choices, rows, actions = (
            torch.from_numpy(a).to(device) for a in features.encode(view)
        )
        return cls(table, choices, rows, actions, view.legal.shape[1])

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        rows, start = [], 0
        for batch in batches:
            rows.append(batch.rows + start)
            start += len(batch.table)
        table, choices, _, actions, widths = zip(*batches, strict=True)
        return cls(
            torch.cat(table), torch.cat(choices), torch.cat(rows), torch.cat(actions), widths[0]
        )

    def select(self, decisions: Tensor) -> Self:
        first = torch.searchsorted(self.rows, decisions)
        counts = torch.searchsorted(self.rows, decisions, right=True) - first
        rows = torch.repeat_interleave(counts)
        at = torch.arange(len(rows), device=rows.device) + (first + counts - counts.cumsum(0))[rows]
        table, choices = self.table.index_select(0, decisions), self.choices.index_select(0, at)
        return type(self)(table.float(), choices.float(), rows, self.actions[at], self.width)

    def by_action(self, values: Tensor, illegal: float = -torch.inf) -> Tensor:
        """[choice] -> [decision, action]"""
        dense = values.new_full((len(self.table), self.width), illegal)
        return dense.index_put_((self.rows, self.actions), values)

    def total(self, values: Tensor) -> Tensor:
        """[choice] -> [decision] sums."""
        return values.new_zeros(len(self.table)).index_add(0, self.rows, values)

    def of_actions(self, values: Tensor, actions: Tensor) -> Tensor:
        """[choice] -> [decision] the value of each decision's action."""
        return self.total(values.where(self.actions == actions[self.rows], 0))

    def log_softmax(self, logits: Tensor) -> Tensor:
        """[choice] log-probabilities among each decision's legal actions."""
        top = logits.new_full((len(self.table),), -torch.inf)
        shifted = logits - top.scatter_reduce(0, self.rows, logits.detach(), "amax")[self.rows]
        return shifted - self.total(shifted.exp()).log().index_select(0, self.rows)
