"""How training scales to two workers, and its speed beside MaskablePPO.

    pip install -e ".[sb3]" && python benchmarks/training.py [workers] [peer]

A learning decision is one that is played and then learned from. Ours counts only real choices;
MaskablePPO's count includes forced moves. Evaluation and start-up are left out of both.
"""

import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from statistics import median
from time import perf_counter
from typing import Any

import torch

from wizard_train import Config, train

REPEATS = 5


def self_play(**changes: Any) -> float:
    """Decisions a second."""
    settings: dict[str, Any] = {"updates": 6, "episodes": 4096, "evaluation": {"opponents": []}}
    config = Config(**settings | changes)
    with tempfile.TemporaryDirectory() as folder:
        steps = train(config, folder).metrics().diff()[1:]
    return steps["decisions"].sum() / steps["seconds"].sum()


def side_by_side() -> float:
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        runs = [pool.submit(self_play, updates=12, seed=seed) for seed in range(2)]
    return sum(run.result() for run in runs)


def maskable_ppo() -> float:
    import gymnasium
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", gymnasium.make("wizard_agents:Wizard-v0"), seed=0)
    started = perf_counter()
    return model.learn(2048).num_timesteps / (perf_counter() - started)


def compare(name: str, ours: Callable[[], float], peer: Callable[[], float]) -> None:
    pairs = [(ours(), peer()) for _ in range(REPEATS)]
    ratios = [first / second for first, second in pairs]
    rates = " and ".join(f"{median(side):.4g}" for side in zip(*pairs, strict=True))
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"| {name} | {rates} | {median(ratios):.2f} ({spread}) |", flush=True)


def workers() -> None:
    for episodes in (8192, 4096):
        two = partial(self_play, updates=12, workers=2, episodes=episodes)
        compare(f"Two workers with {episodes:,} episodes, and two runs of 4,096", two, side_by_side)


def peer() -> None:
    compare("The default network, and MaskablePPO", self_play, maskable_ppo)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Compared | A second | Ratio (lowest to highest) |\n|---|---|---|")
    for benchmark in (workers, peer):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            benchmark()
