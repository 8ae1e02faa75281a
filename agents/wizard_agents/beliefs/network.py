"""The belief network, which scores each pair of an opponent and a card from their evidence."""

import json
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from wizard_agents.beliefs.evidence import CARD_FEATURES, KINDS, SAME_SUIT, SEAT_FEATURES, evidence
from wizard_agents.compiling import compiled
from wizard_agents.neural.agent import inference
from wizard_agents.neural.weights import fill, read_tensors
from wizard_env import View
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.files import write_whole

FORMAT, VERSION = "wizard-beliefs", 1
_TABLES_AT_ONCE = 64  # More would not fit the CPU's caches.
_EVENT, _WIDTH, _SEAT = 16, 32, 96  # the units for an event, for a pair and for a whole hand
_LIMIT = 12


class BeliefNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.events = nn.Parameter(torch.zeros(KINDS, _EVENT))
        self.from_events = nn.Linear(_EVENT, _WIDTH, bias=False)
        self.from_card = nn.Linear(CARD_FEATURES, _WIDTH, bias=False)
        self.from_seat = nn.Linear(SEAT_FEATURES, _WIDTH)
        self.seat = nn.Sequential(
            nn.Linear(SEAT_FEATURES + 2 * _WIDTH, _SEAT),
            nn.ReLU(),
            nn.Linear(_SEAT, _SEAT),
            nn.ReLU(),
            nn.Linear(_SEAT, 2 * _WIDTH),
        )
        self.from_suit = nn.Linear(_WIDTH, _WIDTH, bias=False)
        self.from_pair = nn.Linear(_WIDTH, _WIDTH, bias=False)

    @classmethod
    def load(cls, path: Path) -> Self:
        """It runs in float64, so that worlds do not depend on how a batch's sums are rounded."""
        with torch.random.fork_rng([]):
            network = cls()
        fill(network, read_tensors(path, FORMAT, VERSION)[0])
        return network.double()

    def save(self, path: Path) -> None:
        tensors = {name: value.half() for name, value in self.state_dict().items()}
        header = json.dumps({"format": FORMAT, "version": VERSION})
        write_whole(path, safetensors.torch.save(tensors, {"wizard": header}))

    def odds(self, view: View) -> Floats:
        """[table, seat, card] the factors by which it corrects plain counting."""
        parts = np.split(np.arange(len(view)), range(_TABLES_AT_ONCE, len(view), _TABLES_AT_ONCE))
        with inference(self):
            return torch.cat([self(view.select(rows)) for rows in parts]).exp().numpy()

    def forward(self, view: View) -> Tensor:
        """[table, seat, card] the logarithms of the `odds`."""
        found = evidence(view)
        cards, seats, possible, played, suits = (
            torch.as_tensor(it, dtype=self.events.dtype) for it in (*found[:4], SAME_SUIT)
        )
        events = _SumOfEvents.apply(self.events, found.pairs, found.kinds, possible.numel())
        pairs = self.from_events(events.view(*possible.shape, -1)) + self.from_card(cards)
        pairs = pairs.add_(
            self.from_seat(seats).unsqueeze(2)
        ).relu_()  # [table, opponent, card, unit]

        # A hand is one whole: what a seat lacks in one suit, it must hold in another.
        groups = torch.cat([possible.unsqueeze(2) * suits.T, played.unsqueeze(2)], 2)
        by_suit, shown = (groups @ pairs / 4).split(suits.shape[1], 2)
        whole = torch.cat([seats, by_suit.mean(2), shown.squeeze(2)], -1)
        shift, weights = self.seat(whole).unsqueeze(2).split(_WIDTH, -1)
        pairs = (self.from_pair(pairs) + suits @ (self.from_suit(by_suit) + shift)).relu_()
        logits = nn.functional.pad((pairs @ weights.mT).squeeze(-1), (0, 0, 1, 0))
        places = (np.arange(view.rules.players) - view.seat[:, None]) % view.rules.players
        return logits[np.arange(len(view))[:, None], places].clamp(-_LIMIT, _LIMIT)


class _SumOfEvents(torch.autograd.Function):
    """`embedding_bag` with a quicker gradient: torch's sorts all the indices first."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor, pairs: Ints, kinds: Ints, count: int) -> Tensor:
        ctx.pairs, ctx.kinds, sums = pairs, kinds, vectors.new_zeros(count, _EVENT)
        _add(vectors.numpy(force=True), sums.numpy(), pairs, kinds, False)
        return sums

    @staticmethod
    def backward(ctx: Any, for_sums: Tensor) -> tuple[Tensor | None, ...]:
        for_vectors = for_sums.new_zeros(KINDS, _EVENT)
        _add(for_vectors.numpy(), for_sums.contiguous().numpy(), ctx.pairs, ctx.kinds, True)
        return for_vectors, None, None, None


@compiled
def _add(vectors: Floats, sums: Floats, pairs: Ints, kinds: Ints, backward: bool) -> None:
    """Adds each event's `[kind, unit]` vectors to its `[pair, unit]` sum, or the other way."""
    for event, pair in enumerate(pairs):
        for kind in kinds[event]:
            for unit in range(_EVENT):
                if backward:
                    vectors[kind, unit] += sums[pair, unit]
                else:
                    sums[pair, unit] += vectors[kind, unit]
