"""What it costs to keep users' bots apart, as ratios within one run.

python benchmarks/bots.py ../release [--repeats 5] [--only WORD]

The first argument is a checkout of version 0.1, commit 0bea551, which showed one process all of a
bot's hands. Times are wall-clock, because a bot's processes overlap with ours, so use a quiet
machine.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

HERE = Path(__file__).parents[1]
WIZARD = ["-m", "wizard_cli"]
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

class Keeper(wizard_agents.Player):
    def __init__(self):
        self.notes = []

    def act(self, turn):
        self.notes.append(turn.hand)
        return turn.legal[0]
"""
MODEL = """
import torch
from wizard_agents.arena import match

class Model:
    def __init__(self):
        torch.manual_seed(0)
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(54, 256), torch.nn.ReLU(), torch.nn.Linear(256, 79)
        )

    def act(self, view, noise):
        with torch.no_grad():
            scores = self.layers(torch.from_numpy(view.hand).float())
        return scores.masked_fill(~torch.from_numpy(view.legal), -1e9).argmax(1).numpy()

print(match(Model(), "rule", games=200).summary())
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


def measure(folder: Path, checkout: Path, words: list[str]) -> Cost:
    """Runs Python with these arguments, on that checkout."""
    shutil.rmtree(folder / "results", ignore_errors=True)
    roots = os.pathsep.join(str(checkout.resolve() / part) for part in ("", "agents", "train"))
    start, most = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, *words],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": roots},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error, psutil.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                most = max(most, sum(member.memory_info().rss for member in family))
                process.wait(1)
    if process.returncode:
        raise SystemExit(f"{shlex.join(words)} failed")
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
    parser.add_argument("--only", default="", help="a word in the titles of the rows to measure")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in {"bots.py": BOTS, "model.py": MODEL, "program.py": PROGRAM}.items():
            (folder / file).write_text(text)

        def run(bot: str, words: str) -> Callable[[], Cost]:
            return partial(measure, folder, HERE, [*WIZARD, "match", bot, "rule", *words.split()])

        def both(title: str, line: str) -> tuple[str, str, Callable[[], Cost], Callable[[], Cost]]:
            words = [line] if line.endswith(".py") else [*WIZARD, *line.split()]
            now, before = (partial(measure, folder, it, words) for it in (HERE, flags.release))
            return f"{title}: now and in 0.1", "seconds", now, before

        program = f"program(command={shlex.join([sys.executable, 'program.py'])!r})"
        slow = "--games 64 --schedule 3,4,5 --spot-checks 0 --concurrency"
        six = "tournament bots.py:plain random rule heuristic listener counter"
        print("| Compared | Medians | Ratio (lowest to highest) |\n|---|---|---|")
        for title, unit, first, second in (
            both("A plain function, 2,000 games", "match bots.py:plain rule --games 2000"),
            both("A batched agent, 10,000 games", "match bots.py:batched rule --games 10000"),
            both("A tournament of six with one function, 2,000 games", six),
            both("An object with a torch model, 200 games from Python", "model.py"),
            (
                "A trivial program and its Python twin, 1,000 games",
                "seconds",
                run(program, "--games 1000"),
                run("bots.py:plain", "--games 1000"),
            ),
            (
                "A bot that waits 50 ms, 64 games of three rounds: one call at a time, and 16",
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
            if flags.only in title:
                compare(title, unit, flags.repeats, first, second)


if __name__ == "__main__":
    main()
