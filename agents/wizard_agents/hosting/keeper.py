"""Ends a process and all that it has started.

As a script, this is the *keeper* of the process whose id it is given. It waits for the end of its
standard input, which comes however its parent dies, and then ends that process.
"""

import os
import signal
import sys
from contextlib import suppress

EXIT_SECONDS = 2  # that a process gets to end by itself once its input has ended


def describe_exit(status: int) -> str:
    """How a process has ended, as a sentence without its subject."""
    if status < 0:
        return f"was ended by signal {-status}, {signal.strsignal(-status)}"
    return f"exited with status {status}"


def kill_tree(pid: int, running: bool = True) -> None:
    """Kills a process, if it may be `running`, with its descendants and any group that it leads."""
    if running:
        import psutil  # A keeper that is never needed stays small without it.

        with suppress(psutil.Error):
            leader = psutil.Process(pid)
            for member in [leader, *leader.children(recursive=True)]:
                with suppress(psutil.Error):
                    member.kill()
    if sys.platform != "win32":  # The group also holds descendants whose parents have gone.
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.read()
    kill_tree(int(sys.argv[1]))
