"""This checkout's speed beside an earlier one's, in CPU time and interleaved.

git worktree add ../release 6d1eea3
python benchmarks/release.py ../release [WORKLOAD ...] [--repeats 5]

Each checkout runs in a process of its own, on one thread. The workloads use public names only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

# A workload does its work once, and returns the decisions, games or runs that it managed a second.
Workload = Callable[[], float]


def engine(edition: str) -> float:
    from wizard_env import Rules, Tables

    tables = Tables(4096, Rules.from_dict({"edition": edition}))
    for _ in range(300):
        tables.observe()
        tables.step(tables.mask().argmax(1))
    return 300 * len(tables)


def aec() -> float:
    import wizard_env

    env, steps = wizard_env.env(), 0
    for seed in range(20):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            seen, _, over, _, _ = env.last()
            env.step(None if over else int(seen["action_mask"].argmax()))
            steps += 1
    return steps


def training(**network: int) -> float:
    """Decisions a second of self-play PPO, without the time to start and to save."""
    from wizard_train import Config, train

    settings: dict[str, Any] = {"network": network, "evaluation": {"opponents": []}}
    marks = []
    with tempfile.TemporaryDirectory() as folder:
        train(
            Config(updates=5, episodes=4096, **settings),
            Path(folder, "run"),
            progress=lambda metrics: marks.append((time.process_time(), metrics["decisions"])),
        )
    (start, before), (stop, after) = marks[0], marks[-2]  # the last update also saves the run
    return (after - before) / (stop - start)


def command(line: str, count: int = 1) -> float:
    """Runs a whole `wizard` command, which does `count` units of work."""
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-m", "wizard_cli", *line.split()]
        subprocess.run(words, cwd=folder, check=True, capture_output=True)
    return count


def rate(work: Callable[[], float]) -> float:
    """Per second of CPU, that of finished child processes included."""
    start = sum(os.times()[:4])
    return work() / (sum(os.times()[:4]) - start)


WORKLOADS: dict[str, Workload] = {
    "engine": partial(rate, partial(engine, "base")),
    "engine-30": partial(rate, partial(engine, "30")),
    "engine-extreme": partial(rate, partial(engine, "extreme")),
    "aec": partial(rate, aec),
    "training": training,
    "training-champion": partial(training, width=384, depth=4, head=64),
    "training-narrow": partial(training, width=8),
    "training-narrow-head": partial(training, width=8, head=8),
    "match": partial(rate, partial(command, "match champion-v1 heuristic --games 10000", 10_000)),
    "quick": partial(rate, partial(command, "train quick")),
}


def serve() -> None:
    """Runs the workload that each line of standard input names, and prints its rate."""
    for line in sys.stdin:
        print(WORKLOADS[line.strip()](), flush=True)


def start(checkout: Path) -> "subprocess.Popen[str]":
    roots = os.pathsep.join(str(checkout.resolve() / part) for part in ("", "agents", "train"))
    return subprocess.Popen(
        [sys.executable, __file__, "--serve"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": roots, "OMP_NUM_THREADS": "1"},
    )


def ask(process: "subprocess.Popen[str]", name: str) -> float:
    assert process.stdin
    assert process.stdout
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--repeats", type=int, default=5)
    flags = parser.parse_args()
    with ExitStack() as stack:
        ours, theirs = (
            stack.enter_context(start(checkout))
            for checkout in (Path(__file__).parents[1], flags.earlier)
        )
        print("| Workload | A second | Ratio to the earlier checkout | Range |\n|---|---|---|---|")
        for name in flags.workloads:
            # The first pair only warms up.
            _, *pairs = ((ask(ours, name), ask(theirs, name)) for _ in range(flags.repeats + 1))
            ratios, speed = [new / old for new, old in pairs], median(new for new, _ in pairs)
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"| {name} | {speed:,.6g} | {median(ratios):.2f} | {spread} |", flush=True)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
