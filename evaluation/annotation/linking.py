"""Identifies object instances across the graphs of a clip."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..formats.message_formatting import format_quoted_list, quote_text
from .alignment import group_by_label, match_instances
from .boxes import compute_iou
from .graph_parsing import MAX_INSTANCE_NUMBER
from .graphs import (
    GraphAnnotation,
    Grounding,
    InvalidAnnotationError,
    format_instance_name,
    rename_objects,
    strip_instance_suffix,
)

InstanceLinks = dict[str, dict[str, int]]
"""Instance numbers by graph uid and object name. Objects with one label and one number are one instance."""


class _Corrections(Struct, forbid_unknown_fields=True):
    instances: dict[str, dict[str, Annotated[int, Meta(ge=0, le=MAX_INSTANCE_NUMBER)]]] = {}


def suggest_links(graphs: Mapping[str, GraphAnnotation]) -> InstanceLinks:
    """Return an instance number for each object of `graphs`, which are keyed by uid and in time order.

    An object continues the instance of its label whose last box overlaps its first box most. A label gets
    another instance only when one graph has more objects with it than there are instances.
    """
    last_boxes: dict[str, dict[int, Grounding | None]] = {}  # by label and instance number
    links: InstanceLinks = {}
    for uid, graph in graphs.items():
        links[uid] = {}
        for label, names in group_by_label(graph.object_names).items():
            instances = last_boxes.setdefault(label, {})
            boxes = {name: list(graph.get_boxes(name).values()) for name in names}
            scores = {
                name: [
                    compute_iou(boxes[name][0], last_box) if boxes[name] and last_box else 0.0
                    for last_box in instances.values()
                ]
                for name in names
            }
            for name, number in match_instances(scores, len(instances)).items():
                links[uid][name] = number
                instances[number] = boxes[name][-1] if boxes[name] else instances.get(number)
    return links


def apply_link_corrections(suggestions: InstanceLinks, value: Any) -> InstanceLinks:
    """Return `suggestions` overridden by the decoded JSON `value`. Raises InvalidAnnotationError.

    `value` is `{"instances": {graph uid: {object name: instance number}}}`, or `{}` to accept `suggestions`.
    """
    try:
        corrections = msgspec.convert(value, _Corrections).instances
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidAnnotationError(f"The corrections are invalid: {error}.") from error
    links = dict(suggestions)
    for uid, numbers in corrections.items():
        if uid not in links:
            raise InvalidAnnotationError(f"The clip has no graph {quote_text(uid)}.")
        if unknown_names := sorted(numbers.keys() - links[uid].keys()):
            raise InvalidAnnotationError(
                f"The graph {quote_text(uid)} has no object {quote_text(unknown_names[0])}; "
                f"it has {format_quoted_list(links[uid])}."
            )
        links[uid] = links[uid] | numbers
        for names in group_by_label(links[uid]).values():
            if len({links[uid][name] for name in names}) < len(names):
                raise InvalidAnnotationError(
                    f"In the graph {quote_text(uid)}, {format_quoted_list(names)} are different objects, "
                    "so they need different instance numbers."
                )
    return links


def link_graphs(graphs: Mapping[str, GraphAnnotation], links: InstanceLinks) -> dict[str, GraphAnnotation]:
    """Return `graphs` with one name per instance in `links`: `bowl`, then `bowl:1`, by first occurrence."""
    numbers_by_label: dict[str, dict[int, int]] = {}
    linked_graphs = {}
    for uid, graph in graphs.items():
        new_names = {}
        for name in graph.object_names:
            label = strip_instance_suffix(name)
            numbers = numbers_by_label.setdefault(label, {})
            new_names[name] = format_instance_name(label, numbers.setdefault(links[uid][name], len(numbers)))
        linked_graphs[uid] = rename_objects(graph, new_names)
    return linked_graphs
