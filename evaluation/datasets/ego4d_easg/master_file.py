"""Reads the authors' master file, the format of new annotations."""

import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ...errors import DataError, InvalidSubmissionError
from ...formats.archives import PayloadType, extract_payload
from ...formats.json_syntax import find_duplicate_key, get_key_value_pairs, parse_json
from ...formats.message_formatting import sanitize_text
from ...formats.text import decode_text, strip_code_fence
from ...video.frame_files import KEY_FRAME_NAMES
from ...vocabulary import MAX_FRACTION_COORDINATE, Box, Triplet, find_first_duplicate, normalize_label
from .annotations import Action
from .source import clean_summary, normalize_triplets

_Uid = Annotated[str, Meta(pattern=r"\S")]
_PixelValue = Annotated[float, Meta(ge=-1e6, le=1e6)]  # The bounds also reject NaN.
_FrameDimension = Annotated[float, Meta(ge=1, le=1e6)]

_MAX_BOX_OVERHANG = 0.1
"""As a fraction of the frame. Annotators draw boxes slightly past its edge."""
_MAX_OVERHANGING_BOX_FRACTION = 0.25
_MIN_BOX_COUNT_FOR_COVERAGE, _MIN_FRAME_COVERAGE = 100, 0.7

_INSTANCE_SUFFIX_PATTERN = re.compile(r":\s*\d+\s*$")
_DOWNSTREAM_LABEL_ALIASES = {"cw": "camera wearer", "dobj": "direct object"}


class Grounding(Struct, frozen=True, gc=False):
    left: _PixelValue
    top: _PixelValue
    width: _PixelValue
    height: _PixelValue


class MasterGraph(Struct, frozen=True):
    graph_uid: _Uid | int
    pre: int
    pnr: int
    post: int
    triplets: list[Triplet]
    groundings: dict[Literal["pre", "pnr", "post"], dict[str, Grounding] | None] | None = None

    @property
    def uid(self) -> str:
        return str(self.graph_uid)

    @property
    def verb(self) -> str | None:
        """The graph's verb, or None unless it has exactly one."""
        verbs = {
            normalize_label(verb): verb
            for _, relation, verb in self.triplets
            if normalize_label(relation) == "verb"
        }
        return verbs.popitem()[1] if len(verbs) == 1 and "" not in verbs else None

    @property
    def edges(self) -> list[Triplet]:
        """The triplets other than the camera wearer's, without instance suffixes."""
        return [
            (strip_instance_suffix(source), relation, strip_instance_suffix(target))
            for source, relation, target in self.triplets
            if normalize_label(relation) != "verb"
        ]

    @property
    def action(self) -> Action | None:
        """The graph in the form of the public inputs, or None without one verb and a direct object."""
        edges = [
            [_DOWNSTREAM_LABEL_ALIASES.get(normalize_label(name), normalize_label(name)) for name in edge]
            for edge in self.edges
        ]
        edges = sorted((edge for edge in edges if all(edge)), key=lambda edge: edge[1] != "direct object")
        verb = self.verb
        if verb is None or not edges or edges[0][1] != "direct object":
            return None
        return Action(
            normalize_label(verb), edges[0][2], normalize_triplets([("camera wearer", "verb", verb), *edges])
        )


class MasterClip(Struct, frozen=True):
    video_uid: _Uid
    frame_width: _FrameDimension = msgspec.field(name="W")
    frame_height: _FrameDimension = msgspec.field(name="H")
    graphs: list[MasterGraph]
    summaries: list[str] | None = None

    @property
    def reference_summaries(self) -> tuple[str, ...]:
        return tuple(filter(None, (clean_summary(sanitize_text(text)) for text in self.summaries or ())))

    def list_actions(self, skip_reason_counts: Counter[str]) -> list[tuple[MasterGraph, Action]]:
        """Return (graph, action) for each graph with an action. Count the rest in `skip_reason_counts`."""
        pairs = [(graph, action) for graph in self.graphs if (action := graph.action)]
        if skipped_count := len(self.graphs) - len(pairs):
            skip_reason_counts["graphs without one verb and a direct object"] += skipped_count
        return pairs

    def get_normalized_boxes(
        self, graph: MasterGraph, label: str, key: Callable[[str], object] = normalize_label
    ) -> list[set[Box]]:
        """Return, per key frame of `graph`, the boxes whose name has the same `key` as `label`.

        Coordinates are fractions of the frame size.
        """
        groundings_by_frame: dict[Any, Any] = graph.groundings or {}
        return [
            {
                (
                    box.left / self.frame_width,
                    box.top / self.frame_height,
                    box.width / self.frame_width,
                    box.height / self.frame_height,
                )
                for name, box in (groundings_by_frame.get(frame_name) or {}).items()
                if key(strip_instance_suffix(name)) == key(label)
            }
            for frame_name in KEY_FRAME_NAMES
        ]


_FIELD_NAMES = {
    normalize_label(name): name
    for struct_type in (MasterClip, MasterGraph, Grounding)
    for name in struct_type.__struct_encode_fields__
}


def read_master_file(path: Path) -> dict[str, MasterClip]:
    """Return the clips in `path` sorted by uid, each with its graphs in time order. Raises DataError."""
    values = _read_json_values(path)
    if not all(isinstance(value, dict) for value in values) or not any(values):
        raise DataError(f"{path} must hold one JSON object that maps each clip's uid to its annotations.")
    pairs = [pair for value in values for pair in get_key_value_pairs(value)]
    if (duplicate_uid := find_first_duplicate(uid for uid, _ in pairs)) is not None:
        raise DataError(f"{path}: the key {duplicate_uid!r} occurs twice. Keep one of them.")
    clips = {uid: _parse_clip(path, uid, fields) for uid, fields in sorted(dict(pairs).items())}
    _check_frame_coverage(path, clips)
    return clips


def strip_instance_suffix(name: str) -> str:
    """Return `name` without its instance number: `wood` for `wood:1`."""
    return _INSTANCE_SUFFIX_PATTERN.sub("", name)


def _read_json_values(path: Path) -> list[Any]:
    try:
        with path.open("rb") as file:
            payload = extract_payload(file, [])
        if payload.type is not PayloadType.TEXT:
            raise DataError(f"{path} is not a master file in JSON: it is a {payload.type.name.lower()} file.")
        text = strip_code_fence(decode_text(payload.data))
        if not text.strip():
            raise DataError(f"{path} is not a master file in JSON: it is empty.")
        return parse_json(text, text.count(":"), sys.maxsize)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except InvalidSubmissionError as error:
        raise DataError(f"{path} is not a master file in JSON: {error}") from error


def _parse_clip(path: Path, uid: str, fields: Any) -> MasterClip:
    try:
        clip = msgspec.convert(_normalize_field_names(fields), MasterClip, strict=False)
        msgspec.json.encode((uid, clip))  # A lone surrogate parses but cannot be stored.
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise DataError(f"{path}, clip {uid!r}: {error}.") from error
    if (duplicate_uid := find_first_duplicate(graph.uid for graph in clip.graphs)) is not None:
        raise DataError(
            f"{path}, clip {uid!r}: two graphs have the graph_uid {duplicate_uid!r}. Keep one of them."
        )
    _check_box_units(path, uid, clip)
    sorted_graphs = sorted(clip.graphs, key=lambda graph: graph.pnr)
    return msgspec.structs.replace(clip, video_uid=clip.video_uid.strip(), graphs=sorted_graphs)


def _normalize_field_names(value: Any, parent_names: tuple[str, str] = ("", "")) -> Any:
    """Return `value` with field names in their declared case. Raises ValueError for a duplicate key.

    `parent_names` are the two enclosing keys. The keys of a frame's groundings are labels, and are unchanged.
    """
    if isinstance(value, list):
        return [_normalize_field_names(item) for item in value]
    if not isinstance(value, dict):
        return value
    names = list(value)
    if parent_names[0] != "groundings":
        names = [_FIELD_NAMES.get(normalize_label(name), name) for name in names]
    if (key := find_duplicate_key(value) or find_first_duplicate(names)) is not None:
        raise ValueError(f"the key {key!r} occurs twice in one object")
    return {
        name: _normalize_field_names(item, (parent_names[1], name))
        for name, item in zip(names, value.values(), strict=True)
    }


def _list_boxes(clip: MasterClip) -> list[Grounding]:
    return [
        box
        for graph in clip.graphs
        for boxes in (graph.groundings or {}).values()
        for box in (boxes or {}).values()
    ]


def _check_box_units(path: Path, uid: str, clip: MasterClip) -> None:
    """Raise DataError if the boxes of `clip` are fractions, or are too large for its frame."""
    boxes, width, height = _list_boxes(clip), clip.frame_width, clip.frame_height
    max_coordinate = max((abs(value) for box in boxes for value in msgspec.structs.astuple(box)), default=0)
    if 0 < max_coordinate <= MAX_FRACTION_COORDINATE < min(width, height):
        raise DataError(
            f"{path}, clip {uid!r}: the boxes look like fractions rather than pixels (no value exceeds "
            f"{max_coordinate:g}). Multiply left and width by W, and top and height by H."
        )
    overhanging_boxes = [
        box
        for box in boxes
        if max((box.left + box.width) / width, (box.top + box.height) / height) > 1 + _MAX_BOX_OVERHANG
    ]
    if len(overhanging_boxes) > _MAX_OVERHANGING_BOX_FRACTION * len(boxes):
        box = overhanging_boxes[0]
        raise DataError(
            f"{path}, clip {uid!r}: {len(overhanging_boxes):,} of {len(boxes):,} boxes contradict "
            f"W={width:g} and H={height:g}; one ends at x={box.left + box.width:g}, "
            f"y={box.top + box.height:g}. Set W and H to the size of the annotated frames, and give each "
            "box's width and height, not its corner."
        )


def _check_frame_coverage(path: Path, clips: dict[str, MasterClip]) -> None:
    """Raise DataError if the many boxes of one frame size all lie in its top left, as on scaled frames."""
    boxes_by_size: dict[tuple[float, float], list[Grounding]] = {}
    for clip in clips.values():
        boxes_by_size.setdefault((clip.frame_width, clip.frame_height), []).extend(_list_boxes(clip))
    for (width, height), boxes in boxes_by_size.items():
        if len(set(boxes)) >= _MIN_BOX_COUNT_FOR_COVERAGE:
            right = max(box.left + box.width for box in boxes)
            bottom = max(box.top + box.height for box in boxes)
            if max(right / width, bottom / height) < _MIN_FRAME_COVERAGE:
                raise DataError(
                    f"{path}: {len(boxes):,} boxes contradict W={width:g} and H={height:g}; none extends "
                    f"beyond x={right:g}, y={bottom:g}. Set W and H to the size of the annotated frames."
                )
