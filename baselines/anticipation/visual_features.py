"""The clip features of a window's observed actions, reduced to their principal components."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from baselines.anticipation.window_batch import pad_index_lists
from baselines.generation.features import format_action_feature_id, read_features
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks import TRACKS
from evaluation.tracks.anticipation.types import WindowSample

MAX_COMPONENT_COUNT = 128
"""Train has a few thousand windows, too few for the full width of a backbone."""


class VisualFeatureEncoder:
    """Reads the features at `path` for `track`, and fits the projection on the windows of `train`."""

    def __init__(self, path: Path, train: Dataset, track: str) -> None:
        self._features, self._track = read_features(path, train), TRACKS[track]
        train_rows, _ = self._read_rows(self._track.build_training_samples(train))
        self._mean = train_rows.mean(axis=0)
        _, singular_values, components = np.linalg.svd(train_rows - self._mean, full_matrices=False)
        # Dividing by the root of each standard deviation is halfway to whitening, which would amplify noise.
        deviations = singular_values[:MAX_COMPONENT_COUNT] / len(train_rows) ** 0.5 + 1e-6
        self._projection = components[:MAX_COMPONENT_COUNT].T / np.sqrt(deviations * deviations.mean())

    def encode_windows(self, samples: Sequence[WindowSample], step_count: int) -> NDArray[np.float32]:
        """Return [samples, `step_count`, components], latest action first and zero-padded."""
        rows, row_indices = self._read_rows(samples)
        indices, mask = pad_index_lists([window[::-1][:step_count] for window in row_indices], step_count)
        components: NDArray[np.float32] = ((rows - self._mean) @ self._projection)[indices] * mask[..., None]
        return components

    def _read_rows(self, samples: Sequence[WindowSample]) -> tuple[NDArray[np.float32], list[list[int]]]:
        """Return the distinct features [rows, width] of `samples`, and each sample's rows, oldest first."""
        row_by_id: dict[str, int] = {}
        row_indices = [
            [
                row_by_id.setdefault(format_action_feature_id(file_names), len(row_by_id))
                for file_names in self._track.locate_frames(sample).list_file_names()
            ]
            for sample in samples
        ]
        return self._features.get_clip_features(list(row_by_id)), row_indices
