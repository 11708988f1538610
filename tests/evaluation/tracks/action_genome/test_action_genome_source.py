"""Reading the annotation files."""

import os
import pickle
import shutil

import pytest

from evaluation.datasets import detect_dataset
from evaluation.datasets.action_genome.source import read_source
from evaluation.datasets.action_genome.spec import (
    ACTION_GENOME,
    FILTERED_OBJECT_PATH,
    OBJECT_CLASS_PATH,
    OBJECT_PATH,
    PERSON_PATH,
)
from evaluation.errors import DataError
from evaluation.local_data import find_task
from evaluation.serialization import decode_labels, encode_labels


@pytest.fixture
def directory(ag_directory, tmp_path):
    return shutil.copytree(ag_directory, tmp_path / "copy")


def test_the_filtered_file_serves_two_tracks_while_it_is_present(directory):
    def get_annotation_files():
        tasks = [find_task(track, "sample", directory) for track in ("ag-predcls", "ag-sgcls", "ag-sgdet")]
        assert all(decode_labels(encode_labels(task), task.inputs) == task for task in tasks)
        return [f"annotations/{task.labels['live'].annotation_file}" for task in tasks]

    assert detect_dataset(directory) is ACTION_GENOME
    assert get_annotation_files() == [OBJECT_PATH, FILTERED_OBJECT_PATH, FILTERED_OBJECT_PATH]
    (directory / FILTERED_OBJECT_PATH).unlink()
    assert get_annotation_files() == [OBJECT_PATH] * 3


@pytest.mark.parametrize("protocol", [2, 3, 5])
def test_pickle_protocols_and_text_encodings_are_equivalent(protocol, directory, ag_directory):
    persons = pickle.loads((directory / PERSON_PATH).read_bytes())
    (directory / PERSON_PATH).write_bytes(pickle.dumps(persons, protocol))
    text = (directory / OBJECT_CLASS_PATH).read_text()
    (directory / OBJECT_CLASS_PATH).write_text(text + "\n", "utf-16", newline="\r\n")
    assert read_source(directory) == read_source(ag_directory)


@pytest.mark.parametrize(
    ("path", "change", "expected_message"),
    [
        (PERSON_PATH, lambda data: pickle.dumps(os.getcwd), "only numpy arrays are allowed"),
        (PERSON_PATH, lambda data: data[:500], "person_bbox.pkl: pickle data was truncated"),
        (OBJECT_PATH, lambda data: data.replace(b"looking_at", b"gazing_off"), "frame S0.*gazing_off"),
        (OBJECT_CLASS_PATH, lambda data: b"background\n" + data, "37 classes; expected 36"),
        (OBJECT_CLASS_PATH, lambda data: data.replace(b"bag\nbed", b"bed\nbag"), "class 1 is 'bed'"),
    ],
)
def test_an_error_names_the_damaged_file(path, change, expected_message, directory):
    (directory / path).write_bytes(change((directory / path).read_bytes()))
    with pytest.raises(DataError, match=expected_message):
        read_source(directory)
