import numpy as np
import pytest

from evaluation.annotation.blind_comparison import (
    Preference,
    compute_preference,
    get_display_order,
    pair_summaries,
)


def test_only_different_summaries_of_the_same_clip_are_paired():
    first = {"a": "Cuts wood.", "b": "Cooks.", "c": "Sews."}
    assert pair_summaries(first, {"a": "cuts  wood.", "b": "Bakes.", "d": "Digs."}) == {
        "b": ("Cooks.", "Bakes.")
    }


def test_the_display_order_is_repeatable_and_varies_with_the_secret_and_the_rater():
    by_rater = [get_display_order("secret", rater_id) for rater_id in range(1000)]
    by_secret = [get_display_order(f"secret {index}", 1) for index in range(1000)]
    assert by_rater == [get_display_order("secret", rater_id) for rater_id in range(1000)]
    for orders in (by_rater, by_secret):
        assert set(orders) == {(0, 1), (1, 0)}
        assert 450 < orders.count((0, 1)) < 550


def test_rates_count_votes_and_majorities():
    preference = compute_preference([[0, 0, 0, 1, 1], [0, 1, 1, 1, 1], [0] * 5, [0, 1], []])
    assert (preference.vote_count, preference.rated_clip_count) == (17, 4)
    assert (preference.vote_rate, preference.majority_rate) == pytest.approx((2.3 / 4, 2.5 / 4))
    assert not preference.is_significant


def test_fewer_than_two_clips_give_no_interval():
    assert compute_preference([[]]) == Preference(0, 0, None, None, None, None)
    assert compute_preference([[0] * 5]) == Preference(5, 1, 1, None, 1, None)


def test_unanimous_votes_are_significant_only_on_enough_clips():
    assert not compute_preference([[0] * 5] * 3).is_significant
    preference = compute_preference([[0] * 5] * 10)
    assert preference.is_significant
    assert preference.vote_interval == pytest.approx((10 / (10 + 2.262**2), 1), abs=0.001)


def test_correlated_votes_widen_the_interval():
    correlated = compute_preference([[0] * 5] * 12 + [[1] * 5] * 8)
    independent = compute_preference([[0, 0, 0, 1, 1]] * 20)
    assert correlated.vote_rate == pytest.approx(independent.vote_rate)
    assert np.ptp(correlated.vote_interval) > 2 * np.ptp(independent.vote_interval)


@pytest.mark.parametrize("clip_count", [5, 20, 100])
@pytest.mark.parametrize(("rate", "concentration"), [(0.5, 1), (0.5, 100), (0.85, 2)])
def test_intervals_cover_the_true_rate_of_simulated_votes(clip_count, rate, concentration):
    rng = np.random.default_rng(0)
    clip_rates = rng.beta(rate * concentration, (1 - rate) * concentration, (500, clip_count, 1))
    studies = (rng.random((500, clip_count, 5)) >= clip_rates).astype(int).tolist()
    intervals = np.array([compute_preference(votes).vote_interval for votes in studies])
    assert np.mean((intervals[:, 0] <= rate) & (rate <= intervals[:, 1])) >= 0.93
