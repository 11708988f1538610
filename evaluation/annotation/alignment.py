"""Gives the same name to the same object instance in several annotations of one action."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from .boxes import compute_mean_iou
from .graphs import GraphAnnotation, format_instance_name, rename_objects, strip_instance_suffix

_RELATION_WEIGHT = 0.01


def align_instances(graphs: Iterable[GraphAnnotation]) -> list[GraphAnnotation]:
    """Return `graphs` with consistent instance numbers, in an order that depends only on their content.

    One annotator's `bowl` can be another's `bowl:1`. The direct object gets number 0, and the other instances
    of a label are matched by IoU, and then by their relations.
    """
    instances_by_label: dict[str, list[tuple[GraphAnnotation, str]]] = {}  # first (graph, name) of each
    sorted_graphs = sorted(graphs, key=lambda graph: (-len(graph.object_names), msgspec.json.encode(graph)))
    aligned_graphs = []
    for graph in sorted_graphs:
        new_names = {graph.direct_object: graph.noun}
        for label, names in group_by_label(graph.object_names[1:]).items():
            instances = instances_by_label.setdefault(label, [])
            scores = {
                name: [_compute_similarity(graph, name, *instance) for instance in instances]
                for name in names
            }
            for name, index in match_instances(scores, len(instances)).items():
                if index == len(instances):
                    instances.append((graph, name))
                new_names[name] = format_instance_name(label, index + (label == graph.noun))
        aligned_graphs.append(rename_objects(graph, new_names))
    return aligned_graphs


def group_by_label(object_names: Iterable[str]) -> dict[str, list[str]]:
    """Return `object_names` in sorted order, by their label."""
    names_by_label: dict[str, list[str]] = {}
    for name in sorted(object_names):
        names_by_label.setdefault(strip_instance_suffix(name), []).append(name)
    return names_by_label


def match_instances(scores: Mapping[str, Sequence[float]], instance_count: int) -> dict[str, int]:
    """Return a distinct instance index for each name in `scores`, greedily by descending score.

    `scores[name]` has one value for each of `instance_count` known instances. Names that remain get new,
    consecutive indices.
    """
    indices: dict[str, int] = {}
    pairs = [(name, index) for name in scores for index in range(instance_count)]
    for name, index in sorted(pairs, key=lambda pair: -scores[pair[0]][pair[1]]):
        if name not in indices and index not in indices.values():
            indices[name] = index
    unmatched_names = [name for name in scores if name not in indices]
    return indices | {name: index for index, name in enumerate(unmatched_names, instance_count)}


def _compute_similarity(
    graph: GraphAnnotation, name: str, other_graph: GraphAnnotation, other_name: str
) -> float:
    differing_relations = _list_relations(graph, name) ^ _list_relations(other_graph, other_name)
    iou = compute_mean_iou(graph.get_boxes(name), other_graph.get_boxes(other_name))
    return iou - _RELATION_WEIGHT * len(differing_relations)


def _list_relations(graph: GraphAnnotation, name: str) -> set[tuple[str, ...]]:
    """Return the edges at the object `name`, without instance numbers."""
    return {
        tuple(map(strip_instance_suffix, edge)) for edge in graph.edges if name in (edge.source, edge.target)
    }
