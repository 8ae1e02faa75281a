"""How close training comes to the machine's limits, and its speed beside MaskablePPO.

    pip install -e ".[sb3]" && python benchmarks/training.py [matrices] [workers] [peer]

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

import numpy as np
import torch

from wizard_agents.neural.fast.products import has_bfloat16, product
from wizard_train import PPO, Rollout, load_config, train

REPEATS = 5
NETWORKS = {"default": {}, "champion": {"width": 384, "depth": 4, "head": 64}}
MUON_ITERATIONS = 5


class CountingPPO(PPO):
    """Logs the floating-point operations of the matrix products that an update cannot avoid."""

    def learn(self, rollout: Rollout, rng: np.random.Generator) -> dict[str, float]:
        operations = 0
        for name, weight in self.network.named_parameters():
            if weight.ndim == 2:
                rows = len(rollout.batch.rows if name == "choice.weight" else rollout)
                # A row is played, and then goes forward and back. Features need no gradient.
                passes = 3 if name in ("first.weight", "choice.weight") else 4
                operations += 2 * passes * rows * weight.numel()
                short, long = sorted(weight.shape)
                muon = MUON_ITERATIONS * short**2 * (4 * long + 2 * short)
                operations += self.config.optimizer.steps * muon * (short > 1)
        return super().learn(rollout, rng) | {"operations": operations}


def self_play(
    measure: str = "decisions", learner: type[PPO] | None = None, **changes: Any
) -> float:
    """The decisions, or the operations, a second."""
    config = load_config("self_play", **{"updates": 6, "evaluation": {"opponents": []}} | changes)
    with tempfile.TemporaryDirectory() as folder:
        metrics = train(config, folder, learner=learner).metrics()
    steps = metrics.diff().assign(operations=metrics.get("operations"))[1:]
    return steps[measure].sum() / steps["seconds"].sum()


def matrix_rate() -> float:
    """Operations a second in large products, in the precision that training chooses here."""
    dtype = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
    x, weight = torch.randn(2048, 512).to(dtype), torch.randn(512, 512).to(dtype)
    product(x, weight)
    started = perf_counter()
    for _ in range(100):
        product(x, weight)
    return 100 * 2 * len(x) * weight.numel() / (perf_counter() - started)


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


def matrices() -> None:
    for name, shape in NETWORKS.items():
        training = partial(self_play, "operations", CountingPPO, network=shape)
        compare(f"Operations: the {name} network, and bare products", training, matrix_rate)


def workers() -> None:
    for episodes in (8192, 4096):
        two = partial(self_play, updates=12, workers=2, episodes=episodes)
        compare(f"Two workers with {episodes:,} episodes, and two runs of 4,096", two, side_by_side)


def peer() -> None:
    compare("The default network, and MaskablePPO", self_play, maskable_ppo)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Compared | A second | Ratio (lowest to highest) |\n|---|---|---|")
    for benchmark in (matrices, workers, peer):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            benchmark()
