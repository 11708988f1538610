import io

import numpy as np
import pytest

from evaluation.convert.columns import convert_labeled_columns
from evaluation.errors import InvalidSubmissionError
from evaluation.tracks import TRACKS
from evaluation.tracks.generation.types import ABSENT_SCORE
from tests.evaluation.formats import submission_files


@pytest.fixture
def task(get_task):
    return submission_files.subsample_task(get_task("sg-cls"), 10)


@pytest.fixture
def convert_columns(task):
    def convert_columns(label_mapping=(), **overrides):
        vocabulary = task.inputs.vocabulary
        arrays = submission_files.build_score_arrays(task) | {
            "object_labels": vocabulary.objects,
            "relation_labels": vocabulary.relations,
        }
        arrays = {name: array for name, array in (arrays | overrides).items() if array is not None}
        file = io.BytesIO(submission_files.encode_npz(arrays))
        return convert_labeled_columns(
            file, TRACKS["sg-cls"].submission_format, task.inputs, dict(label_mapping)
        )

    return convert_columns


def test_softmax_includes_background_and_missing_classes_are_absent(convert_columns, task):
    slot_count, objects = (
        len(submission_files.build_score_arrays(task)["objects"]),
        task.inputs.vocabulary.objects,
    )
    logits = np.log([[5, 3, 2]] * slot_count)
    labels, relations = (
        ["bg", "Left Hand", "knife"],
        submission_files.build_score_arrays(task)["relations"] - 0.5,
    )
    scores, warnings = convert_columns(objects=logits, object_labels=labels, relations=relations, logits=True)
    score_by_label = {
        objects[column]: score for column, score in enumerate(scores.objects[0]) if score != ABSENT_SCORE
    }
    assert score_by_label == pytest.approx({"left_hand": 0.3, "knife": 0.2})
    assert 'lacks: "bg"' in warnings[0]
    assert f"never predicts {len(objects) - 2} of the board's objects" in warnings[1]


def test_top_k_truncation_changes_no_metric(convert_columns, task):
    arrays, vocabulary = submission_files.build_score_arrays(task), task.inputs.vocabulary
    scores, _ = convert_columns(objects=arrays["objects"][:, 1:], object_labels=vocabulary.objects[1:])
    assert (scores.objects[0] != ABSENT_SCORE).sum() == 50 < len(vocabulary.objects) - 1
    arrays["objects"][:, 0] = 0
    content = TRACKS["sg-cls"].submission_format.serialize_predictions(scores, task.inputs).content
    assert submission_files.compute_file_metrics(content, task) == submission_files.compute_file_metrics(
        submission_files.encode_npz(arrays), task
    )


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"object_labels": None}, '"object_labels" is missing'),
        ({"relation_labels": np.arange(13)}, "numbers rather than text"),
        ({"relation_labels": ["with"]}, "has 13 columns and .* has 1 name"),
        ({"relation_labels": list("abcdefghijklm")}, "None of the labels"),
        ({"label_mapping": {"from": "wiht"}}, 'the nearest is "with"'),
        ({"label_mapping": {"from": "with"}}, '"from" and "with" name one class'),
    ],
)
def test_invalid_label_mapping_is_rejected(overrides, expected_message, convert_columns):
    with pytest.raises(InvalidSubmissionError, match=expected_message):
        convert_columns(**overrides)
