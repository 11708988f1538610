import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from evaluation.scoring import score_predictions
from evaluation.task import Labels
from evaluation.tracks.generation import ground_truth
from evaluation.tracks.generation.types import ABSENT_SCORE, GraphScores
from tests.evaluation.tracks.generation import reference_recall
from tests.evaluation.tracks.generation.graph_factories import (
    GENERATION_TRACKS,
    build_graph_target,
    build_graph_task,
    generate_random_scores,
    generate_random_task,
)


def compute_metrics(scores, task, part="live"):
    return score_predictions(scores, task).parts[part].metrics


def assert_matches_reference(scores, task, part="live"):
    metrics = compute_metrics(scores, task, part)
    unseen_video_recall = metrics.pop("unseen_video_with_constraint_r20")
    assert unseen_video_recall == (metrics["with_constraint_r20"] if task.hidden else None)
    assert len(metrics) == 30
    expected = reference_recall.compute_mean_metrics(
        reference_recall.compute_graph_recalls(scores, task, part)
    )
    assert {key: value for key, value in metrics.items() if value is not None} == pytest.approx(expected)


@pytest.mark.parametrize("track", GENERATION_TRACKS)
@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    slot_counts=st.lists(st.integers(1, 12), min_size=1, max_size=8),
    class_counts=st.tuples(
        st.sampled_from([1, 4, 7, 40]), st.sampled_from([12, 33, 60, 300]), st.sampled_from([1, 3, 13, 55])
    ),
    true_label_boost=st.sampled_from([0, 0.2, 1, 5]),
    level_count=st.sampled_from([None, 1, 2, 4, 11, 100]),
    absent_fraction=st.sampled_from([0, 0, 0.3, 0.9]),
)
def test_recall_matches_the_reference(
    track, seed, slot_counts, class_counts, true_label_boost, level_count, absent_fraction
):
    rng = np.random.default_rng(seed)
    task = generate_random_task(rng, track, slot_counts, class_counts)
    assert_matches_reference(
        generate_random_scores(rng, task, true_label_boost, level_count, absent_fraction), task
    )


@pytest.mark.parametrize("track", GENERATION_TRACKS)
def test_splitting_groups_changes_no_score(track, monkeypatch):
    monkeypatch.setattr(ground_truth, "MAX_SLOTS_PER_GROUP", 7)
    rng = np.random.default_rng(1)
    task = generate_random_task(rng, track, [*rng.integers(1, 4, 50), 12, 12], (8, 30, 13))
    assert len(ground_truth.get_ground_truth_graphs(task.inputs, task.labels["live"]).groups) > 12
    assert_matches_reference(generate_random_scores(rng, task), task)


@pytest.mark.parametrize("track", GENERATION_TRACKS)
def test_each_hidden_part_scores_only_its_samples(track):
    rng = np.random.default_rng(2)
    public_task = generate_random_task(rng, track, rng.integers(1, 5, 30), (8, 30, 13))
    scores, targets = generate_random_scores(rng, public_task), public_task.labels["live"].targets
    parts = {
        part: Labels(tuple(rows), ("clip",) * len(rows), tuple(targets[row] for row in rows))
        for part, rows in (("live", range(0, 30, 3)), ("final", [row for row in range(30) if row % 3]))
    }
    hidden_task = structs.replace(public_task, labels=parts, hidden=True)
    assert_matches_reference(scores, hidden_task, "live")
    assert_matches_reference(scores, hidden_task, "final")


def score_single_slot(track, relations, verbs=None, objects=None, true_relation=0):
    arrays = (None if row is None else np.array([row], np.float32) for row in (verbs, objects, relations))
    class_counts = (len(verbs or [0]), len(objects or [0]), len(relations))
    return compute_metrics(
        GraphScores(*arrays),
        build_graph_task(track, [build_graph_target(0, [0], [(true_relation,)])], class_counts),
    )


def test_tie_ranks_the_lower_index_first():
    assert score_single_slot("edge-cls", [0.5, 0.5], true_relation=0)["with_constraint_r10"] == 100
    assert score_single_slot("edge-cls", [0.5, 0.5], true_relation=1)["with_constraint_r10"] == 0


def test_zero_score_is_a_candidate_and_absent_label_is_not():
    assert score_single_slot("edge-cls", [0, 1])["no_constraint_r10"] == 100
    assert score_single_slot("edge-cls", [ABSENT_SCORE, 1])["no_constraint_r50"] == 0
    assert score_single_slot("easg-cls", [1], verbs=[ABSENT_SCORE], objects=[1])["no_constraint_r50"] == 0


def test_negative_zero_ranks_as_zero():
    assert score_single_slot("edge-cls", [-0.0, ABSENT_SCORE, 0.0])["with_constraint_r10"] == 100


def test_scores_are_added_in_float32():
    """Adding the relation's 1.0 absorbs the object scores, so the first slot's candidates win the tie."""
    task = build_graph_task("sg-cls", [build_graph_target(0, [0, 30], [(0,), (0,)])], (1, 40, 1))
    objects = np.full((2, 40), ABSENT_SCORE)
    objects[0, :10], objects[1, :10] = 1e-9, 2e-9
    metrics = compute_metrics(GraphScores(None, objects, np.ones((2, 1), np.float32)), task)
    assert metrics["with_constraint_gr10"] == 50  # In float64 the second slot would fill the top ten.


def test_swapped_slots_affect_only_grounded_recall():
    task = build_graph_task("sg-cls", [build_graph_target(0, [0, 1], [(0,), (1,)])], (1, 2, 2))
    swapped_scores = np.array([[ABSENT_SCORE, 1], [1, ABSENT_SCORE]], np.float32)
    metrics = compute_metrics(GraphScores(None, swapped_scores, swapped_scores), task)
    assert (metrics["with_constraint_r20"], metrics["with_constraint_gr20"]) == (100, 0)


def test_metric_without_samples_is_none():
    task = build_graph_task("edge-cls", [build_graph_target(0, [0], [(0,)])], (1, 1, 2))
    result = score_predictions(GraphScores(None, None, np.array([[1, 0]], np.float32)), task).parts["live"]
    assert result.metrics["with_constraint_zr20"] is None
    assert result.intervals["with_constraint_zr20"] is None
    assert result.metrics["with_constraint_mr20"] == 100


@pytest.mark.parametrize("track", GENERATION_TRACKS)
def test_intervals_match_rescoring_every_resample(track):
    """There are few graphs, so that many resamples lack a relation or a zero-shot triplet."""
    rng = np.random.default_rng(3)
    clip_ids = ["b", "b", "a", "c", "d"]
    task = generate_random_task(rng, track, rng.integers(1, 3, len(clip_ids)), (3, 12, 13), clip_ids)
    scores = generate_random_scores(rng, task)
    graphs = reference_recall.compute_graph_recalls(scores, task)
    resampled = [
        reference_recall.compute_mean_metrics(graphs[index] for index in resample)
        for resample in reference_recall.iter_resample_indices(clip_ids)
    ]
    assert any("with_constraint_zr20" not in resample for resample in resampled)
    intervals = score_predictions(scores, task).parts["live"].intervals
    assert intervals.pop("unseen_video_with_constraint_r20") is None
    for key, interval in intervals.items():
        assert interval == pytest.approx(
            np.percentile([resample[key] for resample in resampled if key in resample], [2.5, 97.5])
        )
