"""Training many runs at once, in local processes or on Ray, so that no failure stops the others.

Both launchers take run folders that are set up, and yield each one as it ends, with its
`Failure` or None. Closing a launcher kills the runs that are still going.
"""

import os
import traceback
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, NamedTuple

from wizard_agents.arena.running.cluster import connected
from wizard_agents.workers import start_workers
from wizard_env import WizardError
from wizard_train.config import Config
from wizard_train.runs.folder import Run


class Failure(NamedTuple):
    """Why a run stopped."""

    cause: str
    details: str = ""  # the traceback, unless the process died without one


Endings = Generator[tuple[Path, Failure | None], None, None]


def in_processes(folders: Sequence[Path], parallel: int) -> Endings:
    """Trains the runs in order, `parallel` at a time."""
    waiting, running = deque(folders), dict[Future[Failure | None], tuple[Path, Any]]()
    # One dying process breaks its whole executor, so each process gets an executor of its own.
    executors, idle = list[Any](), list[Any]()
    try:
        while waiting or running:
            while waiting and len(running) < parallel:
                if not idle:
                    executors.append(start_workers(1))
                    idle.append(executors[-1])
                folder, executor = waiting.popleft(), idle.pop()
                running[executor.submit(_train, folder, Path.cwd())] = folder, executor
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                folder, executor = running.pop(future)
                try:
                    failure = future.result()
                except BrokenProcessPool:
                    failure = Failure("its process died, perhaps because memory ran out")
                if failure:  # the failure may have left the process unfit for another run
                    executor.shutdown(kill_workers=True)
                else:
                    idle.append(executor)
                yield folder, failure
    finally:
        for executor in executors:
            executor.shutdown(kill_workers=True)


def on_ray(configs: Mapping[Path, Config], parallel: int, address: str) -> Endings:
    """Trains the runs as Ray finds room for them, and at most `parallel` at a time."""
    with connected(address) as ray:
        train = ray.remote(max_retries=0)(_train)
        # Ray would wait for ever for a node with more cores than any has.
        cores = max(node["Resources"].get("CPU", 0) for node in ray.nodes()) or float("inf")
        waiting, running = deque(configs.items()), dict[Any, Path]()
        try:
            while waiting or running:
                while waiting and len(running) < parallel:
                    folder, config = waiting.popleft()
                    task = train.options(
                        num_cpus=min(config.workers + config.actors, cores),
                        num_gpus=int(config.device == "cuda"),
                    )
                    running[task.remote(folder, Path.cwd())] = folder
                (ended,), _ = ray.wait(list(running))
                try:
                    failure = ray.get(ended)
                except ray.exceptions.RayError as error:
                    failure = Failure(f"Ray lost it, with {type(error).__name__}", str(error))
                yield running.pop(ended), failure
        finally:
            for unfinished in running:
                ray.cancel(unfinished, force=True)


def _train(folder: Path, working_folder: Path) -> Failure | None:
    """Trains one run. An error comes back as text, since users' exceptions may not unpickle."""
    from wizard_train.parts import Given  # these two load torch
    from wizard_train.trainer import resume_with

    try:
        os.chdir(working_folder)  # paths may be relative, and Ray's processes start elsewhere
        # The user may go on editing their files while a sweep is running.
        resume_with(Given(as_begun=True), Run(folder))
    except BaseException as error:  # a user's code may also call sys.exit
        cause = error if isinstance(error, WizardError) else f"{type(error).__name__}: {error}"
        return Failure(str(cause), traceback.format_exc())
    return None
