"""The processes of one run. Each plays its own tables, and all take the same gradient steps."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from wizard_agents.processes import start_workers
from wizard_env import WizardError

T = TypeVar("T")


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
        meeting, pool = (Path(folder) / "store").as_uri(), start_workers(workers - 1)
        helpers = [pool.submit(_help, work, meeting, rank, workers) for rank in range(1, workers)]
        try:
            with _joined(meeting, 0, workers) as team:
                result = work(team, **first_only)
            wait(helpers)
            return result
        except RuntimeError as lost:  # gloo's word for a peer that has gone
            for helper in wait(helpers, timeout=5).done:
                if isinstance(error := helper.exception(), WizardError):
                    raise error from None
            if any(
                type(h.exception()).__name__ == "TerminatedWorkerError" for h in helpers if h.done()
            ):
                raise WizardError("a worker process died; resume the run to go on") from lost
            raise
        finally:
            pool.shutdown(kill_workers=True)


def _help(work: Callable[..., Any], meeting: str, rank: int, size: int) -> None:
    with _joined(meeting, rank, size) as team:
        work(team)


@contextmanager
def _joined(meeting: str | None = None, rank: int = -1, size: int = -1) -> Iterator[Team]:
    if meeting and sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # local workers need no network
    # Optimisers import this. Any later, its default arguments would keep the group's threads
    # alive, and those can abort the process as it exits.
    import_module("torch.distributed.nn")
    dist.init_process_group("gloo", init_method=meeting, rank=rank, world_size=size)
    try:
        yield Team(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
