"""Truncated, spliced and retyped files yield only a score or validation errors."""

import gzip
import io
import json
import random

import numpy as np
import pytest

from evaluation.errors import InvalidSubmissionError
from evaluation.scoring import score_predictions
from evaluation.submission_reader import read_submission
from tests.evaluation.formats import submission_files

pytestmark = pytest.mark.filterwarnings("error")

REPLACEMENT_VALUES = [
    None,
    True,
    0,
    -1,
    0.5,
    1e308,
    10**400,
    float("nan"),
    "",
    "\0\ud800",
    "dobj",
    [],
    {},
    [[]],
    {"id": {}},
]
DTYPES = ["?", "i1", "u8", "f2", ">f8", "g", "c8", "S3", "U9", "O", "V4", "m8[s]", [("a", "f4")]]


@pytest.fixture
def small_task(task):
    return submission_files.subsample_task(task, 3)


def build_valid_files(task):
    predictions = submission_files.build_predictions(task)
    baseline = submission_files.encode_json(predictions, track=task.inputs.track)
    lines = "\n".join(json.dumps({"id": key, "prediction": value}) for key, value in predictions.items())
    valid_files = [
        baseline,
        lines.encode("utf-16"),
        gzip.compress(baseline, mtime=0),
        submission_files.encode_zip({"a": baseline}),
    ]
    valid_files.append(submission_files.encode_tar({"a.json": baseline}))
    if task.inputs.track == "easg-cls":
        return [*valid_files, submission_files.encode_npz(submission_files.build_score_arrays(task))]
    return [
        *valid_files,
        ("id,rank,verb,noun,summary\n" + "".join(f'{key},1,a,b,"c"\n' for key in predictions)).encode(),
    ]


def is_scored(content, task):
    try:
        predictions, warnings = read_submission(io.BytesIO(content), task.inputs, lambda: [task.inputs])
    except InvalidSubmissionError as error:
        submission_files.assert_well_formed(error)
        return False
    assert all(warning.isprintable() for warning in warnings)
    if task.inputs.track == "summarization":
        assert [len(text.encode().splitlines()) <= 1 for text in predictions] == [True] * 3
    else:
        values = score_predictions(predictions, task).parts["live"].metrics.values()
        assert all(value is None or 0 <= value <= 100.001 for value in values)
    return True


def test_truncated_and_spliced_files_are_scored_or_rejected(small_task):
    rng, valid_files = random.Random(0), build_valid_files(small_task)
    assert all(is_scored(content, small_task) for content in valid_files)
    outcomes = set()
    for _ in range(500):
        content, donor = rng.choice(valid_files), rng.choice(valid_files)
        start, donor_offset = rng.randrange(len(content)), rng.randrange(len(donor))
        size = rng.choice([1, 2, 8, 100])
        insertion = rng.choice([b"", donor[donor_offset : donor_offset + size], rng.randbytes(size)])
        suffix = rng.choice([b"", content[start:], content[start + size :], content[start + size :]])
        outcomes.add(is_scored(content[:start] + insertion + suffix, small_task))
    assert outcomes == {True, False}


def mutate_value_type(value, rng):
    if not value or not isinstance(value, list | dict) or rng.random() < 0.15:
        return rng.choice([*REPLACEMENT_VALUES, [value], {"prediction": value}, str(value)])
    key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    value = value.copy()
    value[key] = mutate_value_type(value[key], rng)
    return value


def test_retyped_json_is_scored_or_rejected(small_task):
    rng, predictions = random.Random(0), submission_files.build_predictions(small_task)
    records = [{"id": key, "prediction": value} for key, value in predictions.items()]
    layouts = [
        {"track": small_task.inputs.track, "logits": True, "predictions": predictions},
        predictions,
        records,
    ]
    outcomes = {
        is_scored(json.dumps(mutate_value_type(rng.choice(layouts), rng)).encode(), small_task)
        for _ in range(500)
    }
    assert outcomes == {True, False}


@pytest.mark.parametrize("task", ["generation_task"], indirect=True)
def test_retyped_arrays_are_scored_or_rejected(small_task):
    rng, outcomes = random.Random(0), set()
    for _ in range(500):
        arrays = submission_files.build_score_arrays(small_task) | {
            "logits": np.array(rng.random() < 0.5),
            "split": np.array("sample"),
        }
        name, dtype = rng.choice(list(arrays)), np.dtype(rng.choice(DTYPES))
        shape = rng.choice([arrays[name].shape] * 4 + [(), (0,), (3, 0), (1, 3), (2, 2, 2)])
        array = np.zeros(shape, dtype)
        if not dtype.hasobject and rng.random() < 0.7:
            array = np.frombuffer(rng.randbytes(array.nbytes), dtype).reshape(shape)
        outcomes.add(is_scored(submission_files.encode_npz(arrays | {name: array}), small_task))
    assert outcomes == {True, False}
