"""One part's ground-truth graphs as flat arrays, cached across submissions."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ...task import Inputs, Labels
from ..identity_cache import cache_by_identity
from .types import GraphLabels, GraphSample, GraphTarget

IndexArray = NDArray[np.intp]

MAX_SLOTS_PER_GROUP = 2048
"""Larger groups are split, so that their scores fit in the CPU cache."""


@dataclass(frozen=True)
class TripletArrays:
    """Aligned arrays with one entry per true triplet."""

    graph: IndexArray
    slot: IndexArray
    """The slot's index within its graph."""
    verb: IndexArray
    object: IndexArray
    relation: IndexArray
    is_unseen: NDArray[np.bool_]


@dataclass(frozen=True)
class GraphGroup:
    """Graphs that have the same number of slots, and so candidates of the same shape."""

    graph_rows: IndexArray  # [1, graphs]: rows of a submission's verbs
    slot_rows: IndexArray  # [slots per graph, graphs]: rows of its objects and relations
    triplets: TripletArrays
    """Their `graph` indices are relative to the group."""
    triplet_indices: IndexArray
    """The indices of `triplets` in `GroundTruthGraphs.triplets`."""


@dataclass(frozen=True)
class GroundTruthGraphs:
    graph_rows: IndexArray
    slot_offsets: IndexArray
    """For each graph, the row of its first slot in a submission."""
    source_rows: IndexArray
    """For each slot, its row in a submission in the authors' order. An unlabelled slot keeps its row."""
    relation_count: int
    triplets: TripletArrays
    groups: tuple[GraphGroup, ...]


@cache_by_identity
def get_ground_truth_graphs(inputs: Inputs[GraphSample], labels: Labels[GraphTarget]) -> GroundTruthGraphs:
    """Return the arrays for `inputs` and `labels`."""
    targets = labels.targets
    table = build_triplet_table(targets)
    graph_rows = np.array(labels.sample_indices)
    slot_counts = np.array([len(sample.slots) for sample in inputs.samples])
    source_rows = np.arange(slot_counts.sum())
    slot_offsets, slot_counts = (slot_counts.cumsum() - slot_counts)[graph_rows], slot_counts[graph_rows]
    first_slot_rows = slot_offsets.repeat(slot_counts)
    slot_indices = np.arange(len(first_slot_rows)) - (slot_counts.cumsum() - slot_counts).repeat(slot_counts)
    source_rows[first_slot_rows + slot_indices] = first_slot_rows + [
        index for target in targets for index in target.source_indices
    ]

    groups = []
    for slot_count in sorted(set(slot_counts.tolist())):
        matching_graphs, matching_triplets = (
            np.flatnonzero(slot_counts == slot_count),
            np.flatnonzero(slot_counts[table[0]] == slot_count),
        )
        graph_chunks = np.array_split(
            matching_graphs, ceil(len(matching_graphs) / ceil(MAX_SLOTS_PER_GROUP / slot_count))
        )
        split_indices = np.searchsorted(
            table[0, matching_triplets], [graph_indices[0] for graph_indices in graph_chunks[1:]]
        )
        for graph_indices, triplet_indices in zip(
            graph_chunks, np.split(matching_triplets, split_indices), strict=True
        ):
            group_table = table.take(triplet_indices, axis=1)
            group_table[0] = np.searchsorted(graph_indices, group_table[0])
            slot_rows = slot_offsets[graph_indices] + np.arange(slot_count)[:, None]
            groups.append(
                GraphGroup(
                    graph_rows[None, graph_indices],
                    slot_rows,
                    build_triplet_arrays(group_table),
                    triplet_indices,
                )
            )
    relation_count = len(inputs.vocabulary.relations)
    return GroundTruthGraphs(
        graph_rows, slot_offsets, source_rows, relation_count, build_triplet_arrays(table), tuple(groups)
    )


def build_triplet_table(targets: Sequence[GraphLabels]) -> IndexArray:
    """Return the true triplets of `targets` as [fields of TripletArrays, triplets]."""
    return np.array(
        [
            (
                graph,
                slot,
                target.verb,
                target.objects[slot],
                relation,
                relation in target.zero_shot_relations[slot],
            )
            for graph, target in enumerate(targets)
            for slot, relations in enumerate(target.relations)
            for relation in relations
        ]
    ).T.copy()


def build_triplet_arrays(table: IndexArray) -> TripletArrays:
    """Return the rows of `table`, from `build_triplet_table`, by name."""
    graph, slot, verb, object_, relation, is_unseen = table
    return TripletArrays(graph, slot, verb, object_, relation, is_unseen.astype(bool))
