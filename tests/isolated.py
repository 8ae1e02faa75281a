"""Runs a test's function in a network namespace that has nothing but loopback."""

import fcntl
import os
import runpy
import socket
import struct
import subprocess
import sys
from pathlib import Path

UNSHARE = ["unshare", "--map-root-user", "--net"]
_SET_FLAGS, _UP = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP


def run_isolated(function, cwd, allow_lookups=False):
    """Fails if `function` does, or if anything tried to leave loopback.

    `allow_lookups` drops the second check, for libraries that ask a name server for this
    machine's name. Nothing can leave the namespace in either case.
    """
    from helpers import missing  # The isolated process has no need of pytest.

    try:
        subprocess.run([*UNSHARE, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        missing(f"no network namespace can be made here: {error}")
    command = [*UNSHARE, sys.executable, __file__, function.__code__.co_filename, function.__name__]
    command += ["--allow-lookups"] * allow_lookups
    home = os.environ | {"HOME": str(cwd)}  # Ray keeps a token there
    done = subprocess.run(command, cwd=cwd, env=home, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def unroutable():
    """How often anything here has tried to reach an address that the namespace lacks."""
    names, values = (
        line.split() for line in Path("/proc/net/snmp").read_text().splitlines() if "Ip:" in line
    )
    count = int(values[names.index("OutNoRoutes")])
    if (ipv6 := Path("/proc/net/snmp6")).exists():
        count += int(ipv6.read_text().partition("Ip6OutNoRoutes")[2].split()[0])
    return count


if __name__ == "__main__":
    with socket.socket() as probe:
        # While loopback is down, even it has no route. That shows that the counter works.
        probe.connect_ex(("127.0.0.1", 9))
        assert unroutable() == 1
        fcntl.ioctl(probe, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, routes
    runpy.run_path(sys.argv[1])[sys.argv[2]]()
    if "--allow-lookups" not in sys.argv:
        assert unroutable() == 1, f"{unroutable() - 1} attempts to leave loopback"
