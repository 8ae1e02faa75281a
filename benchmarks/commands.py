"""Time and peak memory of whole commands, as a user runs them. Linux only.

    python benchmarks/commands.py [match] [quick] [tournament] [sb3]

Memory is the sum over a command's processes. A large tournament's peer is one a tenth its size.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

WIZARD = (sys.executable, "-m", "wizard_cli")
SB3_EXAMPLE = Path(__file__).resolve().parents[1] / "train" / "examples" / "sb3_maskable_ppo.py"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    playing_megabytes: float  # the peak while worker processes were alive


def _megabytes(pid: int) -> list[float]:
    """The resident memory of a process and of each of its descendants."""
    try:
        resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except OSError:  # it has just ended
        return []
    return [resident, *(size for child in children for size in _megabytes(child))]


def measure(folder: str, *command: str) -> Cost:
    started, samples = time.perf_counter(), []
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            samples.append(_megabytes(process.pid))
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    most = max(map(len, samples))
    playing = max(sum(sample) for sample in samples if len(sample) == most)
    cost = Cost(time.perf_counter() - started, max(map(sum, samples)), playing)
    print(
        f"{' '.join(command[3:]) or 'The example'}: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"
    )
    return cost


def match(folder: str) -> None:
    measure(folder, *WIZARD, "match", "heuristic", "rule", "--games", "10000")


def quick(folder: str) -> None:
    measure(folder, *WIZARD, "train", "quick")
    for bot in ("rule", "heuristic"):
        subprocess.run(
            [*WIZARD, "match", "runs/quick", bot, "--games", "10000"], cwd=folder, check=True
        )


def tournament(folder: str) -> None:
    small, large = (
        measure(folder, *WIZARD, "tournament", "pairings", "--games", str(games), "--chunk", "2500")
        for games in (10_000, 100_000)
    )
    print(
        f"Ten times the games: {large.seconds / small.seconds:.1f}x the time, "
        f"{large.playing_megabytes / small.playing_megabytes:.2f}x the memory while playing"
    )


def sb3(folder: str) -> None:
    measure(folder, sys.executable, str(SB3_EXAMPLE))
    subprocess.run([*WIZARD, "match", f"{SB3_EXAMPLE}:Trained", "random"], cwd=folder, check=True)


if __name__ == "__main__":
    for benchmark in (match, quick, tournament, sb3):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(scratch)
