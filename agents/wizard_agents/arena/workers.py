"""Three ways to play chunks: here, in local processes, and on Ray. All give the same rows."""

from collections import Counter, deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from wizard_agents.arena.chunks import Chunk, Job
from wizard_agents.processes import start_workers
from wizard_env import WizardError
from wizard_env.errors import require

TRIES = 4


def in_this_process(job: Job, numbers: Sequence[int]) -> Generator[Chunk, None, None]:
    for number in numbers:
        yield job.play(number)


def in_processes(job: Job, numbers: Sequence[int], workers: int) -> Generator[Chunk, None, None]:
    waiting, deaths = deque(numbers), Counter[int]()
    while waiting:
        pool = start_workers(min(workers, len(waiting)))
        running: dict[Future[Chunk], int] = {}
        try:
            while waiting or running:
                while waiting and len(running) < workers:
                    future = pool.submit(job.play, waiting[0])
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield future.result()
                    del running[future]
        except BrokenProcessPool as error:
            deaths.update(running.values())
            if max(deaths.values(), default=0) >= TRIES:
                raise _keeps_dying(job) from error
            waiting.extendleft(running.values())
        finally:
            pool.shutdown(kill_workers=True)


def on_ray(job: Job, numbers: Sequence[int], address: str) -> Generator[Chunk, None, None]:
    ray = require("ray", "ray")
    ours = not ray.is_initialized()
    if ours:
        try:
            ray.init(address, logging_level="ERROR", include_dashboard=False)
        except (ConnectionError, ValueError) as error:
            raise WizardError(f"cannot reach Ray at {address!r}: {error}") from None
    play, shared = ray.remote(max_retries=TRIES - 1)(_play_or_fail), ray.put(job)
    waiting, running = deque(numbers), list[Any]()
    try:
        while waiting or running:
            room = 2 * ray.cluster_resources().get("CPU", 1)
            while waiting and len(running) < room:
                running.append(play.remote(shared, waiting.popleft()))
            (finished,), running = ray.wait(running)
            if isinstance(outcome := ray.get(finished), WizardError):
                raise outcome
            yield outcome
    except ray.exceptions.WorkerCrashedError as error:
        raise _keeps_dying(job) from error
    finally:
        for task in running:
            ray.cancel(task, force=True)
        if ours:
            ray.shutdown()


def _play_or_fail(job: Job, number: int) -> Chunk | WizardError:
    """Ray would wrap a raised error in its own traceback."""
    try:
        return job.play(number)
    except WizardError as error:
        return error


def _keeps_dying(job: Job) -> WizardError:
    return WizardError(
        f"workers died {TRIES} times on the same games; memory may have run out, "
        f"or one of these agents ends its process: {', '.join(job.names)}"
    )
