"""Can the statistics over seeds be trusted with five seeds a group?

    python benchmarks/seeds.py

Each trial draws two groups from one distribution, so no difference between them is real. The
report's formulas are set beside the percentile bootstrap, which is the usual way to get intervals.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from wizard_env.support.arrays import Floats
from wizard_train.experiments import statistics

TRIALS, SEEDS, RESAMPLES = 1000, 5, 2000
RNG = np.random.default_rng(0)
# Each draws the results of runs in the given shape.
DISTRIBUTIONS: dict[str, Callable[[Any], Floats]] = {
    "normal": RNG.standard_normal,
    "skewed": lambda size: -RNG.exponential(size=size),
    "a tenth of runs fail": lambda size: RNG.standard_normal(size) - 10 * (RNG.random(size) < 0.1),
}


def resampled_means(values: Floats) -> Floats:
    return RNG.choice(values, (RESAMPLES, len(values))).mean(1)


def covers(samples: Floats, truth: float) -> bool:
    low, high = np.quantile(samples, [0.025, 0.975])
    return bool(low <= truth <= high)


def trial(first: Floats, second: Floats, mean: float, iqm: float) -> dict[str, bool]:
    """What each method says of two groups whose distribution has this `mean` and `iqm`."""
    _, mean_low, mean_high = statistics.mean(first)
    _, iqm_low, iqm_high = statistics.interquartile_mean(first)
    _, share_low, share_high = statistics.probability_of_improvement(first, second)
    means = resampled_means(first)
    return {
        "called different": statistics.differences([(first, second)])[0].p < 0.05,
        "  by the bootstrap": not covers(means - resampled_means(second), 0),
        "mean covered": mean_low <= mean <= mean_high,
        "  by its bootstrap": covers(means, mean),
        "interquartile mean covered": iqm_low <= iqm <= iqm_high,
        "probability of improvement covered": share_low <= 0.5 <= share_high,
    }


if __name__ == "__main__":
    for name, draw in DISTRIBUTIONS.items():
        population = draw(1_000_000)
        truths = population.mean(), stats.trim_mean(population, 0.25)
        trials = [trial(first, second, *truths) for first, second in draw((TRIALS, 2, SEEDS))]
        print(f"{name}, {TRIALS:,} trials:")
        for outcome in trials[0]:
            print(f"  {outcome:36} {np.mean([each[outcome] for each in trials]):.1%}")
