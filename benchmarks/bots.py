"""What it costs to keep users' bots apart, as ratios within one run.

python benchmarks/bots.py ../release [--repeats 5]

The first argument is a checkout of commit 6d1eea3, which called bots in its own process. Times are
wall-clock, because a bot's process may wait or overlap with ours, so use a quiet machine.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

HERE = Path(__file__).parents[1]
BOTS = """
import time
import wizard_agents

def plain(turn):
    return turn.legal[0]

def batched(view, noise):
    return view.legal.argmax(1)

def waiting(turn):
    time.sleep(0.05)
    return turn.legal[0]

class Keeper(getattr(wizard_agents, "Player", object)):
    def __init__(self):
        self.notes = []

    def act(self, turn):
        self.notes.append(turn.hand)
        return turn.legal[0]
"""
PROGRAM = """
import json, sys
for line in sys.stdin:
    if legal := json.loads(line).get("legal"):
        print(legal[0], flush=True)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the most that all its processes held at one time


def match(folder: Path, checkout: Path, bot: str, flags: str) -> Cost:
    """Runs `wizard match BOT rule FLAGS` from that checkout."""
    roots = os.pathsep.join(str(checkout.resolve() / part) for part in ("", "agents", "train"))
    start, most = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, "-m", "wizard_cli", "match", bot, "rule", *flags.split()],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": roots},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error, psutil.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                most = max(most, sum(member.memory_info().rss for member in family))
                process.wait(0.5)
    if process.returncode:
        raise SystemExit(f"the match of {bot} failed")
    return Cost(time.perf_counter() - start, most / 1e6)


def compare(
    title: str, unit: str, repeats: int, first: Callable[[], Cost], second: Callable[[], Cost]
) -> None:
    pairs = [(getattr(first(), unit), getattr(second(), unit)) for _ in range(repeats)]
    ratios = [one / other for one, other in pairs]
    sizes = " and ".join(f"{median(column):.1f}" for column in zip(*pairs, strict=True))
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"| {title} | {sizes} {unit} | {median(ratios):.2f} ({spread}) |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "bots.py").write_text(BOTS)
        (folder / "program.py").write_text(PROGRAM)

        def run(bot: str, words: str, checkout: Path = HERE) -> Callable[[], Cost]:
            return lambda: match(folder, checkout, bot, words)

        program = f"program(command={shlex.join([sys.executable, 'program.py'])!r})"
        slow = "--games 128 --schedule 3,4,5 --spot-checks 0 --concurrency"
        print("| Compared | Medians | Ratio (lowest to highest) |\n|---|---|---|")
        for title, unit, first, second in (
            (
                "A plain function, 2,000 games: now and in the release",
                "seconds",
                run("bots.py:plain", "--games 2000"),
                run("bots.py:plain", "--games 2000", flags.release),
            ),
            (
                "A batched agent, 10,000 games: now and in the release",
                "seconds",
                run("bots.py:batched", "--games 10000"),
                run("bots.py:batched", "--games 10000", flags.release),
            ),
            (
                "A trivial program and its Python twin, 1,000 games",
                "seconds",
                run(program, "--games 1000"),
                run("bots.py:plain", "--games 1000"),
            ),
            (
                "A bot that waits 50 ms, 128 games of three rounds: one call at a time, and 16",
                "seconds",
                run("bots.py:waiting", f"{slow} 1"),
                run("bots.py:waiting", f"{slow} 16"),
            ),
            (
                "A `Player`: 10,240 games and 1,024",
                "megabytes",
                run("bots.py:Keeper", "--games 10240"),
                run("bots.py:Keeper", "--games 1024"),
            ),
        ):
            compare(title, unit, flags.repeats, first, second)


if __name__ == "__main__":
    main()
