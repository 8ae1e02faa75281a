"""The processes of one run. Each plays its own tables, and all take the same gradient steps."""

import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import psutil
import torch
import torch.distributed as dist

from wizard_env import WizardError
from wizard_env.support.processes import start_workers

T = TypeVar("T")
_CONNECT_TIMEOUT = timedelta(seconds=30)  # for local processes that are all up and waiting


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    def average(self, tensor: torch.Tensor) -> torch.Tensor:
        if self.size == 1:
            return tensor
        total = tensor.cpu()
        dist.all_reduce(total)
        return total.to(tensor.device) / self.size

    def broadcast(self, tensor: torch.Tensor) -> None:
        """Overwrites `tensor` with the first process's."""
        if self.size > 1:
            shared = tensor.detach().cpu().contiguous()
            dist.broadcast(shared, 0)
            tensor.detach().copy_(shared)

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

    def share(self, work: Callable[[], T]) -> T:
        """Runs `work` in the first process only, and gives all its result."""
        mine: Any = self.agree(lambda: None if self.rank else work())
        return self.gather(mine)[0]


def under_torchrun() -> bool:
    return "RANK" in os.environ and "WORLD_SIZE" in os.environ


def run_team(work: Callable[..., T], workers: int, **first_only: Any) -> T:
    """Calls `work(team)` in each process; the first, this one, also gets `first_only`."""
    if under_torchrun():
        with _joined() as team:
            return work(team, **({} if team.rank else first_only))
    if workers == 1:
        return work(Team(), **first_only)

    with tempfile.TemporaryDirectory() as folder:
        meeting, pool = str(Path(folder) / "store"), start_workers(workers - 1)
        helpers: list[Future[None]] = []
        try:
            helpers += (pool.submit(_help, work, meeting, n, workers) for n in range(1, workers))
            store = _open_store(meeting, workers)
            _await_helpers(store, helpers)
            with _joined_locally(store, 0, workers) as team:
                result = work(team, **first_only)
            wait(helpers)
            return result
        except RuntimeError as lost:  # gloo's word for a peer that has gone
            errors = [helper.exception() for helper in wait(helpers, timeout=5).done]
            for error in errors:
                if isinstance(error, WizardError):
                    raise error from None
            if any(type(e).__name__ == "TerminatedWorkerError" for e in [lost, *errors]):
                raise WizardError(
                    "a worker process died, perhaps because it ran out of memory"
                ) from lost
            raise
        finally:
            pool.shutdown(kill_workers=True)


def _open_store(path: str, size: int) -> Any:
    """Where local processes meet. Given a file:// address, torch would not decode its spaces."""
    return dist.FileStore(path, size)  # type: ignore[attr-defined]


def _await_helpers(store: Any, helpers: list[Future[None]]) -> None:
    """Waits until all are up. Gloo's own wait would notice neither Ctrl-C nor a death."""
    while store.add("ready", 0) < len(helpers):
        for ended in wait(helpers, timeout=0.05, return_when=FIRST_COMPLETED).done:
            ended.result()  # only an error ends a helper this early
    store.set("go", "")


def _help(work: Callable[..., Any], meeting: str, rank: int, size: int) -> None:
    store = _open_store(meeting, size)
    store.add("ready", 1)
    store.wait(["go"], dist.default_pg_timeout)
    with _joined_locally(store, rank, size) as team:
        work(team)


@contextmanager
def _joined_locally(store: Any, rank: int, size: int) -> Iterator[Team]:
    """Joins over loopback, even where the environment names a cluster's interface."""
    variable = "GLOO_SOCKET_IFNAME"
    before, os.environ[variable] = os.environ.get(variable), _loopback_interface()
    try:
        with _joined(store=store, rank=rank, world_size=size, timeout=_CONNECT_TIMEOUT) as team:
            group: Any = dist.group.WORLD
            # From here on, one process may keep the others waiting through a long evaluation.
            group.set_timeout(dist.default_pg_timeout)
            yield team
    finally:
        del os.environ[variable]
        if before is not None:
            os.environ[variable] = before


def _loopback_interface() -> str:
    """Its name: lo on Linux, lo0 on macOS."""
    for name, addresses in psutil.net_if_addrs().items():
        if any(address.address == "127.0.0.1" for address in addresses):
            return str(name)
    raise WizardError("workers need a loopback interface, and none is up; use workers = 1")


@contextmanager
def _joined(**options: Any) -> Iterator[Team]:
    # Optimisers import this. Any later, its default arguments would keep the group's threads
    # alive, and those can abort the process as it exits.
    import_module("torch.distributed.nn")
    dist.init_process_group("gloo", **options)
    try:
        yield Team(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
