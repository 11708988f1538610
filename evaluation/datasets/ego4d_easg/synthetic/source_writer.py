"""Writes synthetic clips in the layout of the authors' repository, including its irregularities."""

import pickle
from pathlib import Path
from random import Random
from typing import Any

import msgspec
import numpy as np

from ....video.frame_files import KEY_FRAME_NAMES
from ...base import SYNTHETIC_MARKER_FILENAME
from ..source import (
    BOX_GRID_SIZE,
    DOWNSTREAM_PATH,
    NARRATIONS_PATH,
    PICKLE_PATHS,
    VOCABULARY_PATHS,
)
from .activities import ACTIVITIES, DISTRACTOR_VERBS, HAND_LABELS
from .clip_generator import (
    SyntheticAction,
    SyntheticClip,
    generate_clips,
    parse_step,
)

REAL_DATASET_SCALE = 5
"""The scale with about as many clips and graphs as the real dataset, and as many classes."""

CLIP_COUNTS_BY_SPLIT = {"train": 26, "val": 18}
ACTION_COUNT_RANGE = (4, 52)
REAL_CLASS_COUNTS = (198, 391, 13)


def write_synthetic_dataset(directory: Path, seed: int = 0, scale: float = 1) -> None:
    """Write source files generated from `seed` to `directory`. `scale` 1 is a fifth of the real size."""
    rng = Random(seed)
    files: dict[str, bytes] = {
        SYNTHETIC_MARKER_FILENAME: b"These annotations are generated. They describe no real video.\n"
    }
    for name, labels in zip(VOCABULARY_PATHS, build_synthetic_vocabulary(scale), strict=True):
        files[name] = "".join(f"{label}\n" for label in labels).encode()

    downstream, narrations = {}, []
    for split, clip_count in CLIP_COUNTS_BY_SPLIT.items():
        entries_by_key = {}
        for clip in generate_clips(
            rng, f"made-up-{split}", max(1, round(clip_count * scale)), ACTION_COUNT_RANGE
        ):
            downstream[clip.uid] = _build_downstream_clip(rng, clip, split)
            for index, action in enumerate(clip.actions):
                key = f"{clip.uid}_{action.frame_numbers[1]:06}"
                annotations = {f"{clip.uid}-note-{index:03}": _build_annotation_rows(action, action.verb)}
                if rng.random() < 0.03:
                    # A second annotation of the same frame. In train it may have another verb.
                    verb = rng.choice((action.verb, "hold")) if split == "train" else action.verb
                    annotations[f"{clip.uid}-note-{index:03}-again"] = _build_annotation_rows(action, verb)
                frame_numbers = dict(zip(KEY_FRAME_NAMES, action.frame_numbers, strict=True))
                entries_by_key[key] = {"annotations": annotations, "clip_frame_number": frame_numbers}
                narrations += [{name: {"narration_text": action.narration}} for name in annotations]
        files[PICKLE_PATHS[split]] = pickle.dumps(entries_by_key, protocol=4)
    files[DOWNSTREAM_PATH] = msgspec.json.encode(downstream)
    files[NARRATIONS_PATH] = msgspec.json.encode({"mappings": narrations})

    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def build_synthetic_vocabulary(scale: float = 1) -> list[list[str]]:
    """Return the verbs, objects and relations.

    If `scale` is at least REAL_DATASET_SCALE, unused classes pad them to the real class counts.
    """
    steps = [
        parse_step(step, item)
        for activity in ACTIVITIES
        for routine in activity.routines
        for step in routine.steps_template.split("; ")
        for item in routine.item_labels
    ]
    verbs = {verb for verb, _ in steps} | set(DISTRACTOR_VERBS)
    objects = {label for _, edges in steps for _, label in edges} | {*HAND_LABELS, "TABLE"}
    relations = {relation for _, edges in steps for relation, _ in edges}
    return [
        sorted(labels)
        + [f"unused-{n}" for n in range(real_class_count - len(labels)) if scale >= REAL_DATASET_SCALE]
        for labels, real_class_count in zip((verbs, objects, relations), REAL_CLASS_COUNTS, strict=True)
    ]


def _build_annotation_rows(action: SyntheticAction, verb: str) -> list[dict[str, Any]]:
    rows = []
    for relation, label in action.edges:
        is_quantized = label != action.noun and label not in HAND_LABELS
        bbox = {
            frame: (
                np.round(np.multiply(boxes, BOX_GRID_SIZE)) / BOX_GRID_SIZE
                if is_quantized
                else np.array(boxes)
            ).astype("float32")
            for frame, boxes in zip(KEY_FRAME_NAMES, action.boxes[label], strict=True)
            if boxes
        }
        rows.append({"obj": label, "bbox": bbox, "verb": verb, "rel": relation})
    return rows


def _build_downstream_clip(rng: Random, clip: SyntheticClip, split: str) -> dict[str, Any]:
    offset = rng.choice((0, rng.randint(1_000, 50_000)))
    graphs: list[Any] = []
    for action in clip.actions:
        pre, pnr, post = (frame + offset for frame in action.frame_numbers)
        if rng.random() < 0.01:
            graphs.append([pre - 2, pre - 3, pre - 1, ["", "", ""]])
        verb = action.verb.replace("-", " ")
        triplets = [f"Camera wearer - verb - {verb}", f"{verb} - direct object - {action.noun}"]
        for relation, label in action.edges[1:]:
            spellings = (label, label.replace("_", " ")) if rng.random() < 0.05 else (label,)
            triplets += [f"{verb} - {relation} - {spelling}" for spelling in spellings]
        pnr_jitter = rng.choices((0, 1, -1), (30, 1, 1))[0] if len(clip.actions) > 10 else 0
        graphs.append([pnr + pnr_jitter, pre, post, ["; ".join(triplets), action.verb, action.noun]])
    summaries = clip.summaries if rng.random() < 0.85 else []
    return {"graphs": graphs, "split": split, "video_uid": clip.video_uid, "summaries": summaries}
