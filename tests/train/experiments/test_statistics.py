import numpy as np
import pytest
from scipy import stats

from wizard_train.experiments import statistics

A, B = np.array([3.0, 9, 4, 7, 30]), np.array([1.0, 4, 2, 5])


def test_welchs_test_allows_for_unequal_spreads_and_for_none(recwarn):
    (lead, _, high), p = statistics.welch(A, np.full(3, 2.0))
    alone = stats.ttest_1samp(A - 2, 0)
    assert (lead, high, p) == pytest.approx((8.6, alone.confidence_interval().high, alone.pvalue))
    assert not recwarn


def test_the_figures_match_scipys():
    assert statistics.mean(A)[1:] == pytest.approx(stats.ttest_1samp(A, 0).confidence_interval())
    assert statistics.interquartile_mean(A)[0] == pytest.approx(stats.trim_mean(A, 0.25))
    pairs_won = stats.mannwhitneyu(A, B).statistic
    assert statistics.probability_of_improvement(A, B)[0] == pytest.approx(pairs_won / 20)


@pytest.mark.parametrize("distribution", ["normal", "exponential"])
def test_two_groups_of_one_method_are_rarely_called_different(distribution):
    draws = getattr(np.random.default_rng(0), distribution)(size=(400, 2, 5))

    def called_different(shift, trials):
        return np.mean([statistics.differences([(a + shift, b)])[0].p < 0.05 for a, b in trials])

    assert called_different(0, draws) <= 0.07
    assert called_different(3, draws[:50]) > 0.9


def test_a_clean_sweep_of_few_seeds_leaves_doubt():
    share, low, high = statistics.probability_of_improvement(A[:3] + 100, B[:3])
    assert (share, high) == (1, 1)
    assert low < 0.6
