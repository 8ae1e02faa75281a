"""Time to strength: what `self_play` reaches from nothing on one core, and its CPU time.

    git worktree add ../release 0bea551
    python benchmarks/strength.py [--seeds 1 2 3] [--release ../release]

Each trained agent plays alone against three `champion-v1`, which training never meets. So does
self_play.safetensors, which sets the mark: it is that release's `self_play` after 50 million
decisions. The CPU time of that run is extrapolated, and not measured whole. Our training pauses at
even intervals while the release trains for a few updates, and their mean time for a decision is
multiplied by 50 million. Evaluations are left out of both times, and only ours includes setting up
the run, compiling its loops on first use, and saving it.
"""

import argparse
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean
from time import process_time

# Python finds the script beside this one, but mypy knows it only as benchmarks.release.
from release import Figures, ask, start  # type: ignore[import-not-found]

from wizard_agents.arena import match
from wizard_train import Config, load_config, train

MARK = Path(__file__).with_name("self_play.safetensors")
MARK_DECISIONS = 50e6
DEALS = 2053  # the seed of the matches, which played no part in choosing the config
STRETCHES = 5  # of the release's training, during each of our runs


def margin(agent: Path, games: int) -> str:
    """The agent's margin against three `champion-v1`, with its 95% interval."""
    summary = match(str(agent), "champion-v1", games=games, seed=DEALS).summary()
    return "{mean:+.1f} [{low:+.1f}, {high:+.1f}]".format(**summary["margin"])


def measure(config: Config, games: int, stretch: Callable[[], Figures] | None) -> list[str]:
    """Trains one run, and returns its cells of the table.

    Args:
        config: The run's settings.
        games: Games in the match that follows.
        stretch: Trains the release for a few updates in another process, and returns its speed.
    """
    pauses = {(2 * n + 1) * config.updates // (2 * STRETCHES) + 1 for n in range(STRETCHES)}
    release_seconds = []

    def interleave(metrics: dict[str, float]) -> None:
        if stretch and metrics["update"] in pauses:
            release_seconds.append(MARK_DECISIONS / stretch()["rate"])

    with tempfile.TemporaryDirectory() as folder:
        started = process_time()
        run = train(config, folder, progress=interleave)
        seconds = process_time() - started
        decisions = run.metrics()["decisions"].iloc[-1]
        cells = [f"{decisions:,}", margin(run.weights, games), f"{seconds:.0f}"]
    if release_seconds:
        spread = f"{seconds / max(release_seconds):.2f} to {seconds / min(release_seconds):.2f}"
        cells += [
            f"{mean(release_seconds):.0f}",
            f"{seconds / mean(release_seconds):.2f} ({spread})",
        ]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--release", type=Path, help="a checkout of the release")
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--updates", type=int, default=load_config("self_play").updates)
    flags = parser.parse_args()
    # Without this check, the other process would import the installed code and time that instead.
    if flags.release and not (flags.release / "train" / "wizard_train").is_dir():
        parser.error(f"{flags.release} is not a checkout of Wizard Lab")
    configs = [
        load_config("self_play", seed=seed, updates=flags.updates, evaluation={"opponents": []})
        for seed in flags.seeds
    ]

    print(f"The mark, over {flags.games:,} games: {margin(MARK, flags.games)}\n")
    columns, stretch = ["Seed", "Decisions", "Margin", "CPU seconds"], None
    with ExitStack() as stack:
        if flags.release:
            # This workload has the network and the batches of the release's `self_play`.
            stretch = partial(ask, stack.enter_context(start(str(flags.release))), "training")
            columns += ["The release's, extrapolated", "Ratio (lowest to highest)"]
        print(f"| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|", flush=True)
        for config in configs:
            cells = measure(config, flags.games, stretch)
            print(f"| {config.seed} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
