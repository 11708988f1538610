"""Maps the rows of a file's score arrays to the board's graphs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...formats.arrays import ArrayFile
from .score_matrix import ScoreMatrixSpec


class ArrayRowLayout:
    """The row ranges of a file's graphs, which can be in any order and repeated."""

    def __init__(
        self, arrays: ArrayFile, specs: Sequence[ScoreMatrixSpec], sample_indices: Sequence[int | None]
    ) -> None:
        """`sample_indices` has the board's index of each graph in `arrays`, or None if it is unknown."""
        self._arrays = arrays
        self._specs = specs
        self._has_unknown_id = None in sample_indices
        self._sample_indices = np.array(() if self._has_unknown_id else sample_indices, np.intp)

    def count_rows(self, spec: ScoreMatrixSpec) -> int:
        """Return the number of rows that the file's ids require in the array of `spec`."""
        return int(self._compute_file_offsets(spec)[-1])

    def are_graphs_identical(self, first_index: int, second_index: int) -> bool:
        """Return whether the file's graphs `first_index` and `second_index` have equal scores."""
        return not self._has_unknown_id and all(
            scores.shape[:1] == (offsets[-1],)
            and np.array_equal(
                scores[offsets[first_index] : offsets[first_index + 1]],
                scores[offsets[second_index] : offsets[second_index + 1]],
            )
            for scores, offsets in self._scores_and_offsets
        )

    def select_board_rows(self, scores: NDArray[Any], spec: ScoreMatrixSpec) -> NDArray[Any]:
        """Return the rows of `scores`, the array of `spec`, in the board's order and without repeats."""
        _, first_indices = np.unique(self._sample_indices, return_index=True)
        shifts = self._compute_file_offsets(spec)[first_indices] - spec.row_offsets[:-1]
        if not shifts.any():
            return scores[: spec.shape[0]]
        selected_scores: NDArray[Any] = scores[
            np.arange(spec.shape[0]) + np.repeat(shifts, np.diff(spec.row_offsets))
        ]
        return selected_scores

    @cached_property
    def _scores_and_offsets(self) -> list[tuple[NDArray[Any], NDArray[np.int64]]]:
        return [
            (self._arrays.read_array(f"{spec.field_name}s"), self._compute_file_offsets(spec))
            for spec in self._specs
        ]

    def _compute_file_offsets(self, spec: ScoreMatrixSpec) -> NDArray[np.int64]:
        """Return [file graphs + 1]: each graph's first row."""
        return np.concatenate([[0], np.cumsum(np.diff(spec.row_offsets)[self._sample_indices])])
