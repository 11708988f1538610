"""Means over training runs, and comparisons that must not reward a lucky seed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from evaluation.bootstrap import compare_runs, compute_confidence_intervals, summarize_runs
from evaluation.seed_variation import compute_seed_errors, compute_t_quantiles
from tests.evaluation.test_bootstrap import TRACK, build_clip_statistics

METRIC = TRACK.ranking_metric
SINGLE_METRIC_TRACK = replace(TRACK, columns=(TRACK.ranking_column,))


def simulate_runs(rng, seed_deviation, run_counts, gain=0.0):
    """Return the runs of two methods on 40 shared clips. The first method is better by `gain`."""
    sample_counts, accuracies = rng.integers(5, 50, 40), rng.beta(2, 3, 40)
    return [
        [
            build_clip_statistics(
                sample_counts, rng.binomial(sample_counts, (accuracies + offset).clip(0, 1))
            )
            for offset in rng.normal(mean, seed_deviation, run_count)
        ]
        for mean, run_count in zip((gain, 0), run_counts, strict=True)
    ]


def compute_detection_rate(simulation_count, *arguments):
    rng = np.random.default_rng(0)
    return np.mean(
        [
            compare_runs(SINGLE_METRIC_TRACK, *simulate_runs(rng, *arguments)).metrics[METRIC].significant
            for _ in range(simulation_count)
        ]
    )


@pytest.mark.parametrize(
    ("seed_deviation", "run_counts"), [(0, (3, 3)), (0.035, (3, 3)), (0.1, (3, 3)), (0.1, (1, 3))]
)
def test_equal_methods_differ_at_most_7_percent_of_the_time(seed_deviation, run_counts):
    assert compute_detection_rate(400, seed_deviation, run_counts) <= 0.07


def test_single_runs_mistake_seed_variation_for_a_difference():
    assert compute_detection_rate(100, 0.035, (1, 1)) > 0.3


def test_large_gain_is_detected():
    assert compute_detection_rate(100, 0.02, (3, 3), 0.12) > 0.9


def test_lucky_seed_is_not_significant_beside_the_other_seeds():
    sample_counts = np.full(92, 1000)
    typical, unlucky, lucky = (
        build_clip_statistics(sample_counts, hit_count + np.arange(92) - 45.5)
        for hit_count in (353, 325, 397)
    )
    assert compare_runs(TRACK, [lucky], [typical]).metrics[METRIC].significant
    difference = compare_runs(TRACK, [lucky], [typical, unlucky]).metrics[METRIC]
    assert (difference.difference, difference.significant) == (pytest.approx(5.8), False)

    summary = summarize_runs(TRACK, [typical, unlucky, lucky])
    assert (summary.metrics[METRIC], summary.standard_deviations[METRIC], summary.run_count) == pytest.approx(
        (35.8333, 3.6295, 3), abs=1e-4
    )
    assert summary.intervals[METRIC][0] < 32.5 < 39.7 < summary.intervals[METRIC][1]


def test_single_run_keeps_its_interval_and_has_no_deviation():
    run = build_clip_statistics([5, 7, 9], [1, 5, 4])
    summary = summarize_runs(TRACK, [run])
    assert summary.intervals == compute_confidence_intervals(TRACK, run)
    assert set(summary.standard_deviations.values()) == {None}


@pytest.mark.parametrize("degrees_of_freedom", [1, 1.3, 2, 3.7, 50, 400])
def test_t_quantiles_match_scipy(degrees_of_freedom):
    probabilities = np.array([0.005, 0.025, 0.3, 0.975])
    expected = stats.t.ppf(probabilities, degrees_of_freedom)
    assert compute_t_quantiles(probabilities, degrees_of_freedom) == pytest.approx(expected, rel=1e-3)


def test_seed_errors_match_the_welch_interval():
    a, b = np.array([35.3, 32.5, 39.7]), np.array([30.0, 31.0, 33.5, 29.0])
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    errors = compute_seed_errors([a, b], 1000)
    assert a.mean() - b.mean() + np.percentile(errors, [2.5, 97.5]) == pytest.approx(expected, rel=1e-3)
