"""Encodes a timeline as the network's input rows: consecutive graphs, with one token per slot."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from baselines.generation.counts import LabelCounts, TrainingLabels
from baselines.generation.features import VisualFeatures
from baselines.generation.geometry import compute_pair_features, compute_slot_features
from baselines.generation.network import UNKNOWN_LABEL_INDEX, VISUAL_FEATURE_KEYS
from baselines.generation.timeline import FloatArray, IndexArray, Timeline
from baselines.training.loop import Batch
from evaluation.vocabulary import Vocabulary

SLOTS_PER_ROW = 32
"""About 15 graphs."""
PADDING_INDEX = -1
VISUAL_FEATURE_SCALE = 0.25
"""At unit variance, thousands of visual features would dominate the other inputs."""

SlotColumns = Mapping[str, NDArray[Any]]
"""Arrays with one row per slot."""


class SlotEncoder:
    """Stores the train counts and normalization statistics, to encode train and evaluation slots equally."""

    def __init__(
        self,
        timeline: Timeline,
        training_labels: TrainingLabels,
        vocabulary: Vocabulary,
        features: VisualFeatures | None,
    ) -> None:
        self.vocabulary, self.training_labels, self.features = vocabulary, training_labels, features
        self.label_counts = LabelCounts(timeline, training_labels, vocabulary)
        self.normalization_statistics: dict[str, tuple[FloatArray, FloatArray]] = {}
        self.train_columns = self._encode_inputs(timeline, training_labels.video_indices) | {
            "weight": (1 / timeline.slot_counts[timeline.graph_indices]).astype(np.float32),
            "is_direct": training_labels.is_direct_object,
            "target_verb": training_labels.verbs[timeline.graph_indices],
            "target_object": training_labels.objects,
            "target_relations": training_labels.relations,
        }
        if timeline.objects is None:
            self.train_columns["object_priors"] = self.label_counts.compute_object_priors(
                timeline, training_labels.video_indices
            )[timeline.graph_indices, training_labels.is_direct_object * 1]

    def encode_evaluation_slots(self, timeline: Timeline) -> SlotColumns:
        """Return the input columns of `timeline`, with priors from all train videos."""
        unseen_video_indices = np.full(
            len(timeline.clip_indices), self.training_labels.video_indices.max() + 1
        )
        columns = self._encode_inputs(timeline, unseen_video_indices)
        if timeline.objects is None:
            columns["object_priors"] = self.label_counts.compute_object_priors(
                timeline, unseen_video_indices
            )[timeline.graph_indices]
        return columns

    def _encode_inputs(self, timeline: Timeline, video_indices: IndexArray) -> dict[str, NDArray[Any]]:
        labels = np.full((len(timeline.graph_indices), 2), UNKNOWN_LABEL_INDEX)
        prior_features = [self.label_counts.compute_relation_priors(timeline, video_indices)]
        columns: dict[str, NDArray[Any]] = {
            "graph": timeline.graph_indices,
            "clip": timeline.clip_indices[timeline.graph_indices],
        }
        if timeline.verbs is None:
            columns["verb_prior"] = self.label_counts.compute_verb_priors(video_indices)[
                timeline.graph_indices
            ]
        else:
            labels[:, 0] = np.where(
                np.isin(timeline.verbs, self.training_labels.verbs), 1 + timeline.verbs, UNKNOWN_LABEL_INDEX
            )[timeline.graph_indices]
        if timeline.objects is not None and timeline.is_hand is not None:
            embedding_indices = 1 + len(self.vocabulary.verbs) + timeline.objects
            labels[:, 1] = np.where(
                np.isin(timeline.objects, self.training_labels.objects),
                embedding_indices,
                UNKNOWN_LABEL_INDEX,
            )
            prior_features.append(timeline.is_hand[:, None].astype(np.float32))
        if timeline.verbs is not None or timeline.objects is not None:
            columns["labels"] = labels
        if self.features is not None:
            clips, regions = self.features.get_sample_features(timeline.samples)
            for name, values in zip(
                VISUAL_FEATURE_KEYS, (clips[timeline.graph_indices], regions), strict=True
            ):
                columns[name] = self._standardize_values(name, values) * VISUAL_FEATURE_SCALE
        return columns | {
            "slot_features": self._standardize_values("slot_features", compute_slot_features(timeline)),
            "prior_features": np.hstack(prior_features),
        }

    def _standardize_values(self, name: str, values: FloatArray) -> FloatArray:
        """Standardize `values` with the statistics of the first call for `name`, which is on train."""
        if name not in self.normalization_statistics:
            self.normalization_statistics[name] = values.mean(0), values.std(0) + 1e-3
        mean, standard_deviation = self.normalization_statistics[name]
        return ((values - mean) / standard_deviation).clip(-4, 4)


def pack_slot_rows(timeline: Timeline, shift: float = 0) -> IndexArray:
    """Return the slot indices of `timeline` as [rows, slots], padded with PADDING_INDEX.

    No graph is split across rows. `shift` in [0, 1) offsets the row boundaries.
    """
    width = max(SLOTS_PER_ROW, int(timeline.slot_counts.max()))
    rows: list[list[int]] = [[]]
    remaining_capacity, start = round(width * (1 - shift)), 0
    for slot_count in timeline.slot_counts.tolist():
        if slot_count > remaining_capacity and rows[-1]:
            rows.append([])
            remaining_capacity = width
        rows[-1] += range(start, start + slot_count)
        remaining_capacity, start = remaining_capacity - slot_count, start + slot_count
    return np.array([row + [PADDING_INDEX] * (width - len(row)) for row in rows])


def build_row_batch(timeline: Timeline, columns: SlotColumns, rows: IndexArray) -> Batch:
    """Return the tensors of `columns` and the pair features of `timeline`, for the slot indices in `rows`."""
    arrays = {name: values[rows] for name, values in columns.items()} | {
        "pair_features": compute_pair_features(timeline, rows)
    }
    for name, padding_value in (("graph", PADDING_INDEX), ("clip", PADDING_INDEX), ("weight", 0)):
        if name in arrays:
            arrays[name][rows == PADDING_INDEX] = padding_value
    return {name: torch.from_numpy(values) for name, values in arrays.items()}
