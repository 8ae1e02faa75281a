"""Features as tensors, and the operations over each decision's legal actions."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

from wizard_agents import features
from wizard_env import View
from wizard_env.cards import ACTIONS


class Batch(NamedTuple):
    """The features of many decisions, as tensors.

    A decision is one turn of one seat, and a choice is one legal action of a decision. Only legal
    actions are stored, so the choices of all decisions form one flat list.

    Args:
        table: [decision, feature] What the deciding seat knows about the table.
        choices: [choice, feature] The features of each legal action.
        rows: [choice] The index of each choice's decision, in ascending order.
        actions: [choice] The action number of each choice.
        width: The number of actions in the game, legal or not.
    """

    table: Tensor  # [decision, feature]
    choices: Tensor  # [choice, feature]
    rows: Tensor  # [choice]
    actions: Tensor  # [choice]
    width: int = ACTIONS

    @classmethod
    def of(cls, view: View, device: torch.device) -> Self:
        """Encodes a view, with one decision for each of its tables.

        Args:
            view: What the seats that are to act know.
            device: Where the tensors are put.
        """
        table, choices, rows, actions = (
            torch.from_numpy(a).to(device) for a in features.encode(view)
        )
        return cls(table, choices, rows, actions, view.legal.shape[1])

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        """Concatenates batches.

        Args:
            batches: One or more batches of the same game, in the order that they are to have.
        """
        rows, start = [], 0
        for batch in batches:
            rows.append(batch.rows + start)
            start += len(batch.table)
        table, choices, _, actions, widths = zip(*batches, strict=True)
        return cls(
            torch.cat(table), torch.cat(choices), torch.cat(rows), torch.cat(actions), widths[0]
        )

    def select(self, decisions: Tensor) -> Self:
        """Returns a minibatch, in single precision.

        Args:
            decisions: [decision] The indices to take, in any order. They may repeat.
        """
        first = torch.searchsorted(self.rows, decisions)
        counts = torch.searchsorted(self.rows, decisions, right=True) - first
        rows = torch.repeat_interleave(counts)
        at = torch.arange(len(rows), device=rows.device) + (first + counts - counts.cumsum(0))[rows]
        table, choices = self.table.index_select(0, decisions), self.choices.index_select(0, at)
        return type(self)(table.float(), choices.float(), rows, self.actions[at], self.width)

    def by_action(self, values: Tensor, illegal: float = -torch.inf) -> Tensor:
        """Spreads one number for each choice into a dense [decision, action] tensor.

        Args:
            values: [choice] The numbers for the legal actions.
            illegal: The number for all other actions.
        """
        dense = values.new_full((len(self.table), self.width), illegal)
        return dense.index_put_((self.rows, self.actions), values)

    def total(self, values: Tensor) -> Tensor:
        """[decision] Sums over the choices of each decision.

        Args:
            values: [choice] The numbers to add up.
        """
        return values.new_zeros(len(self.table)).index_add(0, self.rows, values)

    def of_actions(self, values: Tensor, actions: Tensor) -> Tensor:
        """[decision] Picks the number that belongs to one action of each decision.

        Args:
            values: [choice] The numbers to pick from, such as log-probabilities.
            actions: [decision] A legal action of each decision.
        """
        return self.total(values.where(self.actions == actions[self.rows], 0))

    def log_softmax(self, logits: Tensor) -> Tensor:
        """[choice] Log-probabilities among each decision's legal actions.

        Args:
            logits: [choice] The network's scores.
        """
        top = logits.new_full((len(self.table),), -torch.inf)
        shifted = logits - top.scatter_reduce(0, self.rows, logits.detach(), "amax")[self.rows]
        return shifted - self.total(shifted.exp()).log().index_select(0, self.rows)
