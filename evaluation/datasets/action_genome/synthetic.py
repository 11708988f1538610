"""Writes synthetic annotations in Action Genome's file format.

An object's class determines its typical size and relations, and its position the spatial relation, so that
baselines have something to learn. Some frames have no person or no visible object, as in the real files.
"""

import pickle
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..base import SYNTHETIC_MARKER_FILENAME
from .annotations import OBJECT_COUNT, OBJECT_NAMES, RELATION_GROUPS, RELATION_NAMES, remove_separators
from .spec import FILTERED_OBJECT_PATH, OBJECT_CLASS_PATH, OBJECT_PATH, PERSON_PATH, RELATION_CLASS_PATH

FRAME_SIZES = ((480, 270), (480, 360), (270, 480))
MIN_FILTERED_SIDE_PIXELS = 16
_NAMES_BY_GROUP = {group: RELATION_NAMES[span] for group, span in RELATION_GROUPS.items()}


def write_synthetic_dataset(
    directory: Path,
    seed: int,
    train_video_count: int,
    test_video_count: int,
    frames_per_video: int = 8,
    *,
    include_filtered_file: bool = False,
) -> None:
    """Write `train_video_count` and `test_video_count` videos of `frames_per_video` frames to `directory`.

    `seed` determines the content. `include_filtered_file` adds the variant without small boxes.
    """
    generator = random.Random(seed)
    persons: dict[str, dict[str, Any]] = {}
    objects: dict[str, list[dict[str, Any]]] = {}
    for index in range(train_video_count + test_video_count):
        split = "train" if index < train_video_count else "test"
        width, height = size = generator.choice(FRAME_SIZES)
        labels = {1 + 11 * int(generator.expovariate(0.15)) % (OBJECT_COUNT - 1) for _ in range(4)}
        for frame_index in range(frames_per_video):
            frame_id = f"S{index:04d}.mp4/{1 + 17 * frame_index:06d}.png"
            x, y = generator.uniform(0.2, 0.45) * width, generator.uniform(0.05, 0.25) * height
            box = x, y, x + generator.uniform(0.25, 0.4) * width, y + generator.uniform(0.55, 0.75) * height
            boxes = np.array([box] if generator.random() < 0.93 else [], np.float32).reshape(-1, 4)
            persons[frame_id] = {"bbox": boxes, "bbox_size": size, "bbox_mode": "xyxy"}
            objects[frame_id] = [
                _generate_object(generator, label, box, size) | {"metadata": {"set": split}}
                for label in sorted(labels)
            ]
    pickles: dict[str, Any] = {PERSON_PATH: persons, OBJECT_PATH: objects}
    if include_filtered_file:
        pickles[FILTERED_OBJECT_PATH] = {
            frame_id: [
                entry | {"visible": entry["visible"] and min(entry["bbox"][2:]) > MIN_FILTERED_SIDE_PIXELS}
                for entry in entries
            ]
            for frame_id, entries in objects.items()
        }
    (directory / PERSON_PATH).parent.mkdir(parents=True, exist_ok=True)
    for path, value in pickles.items():
        (directory / path).write_bytes(pickle.dumps(value, protocol=4))
    for path, names in ((OBJECT_CLASS_PATH, OBJECT_NAMES), (RELATION_CLASS_PATH, RELATION_NAMES)):
        (directory / path).write_text("".join(f"{remove_separators(name)}\n" for name in names))
    (directory / SYNTHETIC_MARKER_FILENAME).write_text(
        "Generated annotations. They describe no real video.\n"
    )


def _generate_object(
    generator: random.Random, label: int, person_box: Sequence[float], frame_size: tuple[int, int]
) -> dict[str, Any]:
    entry: dict[str, Any] = {"class": OBJECT_NAMES[label], "visible": generator.random() < 0.8}
    if not entry["visible"]:
        return entry | dict.fromkeys(["bbox", *(f"{group}_relationship" for group in RELATION_GROUPS)])
    width, height = (
        side * (0.05 + 0.06 * step) * generator.uniform(0.85, 1.15)
        for side, step in zip(frame_size, (label % 6, label // 6), strict=True)
    )
    x, y = generator.uniform(0, frame_size[0] - width), generator.uniform(0, frame_size[1] - height)
    is_beside = not person_box[0] < x + width / 2 < person_box[2]
    typical_indices = {
        "attention": label % 2,
        "spatial": 4 if is_beside else (0, 2, 1)[int(3 * (y + height / 2) / frame_size[1])],
        "contacting": 8 if is_beside else label,
    }
    for group, names in _NAMES_BY_GROUP.items():
        name = names[typical_indices[group] % len(names)] if generator.random() < 0.8 else None
        has_second_relation = group != "attention" and generator.random() < 0.15
        relations = [name or generator.choice(names)] + [generator.choice(names)] * has_second_relation
        entry[f"{group}_relationship"] = list(dict.fromkeys(relations))
    return entry | {"bbox": tuple(round(value, 2) for value in (x, y, width, height))}
