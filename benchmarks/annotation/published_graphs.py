"""The grounded graphs of a split, as annotations."""

from collections.abc import Iterator
from dataclasses import dataclass

from evaluation.annotation.graphs import (
    DIRECT_OBJECT,
    KEY_FRAME_NAMES,
    VERB_NODE,
    Edge,
    GraphAnnotation,
    Grounding,
    Groundings,
    build_graph,
)
from evaluation.datasets.ego4d_easg.annotations import Clip, Graph
from evaluation.vocabulary import normalize_label

FRAME_SIZE = (1440, 1080)


@dataclass(frozen=True)
class PublishedGraph:
    graph: GraphAnnotation
    narration: str
    source: Graph


def iter_published_graphs(clip: Clip) -> Iterator[PublishedGraph]:
    """Yield the grounded graphs of `clip` that have a direct object, in time order."""
    narrations = {
        annotation_id: action.narration
        for action in clip.actions
        if action.location
        for annotation_id in action.location.annotation_ids
    }
    for source in clip.graphs:
        if graph := _convert_graph(source):
            yield PublishedGraph(graph, narrations.get(source.location.annotation_ids[0]) or "", source)


def _convert_graph(graph: Graph) -> GraphAnnotation | None:
    """Use the first direct object, and each slot's first box in each frame."""
    slots = {normalize_label(slot.object): slot for slot in sorted(graph.slots, key=lambda s: s.source_index)}
    direct_objects = [label for label, slot in slots.items() if DIRECT_OBJECT in slot.relations]
    if not direct_objects:
        return None
    edges = [
        Edge(VERB_NODE, relation, label)
        for label, slot in slots.items()
        for relation in slot.relations
        if relation != DIRECT_OBJECT
    ]
    groundings: Groundings = {
        frame_name: {
            label: Grounding(*(value * size for value, size in zip(boxes[0], 2 * FRAME_SIZE, strict=True)))
            for label, slot in slots.items()
            if (boxes := getattr(slot.boxes, frame_name)) and min(boxes[0][2:]) > 0
        }
        for frame_name in KEY_FRAME_NAMES
    }
    return build_graph(normalize_label(graph.verb), direct_objects[0], edges, groundings)
