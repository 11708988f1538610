"""Computes the coordinates of nodes, edges and boxes, which the templates in `pages/svg/` render."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from evaluation.vocabulary import Box, Triplet, normalize_label

COLOUR_COUNT = 6
"""The number of `hue-N` classes in the stylesheet."""
FRAME_WIDTH_PIXELS, FRAME_HEIGHT_PIXELS = 400, 300

_ROW_HEIGHT_PIXELS = 44
_WEARER_VERB_OFFSET_PIXELS = 74
_NODE_HEIGHT_PIXELS = 30
_EDGE_CURVE_WIDTH_PIXELS = 46


def estimate_text_width(text: str, font_size: float) -> int:
    """Return the approximate width of `text` in pixels at `font_size`, without font metrics."""
    return round(font_size * sum(map(_estimate_character_width, text)))


def _estimate_character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%":
        return 1
    return 0.36 if character in " fijlrt.,:-/()" else 0.63


@dataclass(frozen=True)
class Node:
    label: str
    css_class: str
    x: int
    """The left edge."""
    y: int
    """The vertical centre."""
    width: int

    @property
    def centre_x(self) -> int:
        return self.x + self.width // 2


@dataclass(frozen=True)
class Edge:
    label: str
    path: str
    """SVG path data, including the arrowhead."""
    label_x: int
    label_y: int
    is_highlighted: bool = False


@dataclass(frozen=True)
class NodeLinkDiagram:
    width: int
    height: int
    nodes: list[Node]
    edges: list[Edge]
    description: str


def assign_colour_indices(object_labels: Iterable[str]) -> dict[str, int]:
    """Return a colour index for each class in `object_labels`, shared by an object's node and boxes."""
    return {
        label: index % COLOUR_COUNT
        for index, label in enumerate(dict.fromkeys(map(_get_object_class, object_labels)))
    }


def _get_object_class(label: str) -> str:
    """Strip the instance suffix from `label`: `plate:1` shares its boxes with `plate`."""
    return normalize_label(label).partition(":")[0]


def build_node_link_diagrams(
    triplets: Sequence[Triplet],
    colour_indices: dict[str, int] | None = None,
    highlighted_triplets: Collection[Triplet] = (),
) -> list[NodeLinkDiagram]:
    """Return one diagram per source node in `triplets`, with its targets to the right.

    The source of a `verb` edge, such as the camera wearer, is drawn above that edge's target.
    `colour_indices` is keyed by object class. The edges of `highlighted_triplets` are highlighted.
    """
    triplets_by_verb: dict[str, list[Triplet]] = {}
    actors_by_verb = {}
    for source, relation, target in triplets:
        if relation == "verb":
            actors_by_verb[target] = source
            triplets_by_verb.setdefault(target, [])
        else:
            triplets_by_verb.setdefault(source, []).append((source, relation, target))
    return [
        _build_verb_diagram(
            verb, actors_by_verb.get(verb), triplets, colour_indices or {}, highlighted_triplets
        )
        for verb, triplets in triplets_by_verb.items()
    ]


def _build_verb_diagram(
    verb: str,
    actor: str | None,
    triplets: list[Triplet],
    colour_indices: dict[str, int],
    highlighted_triplets: Collection[Triplet],
) -> NodeLinkDiagram:
    # An object with both highlighted and plain relations has one row for each kind.
    relations_by_row: dict[tuple[str, bool], list[str]] = {}
    for triplet in triplets:
        relations_by_row.setdefault((triplet[2], triplet in highlighted_triplets), []).append(triplet[1])
    edge_labels = {row: ", ".join(relations) for row, relations in relations_by_row.items()}

    rows_height = (max(len(relations_by_row), 1) - 1) * _ROW_HEIGHT_PIXELS
    verb_y = (_WEARER_VERB_OFFSET_PIXELS if actor else rows_height // 2) + _NODE_HEIGHT_PIXELS // 2 + 4
    # At most one row is above the verb: an edge to a higher row would intersect the actor's node.
    first_row_y = verb_y - (min(rows_height // 2, _ROW_HEIGHT_PIXELS) if actor else rows_height // 2)
    centre_x = max(_compute_node_width(actor or ""), _compute_node_width(verb)) // 2 + 2
    verb_node = _build_centred_node(verb, "verb", centre_x, verb_y)
    start_x = verb_node.x + verb_node.width
    curve_end_x = max(start_x + _EDGE_CURVE_WIDTH_PIXELS, 2 * centre_x + 8)
    end_x = (
        curve_end_x + max((estimate_text_width(label, 12) for label in edge_labels.values()), default=0) + 14
    )

    nodes, edges = [verb_node], []
    if actor:
        nodes.insert(0, _build_centred_node(actor, "wearer", centre_x, verb_y - _WEARER_VERB_OFFSET_PIXELS))
        top_y, bottom_y = nodes[0].y + _NODE_HEIGHT_PIXELS // 2, verb_y - _NODE_HEIGHT_PIXELS // 2 - 1
        path = f"M{centre_x} {top_y}V{bottom_y}m-4 -6 4 6 4 -6"
        edges.append(Edge("verb", path, centre_x + 7, (top_y + bottom_y) // 2 + 2))
    for index, ((label, is_highlighted), relations) in enumerate(edge_labels.items()):
        y, control_x = first_row_y + index * _ROW_HEIGHT_PIXELS, (start_x + curve_end_x) // 2
        css_class = (
            f"hue-{colour_indices[_get_object_class(label)]}"
            if _get_object_class(label) in colour_indices
            else "object"
        )
        nodes.append(Node(label, css_class, end_x + 1, y, _compute_node_width(label)))
        curve = f"M{start_x} {verb_y}C{control_x} {verb_y} {control_x} {y} {curve_end_x} {y}"
        path = f"{curve}H{end_x}m-6 -4 6 4 -6 4"
        edges.append(Edge(relations, path, curve_end_x + 2, y - 7, is_highlighted))

    description = "; ".join(map(", ".join, [(actor, "verb", verb), *triplets] if actor else triplets))
    width = max(node.x + node.width for node in nodes) + 2
    return NodeLinkDiagram(
        width, first_row_y + rows_height + _NODE_HEIGHT_PIXELS // 2 + 4, nodes, edges, description
    )


def _compute_node_width(label: str) -> int:
    return estimate_text_width(label, 13) + 22


def _build_centred_node(label: str, css_class: str, x: int, y: int) -> Node:
    return Node(label, css_class, x - _compute_node_width(label) // 2, y, _compute_node_width(label))


@dataclass(frozen=True)
class BoundingBoxOverlay:
    """A bounding box and its label, in frame pixels."""

    label: str
    colour_index: int
    x: int
    y: int
    width: int
    height: int
    label_x: int
    label_y: int
    label_width: int


def build_box_overlays(
    boxes: Iterable[tuple[str, Box]], colour_indices: dict[str, int]
) -> list[BoundingBoxOverlay]:
    """Return an overlay for each (label, box) in `boxes`, coloured by `colour_indices`.

    A box may extend beyond the frame. Labels are clamped to the frame and offset to avoid overlaps.
    """
    overlays: list[BoundingBoxOverlay] = []
    label_height = 22
    for name, (box_x, box_y, width, height) in boxes:
        label, x, y = (
            normalize_label(name),
            round(box_x * FRAME_WIDTH_PIXELS),
            round(box_y * FRAME_HEIGHT_PIXELS),
        )
        label_width = estimate_text_width(label, 15) + 10
        label_x = max(0, min(x - 1, FRAME_WIDTH_PIXELS - label_width))
        label_y = max(0, min(y, FRAME_HEIGHT_PIXELS) - label_height)
        for other_overlay in sorted(overlays, key=lambda overlay: overlay.label_y):
            if (
                -label_width < label_x - other_overlay.label_x < other_overlay.label_width
                and abs(label_y - other_overlay.label_y) < label_height
            ):
                label_y = min(other_overlay.label_y + label_height, FRAME_HEIGHT_PIXELS - label_height)
        box_size = round(width * FRAME_WIDTH_PIXELS), round(height * FRAME_HEIGHT_PIXELS)
        overlays.append(
            BoundingBoxOverlay(
                label, colour_indices[_get_object_class(name)], x, y, *box_size, label_x, label_y, label_width
            )
        )
    return overlays


@dataclass(frozen=True)
class KeyFrame:
    frame_name: str
    """`pre`, `pnr` or `post`."""
    caption: str
    box_overlays: list[BoundingBoxOverlay]
    image_url: str | None = None
