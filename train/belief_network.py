"""Trains the shipped belief network, to say who holds each card that a seat has not seen.

python train/belief_network.py OUT.safetensors
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wizard_agents import load
from wizard_agents.beliefs.network import BeliefNetwork
from wizard_agents.neural.runtime import freed_memory_kept
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables, View
from wizard_env.determinization import unknowns
from wizard_env.support.arrays import Ints

# The first holds all seats of half the tables. At a quarter, one of them that is drawn by these
# shares does, and at the rest each seat is drawn on its own.
PLAYERS = {
    "champion-v2": 0.2,
    "champion-v2(temperature=2)": 0.08,
    "champion-v1": 0.07,
    "heuristic-v1": 0.2,
    "random-v1": 0.25,
    "rule-v1": 0.08,
    "naive-v1(careless=0.5, jitter=1)": 0.06,
    "champion-v2+random-v1": 0.03,
    "zero-v1": 0.03,
}
# How many times 512 games are played under each of these rules.
RULES = {
    Rules(): 16,
    Rules(players=3): 3,
    Rules(players=5): 3,
    Rules(players=6): 3,
    Rules(dealer_bid="no_even_sum"): 1,
    Rules(bids="hidden"): 1,
    Rules(bids="delayed", turned_wizard="no_trump"): 1,
    Rules(players=3, bids="delayed"): 1,
    Rules(players=5, dealer_bid="championship", schedule="tournament"): 1,
    Rules(players=6, bids="hidden", clairvoyance=True): 1,
    Rules(schedule="maximus"): 1,
}
KEPT = 0.35  # of the positions, since those of one round have much the same answers
WITHOUT_SCORES = 0.2  # of the minibatches, as in typed positions and single rounds
STEPS, MINIBATCH, LEARNING_RATE = 14_000, 128, 4e-3
FITS = 5  # steps of iterative proportional fitting


def positions(rules: Rules, games: int, random: np.random.Generator) -> tuple[View, Ints]:
    """Views from new games, and the `[table, seat, card]` copies in the hands."""
    seats = random.choice(len(PLAYERS), (games, rules.players), p=list(PLAYERS.values()))
    kinds = random.random((games, 1))
    seats = np.select([kinds < 0.5, kinds < 0.75], [0, seats[:, :1]], seats)
    tables = Tables(games, rules, int(random.integers(1 << 60)), stream="beliefs")
    seating, views, hands = Seating(list(map(load, PLAYERS)), seats), [], []
    while not tables.done.all():
        kept = ~tables.done & (tables.cards_left > rules.players) & (random.random(games) < KEPT)
        if kept.any():
            views.append(tables.view(kept))
            hands.append(tables.privileged(kept).hands)
        seating.step(tables)
    return View.join(views), np.concatenate(hands)


def loss_of(network: BeliefNetwork, view: View, hands: Ints) -> Tensor:
    """The cross-entropy of who holds each unseen card, once the odds are fitted to the view."""
    allowed = unknowns(view).allowed
    held, unseen = hands * allowed, torch.as_tensor(view.unseen[:, None], dtype=torch.float32)
    truth = torch.as_tensor(np.concatenate([held, (view.unseen - held.sum(1))[:, None]], 1)).float()
    sizes = truth.sum(-1, keepdim=True)
    odds = network(view).exp() * torch.as_tensor(allowed)
    copies = torch.cat([odds, torch.ones_like(unseen)], 1) * unseen
    for _ in range(FITS):
        copies = copies * (sizes / (copies.sum(2, keepdim=True) + 1e-9))
        copies = copies * (unseen / (copies.sum(1, keepdim=True) + 1e-9))
    return -(truth * (copies + 1e-9).log()).sum() / len(view)


def main(out: Path) -> None:
    random = np.random.default_rng(0)
    data = [positions(rules, 512 * batches, random) for rules, batches in RULES.items()]
    sizes = np.array([len(view) for view, _ in data])
    torch.manual_seed(0)
    network = BeliefNetwork()
    layers = [weights for weights in network.parameters() if weights is not network.events]
    groups: list[dict[str, Any]] = [
        {"params": layers},
        {"params": [network.events], "weight_decay": 0.02},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    rates = [LEARNING_RATE, 2 * LEARNING_RATE]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rates, STEPS, pct_start=0.03, anneal_strategy="linear", cycle_momentum=False
    )
    for _ in range(STEPS):
        views, hands = data[random.choice(len(data), p=sizes / sizes.sum())]
        rows = random.integers(len(views), size=MINIBATCH)
        view = views.select(rows)
        if random.random() < WITHOUT_SCORES:
            view = view.without_scores()
        optimizer.zero_grad()
        loss_of(network, view, hands[rows]).backward()
        torch.nn.utils.clip_grad_norm_(layers, 3)
        optimizer.step()
        schedule.step()
    network.save(out)


if __name__ == "__main__":
    with freed_memory_kept():
        main(Path(sys.argv[1]))
