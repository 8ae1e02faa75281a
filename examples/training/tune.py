"""Tuning PPO with Optuna, which stops a trial that falls behind the median of the earlier ones.

    python examples/training/tune.py runs/tuning

It needs `pip install optuna`.
"""

import argparse
from pathlib import Path
from typing import Any

import optuna

from wizard_train import load_config, train

MEASURE = "heuristic/margin"
SHORT_RUN = {"updates": 40, "episodes": 1024, "workers": 1}


def tune(out: Path, trials: int = 20, interval: int = 10, **settings: Any) -> optuna.Study:
    """Trains each trial into a folder of `out`. `settings` change the config `quick`."""

    def objective(trial: optuna.Trial) -> float:
        config = load_config(
            "quick",
            **SHORT_RUN | settings,
            optimizer={"learning_rate": trial.suggest_float("rate", 1e-5, 3e-2, log=True)},
            ppo={"entropy": trial.suggest_float("entropy", 1e-3, 0.1, log=True)},
            evaluation={"opponents": ["heuristic"], "interval": interval},
        )

        def report(metrics: dict[str, Any]) -> None:
            if MEASURE in metrics:  # Only an update with an evaluation has it.
                trial.report(metrics[MEASURE], metrics["update"])
                if trial.should_prune():
                    raise optuna.TrialPruned  # Any exception from here stops the run.

        run = train(config, out / f"trial-{trial.number}", progress=report)
        return float(run.metrics()[MEASURE].iloc[-1])

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
    )
    study.optimize(objective, trials)
    return study


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a new folder")
    if (out := parser.parse_args().out).exists():
        parser.error(f"{out} exists already; name a new folder")
    best = tune(out).best_trial
    print(f"Trial {best.number} is best, with a margin of {best.value:+.1f}: {best.params}")
