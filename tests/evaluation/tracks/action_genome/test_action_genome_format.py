"""Equivalent files, and the messages that name a mistake."""

import json
import re

import numpy as np
import pytest

import easg
from evaluation.tracks import TRACKS
from tests.evaluation.tracks.action_genome.submission_arrays import convert_to_json_form, encode_arrays


@pytest.fixture
def arrays(simulate_outputs, save_outputs):
    return save_outputs("ag-sgdet", simulate_outputs("ag-sgdet"))


def convert_to_sizes(boxes):
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


@pytest.mark.parametrize(
    ("name", "change", "expected_message"),
    [
        ("labels", lambda labels: labels + 1, "index offset of +1"),
        ("labels", lambda labels: labels[::-1], "Put the person"),
        ("labels", lambda labels: labels * 2, "expected integers from 0 to 35"),
        ("boxes", convert_to_sizes, "(x, y, width, height)"),
        ("boxes", lambda boxes: boxes / 480, "fractions, not pixels"),
        ("boxes", lambda boxes: np.pad(boxes, [(0, 0), (1, 0)]), "frame index"),
        ("boxes", lambda boxes: boxes * np.nan, "not a pixel coordinate"),
        ("box_scores", lambda scores: None, '"box_scores" is missing'),
        ("box_scores", lambda scores: scores * 100, "expected probabilities"),
        ("box_counts", lambda counts: counts * 1000, "expected integers from 0 to 1,000"),
        ("relations", lambda scores: scores - 0.5, "softmax"),
        ("relations", lambda scores: scores * np.nan, "holds nan"),
        ("relations", lambda scores: scores[:, 1:], "no row for a person"),
        ("ids", lambda ids: ids[1:], "The prediction is missing"),
    ],
)
def test_an_error_names_the_mistake(name, change, expected_message, arrays, load_board):
    with pytest.raises(easg.InvalidFile, match=re.escape(expected_message)):
        load_board("ag-sgdet").score_content(encode_arrays(arrays | {name: change(arrays[name])}))


@pytest.mark.parametrize(
    ("name", "change", "expected_message"),
    [
        ("boxes", lambda boxes, sizes: boxes * 600 / sizes.min(axis=1, keepdims=True), "short side of 600"),
        ("boxes", lambda boxes, sizes: boxes * 0.5, "pixel scale of 0.50"),
        ("boxes", lambda boxes, sizes: boxes * 1000 / np.tile(sizes, 2), "resized to 1000 × 1000"),
        ("boxes", lambda boxes, sizes: boxes[:, [1, 0, 3, 2]], "(y1, x1, y2, x2)"),
        ("labels", lambda labels, sizes: np.maximum(labels - 1, 0), "index offset of -1"),
    ],
)
def test_a_warning_names_the_convention(name, change, expected_message, arrays, load_board):
    board = load_board("ag-sgdet")
    sizes = np.repeat([sample.size for sample in board.samples], arrays["box_counts"], axis=0)
    [warning] = board.score_content(encode_arrays(arrays | {name: change(arrays[name], sizes)})).warnings
    assert expected_message in warning


def test_what_the_track_gives_can_be_left_out(simulate_outputs, save_outputs, load_board):
    board, arrays = load_board("ag-predcls"), save_outputs("ag-predcls", simulate_outputs("ag-predcls"))
    expected = board.score_content(encode_arrays(arrays)).metrics
    assert board.score(relations=arrays["relations"]).metrics == expected
    frames = convert_to_json_form(arrays)
    assert (
        board.score({key: {"relations": frame["relations"]} for key, frame in frames.items()}).metrics
        == expected
    )
    scores = arrays["relations"].astype(np.float64)
    logits = np.log(scores) - np.log1p(-scores) * (np.arange(26) >= 3)
    assert board.score(relations=logits, logits=True).metrics == expected


def test_more_boxes_than_given_name_the_filtered_file(simulate_outputs, save_outputs, load_board):
    frames = convert_to_json_form(save_outputs("ag-predcls", simulate_outputs("ag-predcls")))
    board = load_board("ag-sgcls")
    with pytest.raises(easg.InvalidFile, match=r"the track gives .*filtersmall"):
        board.score({frame_id: frames[frame_id] for frame_id in board.ids})


def test_videos_may_be_shuffled_and_identically_repeated(simulate_outputs, save_outputs, load_board):
    outputs, board = simulate_outputs("ag-sgdet"), load_board("ag-sgdet")
    expected, actual = (
        board.score_content(encode_arrays(save_outputs("ag-sgdet", videos)))
        for videos in (outputs, [*outputs[::-1], outputs[3]])
    )
    assert actual.metrics == expected.metrics
    assert "identical repeats" in actual.warnings[0]
    with pytest.raises(easg.InvalidFile, match="The predictions differ"):
        save_outputs("ag-sgdet", [*outputs, simulate_outputs("ag-sgdet", 1)[0]])


def test_json_takes_class_names_and_records(arrays, load_board):
    board, frames = load_board("ag-sgdet"), convert_to_json_form(arrays)
    records = [
        {**frame, "id": key, "labels": [board.vocabulary.objects[label].title() for label in frame["labels"]]}
        for key, frame in frames.items()
    ]
    assert (
        board.score_content("\n".join(map(json.dumps, records)).encode()).metrics
        == board.score(frames).metrics
    )
    records[1]["labels"] = list(map(str, frames[records[1]["id"]]["labels"]))
    assert board.score_content(json.dumps(records).encode()).metrics == board.score(frames).metrics
    records[0] |= {"boxes": [[0, 0, 9, 9]], "labels": ["dog"], "box_scores": [1], "relations": []}
    with pytest.raises(easg.InvalidFile, match=r"dog.* is not an object class"):
        board.score_content(json.dumps(records).encode())


def test_the_upload_help_example_is_valid(load_board):
    board = load_board("ag-sgdet")
    [frame] = json.loads(TRACKS["ag-sgdet"].submission_format.upload_help.example)["predictions"].values()
    assert board.score(dict.fromkeys(board.ids, frame)).score is not None


def test_a_file_without_detections_scores_zero(load_board):
    board = load_board("ag-sgdet")
    result = board.score({frame_id: {} for frame_id in board.ids}, details=True)
    assert set(result.metrics.values()) == {0}
    assert result.warnings == ["No frame has a box, so every score is 0."]


@pytest.mark.parametrize(
    ("name", "change", "expected_message"),
    [
        ("pred_labels", lambda labels: labels - 1, "index offset"),
        ("boxes", lambda boxes: boxes[:, 1:], "expected [n, 5]"),
        ("im_idx", lambda indices: indices + 9, "expected 0 to"),
        ("attention_distribution", lambda logits: np.full_like(logits, 1 / 3), "attention_logits=False"),
    ],
)
def test_the_collector_names_a_wrong_output(name, change, expected_message, simulate_outputs, load_board):
    frame_ids, output = simulate_outputs("ag-sgdet")[0]
    with pytest.raises(easg.InvalidFile, match=re.escape(expected_message)):
        easg.SttranCollector(load_board("ag-sgdet")).add(frame_ids, output | {name: change(output[name])})
