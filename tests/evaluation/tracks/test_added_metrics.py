"""Joint recall, the unseen-video metrics, and their compatibility with stored tasks and scores."""

import json
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy.special import softmax

from evaluation import serialization
from evaluation.bootstrap import ClipStatistics, compute_paired_comparison, compute_point_estimates
from evaluation.scoring import score_predictions
from evaluation.submission_reader import read_submission
from evaluation.tracks import TRACKS, build_task
from evaluation.tracks.generation.types import GraphScores
from tests.documents import read_doc_page
from tests.ego4d_tracks import EGO4D_TRACKS
from tests.evaluation.tracks.detection.candidate_factories import generate_candidates, read_candidates
from tests.evaluation.tracks.generation.graph_factories import generate_random_scores, generate_random_task

RESCALINGS = (
    lambda objects, relations: [(1 + np.log(scores) / 30).clip(0) for scores in (objects, relations)],
    lambda objects, relations: [objects**0.1, relations**0.1],
    lambda objects, relations: [objects, relations * 0.001],
)


def assert_only_recall_rewards_rescaling(scores, task):
    original, *rescaled = (
        score_predictions(GraphScores(None, *matrices), task).parts["live"].metrics
        for matrices in [
            (scores.objects, scores.relations),
            *(rescale(scores.objects, scores.relations) for rescale in RESCALINGS),
        ]
    )
    changes = {
        key: max(abs(metrics[key] - original[key]) for metrics in rescaled)
        for key in ("with_constraint_r20", "with_constraint_jr20")
    }
    assert changes["with_constraint_r20"] > 0.5
    assert changes["with_constraint_jr20"] < 0.1


def test_rescaling_does_not_move_joint_recall():
    rng = np.random.default_rng(0)
    task = generate_random_task(rng, "sg-cls", rng.integers(1, 5, 1500), (5, 60, 13))
    scores = generate_random_scores(rng, task, true_label_boost=1)
    objects, relations = softmax(8 * scores.objects, axis=1), softmax(12 * scores.relations, axis=1)
    assert_only_recall_rewards_rescaling(GraphScores(None, objects, relations), task)


def test_rescaling_does_not_move_joint_recall_on_val(real_dataset, real_cases_directory):
    task = build_task(TRACKS["sg-cls"], real_dataset, "val")
    with (real_cases_directory / "generation-val-dense.npz").open("rb") as file, np.errstate(divide="ignore"):
        assert_only_recall_rewards_rescaling(read_submission(file, task.inputs)[0], task)


def generate_predictions(task):
    """Return predictions for `task` that are correct for some samples."""
    targets = task.labels["live"].targets
    if task.inputs.track == "summarization":
        return [" ".join(target.references[0].split()[index % 5 :]) for index, target in enumerate(targets)]
    if task.inputs.track.startswith("anticipation"):
        return [[(target.verb, target.noun)][: index % 3] for index, target in enumerate(targets)]
    if task.inputs.track == "easg-det":
        return read_candidates(generate_candidates(np.random.default_rng(0), task), task)
    return generate_random_scores(np.random.default_rng(0), task)


@pytest.mark.parametrize("name", EGO4D_TRACKS)
def test_unseen_video_metric_omits_videos_of_train(name, sample_dataset):
    track, train_video_uid = TRACKS[name], sample_dataset.select_split("train").clips[0].video_uid
    seen_clip_ids = {clip.uid for clip in sample_dataset.select_split("sample").clips[::2]}
    clips = tuple(
        structs.replace(clip, video_uid=train_video_uid if clip.uid in seen_clip_ids else clip.uid)
        if clip.split == "sample"
        else clip
        for clip in sample_dataset.clips
    )
    task = build_task(track, structs.replace(sample_dataset, clips=clips), "sample")
    report = score_predictions(generate_predictions(task), task, include_tables=True)
    samples, key = report.tables["sample"], track.ranking_metric
    is_unseen = ~np.isin(samples["clip"], list(seen_clip_ids))
    assert 0 < is_unseen.mean() < 1
    assert report.parts["live"].metrics[f"unseen_video_{key}"] == pytest.approx(
        samples[key][is_unseen].mean()
    )
    assert np.array_equal(np.isnan(samples[f"unseen_video_{key}"]), ~is_unseen)


def test_unseen_video_metric_is_null_on_train(sample_dataset):
    task = build_task(TRACKS["anticipation-t5"], sample_dataset, "train")
    metrics = score_predictions(generate_predictions(task), task).parts["live"].metrics
    assert metrics["unseen_video_action_top5"] is None


def test_labels_without_unseen_clips_give_null(get_task):
    task = get_task("anticipation-t5")
    document = json.loads(serialization.encode_labels(task))
    assert document.pop("unseen_video_clips")
    old_task = serialization.decode_labels(json.dumps(document).encode(), task.inputs)
    assert b"unseen_video" not in serialization.encode_task(old_task)  # Stored checksums are unchanged.
    expected = score_predictions(generate_predictions(task), task).parts["live"].metrics
    metrics = score_predictions(generate_predictions(task), old_task).parts["live"].metrics
    assert metrics == expected | {"unseen_video_action_top5": None}


@pytest.mark.parametrize(
    ("name", "added_count"), [("sg-cls", 8), ("anticipation-t5", 2), ("summarization", 6)]
)
def test_version_1_statistics_keep_their_metrics(name, added_count, get_task):
    track, task = TRACKS[name], get_task(name)
    result = score_predictions(generate_predictions(task), task).parts["live"]
    statistics = result.clip_statistics
    old_statistics = ClipStatistics(statistics.clip_ids, statistics.per_clip_sums[:, :-added_count])
    expected = {
        key: None if "_jr" in key or "support" in key or key.startswith("unseen") else value
        for key, value in result.metrics.items()
    }
    assert compute_point_estimates(track, old_statistics) == pytest.approx(expected)
    comparison = compute_paired_comparison(track, statistics, old_statistics)
    assert comparison.metrics[track.ranking_metric].interval == pytest.approx((0, 0))


@pytest.mark.parametrize("name", ["sg-cls", "easg-det", "anticipation-t5", "summarization"])
def test_any_column_can_be_the_ranking_metric(name, get_task, monkeypatch):
    task = get_task(name)
    predictions = generate_predictions(task)
    result = score_predictions(predictions, task).parts["live"]
    per_clip_sums = result.clip_statistics.per_clip_sums
    for key, expected in result.metrics.items():
        track = replace(TRACKS[name], ranking_metric=key)
        assert track.compute_ranking_metric(np.ones(len(per_clip_sums)), per_clip_sums) == pytest.approx(
            expected
        )
    monkeypatch.setitem(TRACKS, name, track)
    details = score_predictions(predictions, task, include_details=True).details
    assert details.breakdowns[-1].columns[0] == track.ranking_column.title
    assert np.isfinite([sample.score for sample in details.worst_samples]).all()


@pytest.mark.parametrize("name", EGO4D_TRACKS)
def test_review_threshold_is_documented(name):
    rows = [line for line in read_doc_page("protocol.md").splitlines() if line.startswith(f"| `{name}` |")]
    assert rows[-1].endswith(f"| {TRACKS[name].review_threshold} |")
