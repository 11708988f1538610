"""Reads Action Genome's annotation files, and selects frames as STTran's loader does."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...errors import DataError
from ...formats.text import decode_text
from ...vocabulary import Vocabulary
from ..array_pickles import ArrayUnpickler
from ..base import SYNTHETIC_SPLIT, is_synthetic_directory
from .annotations import (
    OBJECT_NAMES,
    PERSON_LABEL,
    RELATION_GROUPS,
    RELATION_NAMES,
    ActionGenomeDataset,
    Corners,
    Frame,
    FrameGraph,
    Video,
    remove_separators,
)
from .spec import FILTERED_OBJECT_PATH, OBJECT_CLASS_PATH, OBJECT_PATH, PERSON_PATH, RELATION_CLASS_PATH

MIN_FRAME_COUNT = 3

_FramesByVideo = dict[str, tuple[Frame, ...]]


def read_source(directory: Path) -> ActionGenomeDataset:
    """Return the dataset in `directory`. Raises DataError if a file is unreadable or inconsistent."""
    vocabulary = Vocabulary(
        (),
        _read_class_names(directory / OBJECT_CLASS_PATH, OBJECT_NAMES),
        _read_class_names(directory / RELATION_CLASS_PATH, RELATION_NAMES),
    )
    persons = _read_persons(directory / PERSON_PATH)
    splits_by_video: dict[str, str] = {}
    frames = _read_frames(directory / OBJECT_PATH, persons, vocabulary, splits_by_video)
    has_filtered_file = (filtered_path := directory / FILTERED_OBJECT_PATH).is_file()
    filtered_frames = (
        _read_frames(filtered_path, persons, vocabulary, splits_by_video) if has_filtered_file else {}
    )
    is_synthetic = is_synthetic_directory(directory)
    videos = tuple(
        Video(
            uid.removesuffix(".mp4"),
            uid,
            SYNTHETIC_SPLIT if is_synthetic and splits_by_video[uid] == "test" else splits_by_video[uid],
            frames.get(uid, ()),
            filtered_frames.get(uid, ()),
        )
        for uid in sorted({*frames, *filtered_frames})
    )
    return ActionGenomeDataset(vocabulary, videos, is_synthetic, has_filtered_file)


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A corrupt pickle can raise almost any exception.
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        location = "".join(getattr(error, "__notes__", ()))
        raise DataError(
            f"Cannot read {path}{location}: {cause or 'it is damaged'}. Restore the authors' file."
        ) from error


def _read_class_names(path: Path, expected_names: tuple[str, ...]) -> tuple[str, ...]:
    """Return `expected_names` if `path` has as many lines and lists none of them at another index."""
    indices_by_line = {remove_separators(name): index for index, name in enumerate(expected_names)}
    with _translate_read_errors(path):
        lines = list(filter(None, map(str.strip, decode_text(path.read_bytes()).splitlines())))
        if len(lines) != len(expected_names):
            raise ValueError(f"it has {len(lines)} classes; expected {len(expected_names)}")
        for index, line in enumerate(lines):
            if indices_by_line.get(remove_separators(line), index) != index:
                raise ValueError(f"class {index} is {line!r}; expected {expected_names[index]!r}")
    return expected_names


def _load_dictionary(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        value = ArrayUnpickler(file).load()
    if not isinstance(value, dict) or not value:
        raise ValueError("expected a non-empty dictionary keyed by VIDEO.mp4/FRAME.png")
    return value


def _read_persons(path: Path) -> dict[str, tuple[Corners, tuple[int, int]]]:
    """Return the person's box and the frame size by frame id, for the frames that have a person."""
    persons = {}
    with _translate_read_errors(path):
        for frame_id, entry in _load_dictionary(path).items():
            try:
                if len(entry["bbox"]):
                    [box], (width, height) = entry["bbox"], map(int, entry["bbox_size"])
                    if min(width, height) < 1:
                        raise ValueError(f"bbox_size is {(width, height)}; expected positive numbers")
                    persons[frame_id] = _parse_corners(*box), (width, height)
            except Exception as error:
                error.add_note(f", frame {frame_id}")
                raise
    return persons


def _read_frames(
    path: Path,
    persons: Mapping[str, tuple[Corners, tuple[int, int]]],
    vocabulary: Vocabulary,
    splits_by_video: dict[str, str],
) -> _FramesByVideo:
    """Return the usable frames of the object file `path`, and add each video's split to `splits_by_video`."""
    labels_by_name = {name: label for label, name in enumerate(vocabulary.objects)}
    relations_by_field = {
        f"{group}_relationship": {
            name: vocabulary.relations.index(name) for name in vocabulary.relations[span]
        }
        for group, span in RELATION_GROUPS.items()
    }
    frames_by_video = defaultdict(list)
    with _translate_read_errors(path):
        entries_by_frame = _load_dictionary(path)
        for frame_id, (person_box, size) in sorted(persons.items()):
            try:
                entries = entries_by_frame[frame_id]
                if not (visible_entries := [entry for entry in entries if entry["visible"]]):
                    continue
                video_uid, split = frame_id.partition("/")[0], entries[0]["metadata"]["set"]
                if split not in ("train", "test") or splits_by_video.setdefault(video_uid, split) != split:
                    raise ValueError(f"its set is {split!r}; expected train or test, the same for a video")
                graph = _parse_graph(person_box, visible_entries, labels_by_name, relations_by_field)
            except Exception as error:
                error.add_note(f", frame {frame_id}")
                raise
            frames_by_video[video_uid].append(Frame(frame_id, size, graph))
    return {uid: tuple(frames) for uid, frames in frames_by_video.items() if len(frames) >= MIN_FRAME_COUNT}


def _parse_graph(
    person_box: Corners,
    entries: Sequence[Mapping[str, Any]],
    labels_by_name: Mapping[str, int],
    relations_by_field: Mapping[str, Mapping[str, int]],
) -> FrameGraph:
    boxes, labels, relations = [person_box], [PERSON_LABEL], []
    for entry in entries:
        if entry["bbox"] is None:
            raise ValueError(f"the visible object {entry['class']!r} has no bbox")
        x, y, width, height = entry["bbox"]
        boxes.append(_parse_corners(x, y, x + width, y + height))
        labels.append(labels_by_name[entry["class"]])
        relations.append(
            tuple(
                [
                    indices[name]
                    for field, indices in relations_by_field.items()
                    for name in entry[field] or ()
                ]
            )
        )
    if not any(relations):
        raise ValueError("its visible objects have no relation")
    return FrameGraph(tuple(boxes), tuple(labels), tuple(relations))


def _parse_corners(x1: float, y1: float, x2: float, y2: float) -> Corners:
    corners = float(x1), float(y1), float(x2), float(y2)
    if not math.isfinite(sum(corners)):
        raise ValueError(f"the box {corners} is not finite")
    return corners
