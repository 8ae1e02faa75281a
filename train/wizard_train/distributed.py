"""Synchronous data-parallel training, over torch.distributed with the gloo backend.

Each process plays its own tables. Their gradients are averaged, so all take the same steps.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

import psutil
import torch
import torch.distributed as dist

from wizard_agents.workers import start_workers
from wizard_env import WizardError

T = TypeVar("T")
_CONNECT_TIMEOUT = timedelta(seconds=30)  # for local processes that are all up and waiting
# Local processes meet in a file. Given a file:// address, torch would not decode its spaces.
_FileStore = dist.FileStore  # type: ignore[attr-defined]


@dataclass(frozen=True)
class ProcessGroup:
    """The processes of one run. Every process must call the same methods in the same order.

    Args:
        rank: This process's number, from 0. The first one writes the run folder.
        size: The number of processes.
    """

    rank: int = 0
    size: int = 1

    def average(self, tensor: torch.Tensor) -> torch.Tensor:
        """The mean of every process's `tensor` (an all-reduce)."""
        if self.size == 1:
            return tensor
        total = tensor.cpu()
        dist.all_reduce(total)
        return total.to(tensor.device) / self.size

    def broadcast(self, tensors: Sequence[torch.Tensor], owners: Sequence[int]) -> None:
        """Overwrites each tensor with that of the process which owns it. All have one type."""
        if self.size == 1:
            return
        owned = defaultdict(list)
        for tensor, owner in zip(tensors, owners, strict=True):
            owned[owner].append(tensor.detach())
        # Each owner sends one message, because a small one takes about as long as a large one.
        messages = {owner: torch.cat([t.ravel() for t in owned[owner]]).cpu() for owner in owned}
        for sending in [dist.broadcast(messages[owner], owner, async_op=True) for owner in owned]:
            sending.wait()
        for owner, targets in owned.items():
            parts = messages[owner].split([target.numel() for target in targets])
            for target, part in zip(targets, parts, strict=True):
                target.copy_(part.view_as(target))

    def gather(self, value: T) -> list[T]:
        """Every process's `value`, by rank."""
        values = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values

    def agree(self, work: Callable[[], T]) -> T:
        """Runs `work` everywhere; if it refuses in one process, all stop with that error."""
        try:
            result, failure = work(), None
        except WizardError as error:
            failure = error
        for failed in self.gather(failure):
            if failed:
                raise failed
        return result


def under_torchrun() -> bool:
    return "RANK" in os.environ and "WORLD_SIZE" in os.environ


def is_first_process() -> bool:
    """Whether this process reports the results. Under torchrun, all of them run the command."""
    return not under_torchrun() or os.environ["RANK"] == "0"


def run_in_group(work: Callable[..., T], workers: int, **first_only: Any) -> T:
    """Calls `work(group)` in each process; the first, this one, also gets `first_only`."""
    if under_torchrun():
        with _joined() as group:
            return work(group, **({} if group.rank else first_only))
    if workers == 1:
        return work(ProcessGroup(), **first_only)

    with tempfile.TemporaryDirectory() as folder:
        store_path, pool = str(Path(folder) / "store"), start_workers(workers - 1)
        others: list[Future[None]] = []
        try:
            others += (
                pool.submit(_run_worker, work, store_path, n, workers) for n in range(1, workers)
            )
            # We wait here, because gloo's own wait would notice neither Ctrl-C nor a death.
            store = _FileStore(store_path, workers)
            while store.add("ready", 0) < len(others):
                for ended in wait(others, timeout=0.05, return_when=FIRST_COMPLETED).done:
                    ended.result()  # Only an error ends a worker this early.
            store.set("go", "")
            with _joined_locally(store, 0, workers) as group:
                result = work(group, **first_only)
            wait(others)
            return result
        except RuntimeError as lost:  # gloo raises this when another process has gone
            errors = [worker.exception() for worker in wait(others, timeout=5).done]
            for error in errors:
                if isinstance(error, WizardError):
                    raise error from None
            if any(isinstance(e, BrokenExecutor) for e in [lost, *errors]):
                raise WizardError(
                    "a worker process died, perhaps because it ran out of memory"
                ) from lost
            # A broken connection is only the effect. The cause is another process's own error.
            causes = [e for e in (lost, *errors) if e and "gloo/transport" not in str(e)]
            if causes and causes[0] is not lost:
                raise causes[0] from causes[0].__cause__  # That holds the worker's traceback.
            raise
        finally:
            pool.shutdown(kill_workers=True)


def _run_worker(work: Callable[..., Any], store_path: str, rank: int, size: int) -> None:
    store = _FileStore(store_path, size)
    store.add("ready", 1)
    store.wait(["go"], dist.default_pg_timeout)
    with _joined_locally(store, rank, size) as group:
        work(group)


@contextmanager
def _joined_locally(store: Any, rank: int, size: int) -> Iterator[ProcessGroup]:
    """Joins over loopback, even where the environment names a cluster's interface."""
    interfaces = psutil.net_if_addrs().items()
    loopback = [name for name, found in interfaces if "127.0.0.1" in (it.address for it in found)]
    if not loopback:
        raise WizardError("workers need a loopback interface, and none is up; use workers = 1")
    with (
        mock.patch.dict(os.environ, GLOO_SOCKET_IFNAME=loopback[0]),
        _joined(store=store, rank=rank, world_size=size, timeout=_CONNECT_TIMEOUT) as group,
    ):
        # From here on, one process may keep the others waiting through a long evaluation.
        dist.group.WORLD.set_timeout(dist.default_pg_timeout)  # type: ignore[union-attr]
        yield group


@contextmanager
def _joined(**options: Any) -> Iterator[ProcessGroup]:
    # A user's optimizer imports this module. If that happened after the group is made, its default
    # arguments would keep the group's threads alive, and those can abort the process as it exits.
    import_module("torch.distributed.nn")
    dist.init_process_group("gloo", **options)
    try:
        yield ProcessGroup(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
