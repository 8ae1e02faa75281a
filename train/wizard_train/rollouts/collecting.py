"""Playing episodes, and keeping each learning seat's decisions with what followed them.

A GPU works in the background. So the tables can come in several parts, and while the network
decides at one part, the CPU steps and encodes another.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from wizard_agents.features.inputs import Inputs
from wizard_agents.neural.batch import Batch, check_same_shape
from wizard_agents.neural.fast.loops import sample
from wizard_agents.neural.runtime import fetch, send
from wizard_agents.seating import OPEN, Seating
from wizard_env import Tables, WizardError
from wizard_env.cards import is_card_play
from wizard_env.support.arrays import Array, Floats, Ints
from wizard_train.learners.rollout import END, Privileged, Rollout, privileged_inputs


@dataclass
class Collector:
    """Collects one rollout.

    Attributes:
        explore: The behaviour policy, as `Learner.explore`.
        rewards: Turns a finished round's [table, seat] points into [table, seat] rewards.
        device: Where the network runs, and where the rollout's tensors are put.
        inputs: What the network reads.
        privileged: The hidden information that is kept for learning.
        partner: If the learner makes only some of its seats' decisions: the index in the seating
            of the agent that makes the rest, and whether that agent plays the cards (or else bids).
    """

    explore: Callable[[Batch], tuple[Tensor, Tensor]]
    rewards: Callable[[Ints, Tables], Floats]
    device: torch.device
    inputs: Inputs = Inputs()  # noqa: RUF009 (it is frozen)
    privileged: Sequence[str] = ()
    partner: tuple[int, bool] | None = None

    def collect(self, parts: Sequence[tuple[Tables, Seating]]) -> Rollout:
        """Plays the tables to their end. The learner has the open seats."""
        # The rounds in progress have about this many decisions: each seat's bid and cards.
        expected = sum(int((tables.cards_left + tables.rules.players).sum()) for tables, _ in parts)
        self._batches, self._steps = _BatchStore(expected), [0]
        self._values: list[Tensor] = []
        self._columns: list[tuple[Array, ...]] = []
        self._payments: list[tuple[Ints, Floats]] = []
        waiting = deque(self._play(*part) for part in parts)
        while waiting:
            if next(part := waiting.popleft(), None):
                waiting.append(part)
        return self._rollout()

    def _play(self, tables: Tables, seating: Seating) -> Iterator[bool]:
        """Plays one part. It yields True whenever it waits for the network."""
        latest = np.full(seating.seats.shape, END)  # [table, seat] the index of its last decision
        while not (done := tables.done).all():
            movers, playing = seating.movers(tables), is_card_play(tables.phase)
            if partner := self.partner:
                movers[(movers == OPEN) & ~done & (playing == partner[1])] = partner[0]
            actions = seating.actions(tables, movers)

            (rows,) = ((movers == OPEN) & ~done).nonzero()
            forced = tables.forced(rows)
            actions[rows], rows = forced, rows[forced < 0]
            if rows.size:
                view = tables.view(rows)
                batch = Batch.of(view, self.device, self.inputs)
                with torch.no_grad():
                    probs, values = self.explore(batch)
                arrived = fetch(probs.float())
                hidden = privileged_inputs(tables, rows, self.privileged).values()
                yield True
                actions[rows], chances = sample(arrived(), tables.noise(rows))
                if not (chances > 0).all():
                    raise WizardError(
                        "the network's output is not finite; try a lower learning rate"
                    )
                previous = latest[rows, view.seat]
                self._columns.append((actions[rows], chances, playing[rows], previous, *hidden))
                self._batches.add(batch, self._steps[-1])
                self._values.append(values)
                self._steps.append(self._steps[-1] + len(rows))
                latest[rows, view.seat] = np.arange(*self._steps[-2:])

            rounds, paid = tables.rounds_played, seating.advance(tables, actions)
            if (ended := (tables.rounds_played > rounds).nonzero()[0]).size:
                self._payments.append((latest[ended], self.rewards(paid, tables)[ended]))

    def _rollout(self) -> Rollout:
        if not (count := self._steps[-1]):
            raise WizardError("the learner had no choice; use more episodes or larger hands")
        columns = map(np.concatenate, zip(*self._columns, strict=True))
        taken, probs, played, previous, *known = columns
        # Entries for END land in an extra last place.
        successors, earned = np.full(count + 1, END), np.zeros(count + 1, np.float32)
        successors[previous] = np.arange(count)
        for decisions, amounts in self._payments:
            earned[decisions] += amounts
        arrays = [taken, probs, earned[:-1], successors[:-1], played, *known]
        actions, chances, rewards, following, playing, *hidden = send(arrays, self.device)
        batch, values = self._batches.joined(), torch.cat(self._values)
        privileged = Privileged(zip(dict.fromkeys(self.privileged), hidden, strict=True))
        return Rollout(
            batch, actions, chances, values, rewards, following, playing, self._steps, privileged
        )


class _BatchStore:
    """Joins batches as they come, so that a rollout's features are held only once."""

    def __init__(self, expected: int) -> None:
        self._expected = expected  # about how many decisions will come
        self._columns: list[tuple[Tensor, int]] = []  # each one's memory, and the rows in use

    def add(self, batch: Batch, start: int) -> None:
        """Appends a batch, whose first decision has the index `start`."""
        if not start:
            self._width, self._inputs = batch.width, list(batch.inputs)
        names = "table", "choices", "rows", "actions", *self._inputs
        new = [batch.table, batch.choices, batch.rows + start, batch.actions]
        new += [batch.inputs[name] for name in self._inputs]
        if not start:
            # Memory that is never written to costs nothing on a CPU. A GPU commits it at once.
            scale = max(self._expected / len(batch.table), 1) if batch.table.is_cpu else 1
            self._columns = [(_empty(int(scale * len(values)), values), 0) for values in new]
        for index, (name, values) in enumerate(zip(names, new, strict=True)):
            memory, used = self._columns[index]
            check_same_shape(name, [memory, values])
            if (end := used + len(values)) > len(memory):
                full, memory = memory, _empty(2 * end, values)
                memory[:used] = full[:used]
            memory[used:end] = values
            self._columns[index] = memory, end

    def joined(self) -> Batch:
        table, choices, rows, actions, *more = (memory[:used] for memory, used in self._columns)
        inputs = dict(zip(self._inputs, more, strict=True))
        return Batch(table, choices, rows, actions, self._width, inputs)


def _empty(rows: int, like: Tensor) -> Tensor:
    shape = rows, *like.shape[1:]
    if not like.is_cpu:
        return like.new_empty(shape)
    # Numpy asks the system for huge pages, which are much quicker to fill for the first time.
    return torch.from_numpy(np.empty(shape, like.numpy().dtype))
