"""The Action Genome methods learn from train, and only from train."""

import numpy as np
import pytest
from msgspec.structs import replace

from baselines.registry import METHODS
from baselines.runner import compute_predictions
from evaluation.datasets.action_genome.source import read_source
from evaluation.datasets.action_genome.synthetic import write_synthetic_dataset
from evaluation.scoring import score_predictions
from evaluation.tracks import TRACKS, build_task
from evaluation.tracks.action_genome.submission_format import build_uniform_predictions


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    write_synthetic_dataset(directory := tmp_path_factory.mktemp("action-genome"), 0, 150, 30, 4)
    return read_source(directory)


def compute_metrics(predictions, task):
    return score_predictions(predictions, task).parts["live"].metrics


@pytest.mark.parametrize("track", ["ag-predcls", "ag-sgcls"])
def test_the_prior_beats_uniform_scores(track, dataset):
    task = build_task(TRACKS[track], dataset, "sample")
    prior = compute_metrics(compute_predictions(METHODS["frequency-prior"], dataset, task.inputs), task)
    uniform = compute_metrics(build_uniform_predictions(task.inputs.samples), task)
    assert prior["with_constraint_r20"] > uniform["with_constraint_r20"] + 15


@pytest.mark.parametrize(
    ("name", "track"),
    [(name, track) for name in ("frequency-prior", "miagae-gcn") for track in METHODS[name].tracks],
)
def test_other_splits_do_not_change_predictions(name, track, get_sample_dataset, get_task, request):
    options = {}
    if name == "miagae-gcn":
        request.getfixturevalue("torch")
        options = {"epochs": 1, "retrain": True, "device": "cpu"}
    dataset = get_sample_dataset(track)
    other_frames = dataset.select_split("train").clips[0].frames
    videos = tuple(
        video if video.split == "train" else replace(video, frames=other_frames) for video in dataset.clips
    )
    np.testing.assert_equal(
        *(
            compute_predictions(METHODS[name], data, get_task(track).inputs, options)
            for data in (dataset, replace(dataset, clips=videos))
        )
    )


def test_the_gcn_beats_the_prior_and_tde_removes_the_class_bias(dataset, torch):
    task = build_task(TRACKS["ag-predcls"], dataset, "sample")
    prior = compute_metrics(compute_predictions(METHODS["frequency-prior"], dataset, task.inputs), task)
    plain, debiased = (
        compute_predictions(METHODS["miagae-gcn"], dataset, task.inputs, {"epochs": 40, "tde": weight})
        for weight in (0, 1)
    )
    assert compute_metrics(plain, task)["with_constraint_r20"] > prior["with_constraint_r20"] + 2
    # In the synthetic data, attention follows from the class alone, and the spatial relation from the boxes.
    before, after = (
        {row.label: row.values[0] for row in report.details.breakdowns[1].rows}
        for report in (score_predictions(scores, task, include_details=True) for scores in (plain, debiased))
    )
    assert after["attention"] < before["attention"] - 20
    assert after["spatial"] > 30
