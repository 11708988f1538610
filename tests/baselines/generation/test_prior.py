import numpy as np
import pytest

from baselines.registry import METHODS
from baselines.runner import compute_predictions
from evaluation.scoring import score_predictions
from evaluation.tracks import TRACKS, build_task


def compute_recall(name, dataset, task, metric_suffix="r20"):
    return (
        score_predictions(compute_predictions(METHODS[name], dataset, task.inputs), task)
        .parts["live"]
        .metrics[f"with_constraint_{metric_suffix}"]
    )


@pytest.mark.parametrize("track", METHODS["prior"].tracks)
def test_prior_outperforms_random(track, sample_dataset, get_task):
    assert (
        compute_recall("prior", sample_dataset, get_task(track))
        > compute_recall("random", sample_dataset, get_task(track)) + 5
    )


def test_random_scores_are_determined_by_seed(sample_dataset, get_task):
    first, repeated, reseeded = (
        compute_predictions(METHODS["random"], sample_dataset, get_task("easg-cls").inputs, {"seed": seed})
        for seed in (0, 0, 1)
    )
    np.testing.assert_equal(vars(first), vars(repeated))
    assert not np.array_equal(first.relations, reseeded.relations)


def test_real_val_scores_match_documented_values(real_dataset):
    edge_task, scene_task = (
        build_task(TRACKS[track], real_dataset, "val") for track in ("edge-cls", "sg-cls")
    )
    assert compute_recall("random", real_dataset, edge_task) == pytest.approx(8.0, abs=1)
    assert compute_recall("prior", real_dataset, edge_task) == pytest.approx(77, abs=0.2)
    assert compute_recall("prior", real_dataset, scene_task) == pytest.approx(48.5, abs=0.1)
    assert compute_recall("prior", real_dataset, scene_task, "gr20") == pytest.approx(26.1, abs=0.1)
