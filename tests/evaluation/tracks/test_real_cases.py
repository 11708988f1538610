"""Scored submissions on the real annotations, and the protocol's own figures."""

import json
from functools import cache

import numpy as np
import pytest

from evaluation.scoring import score_file, score_predictions
from evaluation.tracks import TRACKS, build_task
from evaluation.tracks.generation.types import ABSENT_SCORE, GraphScores
from tests.evaluation.tracks.generation import reference_recall


@pytest.fixture(scope="module")
def get_real_task(real_dataset):
    return cache(lambda track, split: build_task(TRACKS[track], real_dataset, split))


def test_every_case_scores_as_expected(real_cases_directory, get_real_task):
    cases = json.loads((real_cases_directory / "expected.json").read_text())
    assert set(cases) == {path.name for path in real_cases_directory.iterdir()} - {"expected.json"}
    additions = json.loads((real_cases_directory.with_name("cases-additions") / "expected.json").read_text())
    for name, boards in cases.items():
        for board, expected in boards.items():
            with (real_cases_directory / name).open("rb") as file:
                report = score_file(file, get_real_task(*board.split("/")))
            result = report.parts["live"]
            expected_metrics = expected | additions.get(name, {}).get(board, {})
            metrics = {key: result.metrics[key] for key in expected_metrics}
            assert metrics == pytest.approx(expected_metrics, abs=0.001), (name, board)
            assert all(low <= result.metrics[key] <= high for key, (low, high) in result.intervals.items())
            assert not any("order" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    ("track", "split", "sample_count", "change_count"),
    [
        ("edge-cls", "val", 2382, 0),
        ("anticipation-t5", "val", 1050, 698),
        ("anticipation-t20", "trainval", 3030, 1911),
        ("summarization", "val", 67, 0),
        ("summarization", "trainval", 147, 0),
    ],
)
def test_sample_counts_match_the_protocol(get_real_task, track, split, sample_count, change_count):
    targets = get_real_task(track, split).labels["live"].targets
    assert (len(targets), sum(getattr(target, "is_action_change", 0) for target in targets)) == (
        sample_count,
        change_count,
    )


def test_perfect_prediction_misses_only_second_relations(get_real_task):
    task = get_real_task("edge-cls", "val")
    true_relations = [
        slot_relations for target in task.labels["live"].targets for slot_relations in target.relations
    ]
    relations = np.full((len(true_relations), len(task.inputs.vocabulary.relations)), ABSENT_SCORE)
    for row, slot_relations in zip(relations, true_relations, strict=True):
        row[list(slot_relations)] = 1
    metrics = score_predictions(GraphScores(None, None, relations), task).parts["live"].metrics
    assert (round(metrics["with_constraint_r20"], 1), round(metrics["no_constraint_r20"], 6)) == (97.8, 100)


def test_repeat_last_action_score_and_interval(get_real_task):
    task = get_real_task("anticipation-t5", "trainval")
    labels = task.labels["live"]
    predicted_actions = [
        [(sample.observed[-1].verb, sample.observed[-1].noun)] for sample in task.inputs.samples
    ]
    result = score_predictions(predicted_actions, task).parts["live"]
    assert (round(result.metrics["action_top1"], 1), result.metrics["changed_action_top1"]) == (36.9, 0)
    hits = np.array([100 * (not target.is_action_change) for target in labels.targets])
    resampled = [
        hits[resample].mean() for resample in reference_recall.iter_resample_indices(labels.clip_ids)
    ]
    assert result.intervals["action_top1"] == pytest.approx(np.percentile(resampled, [2.5, 97.5]))
