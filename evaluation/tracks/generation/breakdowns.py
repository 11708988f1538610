"""Recall by class, from whether each true triplet was found."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...error_analysis import (
    FREQUENCY_BANDS_HELP_TEXT,
    POOLED_RECALL_HELP_TEXT,
    Breakdown,
    ClassSupport,
    compute_frequency_band_rows,
    compute_group_mean_rows,
)
from ...vocabulary import Vocabulary
from .ground_truth import TripletArrays
from .types import GraphLabels

RECALL_TOP_K = 20


def build_breakdowns(
    hits: NDArray[np.float64], titles: tuple[str, ...], triplets: TripletArrays, vocabulary: Vocabulary
) -> list[Breakdown]:
    """Return the mean of `hits` [triplets, titles] by relation of `vocabulary` and by class frequency."""
    return [
        _build_relation_breakdown(hits, titles, triplets, vocabulary),
        *(
            Breakdown(
                f"By {label_type} frequency",
                f"{POOLED_RECALL_HELP_TEXT} {FREQUENCY_BANDS_HELP_TEXT}",
                "triplets",
                titles,
                compute_frequency_band_rows(classes, hits),
            )
            for label_type, classes in (("verb", triplets.verb), ("object", triplets.object))
        ),
    ]


def build_class_breakdowns(
    hits: NDArray[np.float64], titles: tuple[str, ...], triplets: TripletArrays, vocabulary: Vocabulary
) -> dict[str, Breakdown]:
    """Return the mean of `hits` [triplets, titles] for each class of `vocabulary`, by class type."""
    return {"relation": _build_relation_breakdown(hits, titles, triplets, vocabulary)} | {
        class_type: Breakdown(
            f"By {class_type}",
            POOLED_RECALL_HELP_TEXT,
            "triplets",
            titles,
            compute_group_mean_rows(labels, classes, hits),
        )
        for class_type, labels, classes in (
            ("verb", vocabulary.verbs, triplets.verb),
            ("object", vocabulary.objects, triplets.object),
        )
    }


def compute_relation_support(targets: Sequence[GraphLabels], vocabulary: Vocabulary) -> ClassSupport:
    """Return how many graphs of `targets` have each relation of `vocabulary`."""
    graph_counts = Counter(relation for target in targets for relation in set().union(*target.relations))
    counts = {vocabulary.relations[index]: count for index, count in graph_counts.most_common()}
    return ClassSupport("mR@K", "relation", "graphs", counts)


def _build_relation_breakdown(
    hits: NDArray[np.float64], titles: tuple[str, ...], triplets: TripletArrays, vocabulary: Vocabulary
) -> Breakdown:
    # As in mean recall, a graph counts once for each relation it has.
    relation_count = len(vocabulary.relations)
    graph_relation_keys, inverse, counts = np.unique(
        triplets.graph * relation_count + triplets.relation, return_inverse=True, return_counts=True
    )
    recalls = np.column_stack([np.bincount(inverse, column) / counts for column in hits.T])
    rows = compute_group_mean_rows(vocabulary.relations, graph_relation_keys % relation_count, recalls)
    return Breakdown(
        "By relation",
        f"Recall of one relation's triplets in the graphs that have it. The mean of R@{RECALL_TOP_K} is "
        f"mR@{RECALL_TOP_K}: every relation has the same weight, whatever its graph count.",
        "graphs",
        titles,
        tuple(sorted(rows, key=lambda row: -row.count)),
    )
