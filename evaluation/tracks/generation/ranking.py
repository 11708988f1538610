"""Top-k selection and rank computation for Recall@K, without full sorts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .ground_truth import IndexArray
from .types import ABSENT_SCORE

ScoreArray = NDArray[np.float32]

UNRANKED_SENTINEL = 1 << 16


@dataclass(frozen=True)
class TopKScores:
    """The highest scores of selected rows of a submission, descending. An absent label has -inf."""

    values: ScoreArray  # [ranks, slots, graphs]
    row_indices: IndexArray  # [slots, graphs]
    score_matrix: ScoreArray | None
    """The full matrix, or None if the label is an input of the track. That label then scores 0."""

    @classmethod
    def build_from_scores(
        cls, scores: ScoreArray | None, row_indices: IndexArray, top_k: int
    ) -> "TopKScores":
        """Return the `top_k` highest `scores` in each row of `row_indices` [slots, graphs]."""
        if scores is None:
            return cls(np.zeros((1, *row_indices.shape), np.float32), row_indices, None)
        top_k = min(top_k, scores.shape[1])
        selected_scores = scores.take(row_indices, axis=0)
        # Read as integers, probabilities keep their order and sort faster. Adding 0 turns -0.0 into 0.0.
        selected_scores += 0
        bits = selected_scores.view(np.int32)
        if scores.shape[1] > max(top_k, 32):  # a short row is sorted as fast as it is partitioned
            bits.partition(-top_k)
            bits = bits[..., -top_k:]
        bits.sort()
        values = selected_scores[..., : -top_k - 1 : -1].transpose(2, 0, 1).copy()
        values[values == ABSENT_SCORE] = -np.inf
        return cls(values, row_indices, scores)

    def get_factors(self, top_k: int, graph: IndexArray) -> NDArray[np.float64]:
        """Return the `top_k` scores of each of `graph` as float64 factors [ranks, slots, graphs].

        A given label is 1. An absent label is NaN, so that its products never outrank a candidate.
        """
        values = self.values[:top_k].take(graph, axis=-1)
        if self.score_matrix is None:
            return np.ones(values.shape)
        values[values < 0] = np.nan
        return values.astype(np.float64)

    def compute_label_ranks(
        self, slot: IndexArray | int, graph: IndexArray, labels: IndexArray
    ) -> IndexArray:
        """Return the 0-based rank of each of `labels` in the row of its `slot` and `graph`.

        The rank is UNRANKED_SENTINEL if the label is absent or scores below the top k.
        """
        if self.score_matrix is None:
            return np.zeros_like(labels)
        rows, top_scores = self.row_indices[slot, graph], self.values[:, slot, graph]
        label_scores = self.score_matrix[rows, labels]
        ranks, tie_counts = (
            _count_true_per_column(top_scores > label_scores),
            _count_true_per_column(top_scores == label_scores),
        )
        # Recompute the rank from the full row only if the score is tied or equals the k-th score.
        tied_indices = np.flatnonzero((tie_counts > 1) | (label_scores == top_scores[-1]))
        ranks[tied_indices] = compute_ranks(
            self.score_matrix.take(rows[tied_indices], axis=0).T, labels[tied_indices]
        )
        ranks[tie_counts == 0] = UNRANKED_SENTINEL
        return ranks


def compute_ranks(scores: NDArray[np.floating], row_indices: IndexArray) -> IndexArray:
    """Return the 0-based descending rank of `scores[row_indices[j], j]` in each column j.

    Ties rank the lower row index first.
    """
    target_scores = scores[row_indices, np.arange(len(row_indices))]
    index_dtype = np.min_scalar_type(len(scores))
    has_lower_index = np.less(
        np.arange(len(scores), dtype=index_dtype)[:, None],
        row_indices.astype(index_dtype),
        out=np.empty_like(scores, bool),
    )
    return _count_true_per_column((scores > target_scores) | ((scores == target_scores) & has_lower_index))


def _count_true_per_column(flags: NDArray[np.bool_]) -> IndexArray:
    """Return the column sums of `flags`. A narrow dtype is several times faster than np.count_nonzero."""
    return np.asarray(flags.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(flags))), np.intp)
