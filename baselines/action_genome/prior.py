"""The frequency prior: counts from train, and no pixels."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from baselines.action_genome.train_frames import build_train_frames, normalize_boxes
from baselines.method import RunConfig
from evaluation.datasets.action_genome.annotations import (
    OBJECT_COUNT,
    PERSON_LABEL,
    RELATION_COUNT,
    ActionGenomeDataset,
)
from evaluation.tracks.action_genome.matching import locate_objects
from evaluation.tracks.action_genome.submission_format import build_uniform_predictions
from evaluation.tracks.action_genome.types import FramePredictions, FrameSample

SIDE_BIN_EDGES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.7)
"""Fractions of the frame's side."""
DETECTED_CLASS_COUNT = 7


def fit(train: ActionGenomeDataset, run: RunConfig) -> Callable[[Sequence[FrameSample]], FramePredictions]:
    """Count the classes and relations of `train` for the track of `run`, and return the predictor."""
    train_samples, truth = build_train_frames(train, run.track)
    train_boxes, object_rows = normalize_boxes(truth, train_samples), locate_objects(truth).rows
    object_labels = truth.labels[object_rows]
    class_counts = np.bincount(object_labels, minlength=OBJECT_COUNT)
    relation_counts = np.zeros((OBJECT_COUNT, RELATION_COUNT))
    np.add.at(relation_counts, object_labels, truth.relations)
    # Both tables are smoothed with one observation of the overall distribution.
    relation_frequencies = (relation_counts + truth.relations.mean(axis=0)) / (class_counts[:, None] + 1)
    class_frequencies = np.tile(class_counts / len(object_labels), ((len(SIDE_BIN_EDGES) + 1) ** 2, 1))
    np.add.at(class_frequencies, (_compute_size_bins(train_boxes[object_rows]), object_labels), 1)
    class_frequencies /= class_frequencies.sum(axis=1, keepdims=True)

    def detect_frequent_objects(samples: Sequence[FrameSample]) -> FramePredictions:
        classes = np.argsort(-class_counts, kind="stable")[
            : min(DETECTED_CLASS_COUNT, np.count_nonzero(class_counts))
        ]
        labels = np.append(PERSON_LABEL, classes)
        boxes = np.array([np.median(train_boxes[truth.labels == label], axis=0) for label in labels])
        sizes = np.tile([sample.size for sample in samples], 2)
        return FramePredictions(
            np.full(len(samples), len(labels)),
            (sizes[:, None] * boxes).reshape(-1, 4).astype(np.float32),
            np.tile(labels, len(samples)),
            np.tile(np.append(1, class_counts[classes] / len(object_labels)), len(samples)),
            np.tile(relation_frequencies[classes].astype(np.float32), (len(samples), 1)),
        )

    def predict_frames(samples: Sequence[FrameSample]) -> FramePredictions:
        if not samples[0].boxes:
            return detect_frequent_objects(samples)
        predictions = build_uniform_predictions(samples)
        rows = locate_objects(predictions).rows
        if not samples[0].labels:
            probabilities = class_frequencies[_compute_size_bins(normalize_boxes(predictions, samples)[rows])]
            predictions.labels[rows] = probabilities.argmax(axis=1)
            predictions.box_scores[rows] = probabilities.max(axis=1)
        return predictions._replace(
            relations=relation_frequencies.astype(np.float32)[predictions.labels[rows]]
        )

    return predict_frames


def _compute_size_bins(boxes: NDArray[np.float64]) -> NDArray[np.intp]:
    bins = np.digitize(boxes[:, 2:] - boxes[:, :2], SIDE_BIN_EDGES)
    return bins[:, 0] * (len(SIDE_BIN_EDGES) + 1) + bins[:, 1]
