"""Playing episodes, and keeping each learning seat's decisions with what followed them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from wizard_agents.neural.batch import Batch
from wizard_agents.seating import OPEN, Seating
from wizard_env import Tables, WizardError
from wizard_env.cards import is_card_play
from wizard_env.support.arrays import Floats, Ints

END = -1  # in `following`: the seat's episode ended first

Explore = Callable[[Batch], tuple[Tensor, Tensor]]  # [decision, action] chances, [decision] values
Pay = Callable[[Ints, Tables], Floats]  # a round's [table, seat] points -> rewards


@dataclass
class Rollout:
    """Real choices only: forced moves never reach the network."""

    batch: Batch
    actions: Tensor  # [decision]
    chances: Tensor  # [decision] with which the action was taken
    values: Tensor  # [decision] as estimated then
    rewards: Tensor  # [decision] all that the seat was paid until its next decision
    following: Tensor  # [decision] that next decision, or END
    playing: Tensor  # [decision] a card, not a bid or trump
    steps: list[int]  # where each step's decisions start, and where the last ones end

    def __len__(self) -> int:
        return len(self.actions)

    def advantages(self, discount: float, gae_lambda: float) -> Tensor:
        """[decision] generalised advantage estimates, along each seat's own decisions."""
        following = self.following.cpu().numpy()
        values = np.append(self.values.cpu().numpy(), 0)  # END reads the extra entry
        result = np.append(
            self.rewards.cpu().numpy() + discount * values[following] - values[:-1], 0
        )
        for start, stop in reversed(list(pairwise(self.steps))):
            result[start:stop] += discount * gae_lambda * result[following[start:stop]]
        return torch.as_tensor(result[:-1], dtype=torch.float32, device=self.values.device)


def collect(
    tables: Tables,
    seating: Seating,
    explore: Explore,
    pay: Pay,
    device: torch.device,
    partner: tuple[int, bool] | None = None,
) -> Rollout:
    """Plays `tables` to their end; the learner has the open seats.

    `partner` is an agent of `seating` that decides for them too, and whether it plays the cards
    (or else bids).
    """
    latest = np.full(seating.seats.shape, END)  # [table, seat] the last decision
    batches, columns, links, payments, steps = [], [], [], [], [0]
    while not (done := tables.done).all():
        movers, playing = seating.movers(tables), is_card_play(tables.phase)
        if partner:
            movers[(movers == OPEN) & ~done & (playing == partner[1])] = partner[0]
        actions = seating.actions(tables, movers)

        (rows,) = ((movers == OPEN) & ~done).nonzero()
        legal = tables.mask().take(rows, axis=0)
        actions[rows] = legal.argmax(1)
        rows = rows[legal.sum(1, dtype=np.int8) > 1]
        if rows.size:
            view = tables.view(rows)
            batch = Batch.of(view, device)
            with torch.no_grad():
                chances, values = explore(batch)
            chosen = sample(chances, torch.from_numpy(tables.noise()[rows]).to(device))
            actions[rows] = chosen.cpu().numpy()
            batches.append(batch)
            chance = chances.gather(1, chosen[:, None])[:, 0]
            columns.append((chosen, chance, values, torch.from_numpy(playing[rows]).to(device)))
            numbers = steps[-1] + np.arange(len(rows))
            links.append((latest[rows, view.seat], numbers))
            latest[rows, view.seat] = numbers
            steps.append(steps[-1] + len(rows))

        rounds, paid = tables.rounds_played, tables.step(actions)
        if (ended := (tables.rounds_played > rounds).nonzero()[0]).size:
            payments.append((latest[ended].ravel(), pay(paid, tables)[ended].ravel()))

    if not batches:
        raise WizardError("the learner had no choice to make; use more episodes or larger hands")
    # Entries for END land in an extra last place.
    following, rewards = np.full(steps[-1] + 1, END), np.zeros(steps[-1] + 1, np.float32)
    for earlier, later in links:
        following[earlier] = later
    for decisions, amounts in payments:
        rewards[decisions] += amounts
    taken, chance, value, played = map(torch.cat, zip(*columns, strict=True))
    earned, successors = (torch.from_numpy(a[:-1]).to(device) for a in (rewards, following))
    return Rollout(Batch.join(batches), taken, chance, value, earned, successors, played, steps)


def sample(chances: Tensor, noise: Tensor) -> Tensor:
    """[decision] actions drawn by `noise`. One with chance 0 is never drawn."""
    running = chances.cumsum(1, dtype=torch.float64)
    if not running[:, -1].isfinite().all():
        raise WizardError("the network's output is not finite; try a lower learning rate")
    # The mask guards against a parallel sum whose rounding is not monotonic.
    return ((running > noise[:, None] * running[:, -1:]) & (chances > 0)).byte().argmax(1)
