"""Validates a submitted graph and converts it to canonical form."""

import re
import unicodedata
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..formats.message_formatting import format_quoted_list, quote_text
from ..vocabulary import MAX_FRACTION_COORDINATE, Triplet, normalize_label
from .graphs import (
    DIRECT_OBJECT,
    VERB_NODE,
    VERB_RELATION,
    Edge,
    GraphAnnotation,
    Grounding,
    Groundings,
    InvalidAnnotationError,
    build_graph,
    format_instance_name,
    select_connected_edges,
)

MAX_TRIPLET_COUNT = 50
MAX_LABEL_LENGTH = 60
MAX_INSTANCE_NUMBER = 9999

_OBJECT_NAME_PATTERN = re.compile(r"(.*?)(?::\s*([0-9]{1,4})\s*)?", re.DOTALL)


class _SubmittedGraph(Struct):
    triplets: Annotated[list[Triplet], Meta(max_length=MAX_TRIPLET_COUNT)]
    groundings: dict[Literal["pre", "pnr", "post"], dict[str, Grounding] | None] | None = None


def parse_graph(value: Any, frame_size: tuple[float, float]) -> GraphAnnotation:
    """Return the graph in the decoded JSON `value`, for frames of `frame_size` (width, height).

    Labels are normalized and boxes are clipped to the frame. As in the master file, an object may lack boxes,
    and a box without a triplet is ignored. Raises InvalidAnnotationError.
    """
    try:
        submitted = msgspec.convert(value, _SubmittedGraph)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidAnnotationError(f"The graph is invalid: {error}.") from error
    verb, direct_object, edges = _parse_triplets(submitted.triplets)
    groundings: Groundings = {}
    for frame_name, boxes in (submitted.groundings or {}).items():
        groundings[frame_name] = {}
        for raw_name, box in (boxes or {}).items():
            name = _parse_object_name(raw_name)
            description = f"The box of {quote_text(name)} in the {frame_name.upper()} frame"
            if name in groundings[frame_name]:
                raise InvalidAnnotationError(
                    f"{description} is given twice. Name a second instance {quote_text(f'{name}:1')}."
                )
            groundings[frame_name][name] = clip_box(box, frame_size, description)
    return build_graph(verb, direct_object, edges, groundings)


def parse_label(text: str) -> str:
    """Return the verb, relation or object class `text`, normalized. Raises InvalidAnnotationError."""
    label = normalize_label(unicodedata.normalize("NFC", text))
    if not 0 < len(label) <= MAX_LABEL_LENGTH:
        raise InvalidAnnotationError(
            f"The label {quote_text(text)} has {len(label)} characters; expected 1 to {MAX_LABEL_LENGTH}."
        )
    if ":" in label or not label.isprintable():
        raise InvalidAnnotationError(f"The label {quote_text(text)} has a colon or a control character.")
    return label


def _parse_object_name(text: str) -> str:
    match = _OBJECT_NAME_PATTERN.fullmatch(text)
    assert match is not None
    return format_instance_name(parse_label(match[1]), int(match[2] or 0))


def _parse_triplets(triplets: list[Triplet]) -> tuple[str, str, set[Edge]]:
    """Return the verb, the direct object and the other edges."""
    triplets = [(source, parse_label(relation), target) for source, relation, target in triplets]
    verbs = {parse_label(target) for _, relation, target in triplets if relation == VERB_RELATION}
    verb = _get_only_label(verbs, '["CW", "verb", VERB]')
    edges = set()
    for source, relation, target in triplets:
        if relation != VERB_RELATION:
            source_name = _parse_object_name(source)
            edges.add(
                Edge(
                    VERB_NODE if source_name == verb else source_name,
                    DIRECT_OBJECT if relation == "direct object" else relation,
                    _parse_object_name(target),
                )
            )
    direct_edges = {edge for edge in edges if edge.relation == DIRECT_OBJECT}
    direct_object = _get_only_label({edge.target for edge in direct_edges}, '[VERB, "dobj", NOUN]')
    for edge in sorted(direct_edges):
        if edge.source != VERB_NODE:
            raise InvalidAnnotationError(
                f'The "dobj" triplet starts at {quote_text(edge.source)}; expected {quote_text(verb)}.'
            )
    edges -= direct_edges
    connected_edges = select_connected_edges(direct_object, edges)
    for edge in sorted(edges):
        if edge.source == edge.target:
            raise InvalidAnnotationError(f"A triplet joins {quote_text(edge.source)} to itself.")
        if edge not in connected_edges:
            raise InvalidAnnotationError(
                f"A triplet starts at {quote_text(edge.source)}, which is neither the verb "
                f"{quote_text(verb)} nor an object connected to it."
            )
    return verb, direct_object, edges


def _get_only_label(labels: set[str], triplet_pattern: str) -> str:
    if len(labels) != 1:
        raise InvalidAnnotationError(
            f"A graph has exactly one triplet {triplet_pattern}; "
            f"this one has {format_quoted_list(sorted(labels)) if labels else 'none'}."
        )
    return next(iter(labels))


def clip_box(box: Grounding, frame_size: tuple[float, float], description: str) -> Grounding:
    """Return the part of `box` inside the frame. An InvalidAnnotationError starts with `description`."""
    frame_width, frame_height = frame_size
    if min(box.width, box.height) <= 0:
        raise InvalidAnnotationError(
            f"{description} has width {box.width:g} and height {box.height:g}; both must be positive."
        )
    left, top = max(box.left, 0.0), max(box.top, 0.0)
    width = min(box.width + min(box.left, 0.0), frame_width - left)
    height = min(box.height + min(box.top, 0.0), frame_height - top)
    if min(width, height) <= 0:
        raise InvalidAnnotationError(
            f"{description} is outside the frame of {frame_width:g} by {frame_height:g} pixels."
        )
    if max(left, top, width, height) <= MAX_FRACTION_COORDINATE:
        raise InvalidAnnotationError(
            f"{description} has no value above {MAX_FRACTION_COORDINATE}. Give pixels, not fractions."
        )
    return Grounding(left, top, float(width), float(height))
