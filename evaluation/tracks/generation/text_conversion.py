"""Converts triplets in free text, which have neither slots nor scores, to generation predictions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...formats.label_index import LabelIndex
from ...formats.responses.lexicon import Lexicon
from ...formats.responses.parser import parse_graphs
from ...formats.responses.triplets import ParsedGraph
from ...task import Inputs
from ...vocabulary import normalize_label
from ..response_conversion import ConversionStatistics
from .types import ABSENT_SCORE, GraphSample, GraphScores


def convert_to_graph_scores(
    responses: Sequence[Any],
    inputs: Inputs[GraphSample],
    statistics: ConversionStatistics,
    *,
    has_verb_input: bool,
    has_object_input: bool,
) -> GraphScores:
    """Return scores from `responses`, one per sample of `inputs`, counting discards in `statistics`.

    `has_verb_input` and `has_object_input` select the fields that the track does not predict.
    """
    vocabulary = inputs.vocabulary
    label_indexes = (
        LabelIndex(vocabulary.verbs),
        LabelIndex(vocabulary.objects),
        LabelIndex(vocabulary.relations),
    )
    verbs: list[list[int]] = []
    slots: list[_SlotPrediction] = []
    for sample, graphs in zip(inputs.samples, _parse_responses(responses, inputs, statistics), strict=True):
        sample_verbs, edges = _resolve_triplet_labels(graphs, label_indexes, has_verb_input, statistics)
        verbs.append(sample_verbs)
        slots += _assign_edges_to_slots(edges, sample, label_indexes[1], statistics)
    return GraphScores(
        None if has_verb_input else _build_reciprocal_rank_scores(verbs, len(vocabulary.verbs)),
        None
        if has_object_input
        else _build_reciprocal_rank_scores([slot.object_indices for slot in slots], len(vocabulary.objects)),
        _build_reciprocal_rank_scores([slot.relation_indices for slot in slots], len(vocabulary.relations)),
    )


@dataclass
class _SlotPrediction:
    """Vocabulary indices, best first."""

    object_indices: list[int]
    relation_indices: list[int]


def _parse_responses(
    responses: Sequence[Any], inputs: Inputs[GraphSample], statistics: ConversionStatistics
) -> list[list[ParsedGraph]]:
    """Return the graphs of each of `responses`, with inflected labels replaced by the vocabulary's."""
    lexicon = Lexicon(inputs.vocabulary.verbs, inputs.vocabulary.objects)
    graphs_by_sample = [
        [
            ParsedGraph(
                lexicon.find_verb(graph.verb) or graph.verb,
                [(relation, lexicon.find_noun(target) or target) for relation, target in graph.edges],
            )
            for graph in parse_graphs(response, lexicon)
        ]
        for response in responses
    ]
    triplets_by_sample = [
        [(graph.verb, *edge) for graph in graphs for edge in graph.edges] for graphs in graphs_by_sample
    ]
    statistics.record_parsed_responses(inputs, responses, triplets_by_sample)
    return graphs_by_sample


def _resolve_triplet_labels(
    graphs: list[ParsedGraph],
    label_indexes: Sequence[LabelIndex],
    has_verb_input: bool,
    statistics: ConversionStatistics,
) -> tuple[list[int], dict[int, list[int]]]:
    """Return the verbs, and each object's relations, of the in-vocabulary triplets of `graphs`."""
    verbs: list[int] = []
    edges: dict[int, list[int]] = defaultdict(list)
    for graph in graphs:
        for relation, target in graph.edges:
            statistics.triplet_count += 1
            labels = (graph.verb, target, relation)
            label_columns = [
                label_index.find_column(label)
                for label_index, label in zip(label_indexes, labels, strict=True)
            ]
            match 0 if has_verb_input else label_columns[0], label_columns[1], label_columns[2]:
                case int(verb), int(object_class), int(relation_class):
                    verbs.append(verb)
                    edges[object_class].append(relation_class)
                case columns:
                    statistics.unknown_triplet_count += 1
                    statistics.unknown_label_counts.update(
                        label for label, column in zip(labels, columns, strict=True) if column is None
                    )
    return verbs, edges


def _assign_edges_to_slots(
    edges: dict[int, list[int]],
    sample: GraphSample,
    object_index: LabelIndex,
    statistics: ConversionStatistics,
) -> list[_SlotPrediction]:
    """Fill slots in order unless their objects are inputs. Recall accepts a triplet from any slot."""
    unassigned_edges = dict(edges)
    slots = []
    for input_slot in sample.slots:
        # Parsed labels are normalized, so the input label "TABLE" is looked up as "table".
        target = (
            next(iter(unassigned_edges), None)
            if input_slot.object is None
            else object_index.find_column(normalize_label(input_slot.object))
        )
        if target is not None and target in edges:
            slots.append(_SlotPrediction([target], edges[target]))
            unassigned_edges.pop(target, None)
        else:
            slots.append(_SlotPrediction([], []))
    for target, relations in unassigned_edges.items():
        matching_slots = (
            slot
            for slot, input_slot in zip(slots, sample.slots, strict=True)
            if input_slot.object is None and slot.relation_indices[0] == relations[0]
        )
        slot = next(matching_slots, _SlotPrediction([], []))
        slot.object_indices.append(target)
        statistics.unassigned_triplet_count += len(set(relations) - set(slot.relation_indices))
    return slots


def _build_reciprocal_rank_scores(rows: list[list[int]], column_count: int) -> NDArray[np.float32]:
    """Score the labels of each of `rows` 1, 1/2, 1/3, … in order of first occurrence."""
    scores = np.full((len(rows), column_count), ABSENT_SCORE)
    for row, columns in enumerate(rows):
        for rank, column in enumerate(dict.fromkeys(columns), 1):
            scores[row, column] = 1 / rank
    return scores
