"""Playing episodes, and keeping each learning seat's decisions with what followed them.

A GPU works in the background. So the tables can come in several parts, and while the network
decides at one part, the CPU steps and encodes another.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.kernels import sample
from wizard_agents.neural.transfer import fetch, send
from wizard_agents.seating import OPEN, Seating
from wizard_env import Tables, WizardError
from wizard_env.cards import is_card_play
from wizard_env.support.arrays import Array, Floats, Ints
from wizard_train.rollouts.privileged import privileged_inputs
from wizard_train.rollouts.rollout import END, Privileged, Rollout
from wizard_train.rollouts.storage import BatchStore

# A behaviour policy gives [decision, action] probabilities and [decision] values.
Explore = Callable[[Batch], tuple[Tensor, Tensor]]
# A reward function turns a finished round's [table, seat] points into [table, seat] rewards.
RewardFunction = Callable[[Ints, Tables], Floats]


@dataclass(frozen=True)
class Actor:
    """How the learner takes part in the episodes."""

    explore: Explore
    device: torch.device
    """Where its network runs, and where the rollout's tensors are put."""
    inputs: Inputs = Inputs()  # noqa: RUF009 (it is frozen)
    """What its network reads."""
    privileged: Sequence[str] = ()
    """What is kept for learning, beside that."""
    partner: tuple[int, bool] | None = None
    """If it makes only some of its seats' decisions: the index in the seating of the agent that
    makes the rest, and whether that agent plays the cards (or else bids)."""


def collect(
    parts: Sequence[tuple[Tables, Seating]], actor: Actor, reward_function: RewardFunction
) -> Rollout:
    """Plays the tables to their end, and returns the decisions of the learner's seats.

    Args:
        parts: The episodes to play, each with its other agents. The learner has the open seats.
        actor: The learner.
        reward_function: Gives the rewards whenever a round ends.
    """
    trajectories = _Trajectories(sum(_most_decisions(tables) for tables, _ in parts))
    waiting = deque(_play(*part, actor, reward_function, trajectories) for part in parts)
    while waiting:
        if next(part := waiting.popleft(), None):
            waiting.append(part)
    return trajectories.rollout(actor.device)


def _most_decisions(tables: Tables) -> int:
    """About how many decisions the rounds in progress can have: each seat's bid and cards."""
    return int((tables.cards_left + tables.rules.players).sum())


def _play(
    tables: Tables,
    seating: Seating,
    actor: Actor,
    reward_function: RewardFunction,
    kept: "_Trajectories",
) -> Iterator[bool]:
    """Plays one part. It yields True whenever it waits for the network."""
    latest = np.full(seating.seats.shape, END)  # [table, seat] the last decision
    while not (done := tables.done).all():
        movers, playing = seating.movers(tables), is_card_play(tables.phase)
        if partner := actor.partner:
            movers[(movers == OPEN) & ~done & (playing == partner[1])] = partner[0]
        actions = seating.actions(tables, movers)

        (rows,) = ((movers == OPEN) & ~done).nonzero()
        forced = tables.forced(rows)
        actions[rows], rows = forced, rows[forced < 0]
        if rows.size:
            view = tables.view(rows)
            batch = Batch.of(view, actor.device, actor.inputs)
            with torch.no_grad():
                probs, values = actor.explore(batch)
            arrived = fetch(probs.float())
            hidden = privileged_inputs(tables, rows, actor.privileged)
            yield True
            actions[rows], chances = sample(arrived(), tables.noise(rows))
            columns = actions[rows], chances, playing[rows], latest[rows, view.seat]
            latest[rows, view.seat] = kept.add(batch, values, columns, hidden)

        rounds, paid = tables.rounds_played, seating.advance(tables, actions)
        if (ended := (tables.rounds_played > rounds).nonzero()[0]).size:
            kept.pay(latest[ended].ravel(), reward_function(paid, tables)[ended].ravel())


class _Trajectories:
    """The decisions so far, step by step."""

    def __init__(self, expected: int) -> None:
        self._batches, self._steps = BatchStore(expected), [0]
        self._values: list[Tensor] = []
        self._columns: list[tuple[Array, ...]] = []
        self._hidden: dict[str, list[Ints]] = defaultdict(list)
        self._payments: list[tuple[Ints, Floats]] = []

    def add(
        self, batch: Batch, values: Tensor, columns: tuple[Array, ...], hidden: dict[str, Ints]
    ) -> Ints:
        """Keeps a step's decisions, and returns their [decision] indices in the rollout.

        `columns` are the actions, their probabilities, whether each is a card, and the index of
        the same seat's previous decision.
        """
        if not (columns[1] > 0).all():
            raise WizardError("the network's output is not finite; try a lower learning rate")
        self._batches.add(batch)
        self._values.append(values)
        self._columns.append(columns)
        for name, array in hidden.items():
            self._hidden[name].append(array)
        self._steps.append(self._steps[-1] + len(values))
        return np.arange(*self._steps[-2:])

    def pay(self, decisions: Ints, rewards: Floats) -> None:
        """Credits the rewards to these decisions, of which any may be `END`."""
        self._payments.append((decisions, rewards))

    def rollout(self, device: torch.device) -> Rollout:
        if not (count := self._steps[-1]):
            raise WizardError(
                "the learner had no choice to make; use more episodes or larger hands"
            )
        taken, probs, played, previous = map(np.concatenate, zip(*self._columns, strict=True))
        # Entries for END land in an extra last place.
        successors, earned = np.full(count + 1, END), np.zeros(count + 1, np.float32)
        successors[previous] = np.arange(count)
        for decisions, amounts in self._payments:
            earned[decisions] += amounts
        arrays = [taken, probs, earned[:-1], successors[:-1], played]
        arrays += map(np.concatenate, self._hidden.values())
        actions, chances, rewards, following, playing, *hidden = send(arrays, device)
        return Rollout(
            self._batches.joined(),
            actions,
            chances,
            torch.cat(self._values),
            rewards,
            following,
            playing,
            self._steps,
            Privileged(zip(self._hidden, hidden, strict=True)),
        )
