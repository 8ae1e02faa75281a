"""Playing chunks on this machine: in this process, or in several."""

import pickle
from collections import Counter, deque
from collections.abc import Collection, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import chdir
from functools import lru_cache
from itertools import islice
from pathlib import Path

import cloudpickle

from wizard_agents.arena.running.chunks import Chunk, Job
from wizard_agents.workers import start_workers
from wizard_env import WizardError

TRIES = 4  # for one chunk, the first included


class Backlog:
    """The chunks still to play. If a worker dies, its chunk is tried again, up to `TRIES` times."""

    CRASH = "memory may have run out, or an agent ends its process"

    def __init__(self, job: Job, numbers: Iterable[int]) -> None:
        self._names, self._fresh = job.names, iter(numbers)
        self._again, self._deaths = deque[int](), Counter[int]()

    def take(self, count: int) -> list[int]:
        """The numbers of the next `count` chunks, or of all that are left."""
        again = [self._again.popleft() for _ in range(min(count, len(self._again)))]
        return [*again, *islice(self._fresh, max(count - len(again), 0))]

    def died(self, numbers: Collection[int], cause: str = CRASH) -> None:
        """Puts these chunks back, or raises `WizardError` if one has had all its tries."""
        self._deaths.update(numbers)
        self._again.extend(numbers)
        if max(self._deaths.values(), default=0) >= TRIES:
            raise WizardError(
                f"workers died {TRIES} times on the same games: {cause}. "
                f"The agents are {', '.join(self._names)}"
            )


def in_this_process(job: Job, numbers: Iterable[int]) -> Generator[Chunk, None, None]:
    for number in numbers:
        with chdir(Path.cwd()):  # A bot that runs in this process may change folders.
            chunk = job.play(number)
        yield chunk


def in_processes(job: Job, numbers: Iterable[int], workers: int) -> Generator[Chunk, None, None]:
    backlog, packed = Backlog(job, numbers), _pack(job)
    while taken := backlog.take(workers):
        pool, running = start_workers(workers), dict[int, Future[Chunk]]()
        try:
            while taken:
                for number in set(taken) - running.keys():
                    running[number] = pool.submit(_play, packed, number)
                for future in wait(running.values(), return_when=FIRST_COMPLETED).done:
                    chunk = future.result()
                    yield chunk
                    taken.remove(chunk.number)
                    del running[chunk.number]
                taken += backlog.take(workers - len(taken))
        except BrokenProcessPool:
            backlog.died(taken)
        finally:
            # Workers that are idle may exit in peace, so that their bots' processes do too.
            hosting = any(bot.has_hosts for bot in job.bots)
            pool.shutdown(kill_workers=bool(taken) or not hosting)


def _pack(job: Job) -> bytes:
    try:
        return cloudpickle.dumps(job)
    except Exception as error:
        raise WizardError(f"an agent cannot be copied to the workers: {error}") from None


def _play(packed: bytes, number: int) -> Chunk:
    return _unpack(packed).play(number)


@lru_cache(1)
def _unpack(packed: bytes) -> Job:
    """A worker keeps its job, so that bots' processes last from one chunk to the next."""
    return pickle.loads(packed)
