"""Summable recall statistics, and the metrics that follow from them.

A row has, for "all relations" and for each relation: the frame count, then each mode and K's sum of per-frame
recalls. For each relation it also has the triplet count, then each mode and K's hit count.
"""

import numpy as np
from numpy.typing import NDArray

from ...datasets.action_genome.annotations import RELATION_COUNT
from ..averaging import compute_mean
from .matching import Matches
from .types import CONSTRAINT_MODES, K_VALUES

SETTINGS = tuple((mode, k) for mode in CONSTRAINT_MODES for k in K_VALUES)
_TERM_COUNT = 1 + len(SETTINGS)
_RECALL_SPANS = {
    "r": slice(0, 1),
    "mr": slice(1, 1 + RELATION_COUNT),
    "pooled_mr": slice(1 + RELATION_COUNT, 1 + 2 * RELATION_COUNT),
}
_COLUMNS_PER_TERM = 1 + 2 * RELATION_COUNT
_RECALL_COLUMNS = {
    f"{mode}_r{k}": _COLUMNS_PER_TERM * (1 + index) for index, (mode, k) in enumerate(SETTINGS)
}


def sum_statistics(matches: Matches, frame_groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return [groups, statistics]: the statistics of `matches`, summed by each frame's `frame_groups`."""
    frames, relations = matches.truth.triplet_frames, matches.truth.triplet_relations
    frame_relations = frames * RELATION_COUNT + relations
    frame_weights = 1 / np.bincount(frames)[frames]
    relation_weights = 1 / np.bincount(frame_relations)[frame_relations]
    groups, group_count = frame_groups[frames], int(frame_groups.max()) + 1
    group_relations, size = groups * RELATION_COUNT + relations, group_count * RELATION_COUNT
    sums = np.empty((group_count, _TERM_COUNT, _COLUMNS_PER_TERM))
    # The counts are the sums of a perfect prediction, so no recall is rounded above 100.
    for index, hits in enumerate([np.ones(len(frames), bool), *matches.hits.reshape(len(SETTINGS), -1)]):
        sums[:, index, 0] = np.bincount(groups, frame_weights * hits, group_count)
        for variant, weights in (("mr", relation_weights * hits), ("pooled_mr", hits)):
            relation_sums = np.bincount(group_relations, weights, size)
            sums[:, index, _RECALL_SPANS[variant]] = relation_sums.reshape(group_count, -1)
    return sums.reshape(group_count, -1)


def compute_metrics(totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Return each metric ×100 by key, from `totals` [..., statistics]."""
    terms = totals.reshape(*totals.shape[:-1], _TERM_COUNT, _COLUMNS_PER_TERM)
    metrics: dict[str, NDArray[np.float64]] = {}
    for variant, span in _RECALL_SPANS.items():
        counts = terms[..., 0, span]
        is_present = counts > 0
        inverse_counts = is_present / np.where(is_present, counts, 1)
        recall_sums = np.einsum("...sr,...r->s...", terms[..., 1:, span], inverse_counts)
        recalls = 100 * compute_mean(recall_sums, is_present.sum(axis=-1))
        metrics |= {f"{mode}_{variant}{k}": recalls[index] for index, (mode, k) in enumerate(SETTINGS)}
    return metrics


def compute_resampled_metric(
    key: str, weights: NDArray[np.float64], per_clip_sums: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the metric `key` of `weights @ per_clip_sums`. R@K needs only two of the columns."""
    if key not in _RECALL_COLUMNS:
        return compute_metrics(weights @ per_clip_sums)[key]
    totals = weights @ per_clip_sums[:, [_RECALL_COLUMNS[key], 0]]
    return 100 * compute_mean(totals[..., 0], totals[..., 1])
