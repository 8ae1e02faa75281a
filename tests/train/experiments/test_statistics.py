import numpy as np
import pytest
from scipy import stats

from wizard_train.experiments import statistics

A, B = np.array([3.0, 9, 4, 7, 30]), np.array([1.0, 4, 2, 5])


def test_the_figures_match_scipys():
    test = stats.ttest_ind(A, B, equal_var=False)
    (_, *interval), p = statistics.welch(A, B)
    assert (*interval, p) == pytest.approx((*test.confidence_interval(), test.pvalue))
    assert statistics.mean(A)[1:] == pytest.approx(stats.ttest_1samp(A, 0).confidence_interval())
    assert statistics.interquartile_mean(A)[0] == pytest.approx(stats.trim_mean(A, 0.25))
    pairs_won = stats.mannwhitneyu(A, B).statistic
    assert statistics.probability_of_improvement(A, B)[0] == pytest.approx(pairs_won / 20)


@pytest.mark.parametrize("distribution", ["normal", "exponential"])
def test_two_groups_of_one_method_are_rarely_called_different(distribution):
    draws = getattr(np.random.default_rng(0), distribution)(size=(1000, 2, 5))

    def called_different(shift):
        return np.mean([statistics.differences([(a + shift, b)])[0].p < 0.05 for a, b in draws])

    assert called_different(0) <= 0.07
    assert called_different(3) > 0.9


def test_a_clean_sweep_of_few_seeds_leaves_doubt():
    share, low, high = statistics.probability_of_improvement(A[:3] + 100, B[:3])
    assert (share, high) == (1, 1)
    assert low < 0.6
