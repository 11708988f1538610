import io

import numpy as np
import pytest
from msgspec import structs

from evaluation.convert.authors import convert_authors_export
from evaluation.datasets.ego4d_easg.source import PICKLE_PATHS
from evaluation.errors import DataError, InvalidSubmissionError
from evaluation.tracks import TRACKS, build_task
from tests.evaluation.convert.source_order import build_source_order_export
from tests.evaluation.formats import submission_files

TRACK = TRACKS["easg-cls"]


def convert_export(content, task):
    return convert_authors_export(io.BytesIO(content), TRACK.submission_format, task)[0]


def assert_scores_equal(scores, arrays):
    np.testing.assert_equal(vars(scores), {name: arrays[name] for name in vars(scores)})


@pytest.fixture
def task(get_task):
    return get_task("easg-cls")


@pytest.fixture
def authors_export(task, sample_source):
    return build_source_order_export(
        submission_files.build_score_arrays(task), task, sample_source / PICKLE_PATHS["val"]
    )


def test_keys_with_two_verbs_are_converted(sample_dataset, sample_source):
    task = build_task(TRACK, sample_dataset, "train")
    arrays = submission_files.build_score_arrays(task)
    authors_export = build_source_order_export(arrays, task, sample_source / PICKLE_PATHS["train"])
    assert len(authors_export["keys"]) < len(authors_export["verbs"])
    assert_scores_equal(convert_export(submission_files.encode_npz(authors_export), task), arrays)


def test_real_val_export_is_converted(real_dataset, real_source):
    task = build_task(TRACK, real_dataset, "val")
    arrays = submission_files.build_score_arrays(task)
    assert_scores_equal(
        convert_export(
            submission_files.encode_npz(
                build_source_order_export(arrays, task, real_source / PICKLE_PATHS["val"])
            ),
            task,
        ),
        arrays,
    )


def test_submission_with_ids_in_source_order_is_converted(authors_export, task):
    arrays = submission_files.build_score_arrays(task)
    assert not np.array_equal(authors_export["relations"], arrays["relations"])
    authors_export["ids"] = authors_export.pop("keys")
    assert_scores_equal(convert_export(submission_files.encode_npz(authors_export), task), arrays)


def test_shuffled_graphs_are_rejected(authors_export, task):
    with pytest.raises(InvalidSubmissionError, match="belong to other objects"):
        convert_export(
            submission_files.encode_npz(authors_export | {"keys": authors_export["keys"][::-1]}), task
        )


def test_hidden_split_is_rejected(authors_export, task):
    with pytest.raises(DataError, match="hidden split"):
        convert_export(submission_files.encode_npz(authors_export), structs.replace(task, hidden=True))
