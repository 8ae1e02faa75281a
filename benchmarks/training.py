"""How fast `quick` learns, beside MaskablePPO at its defaults on one `Wizard-v0`.

    pip install -e ".[sb3]" && python benchmarks/training.py

A learning decision is one that is played and then learnt from. Ours counts only real choices;
MaskablePPO's count includes forced moves. Evaluation and start-up are left out of both.
"""

import statistics
import tempfile
from time import perf_counter

import gymnasium
import torch
from sb3_contrib import MaskablePPO

from wizard_train import load_config, train

REPEATS = 5


def quick(workers: int) -> float:
    config = load_config("quick", updates=9, workers=workers, evaluation={"opponents": []})
    with tempfile.TemporaryDirectory() as folder:
        metrics = train(config, folder).metrics()
    span = metrics.iloc[-1] - metrics.iloc[0]
    return span["decisions"] / span["seconds"]


def maskable_ppo() -> float:
    torch.set_num_threads(1)
    model = MaskablePPO("MlpPolicy", gymnasium.make("wizard_agents:Wizard-v0"), seed=0)
    started = perf_counter()
    return model.learn(2048).num_timesteps / (perf_counter() - started)


def main() -> None:
    peer, one, two = zip(
        *((maskable_ppo(), quick(1), quick(2)) for _ in range(REPEATS)), strict=True
    )
    print(f"Learning decisions a second, median of {REPEATS}:")
    for name, rates in (("MaskablePPO", peer), ("quick, one core", one), ("quick, two cores", two)):
        print(f"  {name:20}{statistics.median(rates):>10,.0f}")
    for name, ours, theirs in (
        ("one core / MaskablePPO", one, peer),
        ("two cores / one", two, one),
    ):
        ratios = sorted(a / b for a, b in zip(ours, theirs, strict=True))
        print(
            f"  {name:26}{statistics.median(ratios):>7.2f}  ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        )


if __name__ == "__main__":
    main()
