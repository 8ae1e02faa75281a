"""What does the pull towards a reference policy do?

    python benchmarks/reference.py mmd          magnetic mirror descent beside PPO, on eight cards
    python benchmarks/reference.py CLONE        fine-tuning a clone, with and without the pull

Each figure is a mean over the training seeds, with its 95% interval.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from wizard_agents.arena import match
from wizard_train import Config, Run, load_config, train
from wizard_train.experiments import statistics

GAMES, DEALS_SEED = 2000, 33
OPPONENTS = ("heuristic", "counter")


def over_seeds(
    name: str, config: Config, seeds: int, measure: Callable[[Run], dict[str, float]]
) -> None:
    rows = []
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            run = train(config.model_copy(update={"seed": seed}), folder)
            rows.append({"CPU seconds": time.process_time() - started} | measure(run))
    print(f"{name}, {seeds} seeds:")
    for column, values in pd.DataFrame(rows).items():
        mean, low, high = statistics.mean(values.to_numpy())
        each = " ".join(f"{value:.3f}" for value in values)
        print(f"  {column:20} {mean:.3f} [{low:.3f}, {high:.3f}]   each: {each}", flush=True)


def mirror_descent() -> None:
    def measure(run: Run) -> dict[str, float]:
        return dict(run.metrics().iloc[-1][["nash_conv", "sampled_nash_conv"]])

    updates = load_config("tiny_mmd").updates
    at_the_end = {"opponents": [], "interval": updates}
    for name in ("tiny", "tiny_mmd"):
        over_seeds(name, load_config(name, updates=updates, evaluation=at_the_end), 5, measure)


def fine_tuning(clone: str) -> None:
    def margins(agent: str | Path) -> dict[str, dict[str, float]]:
        played = {it: match(agent, it, games=GAMES, seed=DEALS_SEED) for it in OPPONENTS}
        return {name: results.summary()["margin"] for name, results in played.items()}

    def measure(run: Run) -> dict[str, float]:
        means = {name: margin["mean"] for name, margin in margins(run.folder).items()}
        return means | {"KL": run.metrics()["reference_kl"].tail(5).mean()}

    print("The clone's margins:", margins(clone))
    for weight in (0, 0.1):
        config = load_config(
            "self_play",
            start=clone,
            reference=clone,
            updates=60,
            episodes=1024,
            workers=1,
            optimizer={"learning_rate": 1e-3},
            ppo={"reference_weight": weight},
            evaluation={"opponents": []},
        )
        over_seeds(f"reference_weight = {weight}", config, 3, measure)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    mirror_descent() if sys.argv[1] == "mmd" else fine_tuning(sys.argv[1])
