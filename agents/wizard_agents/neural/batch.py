"""Features as tensors, and the operations over each decision's legal actions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NoReturn, Self

import torch
from torch import Tensor

from wizard_agents.features.inputs import Inputs
from wizard_agents.neural import fast
from wizard_agents.neural.runtime import send
from wizard_env import View, WizardError
from wizard_env.cards import ACTIONS

_FEATURES_ONLY = Inputs()


class _Asked(dict[str, Tensor]):
    def __missing__(self, name: str) -> NoReturn:
        raise WizardError(
            f"the batch has no input {name!r}. List it in the network's `inputs`. If it is "
            "privileged, list it in the learner's `privileged`, and read it there"
        )


@dataclass(frozen=True, eq=False)
class Batch:
    """What a network reads: many decisions, as tensors. It never holds a hidden card.

    A decision is one turn of one seat, and a choice is one legal action of a decision. Only legal
    actions are stored, so the choices of all decisions form one flat list. Use
    `dataclasses.replace` for a copy with other fields.

    Attributes:
        table: [decision, feature] What the deciding seat knows about the table.
        choices: [choice, feature] The features of each legal action.
        rows: [choice] The index of each choice's decision, in ascending order.
        actions: [choice] The action number of each choice.
        width: The number of actions in the game, legal or not.
        inputs: [decision, ...] By name, the further inputs that the network asked for or that the
            encoder made.
    """

    table: Tensor
    choices: Tensor
    rows: Tensor
    actions: Tensor
    width: int = ACTIONS
    inputs: dict[str, Tensor] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", _Asked(self.inputs))

    @classmethod
    def of(
        cls, view: View, device: torch.device | str = "cpu", inputs: Inputs = _FEATURES_ONLY
    ) -> Self:
        """Encodes a view, with one decision for each of its tables.

        Args:
            view: What the seats that are to act know.
            device: Where the tensors are put.
            inputs: What to compute; by default, the canonical features.
        """
        features, more = inputs(view)
        arrays, width = [*features, *more.values()], view.legal.shape[1]
        table, choices, rows, actions, *rest = send(arrays, torch.device(device))
        return cls(table, choices, rows, actions, width, dict(zip(more, rest, strict=True)))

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
        return cls(
            _join("table", [batch.table for batch in batches]),
            _join("choices", [batch.choices for batch in batches]),
            torch.cat(rows),
            torch.cat([batch.actions for batch in batches]),
            batches[0].width,
            {name: _join(name, [b.inputs[name] for b in batches]) for name in batches[0].inputs},
        )

    def select(self, decisions: Tensor) -> Self:
        """Returns a minibatch, with its features in single precision.

        Args:
            decisions: [decision] The indices to take, in any order. They may repeat.
        """
        first = self._first_choices.index_select(0, decisions)
        counts = self._first_choices.index_select(0, decisions + 1) - first
        rows = torch.repeat_interleave(counts, output_size=int(counts.sum()))
        at = (first + counts - counts.cumsum(0)).index_select(0, rows)
        at += torch.arange(len(rows), device=rows.device)
        table, choices = self.table.index_select(0, decisions), self.choices.index_select(0, at)
        inputs = {name: values.index_select(0, decisions) for name, values in self.inputs.items()}
        actions = self.actions.index_select(0, at)
        return type(self)(table.float(), choices.float(), rows, actions, self.width, inputs)

    @cached_property
    def _first_choices(self) -> Tensor:
        """[decision + 1] where each decision's choices start, and then their number."""
        return torch.bincount(self.rows + 1, minlength=len(self.table) + 1).cumsum(0)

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

        Raises:
            WizardError: An action is not legal at its decision.
        """
        if actions.shape != (len(self.table),):
            raise WizardError(
                f"of_actions needs one action for each of the {len(self.table)} decisions, "
                f"and not the shape {list(actions.shape)}"
            )
        taken = self.actions == actions.index_select(0, self.rows)
        if taken.count_nonzero() != len(actions):
            row = int(self.total(taken.long()).argmin())
            raise WizardError(f"action {actions[row].item()} is not legal at decision {row}")
        return self.total(values.where(taken, 0))

    def log_softmax(self, logits: Tensor) -> Tensor:
        """[choice] Log-probabilities among each decision's legal actions.

        Args:
            logits: [choice] The network's scores.
        """
        if logits.shape == self.rows.shape and fast.can_fuse(logits):
            return fast.LogSoftmax.apply(logits, self.rows)
        top = logits.new_full((len(self.table),), -torch.inf)
        shifted = logits - top.scatter_reduce(0, self.rows, logits.detach(), "amax")[self.rows]
        return shifted - self.total(shifted.exp()).log().index_select(0, self.rows)


def check_same_shape(name: str, parts: Sequence[Tensor]) -> None:
    """Raises `WizardError` unless these values of one input can be concatenated."""
    if len(shapes := {tuple(part.shape[1:]) for part in parts}) > 1:
        raise WizardError(
            f"the encoder's {name!r} must have the same shape at every decision, "
            f"but has {min(shapes)} and {max(shapes)}; pad it to a fixed size"
        )


def _join(name: str, parts: list[Tensor]) -> Tensor:
    check_same_shape(name, parts)
    return torch.cat(parts)
