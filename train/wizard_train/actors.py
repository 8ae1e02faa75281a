"""Actors: processes that play the episodes while the run's own process learns.

They play a few updates ahead, so their policy is a little older than the learner's, as in Sample
Factory (Petrenko et al. 2020). Which weights play which batch is fixed, so a run does not depend on
which actor is free first.
"""

import math
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cloudpickle
import numpy as np
import torch
from loky.process_executor import TerminatedWorkerError
from torch import Tensor, nn

from wizard_agents.neural.contexts import explain_out_of_memory, freed_memory_kept
from wizard_agents.neural.precision import openblas_where_faster, products_in
from wizard_agents.neural.transfer import Packing
from wizard_agents.workers import start_workers
from wizard_env import WizardError
from wizard_train.config import Config
from wizard_train.learners.base import Learner
from wizard_train.rollouts.rollout import Rollout
from wizard_train.rollouts.sharing import Parcel, Receiver, Sender
from wizard_train.rollouts.worker import Games, RolloutWorker

# An actor calls this once, to get a learner and a worker like those of the run's own process.
MakeParts = Callable[[], tuple[Learner, RolloutWorker]]


class _Task(NamedTuple):
    """One batch of episodes for an actor."""

    folder: Path  # where the run's process has left the set-up and the weights
    number: int
    played_by: int  # the update whose weights play it
    games: Games | None  # the games that it goes on with
    privileged: Sequence[str]


class _Result(NamedTuple):
    rollout: Parcel
    metrics: dict[str, float]
    games: Games | None


def _updates_ahead(config: Config) -> int:
    """Enough to leave every actor a batch to play, even at the end of a learning phase."""
    return math.ceil(config.actors / config.batches) + 1


def _most_batches_out(config: Config) -> int:
    return (_updates_ahead(config) + 1) * config.batches


class ActorPool:
    """Hands out batches of episodes, and joins the rollouts that come back.

    Args:
        learner: The run's learner, whose network the actors copy.
        worker: The run's own worker. It plays nothing, but keeps the games that go on.
        make_parts: What each actor sets itself up with.
        precision: The number type of the actors' matrix products.
        stack: The actors stop when it closes.
    """

    def __init__(
        self,
        learner: Learner,
        worker: RolloutWorker,
        make_parts: MakeParts,
        precision: str,
        stack: ExitStack,
    ) -> None:
        self._learner, self._worker, config = learner, worker, learner.config
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (self._folder / "set-up").write_bytes(cloudpickle.dumps((make_parts, precision)))
        # An actor that was replaced would take the rollouts in its memory with it.
        try:
            self._executor = start_workers(config.actors, permanent=True)
        except OSError as error:  # Its locks are POSIX semaphores, which Linux keeps in /dev/shm.
            raise WizardError(
                f"actors need shared memory, and got none ({error}); use workers in their place"
            ) from None
        self._receiver = Receiver()
        stack.callback(self._receiver.close)
        stack.callback(self._executor.shutdown, kill_workers=True)
        self._out: deque[tuple[_Task, Future[_Result]]] = deque()
        # A game cannot be in two batches at once, so there may be several sets for each variant.
        variants = len(config.all_variants)
        self._sets = math.ceil(_most_batches_out(config) / variants) * variants

    def play(
        self, rng: np.random.Generator, privileged: Sequence[str]
    ) -> tuple[Rollout, dict[str, float]]:
        """The rollout for the learner's next update, and how the learner did in it."""
        try:
            self._hand_out(rng, privileged)
            results = [self._take_back() for _ in range(self._learner.config.batches)]
        except TerminatedWorkerError as lost:
            raise WizardError("an actor died, perhaps because it ran out of memory") from lost
        rollout = Rollout.join([self._receiver.open(result.rollout) for result in results])
        if rollout.actions.is_cuda:
            torch.cuda.synchronize()  # The actors may overwrite what has been copied.
        metrics = [result.metrics for result in results]
        return rollout, {name: float(np.mean([m[name] for m in metrics])) for name in metrics[0]}

    def _hand_out(self, rng: np.random.Generator, privileged: Sequence[str]) -> None:
        update, config = self._learner.update, self._learner.config
        first = update * config.batches + len(self._out)
        stop = min(update + _updates_ahead(config) + 1, config.updates) * config.batches
        self._worker.pool.draw_past(update, rng)
        _write(_networks_of(self._learner, self._worker), self._folder / str(update))
        (self._folder / str(update - _updates_ahead(config) - 1)).unlink(missing_ok=True)
        for number in range(first, stop):
            games = self._worker.carried.get(number % self._sets)
            task = _Task(self._folder, number, update, games, privileged)
            self._out.append((task, self._executor.submit(_play, task)))

    def _take_back(self) -> _Result:
        task, future = self._out.popleft()
        if (result := future.result()).games:
            self._worker.carried[task.number % self._sets] = result.games
        return result


def _networks_of(learner: Learner, worker: RolloutWorker) -> nn.Module:
    """The networks whose weights an actor needs anew for each update."""
    past = [worker.pool.past.network] * (worker.pool.snapshots is not None)
    return nn.ModuleList([learner.network, *past])


# Weights cross to a GPU and back in one piece, because each crossing waits for the other processes.


def _write(networks: nn.Module, path: Path) -> None:
    weights: list[Tensor] = list(networks.state_dict().values())
    packing = Packing.of(weights)
    packing.fill(buffer := weights[0].new_empty(packing.size, dtype=torch.uint8), weights)
    buffer.cpu().numpy().tofile(path)


def _read(path: Path, networks: nn.Module) -> None:
    weights = list((state := networks.state_dict()).values())
    buffer = torch.from_numpy(np.fromfile(path, np.uint8)).to(weights[0].device)
    networks.load_state_dict(dict(zip(state, Packing.of(weights).parts(buffer), strict=True)))


def _play(task: _Task) -> _Result:
    with explain_out_of_memory("an actor was playing", "use fewer actors or more batches"):
        return _actor_of(task.folder).play(task)


@cache
def _actor_of(folder: Path) -> "_Actor":
    return _Actor(*cloudpickle.loads((folder / "set-up").read_bytes()))


class _Actor:
    def __init__(self, make_parts: MakeParts, precision: str) -> None:
        self._learner, self._worker = make_parts()
        self._sender = Sender(_most_batches_out(self._learner.config))
        self._conditions = ExitStack()  # They hold for as long as the process lives.
        for condition in (openblas_where_faster(), freed_memory_kept(), products_in(precision)):
            self._conditions.enter_context(condition)

    def play(self, task: _Task) -> _Result:
        learner, worker = self._learner, self._worker
        _read(task.folder / str(task.played_by), _networks_of(learner, worker))
        learner.update = task.played_by
        rng = np.random.default_rng([learner.config.seed, task.number, 0, 1])
        torch.manual_seed(int(rng.integers(1 << 62)))  # for users' networks and learners
        rollout, metrics, games = worker.play_batch(
            task.number, task.number, task.games, learner.explore, rng, task.privileged
        )
        return _Result(
            self._sender.pack(rollout, task.number, rollout.actions.device), metrics, games
        )
