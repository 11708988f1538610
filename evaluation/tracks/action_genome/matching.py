"""Decides which true triplets are recalled.

Boxes are matched once for all modes. Candidates are never argsorted: a matching candidate is in the top K if
it precedes its frame's K-th one. Ties go to the earlier box, then to the lower relation index.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...boxes import compute_iou, convert_corners_to_boxes
from ...datasets.action_genome.annotations import RELATION_COUNT, RELATION_GROUPS
from ..scoring_cache import cache_during_scoring
from .ground_truth import GroundTruth, get_ground_truth
from .types import (
    CONSTRAINT_MODES,
    K_VALUES,
    FrameLabels,
    FramePredictions,
    compute_segment_starts,
    select_segment_rows,
)

MIN_IOU = 0.5
SEMI_CONSTRAINT_THRESHOLD = 0.9
"""It rounds down in float32, so a comparison in float32 equals STTran's in float64."""
NO_CUTOFF_SCORE = -1.0
MAX_BLOCK_SCORE_COUNT = 1 << 16
"""Frames are ranked in blocks that fit the CPU cache."""


class PredictedObjects(NamedTuple):
    """The boxes other than the persons, aligned with `FramePredictions.relations`."""

    frames: NDArray[np.intp]
    rows: NDArray[np.intp]
    """Indices into `FramePredictions.boxes`."""
    person_rows: NDArray[np.intp]


class Matches(NamedTuple):
    predictions: FramePredictions
    """Of the labelled frames."""
    truth: GroundTruth
    objects: PredictedObjects
    is_person_found: NDArray[np.bool_]  # [frames]
    predicted_indices: NDArray[np.intp]
    true_indices: NDArray[np.intp]
    """With `predicted_indices`, the object pairs whose class, box and person box match."""
    hits: NDArray[np.bool_]  # [modes, K values, triplets]


def compute_pixel_iou(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.float64]:
    """Return the IoU of the corners `first` and `second` [..., 4], whose last pixel is inside the box."""
    first, second = (convert_corners_to_boxes(corners.astype(np.float64)) for corners in (first, second))
    first[..., 2:] += 1
    second[..., 2:] += 1
    return compute_iou(first, second)


def locate_objects(predictions: FramePredictions) -> PredictedObjects:
    """Return the frame, the box and the person of each relation row of `predictions`."""
    counts = predictions.object_counts
    frames = np.arange(len(counts)).repeat(counts)
    person_rows = compute_segment_starts(predictions.box_counts)[frames]
    rows = person_rows + 1 + np.arange(len(frames)) - compute_segment_starts(counts)[frames]
    return PredictedObjects(frames, rows, person_rows)


def list_object_pairs(
    objects: PredictedObjects, truth: GroundTruth
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the indices into `objects` and into the objects of `truth` of every pair in one frame."""
    return (
        np.arange(len(objects.frames)).repeat(truth.object_counts[objects.frames]),
        select_segment_rows(truth.object_counts, objects.frames),
    )


@cache_during_scoring
def match_predictions(all_predictions: FramePredictions, labels: FrameLabels) -> Matches:
    """Return the matches and hits of `all_predictions`, which cover the inputs, on `labels`."""
    predictions = all_predictions.select_frames(np.array(labels.sample_indices))
    truth, objects = get_ground_truth(labels), locate_objects(predictions)
    is_person_found = predictions.box_counts > 0
    person_boxes = predictions.boxes[compute_segment_starts(predictions.box_counts)[is_person_found]]
    person_iou = compute_pixel_iou(person_boxes, truth.person_boxes[is_person_found])
    is_person_found[is_person_found.nonzero()] = person_iou >= MIN_IOU

    predicted_indices, true_indices = list_object_pairs(objects, truth)
    eligible_labels = np.where(is_person_found[objects.frames], predictions.labels[objects.rows], -1)
    pairs = np.flatnonzero(eligible_labels[predicted_indices] == truth.object_labels[true_indices])
    predicted_boxes = predictions.boxes[objects.rows[predicted_indices[pairs]]]
    pairs = pairs[compute_pixel_iou(predicted_boxes, truth.object_boxes[true_indices[pairs]]) >= MIN_IOU]
    predicted_indices, true_indices = predicted_indices[pairs], true_indices[pairs]

    triplets = select_segment_rows(truth.triplet_counts, true_indices)
    is_in_top_k = _find_top_candidates(
        predictions,
        objects,
        predicted_indices.repeat(truth.triplet_counts[true_indices]),
        truth.triplet_relations[triplets],
    )
    hits = np.zeros((len(CONSTRAINT_MODES), len(K_VALUES), len(truth.triplet_frames)), bool)
    for index in np.ndindex(hits.shape[:2]):
        hits[index][triplets[is_in_top_k[index]]] = True
    return Matches(predictions, truth, objects, is_person_found, predicted_indices, true_indices, hits)


def compute_pair_scores(predictions: FramePredictions, objects: PredictedObjects) -> NDArray[np.float64]:
    """Return the person's score times the object's for each of `objects` in `predictions`."""
    box_scores = predictions.box_scores.astype(np.float64)
    return box_scores[objects.person_rows] * box_scores[objects.rows]


def find_best_relations(relations: NDArray[Any]) -> NDArray[np.intp]:
    """Return [objects, groups]: the index of the best of `relations` [objects, relations] in each group."""
    return np.column_stack(
        [relations[:, span].argmax(axis=1) + span.start for span in RELATION_GROUPS.values()]
    )


def _find_top_candidates(
    predictions: FramePredictions,
    objects: PredictedObjects,
    query_objects: NDArray[np.intp],
    query_relations: NDArray[np.intp],
) -> NDArray[np.bool_]:
    """Return [modes, K values, queries]: whether each queried object and relation is in the top K."""
    relations, pair_scores = predictions.relations, compute_pair_scores(predictions, objects)
    object_counts, group_count = predictions.object_counts, len(RELATION_GROUPS)
    best_relations = find_best_relations(relations)
    all_objects = np.arange(len(relations))
    is_semi_candidate = relations > SEMI_CONSTRAINT_THRESHOLD
    is_semi_candidate[:, RELATION_GROUPS["attention"]] = False
    is_semi_candidate[all_objects, best_relations[:, 0]] = True
    is_best = np.zeros(relations.shape, bool)
    is_best[all_objects[:, None], best_relations] = True

    # A candidate's key is its index in the flattened `relations`. Within a frame, it breaks ties.
    query_keys, query_frames = query_objects * RELATION_COUNT + query_relations, objects.frames[query_objects]
    flat_relations = relations.ravel()
    query_scores = pair_scores[query_objects] * flat_relations[query_keys]
    best_keys = (all_objects[:, None] * RELATION_COUNT + best_relations).ravel()
    semi_keys = np.flatnonzero(is_semi_candidate)
    semi_counts = np.bincount(objects.frames[semi_keys // RELATION_COUNT], minlength=len(object_counts))
    is_in_top_k = np.empty((len(CONSTRAINT_MODES), len(K_VALUES), len(query_keys)), bool)
    for mode_index, (mask, keys, counts) in enumerate(
        [(is_best, best_keys, group_count * object_counts), (is_semi_candidate, semi_keys, semi_counts)]
    ):
        scores = pair_scores[keys // RELATION_COUNT] * flat_relations[keys]
        cutoffs = _compute_cutoffs(counts, 1, scores.take)
        is_in_top_k[mode_index] = mask.ravel()[query_keys]
        is_in_top_k[mode_index] &= _compare_with_cutoffs(
            query_scores, query_keys, query_frames, cutoffs[0], np.append(keys, 0)[cutoffs[1]]
        )
    cutoffs = _compute_cutoffs(
        object_counts,
        RELATION_COUNT,
        lambda rows: pair_scores[rows][..., None] * relations.take(rows, axis=0),
    )
    is_in_top_k[-1] = _compare_with_cutoffs(query_scores, query_keys, query_frames, *cutoffs)
    return is_in_top_k


def _compare_with_cutoffs(
    scores: NDArray[np.float64],
    keys: NDArray[np.intp],
    frames: NDArray[np.intp],
    cutoff_scores: NDArray[np.float64],
    cutoff_keys: NDArray[np.intp],
) -> NDArray[np.bool_]:
    """Return [K values, candidates]: whether each candidate is its frame's cutoff or precedes it."""
    limits = cutoff_scores.take(frames, axis=1)
    is_in_top_k: NDArray[np.bool_] = scores > limits
    k_indices, tied = np.nonzero(scores == limits)
    is_in_top_k[k_indices, tied] = keys[tied] <= cutoff_keys[k_indices, frames[tied]]
    return is_in_top_k


def _compute_cutoffs(
    row_counts: NDArray[np.intp],
    row_width: int,
    get_scores: Callable[[NDArray[np.intp]], NDArray[np.float64]],
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return [K values, frames] twice: the score of the K-th candidate, and its index among all candidates.

    A frame has `row_counts` consecutive rows of `row_width` candidates, which `get_scores(rows)` scores.
    With at most K candidates, its cutoff score is NO_CUTOFF_SCORE.
    """
    cutoff_scores = np.full((len(K_VALUES), len(row_counts)), NO_CUTOFF_SCORE)
    cutoff_indices = np.zeros(cutoff_scores.shape, np.intp)
    starts = compute_segment_starts(row_counts)
    for row_count, frames in _iter_frame_blocks(row_counts, row_width):
        scores = get_scores(starts[frames, None] + np.arange(row_count)).reshape(len(frames), -1)
        sorted_scores, width = np.sort(scores), scores.shape[1]
        for k_index, k in enumerate(k for k in K_VALUES if k < width):
            cutoff_scores[k_index, frames] = limits = sorted_scores[:, -k]
            # Unless a tie crosses rank K, all candidates with the cutoff score are in the top K.
            positions = np.full(len(frames), width - 1)
            if len(tied := np.flatnonzero(sorted_scores[:, -k - 1] == limits)):
                tied_limits = limits[tied, None]
                quotas = (sorted_scores[tied, -k:] == tied_limits).sum(axis=1)
                equal_counts = (scores[tied] == tied_limits).cumsum(axis=1, dtype=np.int32)
                positions[tied] = (equal_counts == quotas[:, None]).argmax(axis=1)
            cutoff_indices[k_index, frames] = starts[frames] * row_width + positions
    return cutoff_scores, cutoff_indices


def _iter_frame_blocks(
    row_counts: NDArray[np.intp], row_width: int
) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Yield (row count, frames) for blocks of equally large frames with over K_VALUES[0] candidates."""
    order, frame_counts = np.argsort(row_counts, kind="stable"), np.bincount(row_counts)
    ends = frame_counts.cumsum()
    for row_count in np.flatnonzero(frame_counts).tolist():
        if row_count * row_width > K_VALUES[0]:
            frames = order[ends[row_count] - frame_counts[row_count] : ends[row_count]]
            block_size = max(MAX_BLOCK_SCORE_COUNT // (row_count * row_width), 1)
            for start in range(0, len(frames), block_size):
                yield row_count, frames[start : start + block_size]
