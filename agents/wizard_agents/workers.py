"""Running tasks in worker processes: on this machine with loky, or on a cluster with Ray."""

import multiprocessing.resource_tracker
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cloudpickle
import loky
import loky.backend.resource_tracker
import psutil

from wizard_env import WizardError
from wizard_env.support.errors import require

Task = TypeVar("Task")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_SAFE_PATH = "PYTHONSAFEPATH"
_DIED = "its process died, perhaps because memory ran out"
_RAY_DEATHS = {
    "WorkerCrashedError": _DIED,
    "OutOfMemoryError": "Ray ended it because its node ran out of memory",
    "NodeDiedError": "Ray lost the node that ran it",
    "LocalRayletDiedError": "Ray lost the node that this process is on",
    "ObjectLostError": "Ray lost the node that held its result",
}


class Failure(NamedTuple):
    """Why a task has no result."""

    cause: str
    details: str = ""  # the traceback, if there is one
    error: Exception | None = None  # only our own errors, since users' may not unpickle
    died: bool = False  # whether the worker was lost, so that another try may succeed


def run_tasks(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    parallel: int | None,
    ray: str | None = None,
    *,
    tries: int = 1,
    needs: Callable[[Task], tuple[int, int]] = lambda task: (1, 0),
    exit_cleanly: bool = False,
) -> Generator[tuple[Task, Result | Failure], None, None]:
    """Starts `work(task)` for the tasks in order, and yields each with its outcome as it ends.

    Closing the generator kills the tasks that are still running.

    Args:
        work: It is copied to the workers, and runs in the current folder if they have that.
        tasks: They are drawn only as workers become free.
        parallel: The most tasks at a time, or None for as many as keep all cores busy.
        ray: A Ray cluster's address, "auto" or "local". Without it, local processes work.
        tries: How often a task is started if its worker dies. With one try, a task that fails
            harms no other. With more, local workers share a pool, which any failure ends.
        needs: The cores and GPUs that Ray reserves for a task.
        exit_cleanly: Whether local workers may run their exit handlers after the last task.
    """
    try:
        packed = cloudpickle.dumps(work)
    except Exception as error:
        raise WizardError(f"an agent cannot be copied to the workers: {error}") from None
    with ExitStack() as stack:
        workers: _Local | _Ray
        if ray:
            workers = _Ray(stack.enter_context(connected(ray)), packed, needs)
        else:
            size = parallel or _Local.capacity()
            workers = _Local(packed, size if tries > 1 else 1, exit_cleanly)
        stack.enter_context(closing(workers))

        fresh, again = ((task, 1) for task in tasks), list[tuple[Task, int]]()
        running = dict[Any, tuple[Task, int]]()
        while True:
            room = max((parallel or workers.capacity()) - len(running), 0)
            for task, attempt in islice(chain(again, fresh), room):
                running[workers.start(task)] = task, attempt
            again = again[room:]
            if not running:
                return
            handle, outcome = workers.next_ended()
            task, attempt = running.pop(handle)
            if isinstance(outcome, Failure) and outcome.died and attempt < tries:
                again.append((task, attempt + 1))
            else:
                yield task, outcome


def _run(unpack: Callable[[bytes], Any], packed: bytes, task: Any, folder: Path) -> Any:
    """Runs in a worker. Errors are returned, since Ray and loky would wrap them in their own."""
    try:
        with suppress(OSError):  # Another machine may lack the folder.
            os.chdir(folder)
        return unpack(packed)(task)
    except (WizardError, MemoryError) as error:
        return Failure(str(error) or "memory ran out", traceback.format_exc(), error)
    except BaseException as error:  # A user's code may also call sys.exit.
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())


@lru_cache(1)
def _unpack_once(packed: bytes) -> Any:
    """A local worker keeps its work, so that bots' processes last from one task to the next."""
    return pickle.loads(packed)


class _Local:
    """Processes on this machine, in pools of `size`. One that dies breaks its whole pool."""

    def __init__(self, packed: bytes, size: int, exit_cleanly: bool) -> None:
        self._packed, self._size, self._exit_cleanly = packed, size, exit_cleanly
        self._pools = list[Any]()
        self._running = dict[Future[Any], Any]()  # the pool of each task

    @staticmethod
    def capacity() -> int:
        return int(loky.cpu_count())

    def start(self, task: Any) -> Future[Any]:
        busy = Counter(self._running.values())
        if not (pool := next((it for it in self._pools if busy[it] < self._size), None)):
            self._pools.append(pool := start_workers(self._size))
        try:
            future: Future[Any] = pool.submit(_run, _unpack_once, self._packed, task, Path.cwd())
        except BrokenExecutor as error:  # A worker has died since we last looked.
            future = Future()
            future.set_exception(error)
        self._running[future] = pool
        return future

    def next_ended(self) -> tuple[Future[Any], Any]:
        future = wait(self._running, return_when=FIRST_COMPLETED).done.pop()
        pool = self._running.pop(future)
        try:
            outcome = future.result()
        except (BrokenExecutor, loky.process_executor.ShutdownExecutorError):
            outcome = Failure(_DIED, died=True)
        if isinstance(outcome, Failure):  # It may have left the process unfit for another task.
            pool.shutdown(kill_workers=True)
            self._pools = [other for other in self._pools if other is not pool]
        return future, outcome

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(kill_workers=bool(self._running) or not self._exit_cleanly)


def start_workers(count: int, permanent: bool = False) -> Any:
    """An executor. Unlike the standard one, loky's takes functions from notebooks and scripts.

    Loky replaces a worker whose memory has grown by 300 MB, unless the workers are `permanent`.
    """
    from unittest import mock  # It is slow to load.

    env = ONE_THREAD | ({"LOKY_MAX_MEMORY_LEAK_SIZE": str(sys.maxsize)} if permanent else {})
    # Python would look for modules in the current folder first, and that may be a stranger's run.
    safe, arguments = {_SAFE_PATH: "1"}, (os.getpid(), _SAFE_PATH in os.environ)
    with mock.patch.dict(os.environ, safe):
        loky.backend.resource_tracker.ensure_running()
        if os.name == "posix":
            multiprocessing.resource_tracker.ensure_running()
    return loky.ProcessPoolExecutor(count, initializer=_set_up, initargs=arguments, env=env | safe)


def _set_up(parent: int, keeps_safe_path: bool) -> None:
    if not keeps_safe_path:  # A user's program must still find the modules beside it.
        os.environ.pop(_SAFE_PATH, None)
    # Terminals and schedulers signal every process of a job. The parent handles that for all.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    sys.stdout = sys.stderr  # a bot's prints must not mix with the parent's results
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: int) -> None:
    """Ends this worker when its parent is gone. On Windows, `os.getppid` would never tell."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


class _Ray:
    """The workers of a Ray cluster."""

    def __init__(self, ray: Any, packed: bytes, needs: Callable[[Any], tuple[int, int]]) -> None:
        self._ray, self._packed, self._needs = ray, ray.put(packed), needs
        # We count the tries ourselves, because Ray repeats a task that runs out of memory for ever.
        self._remote = ray.remote(max_retries=0)(_run)
        # Ray would also wait for ever for a node with more cores than any has.
        self._most_cores = max(node["Resources"].get("CPU", 0) for node in ray.nodes())
        self._running = list[Any]()

    def capacity(self) -> int:
        """Twice the cores, so that a cluster that can grow sees a reason to."""
        return 2 * max(int(self._ray.cluster_resources().get("CPU", 1)), 1)

    def start(self, task: Any) -> Any:
        cores, gpus = self._needs(task)
        remote = self._remote.options(num_cpus=min(cores, self._most_cores or cores), num_gpus=gpus)
        self._running.append(remote.remote(pickle.loads, self._packed, task, Path.cwd()))
        return self._running[-1]

    def next_ended(self) -> tuple[Any, Any]:
        (ended,), self._running = self._ray.wait(self._running)
        errors = self._ray.exceptions
        try:
            return ended, self._ray.get(ended)
        except errors.RayError as error:
            for name, cause in _RAY_DEATHS.items():
                if isinstance(error, getattr(errors, name)):
                    return ended, Failure(cause, str(error), died=True)
            ours = _ray_failed(error)
            return ended, Failure(str(ours), str(error), ours)

    def close(self) -> None:
        for task in self._running:
            self._ray.cancel(task, force=True)


def _ray_failed(error: Exception) -> WizardError:
    last_line = str(error).strip().rpartition("\n")[2]
    return WizardError(f"Ray failed with {type(error).__name__}: {last_line}")


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yields the `ray` module, connected. A connection that the caller has made is left alone."""
    ray = require("ray", "ray")
    with ExitStack() as stack:
        if not ray.is_initialized():
            options = stack.enter_context(_loopback_only()) if address == "local" else {}
            stack.callback(ray.shutdown)
            _connect(ray, address, options)
        try:
            yield ray
        except (ray.exceptions.RayError, ConnectionError) as error:
            raise _ray_failed(error) from error


def _connect(ray: Any, address: str, options: dict[str, Any]) -> None:
    # Ray's workers import from the folder in which it is started. The current one may be a
    # stranger's run, so Ray is started in a folder from which this process imports anyway.
    importable = [Path(entry).absolute() for entry in sys.path if Path(entry).is_dir()]
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        with chdir(Path.cwd() if Path.cwd() in importable else importable[0]):
            ray.init(address, logging_level="ERROR", include_dashboard=False, **options)
    except (ConnectionError, ValueError) as error:
        raise WizardError(f"cannot reach Ray at {address!r}: {error}") from None
    finally:
        # Ray installs a handler that would exit without saying how to resume.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


@contextmanager
def _loopback_only() -> Iterator[dict[str, Any]]:
    """Keeps a cluster that starts in this block off the network. Yields options for `ray.init`.

    Ray has no public switch for this. If a later Ray renames what is patched here, the patch
    raises before anything has started.
    """
    from unittest import mock  # It is slow to load.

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
