"""Local worker processes, for tournaments and for training."""

import os
import signal
import sys
import threading
import time
from typing import Any

import loky

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def start_workers(count: int) -> Any:
    """An executor. Unlike the standard one, loky's takes functions from notebooks and scripts."""
    return loky.ProcessPoolExecutor(
        count, initializer=_set_up, initargs=(os.getpid(),), env=_ONE_THREAD
    )


def _set_up(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    sys.stdout = sys.stderr  # a bot's prints must not mix with the parent's results
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
