"""Simulates what an STTran-style model returns for each video of an Action Genome task."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluation.datasets.action_genome.annotations import (
    OBJECT_COUNT,
    RELATION_COUNT,
    RELATION_GROUPS,
    FrameGraph,
)
from evaluation.task import Task

MAX_EXTRA_DETECTION_COUNT = 12


def iter_video_outputs(
    task: Task[Any, Any], rng: np.random.Generator, *, has_ties: bool = False
) -> Iterator[tuple[list[str], dict[str, NDArray[Any]]]]:
    """Yield the frame ids and the noisy output of each video of `task`. `has_ties` rounds the scores.

    The person is at any index. `ag-sgcls` sometimes takes an object for the person, and `ag-sgdet` has
    duplicate boxes, missed persons and frames without detections.
    """
    labels = task.labels["live"]
    frames = zip(labels.clip_ids, task.inputs.samples, labels.targets, strict=True)
    for _, video in groupby(frames, lambda frame: frame[0]):
        ids, parts, box_count = [], [], 0
        for index, (_, sample, graph) in enumerate(video):
            boxes, classes, scores, logits = _simulate_frame(graph, task.inputs.track, rng, has_ties)
            shift = int(rng.integers(len(boxes)))
            rows = box_count + (np.arange(len(boxes)) + shift) % len(boxes)
            boxes = np.column_stack([np.full(len(boxes), index), boxes])
            pairs = np.column_stack([np.full(len(logits), rows[0]), rows[1:]])
            rolled_arrays = (np.roll(array, shift, axis=0) for array in (boxes, classes + 1, scores))
            parts.append((*rolled_arrays, pairs, np.full(len(pairs), index), logits))
            ids.append(sample.id)
            box_count += len(boxes)
        boxes, classes, scores, pairs, frame_indices, logits = map(np.concatenate, zip(*parts, strict=True))
        prefix = "" if task.inputs.track == "ag-predcls" else "pred_"
        probabilities = 1 / (1 + np.exp(-logits))
        yield (
            ids,
            {
                "boxes": boxes.astype(np.float32),
                f"{prefix}labels": classes,
                f"{prefix}scores": scores.astype(np.float32),
                "pair_idx": pairs,
                "im_idx": frame_indices.astype(np.float32),
                **{
                    f"{group}_distribution": (probabilities if span.start else logits)[:, span].astype(
                        np.float32
                    )
                    for group, span in RELATION_GROUPS.items()
                },
            },
        )


def _simulate_frame(
    graph: FrameGraph, track: str, rng: np.random.Generator, has_ties: bool
) -> tuple[NDArray[Any], ...]:
    sources = np.arange(len(graph.labels))
    if track == "ag-sgdet":
        extra_sources = rng.integers(1, len(sources), rng.integers(MAX_EXTRA_DETECTION_COUNT + 1))
        sources = np.append(sources, extra_sources) if rng.random() < 0.95 else sources[:1]
    elif track == "ag-sgcls" and rng.random() < 0.05:
        sources[:2] = 1, 0
    boxes, classes = np.array(graph.boxes)[sources], np.array(graph.labels)[sources]
    scores = np.ones(len(boxes))
    if track == "ag-sgdet":
        noise = rng.normal(0, 0.12, boxes.shape) * (rng.random((len(boxes), 1)) < 0.7)
        boxes += noise * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    if track != "ag-predcls":
        is_wrong = (rng.random(len(boxes)) < 0.3) | (classes == 0)
        classes = np.where(is_wrong, rng.integers(1, OBJECT_COUNT, len(boxes)), classes)
        classes[0] = 0
        scores = rng.choice([0.5, 1], len(boxes)) if has_ties else rng.uniform(0.1, 1, len(boxes))
    logits = rng.normal(-1.5, 2, (len(boxes) - 1, RELATION_COUNT))
    for row, source in zip(logits, sources[1:], strict=True):
        row[list(graph.relations[source - 1])] += 3
    return boxes, classes, scores, 3 * np.round(logits / 3) if has_ties else logits
