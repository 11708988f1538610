"""The train frames of a track, and box geometry that does not depend on the frame size."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from baselines.method import MethodError
from evaluation.datasets.action_genome.annotations import RELATION_COUNT, ActionGenomeDataset
from evaluation.tracks import TRACKS
from evaluation.tracks.action_genome.ground_truth import build_ground_truth
from evaluation.tracks.action_genome.submission_format import build_uniform_predictions
from evaluation.tracks.action_genome.types import FramePredictions, FrameSample


def build_train_frames(train: ActionGenomeDataset, track: str) -> tuple[list[FrameSample], FramePredictions]:
    """Return the frames of `train` for `track` with all boxes and labels, and their perfect predictions."""
    examples = TRACKS[track].build_examples(train.clips, train)
    if not examples:
        raise MethodError(f"The train split has no frames for {track}.")
    samples = [
        FrameSample(sample.id, sample.size, graph.boxes, graph.labels) for _, sample, graph in examples
    ]
    truth = build_ground_truth([graph for _, _, graph in examples])
    relations = np.zeros((len(truth.object_labels), RELATION_COUNT), np.float32)
    relations[truth.triplet_objects, truth.triplet_relations] = 1
    return samples, build_uniform_predictions(samples)._replace(relations=relations)


def normalize_boxes(frames: FramePredictions, samples: Sequence[FrameSample]) -> NDArray[np.float64]:
    """Return the boxes of `frames` as fractions of the sizes of `samples`."""
    sizes = np.array([sample.size for sample in samples], np.float64)
    return np.asarray(frames.boxes / np.tile(sizes, 2).repeat(frames.box_counts, axis=0))
