"""Actors: processes that play the episodes while the run's own process learns.

They play a few updates ahead, so their policy is a little older than the learner's, as in Sample
Factory (Petrenko et al. 2020). Which weights play which batch is fixed, so a run does not depend on
which actor is free first.
"""

import math
import tempfile
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cloudpickle
import numpy as np
import torch
from torch import nn

from wizard_agents.neural.fast.products import one_thread, products_in
from wizard_agents.neural.runtime import Packing, explain_out_of_memory, freed_memory_kept
from wizard_agents.specs import versions
from wizard_agents.workers import start_workers
from wizard_env import WizardError
from wizard_env.support.arrays import Floats
from wizard_train.learners.rollout import Rollout
from wizard_train.rollouts.shared_memory import Message, Receiver, Sender, no_shared_memory
from wizard_train.rollouts.worker import Games, RolloutWorker

# An actor returns a rollout, how the learner did in it, and the games that go on.
_Result = tuple[Message, dict[str, float], Games | None]


class _Task(NamedTuple):
    """One batch of episodes for an actor."""

    folder: Path  # where the run's process has left the set-up and the weights
    number: int
    played_by: int  # the update whose weights play it
    games: Games | None  # the games that it goes on with
    win_rates: Floats  # those of the `Scoreboard`, which its opponents are drawn by


class ActorPool:
    """Hands out batches of episodes, and joins the rollouts that come back.

    Args:
        worker: The run's own worker. It plays nothing, but keeps the games that go on.
        make_worker: Each actor calls this once, to get a worker of its own.
        precision: The number type of the actors' matrix products.
        stack: The actors stop when it closes.
    """

    def __init__(
        self,
        worker: RolloutWorker,
        make_worker: Callable[[], RolloutWorker],
        precision: str,
        stack: ExitStack,
    ) -> None:
        self._worker, config = worker, worker.learner.config
        # Actors play so many updates ahead that each has a batch, even while the learner learns.
        self._ahead = math.ceil(config.actors / config.batches) + 1
        most_out, variants = (self._ahead + 1) * config.batches, len(config.all_variants)
        # A game cannot be in two batches at once, so there may be several sets for each variant.
        self._sets = math.ceil(most_out / variants) * variants
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        set_up = make_worker, precision, most_out, versions.current()
        (self._folder / "set-up").write_bytes(cloudpickle.dumps(set_up))
        try:  # An actor that was replaced would take the rollouts in its memory with it.
            self._executor = start_workers(config.actors, permanent=True)
        except OSError as error:  # Its locks are POSIX semaphores, which Linux keeps in /dev/shm.
            raise no_shared_memory(error) from None
        self._receiver = Receiver()
        stack.callback(self._receiver.close)
        stack.callback(self._executor.shutdown, kill_workers=True)
        self._out: deque[Future[_Result]] = deque()

    def play(self, rng: np.random.Generator) -> tuple[Rollout, dict[str, float]]:
        """The rollout for the learner's next update, and how the learner did in it."""
        worker, update = self._worker, self._worker.learner.update
        updates, batches = worker.learner.config.updates, worker.learner.config.batches
        worker.pool.draw_past(update, rng)
        _write_weights(worker, self._folder / str(update))
        (self._folder / str(update - self._ahead - 1)).unlink(missing_ok=True)
        first, stop = update * batches, min(update + self._ahead + 1, updates) * batches
        win_rates = worker.pool.scoreboard.win_rates.copy()
        try:
            for number in range(first + len(self._out), stop):
                going_on = worker.carried.get(number % self._sets)
                task = _Task(self._folder, number, update, going_on, win_rates)
                self._out.append(self._executor.submit(_play, task))
            results = [self._out.popleft().result() for _ in range(batches)]
        except BrokenExecutor as lost:
            raise WizardError("an actor died, perhaps because it ran out of memory") from lost

        messages, metrics, games = zip(*results, strict=True)
        worker.carried |= {number % self._sets: it for number, it in enumerate(games, first) if it}
        rollout = Rollout.join([self._receiver.open(message) for message in messages])
        if rollout.actions.is_cuda:
            torch.cuda.synchronize()  # The actors may overwrite what has been copied.
        return rollout, {name: float(np.mean([m[name] for m in metrics])) for name in metrics[0]}


def _networks(worker: RolloutWorker) -> nn.Module:
    """The networks whose weights an actor needs anew for each update."""
    past = [] if worker.pool.snapshots is None else [worker.pool.past.network]
    return nn.ModuleList([worker.learner.network, *past])


def _write_weights(worker: RolloutWorker, path: Path) -> None:
    """They leave a GPU in one piece, because each crossing waits for the other processes."""
    weights = list(_networks(worker).state_dict().values())
    packing = Packing.of(weights)
    packing.fill(buffer := weights[0].new_empty(packing.size, dtype=torch.uint8), weights)
    buffer.cpu().numpy().tofile(path)


def _read_weights(worker: RolloutWorker, path: Path) -> None:
    networks = _networks(worker)
    weights = list((state := networks.state_dict()).values())
    buffer = torch.from_numpy(np.fromfile(path, np.uint8)).to(weights[0].device)
    networks.load_state_dict(dict(zip(state, Packing.of(weights).parts(buffer), strict=True)))


@cache
def _set_up(folder: Path) -> tuple[RolloutWorker, Sender, ExitStack]:
    """What an actor keeps for as long as its process lives."""
    make_worker, precision, most_out, names = cloudpickle.loads((folder / "set-up").read_bytes())
    with versions.as_in({versions.FIELD: names}):
        worker, conditions = make_worker(), ExitStack()
    for condition in (one_thread(), freed_memory_kept(), products_in(precision)):
        conditions.enter_context(condition)
    return worker, Sender(most_out), conditions


@explain_out_of_memory("an actor was playing", "use fewer actors or more batches")
def _play(task: _Task) -> _Result:
    worker, sender, _ = _set_up(task.folder)
    _read_weights(worker, task.folder / str(task.played_by))
    worker.learner.update, worker.pool.scoreboard.win_rates = task.played_by, task.win_rates
    rng = np.random.default_rng([worker.learner.config.seed, task.number, 0, 1])
    torch.manual_seed(int(rng.integers(1 << 62)))  # for users' networks and learners
    rollout, metrics, games = worker.play_batch(task.number, task.number, task.games, rng)
    return sender.pack(rollout, task.number, rollout.actions.device), metrics, games
