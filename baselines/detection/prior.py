"""The no-video prior: one list of candidates for every sample, from train's labels and boxes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from baselines.method import RunConfig
from evaluation.boxes import clip_boxes, compute_iou
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.detection.matching import MIN_IOU
from evaluation.tracks.detection.track import EASG_DET
from evaluation.tracks.detection.types import CandidateTable, Detections, DetectionSample, rank_candidates
from evaluation.vocabulary import Box

MAX_PROPOSAL_COUNT = 200
"""The number of an object's boxes that are tried as its candidates."""
BOXES_PER_OBJECT = 12


def fit(train: Dataset, run: RunConfig) -> Callable[[Sequence[DetectionSample]], Detections]:
    """Rank candidates by their expected recall on `train` and return the predictor. It ignores `run`."""
    video_uids = {clip.uid: clip.video_uid for clip in train.clips}
    relation_weights: dict[tuple[int, int], dict[int, float]] = defaultdict(lambda: defaultdict(float))
    occurrences: dict[int, list[tuple[str, Box]]] = defaultdict(list)
    for clip_uid, _, target in EASG_DET.build_examples(train.clips, train):
        triplet_count = sum(map(len, target.relations))
        for label, relations, boxes in zip(target.objects, target.relations, target.boxes, strict=True):
            occurrences[label].append((video_uids[clip_uid], boxes[0]))
            for relation in relations:
                relation_weights[target.verb, label][relation] += 1 / triplet_count
    boxes_by_object = {label: list(_iter_covering_boxes(items)) for label, items in occurrences.items()}
    # With Constraint, an object gets one relation.
    candidates = [
        ((verb, label, relation), box, weight * coverage)
        for (verb, label), weights in relation_weights.items()
        for relation, weight in Counter(weights).most_common(1)
        for box, coverage in boxes_by_object[label]
    ]
    labels, candidate_boxes, scores = map(np.array, zip(*candidates, strict=True))
    best = rank_candidates(
        CandidateTable(np.zeros(len(scores), np.intp), labels, clip_boxes(candidate_boxes), scores), 1
    )
    return lambda samples: Detections._make(array.repeat(len(samples), axis=0) for array in best)


def _iter_covering_boxes(occurrences: Sequence[tuple[str, Box]]) -> Iterator[tuple[Box, float]]:
    """Greedily yield the box that locates most of the remaining `occurrences`, with their fraction.

    An occurrence is (video uid, box). A box is credited only with other videos, as it is on a new split.
    """
    video_indices = np.unique([video_uid for video_uid, _ in occurrences], return_inverse=True)[1]
    boxes = np.array([box for _, box in occurrences])
    rows = np.arange(0, len(boxes), -(-len(boxes) // MAX_PROPOSAL_COUNT))
    covers = (compute_iou(boxes[rows, None], boxes) >= MIN_IOU) & (video_indices[rows, None] != video_indices)
    for box_number in range(BOXES_PER_OBJECT):
        counts = covers.sum(axis=1)
        if box_number and not counts.any():
            return
        best = int(counts.argmax())
        yield occurrences[int(rows[best])][1], counts[best] / len(boxes)
        covers &= ~covers[best]
