"""One update's experience as a learner gets it, with the hidden information that it asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor

from wizard_agents.features import card_order
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.runtime import fetch, send
from wizard_env import NO_BID, Tables, WizardError
from wizard_env.cards import MAX_PLAYERS
from wizard_env.support.arrays import Ints

END = -1  # in `following`: the seat's episode ended first

# What no seat may know, for critics and auxiliary losses. It never enters a `Batch`. There are
# always six seats, clockwise from the one that decides, and absent ones get these values.
PRIVILEGED = {
    "hands": 0,  # [decision, seat, card] the copies held, by the cards' numbers
    "canonical_hands": 0,  # [decision, seat, position] the same, in the features' `card_order`
    "bids": NO_BID,  # [decision, seat] secret ones too
}


class Privileged(dict[str, Tensor]):
    """Privileged inputs by name. Asking for a missing one says how to get it."""

    def __missing__(self, name: str) -> Tensor:
        raise WizardError(f"there is no {name!r}; give the learner `privileged = ({name!r},)`")


@dataclass
class Rollout:
    """The learner's decisions in one update's episodes, in the order in which they were made.

    Turns with only one legal action are left out. The decisions of all tables and seats are
    interleaved, and `following` links those of one seat into its trajectory.

    Attributes:
        batch: What the network read at the decisions.
        actions: [decision] The action that was taken.
        chances: [decision] The probability that the behaviour policy gave that action.
        values: [decision] The value that was estimated at the time.
        rewards: [decision] The sum of the seat's rewards until its next decision.
        following: [decision] The index of that next decision, or -1 if the episode ended first.
        playing: [decision] Whether a card was played, as opposed to a bid or naming trump.
        steps: The index at which each environment step's decisions start, and then their total.
        privileged: [decision, ...] By name, the hidden information that the learner asked for.
    """

    batch: Batch
    actions: Tensor
    chances: Tensor
    values: Tensor
    rewards: Tensor
    following: Tensor
    playing: Tensor
    steps: list[int]
    privileged: dict[str, Tensor] = field(default_factory=Privileged)

    def __len__(self) -> int:
        return len(self.actions)

    @classmethod
    def join(cls, rollouts: Sequence[Self]) -> Self:
        """Concatenates rollouts, and copies all their tensors.

        Args:
            rollouts: One or more rollouts of the same game, with the same inputs.
        """
        steps, following = [0], []
        for rollout in rollouts:
            start = steps[-1]
            following.append(rollout.following + start * (rollout.following != END))
            steps += [start + step for step in rollout.steps[1:]]
        plain = ("actions", "chances", "values", "rewards", "playing")
        columns = {name: torch.cat([getattr(r, name) for r in rollouts]) for name in plain}
        hidden = {k: torch.cat([r.privileged[k] for r in rollouts]) for k in rollouts[0].privileged}
        return cls(
            Batch.join([rollout.batch for rollout in rollouts]),
            following=torch.cat(following),
            steps=steps,
            privileged=Privileged(hidden),
            **columns,
        )

    def privileged_at(self, decisions: Tensor) -> dict[str, Tensor]:
        """`privileged` for some of the decisions.

        Args:
            decisions: [decision] The indices to take.
        """
        return Privileged({k: v.index_select(0, decisions) for k, v in self.privileged.items()})

    def advantages(self, discount: float, gae_lambda: float) -> Tensor:
        """[decision] Generalised advantage estimates (GAE; Schulman et al. 2016).

        They are computed along each seat's own decisions.

        Args:
            discount: The discount factor (gamma) from one decision of a seat to its next.
            gae_lambda: 0 gives one-step TD errors, and 1 gives the return less the value.
        """
        waiting = [fetch(column) for column in (self.following, self.values, self.rewards)]
        following, values, rewards = (wait() for wait in waiting)
        values = np.append(values, 0)  # END reads the extra entry
        # Start from the TD errors, and add each successor's advantage, last step first.
        result = np.append(rewards + discount * values[following] - values[:-1], 0)
        for start, stop in reversed(list(pairwise(self.steps))):
            result[start:stop] += discount * gae_lambda * result[following[start:stop]]
        return send([result[:-1].astype(np.float32)], self.values.device)[0]


def privileged_inputs(tables: Tables, rows: Ints, names: Sequence[str]) -> dict[str, Ints]:
    """The named inputs for the decisions that are due at the tables `rows`."""
    if not names:
        return {}
    truth, players, inputs = tables.privileged(rows), tables.rules.players, {}
    seats = (tables.seat[rows, None] + np.arange(players)) % players
    clockwise = np.arange(len(rows))[:, None], seats
    for name in names:
        if name == "canonical_hands":
            values = np.take_along_axis(truth.hands, card_order(tables.view(rows))[:, None], 2)
        else:
            values = getattr(truth, name)
        inputs[name] = np.full((len(rows), MAX_PLAYERS, *values.shape[2:]), PRIVILEGED[name], "i1")
        inputs[name][:, :players] = values[clockwise]
    return inputs
