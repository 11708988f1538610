"""Serializes datasets and tasks: msgpack for storage, and JSON for the files that boards publish.

Nothing is pickled, and equal values have equal bytes, so a checksum identifies a version.
"""

from typing import Any

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from .datasets.base import AnyDataset, DatasetSpec
from .errors import DataError
from .task import Inputs, Labels, Task
from .tracks import TRACKS
from .vocabulary import Vocabulary

FORMAT_VERSION = 1
"""Increment it whenever the schema of a stored type changes."""


class _Envelope(Struct, array_like=True):
    format_version: int
    payload_type: str
    """`dataset`, or a task's track."""
    payload: Raw


class _TrackHeader(Struct):
    track: str


class _SampleId(Struct, gc=False):
    id: str


class _SampleIdList(Struct):
    samples: list[_SampleId]


class _PublishedLabel[TargetT](Struct):
    id: str
    clip: str
    target: TargetT = msgspec.field(name="answer")


class _PublishedLabels[TargetT](Struct):
    track: str
    split: str
    protocol_version: int
    labels: list[_PublishedLabel[TargetT]]
    unseen_video_clips: tuple[str, ...] = ()
    annotation_file: str | UnsetType = UNSET


def encode_dataset(dataset: AnyDataset) -> bytes:
    """Return `dataset` as versioned msgpack."""
    return _encode_envelope("dataset", dataset)


def decode_dataset[DatasetT: AnyDataset](data: bytes, spec: DatasetSpec[DatasetT]) -> DatasetT:
    """Return the dataset of `spec` that `encode_dataset` encoded as `data`. Raises DataError."""
    return _decode_value(msgspec.msgpack, _decode_envelope(data).payload, spec.dataset_type)


def encode_task(task: Task[Any, Any]) -> bytes:
    """Return `task` as versioned msgpack."""
    return _encode_envelope(task.inputs.track, task)


def decode_task(data: bytes) -> Task[Any, Any]:
    """Return the task that `encode_task` encoded as `data`. Raises DataError."""
    envelope = _decode_envelope(data)
    sample_type, target_type = _get_track_types(envelope.payload_type)
    return _decode_value(msgspec.msgpack, envelope.payload, Task[sample_type, target_type])  # type: ignore[valid-type]


def encode_inputs(inputs: Inputs[Any]) -> bytes:
    """Return `inputs` as the content of `inputs.json`."""
    return msgspec.json.encode(inputs)


def decode_inputs(data: bytes) -> Inputs[Any]:
    """Return the inputs in `data`, the content of `inputs.json`. Raises DataError."""
    sample_type, _ = _get_track_types(_decode_value(msgspec.json, data, _TrackHeader).track)
    return _decode_value(msgspec.json, data, Inputs[sample_type])  # type: ignore[valid-type]


def decode_sample_ids(data: bytes) -> list[str]:
    """Return the sample ids in `data`, the content of `inputs.json`. Faster than `decode_inputs`."""
    return [sample.id for sample in _decode_value(msgspec.json, data, _SampleIdList).samples]


def encode_vocabulary(vocabulary: Vocabulary) -> bytes:
    """Return `vocabulary` as the content of `vocabulary.json`."""
    return msgspec.json.encode(vocabulary)


def encode_train_dataset(train_dataset: AnyDataset) -> bytes:
    """Return `train_dataset`, which must have only the train split, as the content of `train.json`."""
    return msgspec.json.encode(train_dataset)


def decode_train_dataset[DatasetT: AnyDataset](data: bytes, spec: DatasetSpec[DatasetT]) -> DatasetT:
    """Return the dataset of `spec` in `data`, the content of `train.json`. Raises DataError."""
    return _decode_value(msgspec.json, data, spec.dataset_type)


def encode_labels(task: Task[Any, Any]) -> bytes:
    """Return the labels of the public `task` as the content of `labels.json`."""
    if task.hidden:
        raise ValueError("The labels of a hidden split are never published.")
    inputs, live_labels = task.inputs, task.labels["live"]
    labels = [
        _PublishedLabel(inputs.samples[row].id, clip, target)
        for row, clip, target in zip(
            live_labels.sample_indices, live_labels.clip_ids, live_labels.targets, strict=True
        )
    ]
    return msgspec.json.encode(
        _PublishedLabels(
            inputs.track,
            inputs.split,
            TRACKS[inputs.track].protocol_version,
            labels,
            live_labels.unseen_video_clip_ids,
            live_labels.annotation_file or UNSET,
        )
    )


def decode_labels(data: bytes, inputs: Inputs[Any]) -> Task[Any, Any]:
    """Return the task made of `inputs` and `data`, the content of `labels.json`. Raises DataError."""
    track = _decode_value(msgspec.json, data, _TrackHeader).track
    _, target_type = _get_track_types(track)
    published = _decode_value(msgspec.json, data, _PublishedLabels[target_type])  # type: ignore[valid-type]
    if published.protocol_version != (protocol_version := TRACKS[track].protocol_version):
        raise DataError(
            f"The labels follow protocol version {published.protocol_version}, and this program version "
            f"{protocol_version}. Install the version of easg-leaderboard that the server runs."
        )
    labels = published.labels
    has_same_ids = [label.id for label in labels] == [sample.id for sample in inputs.samples]
    if not has_same_ids or (track, published.split) != (inputs.track, inputs.split):
        raise DataError("The labels do not belong to these inputs. Run `easg download` again.")
    clip_ids, targets = tuple(label.clip for label in labels), tuple(label.target for label in labels)
    live_labels = Labels(
        tuple(range(len(labels))),
        clip_ids,
        targets,
        published.unseen_video_clips,
        published.annotation_file or "",
    )
    return Task(inputs, {"live": live_labels})


def _encode_envelope(payload_type: str, value: Struct) -> bytes:
    content = msgspec.msgpack.encode(value, order="deterministic")
    return msgspec.msgpack.encode(_Envelope(FORMAT_VERSION, payload_type, Raw(content)))


def _decode_envelope(data: bytes) -> _Envelope:
    envelope = _decode_value(msgspec.msgpack, data, _Envelope)
    if envelope.format_version != FORMAT_VERSION:
        raise DataError(
            f"The data has format version {envelope.format_version}; this version of easg-leaderboard reads "
            f"format version {FORMAT_VERSION}. Install the version that wrote it, or a newer one."
        )
    return envelope


def _get_track_types(name: str) -> tuple[Any, Any]:
    if name not in TRACKS:
        raise DataError(f"The data is for {name!r}, which is not a track of this version.")
    return TRACKS[name].sample_type, TRACKS[name].target_type


def _decode_value[T](codec: Any, data: bytes | Raw, value_type: type[T]) -> T:
    try:
        value: T = codec.decode(data, type=value_type)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DataError(f"The data is damaged: {error}. Download or import it again.") from error
    return value
