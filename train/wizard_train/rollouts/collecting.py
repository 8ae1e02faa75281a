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

# A behaviour policy gives [decision, action] probabilities and [decision] values.
Explore = Callable[[Batch], tuple[Tensor, Tensor]]
# A reward function turns a finished round's [table, seat] points into [table, seat] rewards.
RewardFunction = Callable[[Ints, Tables], Floats]


@dataclass
class Rollout:
    """The learner's decisions in one update's episodes, in the order in which they were made.

    Turns with only one legal action are left out. The decisions of all tables and seats are
    interleaved, and `following` links those of one seat into its trajectory.

    Args:
        batch: The features of the decisions.
        actions: [decision] The action that was taken.
        chances: [decision] The probability that the behaviour policy gave that action.
        values: [decision] The value that was estimated at the time.
        rewards: [decision] The sum of the seat's rewards until its next decision.
        following: [decision] The index of that next decision, or -1 if the episode ended first.
        playing: [decision] Whether a card was played, as opposed to a bid or naming trump.
        steps: The index at which each environment step's decisions start, and then their total.
    """

    batch: Batch
    actions: Tensor
    chances: Tensor
    values: Tensor
    rewards: Tensor
    following: Tensor
    playing: Tensor
    steps: list[int]

    def __len__(self) -> int:
        return len(self.actions)

    def advantages(self, discount: float, gae_lambda: float) -> Tensor:
        """[decision] Generalised advantage estimates (GAE; Schulman et al. 2016).

        They are computed along each seat's own decisions.

        Args:
            discount: The discount factor (gamma) from one decision of a seat to its next.
            gae_lambda: 0 gives one-step TD errors, and 1 gives the return less the value.
        """
        following = self.following.cpu().numpy()
        values = np.append(self.values.cpu().numpy(), 0)  # END reads the extra entry
        # Start from the TD errors, and add each successor's advantage, last step first.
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
    reward_function: RewardFunction,
    device: torch.device,
    partner: tuple[int, bool] | None = None,
) -> Rollout:
    """Plays `tables` to their end, and returns the decisions of the learner's seats.

    Args:
        tables: The episodes to play.
        seating: The other agents and their seats. The learner has the open seats.
        explore: The learner's behaviour policy.
        reward_function: Gives the rewards whenever a round ends.
        device: Where the rollout's tensors are put.
        partner: If the learner makes only some of its seats' decisions: the index in `seating` of
            the agent that makes the rest, and whether that agent plays the cards (or else bids).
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
                probs, values = explore(batch)
            chosen = sample(probs, torch.from_numpy(tables.noise()[rows]).to(device))
            actions[rows] = chosen.cpu().numpy()
            batches.append(batch)
            prob = probs.gather(1, chosen[:, None])[:, 0]
            columns.append((chosen, prob, values, torch.from_numpy(playing[rows]).to(device)))
            numbers = steps[-1] + np.arange(len(rows))
            links.append((latest[rows, view.seat], numbers))
            latest[rows, view.seat] = numbers
            steps.append(steps[-1] + len(rows))

        rounds, paid = tables.rounds_played, seating.advance(tables, actions)
        if (ended := (tables.rounds_played > rounds).nonzero()[0]).size:
            payments.append((latest[ended].ravel(), reward_function(paid, tables)[ended].ravel()))

    if not batches:
        raise WizardError("the learner had no choice to make; use more episodes or larger hands")
    # Entries for END land in an extra last place.
    following, rewards = np.full(steps[-1] + 1, END), np.zeros(steps[-1] + 1, np.float32)
    for earlier, later in links:
        following[earlier] = later
    for decisions, amounts in payments:
        rewards[decisions] += amounts
    taken, prob, value, played = map(torch.cat, zip(*columns, strict=True))
    earned, successors = (torch.from_numpy(a[:-1]).to(device) for a in (rewards, following))
    return Rollout(Batch.join(batches), taken, prob, value, earned, successors, played, steps)


def sample(probs: Tensor, noise: Tensor) -> Tensor:
    """[decision] Actions drawn by uniform `noise`. One with probability 0 is never drawn."""
    running = probs.cumsum(1, dtype=torch.float64)
    if not running[:, -1].isfinite().all():
        raise WizardError("the network's output is not finite; try a lower learning rate")
    # The mask guards against a parallel sum whose rounding is not monotonic.
    return ((running > noise[:, None] * running[:, -1:]) & (probs > 0)).byte().argmax(1)
