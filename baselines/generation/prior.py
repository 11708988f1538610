"""The no-video prior, which predicts from the train label frequencies only."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from baselines.method import GenerationPredictor, RunConfig
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.generation.types import GraphSample, GraphScores

CountArray = NDArray[np.float64]

BACKOFF_WEIGHT = 0.01
"""The pseudo-count of the backoff distribution. It only orders the classes whose count is zero."""


def fit(train: Dataset, run: RunConfig) -> GenerationPredictor:
    """Count the labels of `train` and return the predictor. It uses no option of `run`."""
    vocabulary = train.vocabulary
    verb_index = {verb: index for index, verb in enumerate(vocabulary.verbs)}
    object_index = {label: index for index, label in enumerate(vocabulary.objects)}
    counts = np.zeros((len(vocabulary.verbs), len(vocabulary.relations), len(vocabulary.objects)))
    verb_counts = np.zeros(len(vocabulary.verbs))
    for graph in train.graphs:
        verb_counts[verb_index[graph.verb]] += 1
        for slot in graph.slots:
            for relation in slot.relations:
                counts[
                    verb_index[graph.verb], vocabulary.relations.index(relation), object_index[slot.object]
                ] += 1

    def predict_scores(samples: Sequence[GraphSample]) -> GraphScores:
        slots = [slot for sample in samples for slot in sample.slots]
        if slots[0].object is not None:
            relations_by_object = _smooth_counts(counts.sum(0).T, counts.sum((0, 2)))
            return GraphScores(
                None, None, relations_by_object[[object_index[slot.object or ""] for slot in slots]]
            )

        # The slots are indistinguishable, so the first is assigned the direct object, and the others the
        # remaining relations by frequency.
        relation_ranks = [
            slot_index % len(vocabulary.relations)
            for sample in samples
            for slot_index in range(len(sample.slots))
        ]
        if samples[0].verb is None:
            verbs = np.tile(_smooth_counts(verb_counts, np.ones_like(verb_counts)), (len(samples), 1))
            count_table, table_rows = counts.sum(0, keepdims=True), [0] * len(slots)
        else:
            verbs = None
            count_table, table_rows = (
                counts,
                [verb_index[sample.verb or ""] for sample in samples for _ in sample.slots],
            )
        relation_probabilities = _smooth_counts(count_table.sum(2), counts.sum((0, 2)))
        is_direct_relation = np.array([relation == "dobj" for relation in vocabulary.relations])
        selected_relations = np.argsort(
            -(relation_probabilities + is_direct_relation), axis=1, kind="stable"
        )[table_rows, relation_ranks]
        relations = relation_probabilities[table_rows] / np.float32(2)
        relations[np.arange(len(slots)), selected_relations] = 1
        return GraphScores(
            verbs,
            _smooth_counts(count_table[table_rows, selected_relations], counts.sum(0)[selected_relations]),
            relations,
        )

    return predict_scores


def _smooth_counts(counts: CountArray, backoff_counts: CountArray) -> NDArray[np.float32]:
    """Return each row of `counts` as probabilities, smoothed with `backoff_counts`."""
    backoff_counts = backoff_counts + BACKOFF_WEIGHT
    smoothed: CountArray = counts + BACKOFF_WEIGHT * backoff_counts / backoff_counts.sum(-1, keepdims=True)
    smoothed /= smoothed.sum(-1, keepdims=True)
    return smoothed.astype(np.float32)
