import io
import json

import numpy as np
import pandas as pd
import pytest

from evaluation.tracks.detection.track import EASG_DET
from tests.evaluation.formats.submission_files import subsample_task
from tests.evaluation.tracks.detection.candidate_factories import (
    build_perfect_candidates,
    encode_candidates,
    generate_candidates,
    read_candidates,
)

LABEL_FIELDS = ("verb", "object", "relation")


@pytest.fixture(scope="module")
def task(get_task):
    return subsample_task(get_task("easg-det"), 30)


@pytest.fixture
def candidates(task):
    values = generate_candidates(np.random.default_rng(0), task, max_count=8)
    assert [] in values.values()
    return values


def build_frame(candidates):
    rows = [{"id": sample_id} | item for sample_id, items in candidates.items() for item in items or [{}]]
    return pd.DataFrame(rows)


def split_boxes(frame, names, convert_box=lambda *box: box):
    boxes = [convert_box(*box) if isinstance(box, list) else [None] * 4 for box in frame["box"]]
    return frame.drop(columns="box").join(pd.DataFrame(boxes, columns=names))


def rank_rows(frame):
    ranks = frame.groupby("id")["score"].rank(method="first", ascending=False)
    return frame.drop(columns="score").assign(rank=ranks)[::-1]


def write_bytes(write_file):
    file = io.BytesIO()
    write_file(file)
    return file.getvalue()


def build_arrays(candidates, task):
    items = [item for items in candidates.values() for item in items]
    return {
        "ids": list(candidates),
        "candidate_counts": list(map(len, candidates.values())),
        "boxes": np.array([item["box"] for item in items]),
        "scores": np.array([item["score"] for item in items]),
    } | {
        f"{name}s": np.array(
            [getattr(task.inputs.vocabulary, f"{name}s").index(item[name]) for item in items]
        )
        for name in LABEL_FIELDS
    }


def encode_arrays(arrays):
    return write_bytes(lambda file: np.savez(file, **arrays))


XYWH = ["x", "y", "width", "height"]
TABLE_WRITERS = {
    "box cell": lambda frame: frame.to_csv(),
    "array cell": lambda frame: frame.assign(box=frame["box"].map(np.array, "ignore")).to_csv(),
    "coordinate columns": lambda frame: split_boxes(frame, XYWH).to_csv(index=False),
    "decimal commas": lambda frame: split_boxes(frame, XYWH).to_csv(sep=";", decimal=","),
    "upper case": lambda frame: split_boxes(frame, XYWH).rename(columns=str.upper).to_csv(sep="\t"),
    "corner columns": lambda frame: split_boxes(
        frame, ["x1", "y1", "x2", "y2"], lambda x, y, w, h: (x, y, x + w, y + h)
    ).to_csv(),
    "centre columns": lambda frame: split_boxes(
        frame, ["cx", "cy", "w", "h"], lambda x, y, w, h: (x + w / 2, y + h / 2, w, h)
    ).to_csv(),
    "sorted by score": lambda frame: frame.sort_values("score", kind="stable").to_csv(),
    "ranks": lambda frame: rank_rows(frame).to_csv(),
    "coco names": lambda frame: frame.rename(columns={"id": "image_id", "box": "bbox"}).to_json(
        orient="records"
    ),
    "json lines": lambda frame: frame.to_json(orient="records", lines=True),
    "json columns": lambda frame: frame.to_json(),
    "json split": lambda frame: frame.to_json(orient="split"),
    "workbook": lambda frame: write_bytes(split_boxes(frame, XYWH).to_excel),
    "parquet": lambda frame: write_bytes(frame.to_parquet),
}


def assert_same_detections(actual, expected):
    np.testing.assert_array_equal(actual.labels, expected.labels)
    np.testing.assert_allclose(actual.boxes, expected.boxes, atol=1e-9)


@pytest.mark.parametrize("name", TABLE_WRITERS)
def test_table_equals_json(name, candidates, task, read_content):
    content = TABLE_WRITERS[name](build_frame(candidates))
    detections, warnings = read_content(content.encode() if isinstance(content, str) else content, task)
    assert_same_detections(detections, read_candidates(candidates, task))
    assert warnings == []


@pytest.mark.parametrize("field_name", ["prediction", "predictions", "candidates", "detections"])
def test_record_per_sample_equals_json(field_name, candidates, task, read_content):
    records = [{"id": sample_id, field_name: items} for sample_id, items in candidates.items()]
    for text in ("\n".join(map(json.dumps, records)), json.dumps(records), pd.DataFrame(records).to_csv()):
        assert_same_detections(read_content(text.encode(), task)[0], read_candidates(candidates, task))


def test_arrays_equal_json(candidates, task, read_content):
    expected, arrays = (
        read_candidates(candidates, task),
        build_arrays(dict(reversed(candidates.items())), task),
    )
    named_arrays = arrays | {"objects": np.array(task.inputs.vocabulary.objects)[arrays["objects"]]}
    padded_content = EASG_DET.submission_format.serialize_predictions(expected, task.inputs).content
    for content in (encode_arrays(arrays), encode_arrays(named_arrays), padded_content):
        assert_same_detections(read_content(content, task)[0], expected)


def test_repeated_shard_rows_count_once(candidates, task, read_content):
    frame = build_frame(candidates)
    content = pd.concat([frame, frame[frame["id"] == frame["id"][0]]]).to_csv().encode()
    detections, [warning] = read_content(content, task)
    assert_same_detections(detections, read_candidates(candidates, task))
    assert "identical repeats" in warning


def test_only_the_best_50_candidates_are_kept(task, read_content):
    candidates = build_perfect_candidates(task)
    sample_id = task.inputs.samples[0].id
    candidates[sample_id] = [
        candidates[sample_id][0] | {"box": [0, 0, index / 100, 1], "score": index} for index in range(60)
    ]
    detections, [warning] = read_content(encode_candidates(candidates), task)
    assert detections.boxes[0, :, 2].tolist() == [index / 100 for index in range(59, 9, -1)]
    assert "after the best 50" in warning


@pytest.mark.parametrize(
    ("convert_box", "expected_message"),
    [
        (lambda x, y, w, h: [1920 * x, 1080 * y, 1920 * w, 1080 * h], "is in pixels"),
        (lambda *box: [100 * value for value in box], "0 to 100"),
        (lambda *box: [value / 1920 for value in box], "scaled twice"),
        (lambda x, y, w, h: [x, y, x + w, y + h], "seem to be corners (x1, y1, x2, y2)"),
        (lambda x, y, w, h: [x + w / 2, y + h / 2, w, h], "seem to be centred"),
    ],
)
def test_wrong_box_convention_is_named(convert_box, expected_message, get_task, get_validation_error):
    task = get_task("easg-det")
    candidates = {
        sample_id: [item | {"box": convert_box(*item["box"])} for item in items]
        for sample_id, items in build_perfect_candidates(task).items()
    }
    assert expected_message in get_validation_error(encode_candidates(candidates), task).issues[0].message


def test_random_boxes_past_the_frame_are_valid(get_task):
    task, rng = get_task("easg-det"), np.random.default_rng(0)
    candidates = {
        sample_id: [item | {"box": rng.random(4).tolist()} for item in items]
        for sample_id, items in build_perfect_candidates(task).items()
    }
    assert (read_candidates(candidates, task).labels[:, 0] >= 0).all()


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"box": [0.1, 0.1, 0.2]}, "The box is a list of 3 items"),
        ({"box": [0.5, 0.5, -0.1, 0.2]}, "negative width"),
        ({"box": [0.5, float("nan"), 0.1, 0.2]}, "is not finite"),
        ({"box": [0.5, True, 0.1, 0.2]}, "A coordinate of the box is true"),
        ({"box": None}, "The box is missing"),
        ({"Box": [0, 0, 1, 1]}, 'The key "box" is repeated'),
        ({"object": "onionn"}, 'The object "onionn" is unknown'),
        ({"verb": 3}, "The verb is the number 3"),
        ({"relation": {"dobj": 1}}, "The relation is an object"),
        ({"score": None}, "The score is missing from 1 of 2"),
        ({"score": float("inf")}, "The score is inf"),
        ({"score": "high"}, 'The score is the text "high"'),
    ],
)
def test_invalid_candidate_is_reported(changes, expected_message, task, get_validation_error):
    candidates, sample_id = build_perfect_candidates(task), task.inputs.samples[3].id
    valid_candidate = candidates[sample_id][0] | {"score": 1}
    candidates[sample_id] = [valid_candidate, valid_candidate | changes]
    [issue] = get_validation_error(encode_candidates(candidates), task).issues
    assert (expected_message in issue.message, issue.id) == (True, sample_id), issue


@pytest.mark.parametrize(
    ("name", "change_array", "expected_message"),
    [
        ("boxes", lambda array: array.T, '"boxes" has the shape [4,'),
        ("boxes", lambda array: array * np.nan, "is not finite"),
        ("boxes", lambda array: array.astype(str), "does not hold numbers"),
        ("scores", lambda array: array[1:], '"scores" has the shape'),
        ("scores", lambda array: array * np.nan, "The score is nan"),
        ("objects", lambda array: array + 1000, "the classes are 0 to"),
        ("verbs", lambda array: array * 0 - 1, "-1 in only some"),
        ("candidate_counts", lambda array: np.add(array, 1), "that sum to"),
        ("ids", lambda array: [array[1], *array[1:]], "The id is repeated"),
    ],
)
def test_invalid_array_is_reported(
    name, change_array, expected_message, candidates, task, get_validation_error
):
    arrays = build_arrays(candidates, task)
    arrays[name] = change_array(arrays[name])
    assert expected_message in get_validation_error(encode_arrays(arrays), task).issues[0].message
