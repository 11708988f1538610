"""The scorer against a plain implementation of the protocol, and against STTran's loader and evaluator."""

import numpy as np
import pytest

from benchmarks.peers import plain_action_genome, sttran
from evaluation.tracks.action_genome.matching import compute_pixel_iou
from tests.evaluation.tracks.action_genome.submission_arrays import (
    TRACK_NAMES,
    convert_to_json_form,
    encode_arrays,
)


@pytest.fixture
def checkout():
    return sttran.find_checkout() or pytest.skip(
        f"needs torch, and {sttran.CHECKOUT_VARIABLE} set to a clone of yrcong/STTran"
    )


@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("track", TRACK_NAMES)
def test_all_metrics_equal_the_plain_implementation(
    track, has_ties, load_board, load_task, simulate_outputs, save_outputs
):
    arrays = save_outputs(track, simulate_outputs(track, 7, has_ties))
    frames = convert_to_json_form(arrays)
    expected = plain_action_genome.compute_metrics(
        zip(frames.values(), load_task(track).labels["live"].targets, strict=True)
    )
    result = load_board(track).score_content(encode_arrays(arrays))
    assert result.metrics == pytest.approx(expected, abs=1e-9)
    assert result.warnings == []
    assert load_board(track).score(dict(reversed(frames.items()))).metrics == result.metrics
    lower, upper = result.intervals["with_constraint_r20"]
    assert 10 < lower < result.score < upper < 95


def test_the_simulation_has_the_edge_cases(load_task, simulate_outputs, save_outputs):
    frames = convert_to_json_form(save_outputs("ag-sgdet", simulate_outputs("ag-sgdet"))).values()
    pairs = list(zip(frames, load_task("ag-sgdet").labels["live"].targets, strict=True))
    assert any(not frame["boxes"] for frame in frames)
    assert any(len(set(map(tuple, frame["boxes"]))) < len(frame["boxes"]) for frame in frames)
    assert any(
        plain_action_genome.compute_iou(frame["boxes"][0], graph.boxes[0]) < 0.5
        for frame, graph in pairs
        if frame["boxes"]
    )


def test_iou_counts_the_last_pixel():
    assert compute_pixel_iou(np.array([0, 0, 9, 9]), np.array([0, 0, 9, 4])) == 0.5


@pytest.mark.parametrize("track", TRACK_NAMES)
def test_the_samples_equal_those_of_sttrans_loader(track, checkout, ag_directory, load_task):
    dataset, task = sttran.load_test_split(checkout, ag_directory, track != "ag-predcls"), load_task(track)
    assert [sample.id for sample in task.inputs.samples] == [
        name for video in dataset.video_list for name in video
    ]
    assert list(task.inputs.vocabulary.objects) == dataset.object_classes[1:]
    assert list(task.inputs.vocabulary.relations) == dataset.relationship_classes
    frames = [frame for video in dataset.gt_annotations for frame in video]
    for graph, (person, *objects) in zip(task.labels["live"].targets, frames, strict=True):
        assert np.array_equal(graph.boxes, [person["person_bbox"][0], *(entry["bbox"] for entry in objects)])
        assert list(graph.labels[1:]) == [entry["class"] - 1 for entry in objects]
        assert list(map(list, graph.relations)) == [
            [
                offset + index
                for group, offset in (("attention", 0), ("spatial", 3), ("contacting", 9))
                for index in entry[f"{group}_relationship"].tolist()
            ]
            for entry in objects
        ]


@pytest.mark.parametrize(("seed", "has_ties"), [(0, False), (1, False), (2, False), (3, True), (4, True)])
@pytest.mark.parametrize("track", TRACK_NAMES)
def test_recall_equals_sttrans_evaluator(
    track, seed, has_ties, checkout, ag_directory, load_board, simulate_outputs, save_outputs, monkeypatch
):
    import torch

    outputs = simulate_outputs(track, seed, has_ties)
    arrays = save_outputs(track, outputs)
    tensors = [{name: torch.from_numpy(array) for name, array in output.items()} for _, output in outputs]
    if has_ties:
        # STTran's order of ties is undefined. Its copy of the scores gets the documented order.
        monkeypatch.setattr(torch.nn.functional, "softmax", lambda values, dim: values)
        relations = arrays["relations"].astype(np.float64)
        relations *= 1 - 1e-13 * np.arange(relations.size).reshape(relations.shape)
        videos = torch.from_numpy(relations).split([len(output["im_idx"]) for output in tensors])
        for output, scores in zip(tensors, videos, strict=True):
            for group, part in zip(
                ("attention", "spatial", "contacting"), scores.split([3, 6, 17], 1), strict=True
            ):
                output[f"{group}_distribution"] = part
    dataset = sttran.load_test_split(checkout, ag_directory, track != "ag-predcls")
    expected = sttran.evaluate_videos(checkout, dataset, track, tensors)
    metrics = load_board(track).score_content(encode_arrays(arrays)).metrics
    assert {key: metrics[key] for key in expected} == pytest.approx(expected, abs=1e-6)
