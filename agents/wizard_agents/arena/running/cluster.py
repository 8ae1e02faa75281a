"""Playing chunks on Ray: on the user's cluster, or on one of ours that stays on loopback."""

import os
import signal
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from wizard_agents.arena.running.chunks import Chunk, Job
from wizard_agents.arena.running.workers import Backlog
from wizard_env import WizardError
from wizard_env.support.errors import require

_QUIET = {"logging_level": "ERROR", "include_dashboard": False}


def on_ray(job: Job, numbers: Iterable[int], address: str) -> Generator[Chunk, None, None]:
    """Yields the chunks with these `numbers`, in the order in which they finish."""
    with connected(address) as ray:
        try:
            yield from _play_all(ray, job, numbers)
        except (ray.exceptions.RayError, ConnectionError) as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise WizardError(f"Ray failed with {type(error).__name__}: {cause}") from error


def _play_all(ray: Any, job: Job, numbers: Iterable[int]) -> Iterator[Chunk]:
    errors = ray.exceptions
    causes = {
        errors.WorkerCrashedError: Backlog.CRASH,
        errors.OutOfMemoryError: "Ray ended them because their node ran out of memory",
        errors.NodeDiedError: "Ray lost the node that played them",
        errors.LocalRayletDiedError: "Ray lost the node that this process is on",
        errors.ObjectLostError: "Ray lost the node that held their results",
    }
    # We count the tries ourselves, because Ray repeats a task that runs out of memory for ever.
    play, shared = ray.remote(max_retries=0)(_play_or_fail), ray.put(job)
    backlog, running = Backlog(job, numbers), dict[Any, int]()
    try:
        while True:
            room = 2 * max(int(ray.cluster_resources().get("CPU", 1)), 1)
            running |= {play.remote(shared, n): n for n in backlog.take(room - len(running))}
            if not running:
                return
            (task,), _ = ray.wait(list(running))
            number = running.pop(task)
            try:
                outcome = ray.get(task)
            except tuple(causes) as error:
                backlog.died([number], next(v for k, v in causes.items() if isinstance(error, k)))
                continue
            if isinstance(outcome, Exception):
                raise outcome
            yield outcome
    finally:
        for task in running:
            ray.cancel(task, force=True)


def _play_or_fail(job: Job, number: int) -> Chunk | Exception:
    """Returns our errors as values, since Ray would wrap a raised one in its own traceback."""
    try:
        return job.play(number)
    except (WizardError, MemoryError) as error:
        return error


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yields the `ray` module, connected. A connection that the caller has made is left alone."""
    ray = require("ray", "ray")
    if ray.is_initialized():
        yield ray
        return
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        with ExitStack() as stack:
            options = stack.enter_context(_loopback_only()) if address == "local" else {}
            try:
                ray.init(address, **_QUIET, **options)
            except (ConnectionError, ValueError) as error:
                raise WizardError(f"cannot reach Ray at {address!r}: {error}") from None
            finally:
                # Ray installs a handler that would exit without saying how to resume.
                if threading.current_thread() is threading.main_thread():
                    signal.signal(signal.SIGTERM, on_sigterm)
            yield ray
    finally:
        ray.shutdown()


@contextmanager
def _loopback_only() -> Iterator[dict[str, Any]]:
    """Keeps a cluster that starts in this block off the network. Yields options for `ray.init`.

    Ray has no public switch for this. If a later Ray renames what is patched here, the patch
    raises before anything has started.
    """
    with ExitStack() as stack:
        try:
            for patch in (
                # Even without a dashboard, this server asks the clouds' metadata services where
                # it runs. Tasks do not need it.
                mock.patch("ray._private.node.Node.start_api_server"),
                # Ray's single-machine mode, the default on macOS and Windows, binds to loopback.
                mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
                mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
            ):
                stack.enter_context(patch)
        except (AttributeError, ImportError):
            raise WizardError(
                "this version of Ray cannot be kept off the network; "
                "use --workers, or start a cluster yourself and give its address"
            ) from None
        yield {"resources": {"TPU": 0}}  # Ray would ask a metadata service about a TPU
