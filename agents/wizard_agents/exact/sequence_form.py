"""A round's information states and what each choice in them earns, and the best responses.

This is the sequence form of von Stengel (1996), "Efficient Computation of Behavior Strategies".
With perfect recall, a seat's last choice (an information state and an action) stands for the
whole *sequence* of its choices. Payoffs are summed by sequence, so memory grows with the number
of information states, and not with the far larger number of nodes.
"""

from typing import NamedTuple

import numpy as np

from wizard_env.support.arrays import Array, Bools, Floats, Ints

_STATE = [
    ("key", np.uint64),  # the hash of its observation
    ("seat", np.int8),
    ("depth", np.int8),  # the moves before it
    ("parent", np.int32),  # the seat's sequence before it
    ("first", np.int32),  # the sequence of its first legal action; the others follow
    ("width", np.int8),  # the number of its legal actions
    ("probability", np.float64),  # that it arises when all seats play the policy
]
_SEQUENCE = [
    ("action", np.int8),
    ("reach", np.float64),  # the product of the policy's probabilities for the seat's own choices
    # The seat's payoff at the leaves that follow without another choice of its own, each times
    # the probability that chance and the other seats play towards it.
    ("payoff", np.float64),
]


class Responses(NamedTuple):
    """Each seat's best response to the policy in the other seats."""

    policy_values: Floats  # [seat] the expected payoff when all play the policy
    values: Floats  # [seat] the expected payoff of the best response
    actions: Ints  # [state] its action
    gains: Floats  # [state] what the policy loses there. A seat's sum is all that it can gain.


class SequenceForm:
    """The information states with a real choice, numbered as they are met, and their sequences.

    Sequence s is the empty one of seat s.

    Args:
        players: The number of seats.
        longest: The most entries in a history.
    """

    def __init__(self, players: int, longest: int) -> None:
        self._players, self._numbers = players, dict[int, int]()
        # A state keeps one history that leads to it, from which its view can be made again.
        self._states = _Rows(np.dtype([*_STATE, ("history", np.int8, longest)], align=True))
        self._sequences = _Rows(np.dtype(_SEQUENCE, align=True))
        self._sequences.add(players)["reach"] = 1

    @property
    def states(self) -> Array:
        """[state] records with the fields of `_STATE`, and a `history`."""
        return self._states.used

    @property
    def sequences(self) -> Array:
        """[sequence] records with the fields of `_SEQUENCE`."""
        return self._sequences.used

    def number(self, keys: Array) -> tuple[Ints, Ints]:
        """The `[node]` numbers of these keys' states, and a node for each new state, to `add`."""
        distinct, nodes, inverse = np.unique(keys, return_index=True, return_inverse=True)
        known, numbers = len(self._numbers), self._numbers
        found = np.array([numbers.setdefault(key, len(numbers)) for key in distinct.tolist()])
        return found[inverse], nodes[found >= known]

    def add(self, legal: Bools, probs: Floats, **fields: Array) -> None:
        """Enters the new states, with their `[state, action]` masks and policy."""
        states, (rows, actions) = self._states.add(len(legal)), legal.nonzero()
        for name, values in fields.items():
            states[name] = values
        states["width"] = widths = legal.sum(1)
        states["first"] = len(self.sequences) + widths.cumsum() - widths
        reach = self.sequences["reach"][states["parent"]]
        sequences = self._sequences.add(len(rows))
        sequences["action"], sequences["reach"] = actions, reach[rows] * probs[rows, actions]

    def best_responses(self) -> Responses:
        """Chooses the best action in each state, from the last moves back to the first."""
        states, sequences = self.states, self.sequences
        # [sequence] its payoff, and all that follows it under the best response or the policy
        best, usual = sequences["payoff"].copy(), sequences["payoff"] * sequences["reach"]
        actions, gains = np.zeros(len(states), np.int8), np.zeros(len(states))
        for depth in np.unique(states["depth"])[::-1]:
            (rows,) = (states["depth"] == depth).nonzero()
            first, width, parent = (states[name][rows] for name in ("first", "width", "parent"))
            offsets = np.arange(width.max())
            real = offsets < width[:, None]
            choices = first[:, None] + offsets * real  # [state, offset] padded with the first
            values = best[choices]
            highest = values.max(1)
            actions[rows] = sequences["action"][first + values.argmax(1)]
            gains[rows] = (sequences["reach"][choices] * (highest[:, None] - values) * real).sum(1)
            np.add.at(best, parent, highest)
            np.add.at(usual, parent, (usual[choices] * real).sum(1))
        return Responses(usual[: self._players], best[: self._players], actions, gains)


class _Rows:
    """An array of records that grows at its end."""

    def __init__(self, dtype: np.dtype[np.void]) -> None:
        self._room = np.zeros(0, dtype)
        self.used = self._room

    def add(self, count: int) -> Array:
        """[count] new records of zeros, to be filled in."""
        start = len(self.used)
        if start + count > len(self._room):
            self._room = np.zeros(2 * (start + count), self._room.dtype)
            self._room[:start] = self.used
        self.used = self._room[: start + count]
        return self.used[start:]
