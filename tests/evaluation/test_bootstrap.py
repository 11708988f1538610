import numpy as np
import pytest

from evaluation.bootstrap import (
    ClipStatistics,
    compute_confidence_intervals,
    compute_paired_comparison,
    compute_ties_with_leader,
)
from evaluation.scoring import score_predictions
from evaluation.tracks import TRACKS
from evaluation.tracks.anticipation import accuracy
from tests.evaluation.tracks.generation import reference_recall
from tests.evaluation.tracks.generation.graph_factories import generate_random_scores

TRACK = TRACKS["anticipation-t5"]
CLIP_COUNT, SIMULATION_COUNT = 92, 600


def build_clip_statistics(sample_counts, hits):
    """Return statistics with `hits` in every metric column, for clips with `sample_counts`."""
    subset_sums = np.column_stack([sample_counts, *[hits] * len(accuracy.METRIC_KEYS)]).astype(float)
    return ClipStatistics(
        tuple(f"clip{index:03}" for index in range(len(sample_counts))), np.hstack([subset_sums, subset_sums])
    )


def simulate_clips(rng):
    """Return per-clip sample counts, and widely varying accuracies with a true mean of 40%."""
    return rng.integers(5, 50, CLIP_COUNT), rng.beta(2, 3, CLIP_COUNT)


def test_intervals_cover_the_true_value_about_95_percent_of_the_time():
    rng, coverage_count = np.random.default_rng(0), 0
    for _ in range(SIMULATION_COUNT):
        sample_counts, rates = simulate_clips(rng)
        low, high = compute_confidence_intervals(
            TRACK, build_clip_statistics(sample_counts, rng.binomial(sample_counts, rates))
        )["action_top5"]
        coverage_count += low <= 40 <= high
    assert 0.92 <= coverage_count / SIMULATION_COUNT <= 0.975


def test_equal_models_differ_significantly_about_5_percent_of_the_time():
    rng, tie_count = np.random.default_rng(1), 0
    for _ in range(SIMULATION_COUNT):
        sample_counts, rates = simulate_clips(rng)
        a, b = (build_clip_statistics(sample_counts, rng.binomial(sample_counts, rates)) for _ in "ab")
        tie_count += compute_ties_with_leader(TRACK, a, [b])[0]
    assert 0.92 <= tie_count / SIMULATION_COUNT <= 0.975


def test_paired_comparison_detects_a_gain_despite_overlapping_intervals():
    rng = np.random.default_rng(2)
    sample_counts, rates = simulate_clips(rng)
    hits = rng.binomial(sample_counts, rates)
    a, b = (
        build_clip_statistics(sample_counts, np.minimum(hits + (np.arange(CLIP_COUNT) % 2), sample_counts)),
        build_clip_statistics(sample_counts, hits),
    )
    assert (
        compute_confidence_intervals(TRACK, a)["action_top5"][0]
        < compute_confidence_intervals(TRACK, b)["action_top5"][1]
    )

    comparison = compute_paired_comparison(TRACK, a, b)
    result, gains = comparison.metrics["action_top5"], a.per_clip_sums[:, 1] - hits
    resampled = [
        100 * gains[resample].sum() / sample_counts[resample].sum()
        for resample in reference_recall.iter_resample_indices(a.clip_ids)
    ]
    assert result.significant
    assert result.difference == pytest.approx(100 * gains.sum() / sample_counts.sum())
    assert result.interval == pytest.approx(np.percentile(resampled, [2.5, 97.5]))
    differences = [clip.a - clip.b for clip in comparison.clips]
    assert differences == pytest.approx(sorted(100 * gains / sample_counts, reverse=True))
    assert compute_paired_comparison(TRACK, b, a).metrics["action_top5"].interval == pytest.approx(
        [-bound for bound in result.interval[::-1]]
    )
    assert compute_ties_with_leader(TRACK, a, [b, a]) == [False, True]
    assert compute_ties_with_leader(TRACK, a, []) == []


def test_deserialized_statistics_have_no_difference(get_task):
    task = get_task("easg-cls")
    clip_statistics = (
        score_predictions(generate_random_scores(np.random.default_rng(0), task), task)
        .parts["live"]
        .clip_statistics
    )
    comparison = compute_paired_comparison(
        TRACKS["easg-cls"], clip_statistics, ClipStatistics.from_bytes(clip_statistics.to_bytes())
    )
    assert {
        (metric.difference, metric.interval, metric.significant) for metric in comparison.metrics.values()
    } == {(0, (0, 0), False)}
    assert all(clip.a == clip.b for clip in comparison.clips)


@pytest.mark.parametrize("name", ["edge-cls", "sg-cls"])
def test_ties_with_leader_match_the_paired_comparison(name, get_task):
    task, track, rng = get_task(name), TRACKS[name], np.random.default_rng(0)
    leader, *competitors = (
        score_predictions(generate_random_scores(rng, task, true_label_boost), task)
        .parts["live"]
        .clip_statistics
        for true_label_boost in np.linspace(0.6, 0.3, 20)
    )
    expected = [
        not compute_paired_comparison(track, leader, competitor).metrics[track.ranking_metric].significant
        for competitor in competitors
    ]
    assert set(expected) == {True, False}
    assert compute_ties_with_leader(track, leader, competitors) == expected


def test_resampling_many_clips_matches_the_reference():
    hits = np.random.default_rng(3).integers(0, 2, 250)
    clip_statistics = build_clip_statistics(np.ones(250), hits)
    assert clip_statistics.compute_resampled_totals()[:, 1].tolist() == [
        hits[resample].sum() for resample in reference_recall.iter_resample_indices(clip_statistics.clip_ids)
    ]


def test_samples_are_summed_by_clip_in_any_order():
    clip_statistics = ClipStatistics.aggregate_by_clip(
        ["b", "a", "b", "c", "a"], np.array([[1.0], [2], [4], [8], [16]])
    )
    assert (clip_statistics.clip_ids, clip_statistics.per_clip_sums.ravel().tolist()) == (
        ("a", "b", "c"),
        [18, 5, 8],
    )


def test_statistics_on_different_clips_cannot_be_compared():
    with pytest.raises(ValueError, match="same track and clips"):
        compute_paired_comparison(
            TRACK, build_clip_statistics([5, 5], [1, 2]), build_clip_statistics([5], [1])
        )
