"""A network with a memory: a GRU reads the round's bids and cards in the order of play.

wizard train examples/training/history_gru.toml --out runs/gru
wizard match "runs/gru(trust_code=true)" rule
"""

from typing import Any

import torch
from torch import Tensor, nn

from wizard_train import Batch, Network


class Gru(Network):
    """Adds the GRU's last state to what the built-in trunk makes of the canonical features.

    Args:
        hidden: Units in the GRU.
        **usual: The arguments of `Network`, which the trainer supplies.
    """

    inputs = ("features", "history")

    def __init__(self, hidden: int = 32, **usual: Any) -> None:
        super().__init__(**usual)
        # The history is padded with -1, so each embedding has one more entry, at index 0.
        self.seats = nn.Embedding(1 + 6, hidden)
        self.moves = nn.Embedding(1 + len(self.rules.action_names), hidden)
        self.cell = nn.GRUCell(hidden, hidden)
        self.merge = nn.Linear(hidden, self.width)

    def encode(self, batch: Batch) -> Tensor:
        return super().encode(batch) + self.merge(self.remember(batch.inputs["history"]))

    def remember(self, history: Tensor) -> Tensor:
        """[decision, hidden] The GRU's state at the end of each [move, 2] history."""
        # Most histories are short. With the longest first, each step can leave out the finished.
        lengths, order = (history[..., 0] >= 0).sum(1).sort(descending=True, stable=True)
        seats, moves = (history[order].long() + 1).unbind(2)
        state, finished = self.merge.weight.new_zeros(len(history), self.cell.hidden_size), []
        for step in range(int(lengths[0])):
            running = int((lengths > step).sum())
            state, done = state.split([running, len(state) - running])
            finished.append(done)
            move = self.seats(seats[:running, step]) + self.moves(moves[:running, step])
            state = self.cell(move, state)
        return torch.cat([state, *reversed(finished)])[order.argsort()]
