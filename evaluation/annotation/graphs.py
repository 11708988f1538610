"""One annotation of an action: its triplets and boxes, as in the master file."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct

from ..datasets.ego4d_easg.master_file import Grounding, strip_instance_suffix
from ..errors import DataError
from ..video.frame_files import KEY_FRAME_NAMES
from ..vocabulary import Triplet, Vocabulary, normalize_label

__all__ = [
    "BOTH_HANDS",
    "CAMERA_WEARER",
    "DIRECT_OBJECT",
    "HANDS",
    "KEY_FRAME_NAMES",
    "LEFT_HAND",
    "RIGHT_HAND",
    "VERB_NODE",
    "VERB_RELATION",
    "Edge",
    "GraphAnnotation",
    "Grounding",
    "Groundings",
    "InvalidAnnotationError",
    "build_graph",
    "find_unknown_labels",
    "format_instance_name",
    "rename_objects",
    "select_connected_edges",
    "strip_instance_suffix",
]

CAMERA_WEARER, VERB_RELATION, DIRECT_OBJECT = "CW", "verb", "dobj"
HANDS = LEFT_HAND, RIGHT_HAND, BOTH_HANDS = "left hand", "right hand", "both hands"
VERB_NODE = ""
"""The source of an edge from the verb, so that edges are comparable between graphs with different verbs."""

Groundings = dict[str, dict[str, Grounding]]
"""Boxes in pixels, by key frame name and object name."""


class InvalidAnnotationError(DataError):
    """An annotator's input is invalid. The message names the cause, and can be shown unchanged."""


class Edge(NamedTuple):
    """An edge to an indirect object. `source` is VERB_NODE or an object's name."""

    source: str
    relation: str
    target: str


class GraphAnnotation(Struct, frozen=True):
    """A graph in canonical form, as `build_graph` returns it. A second instance of an object is `name:1`."""

    triplets: tuple[Triplet, ...]
    """The camera wearer's triplet, the direct object's, then the others in sorted order."""
    groundings: Groundings

    @property
    def verb(self) -> str:
        return self.triplets[0][2]

    @property
    def direct_object(self) -> str:
        """The direct object's name, with its instance suffix."""
        return self.triplets[1][2]

    @property
    def noun(self) -> str:
        return strip_instance_suffix(self.direct_object)

    @property
    def edges(self) -> frozenset[Edge]:
        return frozenset(
            Edge(VERB_NODE if source == self.verb else source, relation, target)
            for source, relation, target in self.triplets[2:]
        )

    @property
    def object_names(self) -> tuple[str, ...]:
        """The direct object first."""
        return tuple(dict.fromkeys(target for _, _, target in self.triplets[1:]))

    def get_boxes(self, object_name: str) -> dict[str, Grounding]:
        """Return the boxes of `object_name` by key frame name, in time order."""
        return {
            frame_name: self.groundings[frame_name][object_name]
            for frame_name in KEY_FRAME_NAMES
            if object_name in self.groundings[frame_name]
        }


def build_graph(
    verb: str, direct_object: str, edges: Iterable[Edge] = (), groundings: Groundings | None = None
) -> GraphAnnotation:
    """Return the canonical graph of normalized labels. It omits `groundings` of objects without an edge."""
    indirect_triplets = sorted({(source or verb, relation, target) for source, relation, target in edges})
    object_names = {direct_object, *(target for _, _, target in indirect_triplets)}
    return GraphAnnotation(
        ((CAMERA_WEARER, VERB_RELATION, verb), (verb, DIRECT_OBJECT, direct_object), *indirect_triplets),
        {
            frame_name: {
                name: box
                for name, box in sorted((groundings or {}).get(frame_name, {}).items())
                if name in object_names
            }
            for frame_name in KEY_FRAME_NAMES
        },
    )


def select_connected_edges(direct_object: str, edges: Iterable[Edge]) -> set[Edge]:
    """Return those of `edges` that are reachable from the verb or from `direct_object`."""
    remaining_edges, nodes = set(edges), {VERB_NODE, direct_object}
    connected_edges: set[Edge] = set()
    while next_edges := {edge for edge in remaining_edges if edge.source in nodes}:
        connected_edges |= next_edges
        remaining_edges -= next_edges
        nodes.update(edge.target for edge in next_edges)
    return connected_edges


def rename_objects(graph: GraphAnnotation, new_names: Mapping[str, str]) -> GraphAnnotation:
    """Return `graph` with its objects renamed. `new_names` has a distinct name for each of them."""
    return build_graph(
        graph.verb,
        new_names[graph.direct_object],
        (
            Edge(source and new_names[source], relation, new_names[target])
            for source, relation, target in graph.edges
        ),
        {
            frame_name: {new_names[name]: box for name, box in boxes.items()}
            for frame_name, boxes in graph.groundings.items()
        },
    )


def format_instance_name(label: str, instance_number: int) -> str:
    """Return `label` for `instance_number` 0, and `label:1` for 1."""
    return f"{label}:{instance_number}" if instance_number else label


def find_unknown_labels(graph: GraphAnnotation, vocabulary: Vocabulary) -> list[str]:
    """Return the labels of `graph` outside `vocabulary`. The generation tracks skip a graph that has one."""
    labels_and_classes = (
        ([graph.verb], vocabulary.verbs),
        ([strip_instance_suffix(name) for name in graph.object_names], vocabulary.objects),
        ([relation for _, relation, _ in graph.triplets[1:]], vocabulary.relations),
    )
    return sorted(
        {
            label
            for labels, classes in labels_and_classes
            for label in set(labels).difference(map(normalize_label, classes))
        }
    )
