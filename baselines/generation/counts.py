"""Label frequencies of the train split, as priors for the network.

The priors of a train graph exclude its video. Otherwise they would be much more accurate in training than on
a new video.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from baselines.generation.geometry import compute_group_sums
from baselines.generation.timeline import FloatArray, IndexArray, Timeline
from evaluation.vocabulary import Vocabulary

SIMILARITY_INVERSE_TEMPERATURE = 20
"""The softmax scale of the verb similarity between a clip and the train clips."""


@dataclass(frozen=True)
class TrainingLabels:
    """The train labels, in timeline order."""

    video_indices: IndexArray  # [graphs]
    verbs: IndexArray  # [graphs]
    objects: IndexArray  # [slots]
    relations: FloatArray  # [slots, relations], 1 where true
    is_direct_object: NDArray[np.bool_]  # [slots]


class LabelCounts:
    def __init__(self, timeline: Timeline, training_labels: TrainingLabels, vocabulary: Vocabulary) -> None:
        self.timeline, self.training_labels, self.vocabulary = timeline, training_labels, vocabulary
        self.slot_video_indices = training_labels.video_indices[timeline.graph_indices]
        self.slot_verbs = training_labels.verbs[timeline.graph_indices]

    def compute_object_priors(self, timeline: Timeline, video_indices: IndexArray) -> FloatArray:
        """Return log priors [graphs, (indirect, direct), priors, objects] for `timeline`.

        The priors are the overall frequency and the verb and clip lifts, each excluding the graph's video in
        `video_indices`.
        """
        priors_by_role = []
        for role_mask in (~self.training_labels.is_direct_object, self.training_labels.is_direct_object):
            labels = (
                np.eye(len(self.vocabulary.objects), dtype=np.float32)[self.training_labels.objects]
                * role_mask[:, None]
            )
            constant_keys = np.zeros_like(self.slot_verbs)
            overall = _smooth_counts(
                self._count_labels(
                    labels, constant_keys, np.zeros_like(timeline.clip_indices), video_indices
                ),
                1 / labels.shape[1],
                8,
            )
            priors = [overall]
            if timeline.verbs is not None:
                priors.append(
                    _smooth_counts(
                        self._count_labels(labels, self.slot_verbs, timeline.verbs, video_indices),
                        overall,
                        10,
                    )
                    / overall
                )
                if timeline.frame_numbers is not None:
                    priors.append(
                        _smooth_counts(
                            self._compute_similar_clip_distribution(labels, timeline, video_indices),
                            overall,
                            0.2,
                        )
                        / overall
                    )
            priors_by_role.append(np.stack(priors, 1))
        return np.log(np.stack(priors_by_role, 1))

    def compute_verb_priors(self, video_indices: IndexArray) -> FloatArray:
        """Return log priors [graphs, verbs], each excluding the graph's video in `video_indices`."""
        labels = (
            np.eye(len(self.vocabulary.verbs), dtype=np.float32)[self.slot_verbs]
            * self.training_labels.is_direct_object[:, None]
        )
        counts = self._count_labels(
            labels, np.zeros_like(self.slot_verbs), np.zeros_like(video_indices), video_indices
        )
        return np.log(_smooth_counts(counts, 1 / labels.shape[1], 8))

    def compute_relation_priors(self, timeline: Timeline, video_indices: IndexArray) -> FloatArray:
        """Return the square roots of the relation priors [slots, priors × relations] for `timeline`.

        They are conditioned on the object, the verb and both, where the track provides those labels, and
        exclude the graph's video in `video_indices`.
        """
        labels, video_indices = self.training_labels.relations, video_indices[timeline.graph_indices]
        overall = _smooth_counts(labels.sum(0), 1 / labels.shape[1], 1)
        if timeline.verbs is None:
            return np.tile(np.sqrt(overall), (len(video_indices), 1))
        verbs = timeline.verbs[timeline.graph_indices]
        if timeline.objects is None or timeline.is_hand is None or self.timeline.is_hand is None:
            return np.sqrt(
                _smooth_counts(self._count_labels(labels, self.slot_verbs, verbs, video_indices), overall, 2)
            )
        by_hand_flag = _smooth_counts(
            self._count_labels(labels, self.timeline.is_hand * 1, timeline.is_hand * 1, video_indices),
            overall,
            1,
        )
        by_object = _smooth_counts(
            self._count_labels(labels, self.training_labels.objects, timeline.objects, video_indices),
            by_hand_flag,
            2,
        )
        by_verb = _smooth_counts(
            self._count_labels(
                labels,
                self.slot_verbs * 2 + self.timeline.is_hand,
                verbs * 2 + timeline.is_hand,
                video_indices,
            ),
            by_hand_flag,
            2,
        )
        object_count = len(self.vocabulary.objects)
        pair_counts = self._count_labels(
            labels,
            self.slot_verbs * object_count + self.training_labels.objects,
            verbs * object_count + timeline.objects,
            video_indices,
        )
        by_pair = _smooth_counts(pair_counts, (by_object + by_verb) / 2, 2)
        priors: FloatArray = np.sqrt(np.hstack([by_object, by_verb, by_pair]))
        return priors

    def _count_labels(
        self, labels: FloatArray, train_keys: IndexArray, keys: IndexArray, video_indices: IndexArray
    ) -> FloatArray:
        """Return [keys, classes]: the counts of `labels` per key, excluding the video in `video_indices`.

        Each video adds the square root of its count, because a repetitive video repeats the same labels.
        """
        key_stride = self.slot_video_indices.max() + 2
        cells, cell_indices = np.unique(
            train_keys * key_stride + self.slot_video_indices, return_inverse=True
        )
        video_counts = np.sqrt(compute_group_sums(cell_indices, labels, len(cells)))
        unique_keys, key_indices = np.unique(cells // key_stride, return_inverse=True)
        totals = compute_group_sums(key_indices, video_counts, len(unique_keys))
        counts: FloatArray = (
            _look_up_rows(unique_keys, totals, keys)
            - _look_up_rows(cells, video_counts, keys * key_stride + video_indices)
        ).clip(0)
        return counts

    def _compute_similar_clip_distribution(
        self, labels: FloatArray, timeline: Timeline, video_indices: IndexArray
    ) -> FloatArray:
        """Return [graphs, classes]: the train clips' `labels`, weighted by the tf-idf similarity of verbs."""
        assert timeline.verbs is not None
        train_histograms = _compute_histograms(
            self.timeline.clip_indices, self.training_labels.verbs, len(self.vocabulary.verbs)
        )
        idf = np.log((len(train_histograms) + 2) / ((train_histograms > 0).sum(0) + 1))
        query_histograms = _compute_histograms(timeline.clip_indices, timeline.verbs, len(idf))
        query_vectors, train_vectors = (
            _normalize_rows(np.sqrt(histograms) * idf) for histograms in (query_histograms, train_histograms)
        )
        first_graph_indices, train_first_graph_indices = (
            np.unique(clip_indices, return_index=True)[1]
            for clip_indices in (timeline.clip_indices, self.timeline.clip_indices)
        )
        weights = np.exp(SIMILARITY_INVERSE_TEMPERATURE * query_vectors @ train_vectors.T) * (
            video_indices[first_graph_indices, None]
            != self.training_labels.video_indices[train_first_graph_indices]
        )
        slot_clip_indices = self.timeline.clip_indices[self.timeline.graph_indices]
        clip_counts = compute_group_sums(slot_clip_indices, labels, len(train_vectors))
        mixture = weights @ _smooth_counts(np.sqrt(clip_counts), 0, 1e-6)
        return _smooth_counts(mixture, 0, 1e-6)[timeline.clip_indices]


def _smooth_counts(counts: FloatArray, backoff: FloatArray | float, backoff_weight: float) -> FloatArray:
    """Normalize `counts` along the last axis, after adding `backoff_weight` pseudo-counts of `backoff`."""
    probabilities: FloatArray = (
        (counts + backoff_weight * backoff) / (counts.sum(-1, keepdims=True) + backoff_weight)
    ).astype(np.float32)
    return probabilities


def _look_up_rows(keys: IndexArray, values: FloatArray, query_keys: IndexArray) -> FloatArray:
    indices = np.searchsorted(keys, query_keys).clip(max=len(keys) - 1)
    rows: FloatArray = values[indices] * (keys[indices] == query_keys)[:, None]
    return rows


def _compute_histograms(groups: IndexArray, labels: IndexArray, class_count: int) -> FloatArray:
    counts = np.zeros((groups.max() + 1, class_count), np.float32)
    np.add.at(counts, (groups, labels), 1)
    return counts


def _normalize_rows(rows: NDArray[np.floating]) -> NDArray[np.floating]:
    unit_rows: NDArray[np.floating] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return unit_rows
