"""Local worker processes, for tournaments and for training."""

import multiprocessing.resource_tracker
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import loky
import loky.backend.resource_tracker
import psutil

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_SAFE_PATH = "PYTHONSAFEPATH"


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
