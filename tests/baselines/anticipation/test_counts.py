import copy

import numpy as np
import pytest

from baselines.anticipation.cooccurrence import CooccurrenceCounts, build_frequent_label_index
from baselines.anticipation.counts import select_candidates
from baselines.anticipation.recent import predict_recent_actions
from baselines.anticipation.window_batch import WindowBatch
from baselines.anticipation.windows import WINDOW_LENGTH_BY_TRACK, iter_windows
from baselines.registry import METHODS
from baselines.runner import compute_predictions
from evaluation.scoring import score_predictions
from evaluation.tracks import TRACKS, build_task
from evaluation.tracks.anticipation.types import WindowSample
from tests.baselines.clip_factories import build_train_dataset, parse_actions

COUNT_TABLE_NAMES = (
    "verb_transition_counts",
    "noun_verb_counts",
    "verb_cooccurrence_counts",
    "noun_cooccurrence_counts",
    "verb_totals",
    "verb_cooccurrence_totals",
)


def select_top_pairs(window, counts, count):
    return select_candidates(WindowBatch([window], counts), counts, count).pairs[0]


def test_recent_returns_five_distinct_actions_latest_first():
    window = parse_actions("a 1; b 2; c 3; d 4; e 5; b 2; f 6; f 6")
    assert predict_recent_actions(WindowSample("", window)) == [
        ("f", "6"),
        ("b", "2"),
        ("e", "5"),
        ("d", "4"),
        ("c", "3"),
    ]


def test_recent_score_on_real_val(real_dataset):
    task = build_task(TRACKS["anticipation-t20"], real_dataset, "val")
    report = score_predictions(compute_predictions(METHODS["recent"], real_dataset, task.inputs), task)
    assert report.parts["live"].metrics["action_top5"] == pytest.approx(59.33, abs=0.005)


@pytest.mark.parametrize("track", WINDOW_LENGTH_BY_TRACK)
def test_counts_outperforms_recent_on_sample(track, compute_action_top5):
    assert compute_action_top5("counts", track) > compute_action_top5("recent", track)


@pytest.mark.parametrize("track", WINDOW_LENGTH_BY_TRACK)
def test_training_windows_match_track_windows(track, sample_dataset):
    clips = sample_dataset.select_split("train").clips
    examples_by_id = {
        window.id: (window, target)
        for clip in clips
        for window, target in iter_windows(clip, WINDOW_LENGTH_BY_TRACK[track])
    }
    examples = TRACKS[track].build_examples(clips, sample_dataset)
    assert examples
    for _, track_window, track_target in examples:
        window, target = examples_by_id[track_window.id]
        assert target == (track_target.verb, track_target.noun)
        assert window.observe_until_frame == track_window.observe_until_frame
        assert [action.location for action in window.observed] == [
            action.location for action in track_window.observed
        ]


def test_verb_transitions_generalize_to_unknown_noun():
    train = build_train_dataset(
        *[(f"open {noun}; close {noun}; take cup; wash cup",) for noun in ("box", "jar", "bag")]
    )
    predictions = select_top_pairs(parse_actions("open hatch"), CooccurrenceCounts(train.clips, 5), 2)
    assert set(predictions) == {("open", "hatch"), ("close", "hatch")}


def test_window_counts_predict_successor_of_unknown_verb():
    counts = CooccurrenceCounts(build_train_dataset(("take cup; wash cup",)).clips, 20)
    window = parse_actions("; ".join(["dip quill; blot quill; shake quill"] * 6 + ["dip quill"]))
    predictions = select_top_pairs(window, counts, 5)
    assert predictions.index(("blot", "quill")) < predictions.index(("shake", "quill"))


def test_indirect_object_is_a_candidate_noun():
    counts = CooccurrenceCounts(build_train_dataset(("take cup; drop cup",)).clips, 5)
    assert ("drop", "knife") in select_top_pairs(parse_actions("cut rope, with knife"), counts, 10)


def test_action_distribution_is_normalized(sample_dataset, get_task):
    counts = CooccurrenceCounts(sample_dataset.select_split("train").clips, 20)
    windows = [sample.observed for sample in get_task("anticipation-t20").inputs.samples[:20]]
    candidates = select_candidates(WindowBatch(windows, counts), counts, 10_000)
    assert not candidates.mask[:, -1].any()
    probabilities = candidates.estimates[..., 0] * candidates.mask
    assert (np.diff(probabilities) <= 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=0.01)


def test_leave_one_out_counts_equal_counts_without_the_video():
    # Both clips have the same labels, so that the table indices match.
    clips = build_train_dataset(
        ("take cup; wash cup; take jar",), ("wash jar; wash jar; take cup; wash jar",)
    ).clips
    counts = CooccurrenceCounts(clips, 5)
    full_counts = copy.deepcopy(counts)
    for clip in counts.iter_leave_one_out_clips():
        expected_counts = CooccurrenceCounts([other for other in clips if other is not clip], 5)
        for table_name in COUNT_TABLE_NAMES:
            np.testing.assert_array_equal(getattr(counts, table_name), getattr(expected_counts, table_name))
    for table_name in COUNT_TABLE_NAMES:
        np.testing.assert_array_equal(getattr(counts, table_name), getattr(full_counts, table_name))


def test_frequent_label_index_counts_videos_not_occurrences():
    clips = build_train_dataset(
        ("take cup; stir tea; stir tea; stir tea",), ("take jar",), ("take bag",)
    ).clips
    assert build_frequent_label_index(clips, lambda action: [action.verb]).names == ["take"]
