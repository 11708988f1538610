import json
from dataclasses import replace

import pytest
from msgspec import structs

from evaluation import serialization
from evaluation.datasets.ego4d_easg.spec import EGO4D_EASG
from evaluation.errors import DataError
from evaluation.tracks import TRACKS


def test_dataset_round_trips(sample_dataset):
    encoded = serialization.encode_dataset(sample_dataset)
    assert serialization.decode_dataset(encoded, EGO4D_EASG) == sample_dataset
    assert serialization.encode_dataset(serialization.decode_dataset(encoded, EGO4D_EASG)) == encoded
    assert serialization.decode_train_dataset(
        serialization.encode_train_dataset(sample_dataset.select_split("train")), EGO4D_EASG
    ) == sample_dataset.select_split("train")


@pytest.mark.parametrize("track", TRACKS)
def test_task_round_trips_through_msgpack_and_json(get_task, track):
    task = get_task(track)
    assert serialization.decode_task(serialization.encode_task(task)) == task
    inputs = serialization.encode_inputs(task.inputs)
    assert (
        serialization.decode_labels(serialization.encode_labels(task), serialization.decode_inputs(inputs))
        == task
    )
    assert serialization.decode_sample_ids(inputs) == [sample.id for sample in task.inputs.samples]


@pytest.mark.parametrize(
    ("track", "graph_keys", "slot_keys"),
    [("edge-cls", {"verb"}, {"object"}), ("sg-cls", {"verb"}, set()), ("easg-cls", set(), set())],
)
def test_published_inputs_have_only_the_input_fields(get_task, track, graph_keys, slot_keys):
    for sample in json.loads(serialization.encode_inputs(get_task(track).inputs))["samples"]:
        assert sample.keys() == {"id", "slots", "location"} | graph_keys
        assert all(slot.keys() == {"boxes"} | slot_keys for slot in sample["slots"])


def test_hidden_labels_cannot_be_published(get_task):
    with pytest.raises(ValueError, match="never published"):
        serialization.encode_labels(structs.replace(get_task("edge-cls"), hidden=True))


def test_labels_of_another_board_are_rejected(get_task):
    with pytest.raises(DataError, match="do not belong"):
        serialization.decode_labels(
            serialization.encode_labels(get_task("sg-cls")), get_task("edge-cls").inputs
        )


def test_other_versions_are_rejected(get_task, monkeypatch):
    task = get_task("summarization")
    encoded, labels = serialization.encode_task(task), serialization.encode_labels(task)
    monkeypatch.setattr(serialization, "FORMAT_VERSION", 99)
    monkeypatch.setitem(TRACKS, "summarization", replace(TRACKS["summarization"], protocol_version=99))
    with pytest.raises(DataError, match="reads format version 99"):
        serialization.decode_task(encoded)
    with pytest.raises(DataError, match="this program version 99"):
        serialization.decode_labels(labels, task.inputs)
    with pytest.raises(DataError, match="'dancing', which is not a track"):
        serialization.decode_inputs(b'{"track": "dancing"}')


@pytest.mark.parametrize("truncated_length", [0, 1, 100, -1])
def test_truncated_data_is_rejected(get_task, truncated_length):
    task = get_task("summarization")
    with pytest.raises(DataError, match="damaged"):
        serialization.decode_task(serialization.encode_task(task)[:truncated_length])
    with pytest.raises(DataError, match="damaged"):
        serialization.decode_inputs(serialization.encode_inputs(task.inputs)[:truncated_length])
