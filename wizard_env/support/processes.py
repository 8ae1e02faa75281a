"""Local worker processes, for tournaments and for training."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import loky
import psutil

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def start_workers(count: int, permanent: bool = False) -> Any:
    """An executor. Unlike the standard one, loky's takes functions from notebooks and scripts.

    Loky replaces a worker whose memory has grown by 300 MB, unless the workers are `permanent`.
    """
    env = ONE_THREAD | ({"LOKY_MAX_MEMORY_LEAK_SIZE": str(sys.maxsize)} if permanent else {})
    return loky.ProcessPoolExecutor(count, initializer=_set_up, initargs=(os.getpid(),), env=env)


def _set_up(parent: int) -> None:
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
