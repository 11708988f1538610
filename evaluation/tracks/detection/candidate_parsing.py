"""Parses one sample's candidates from JSON values or table rows."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...boxes import convert_centres_to_boxes, convert_corners_to_boxes
from ...errors import InvalidSubmissionError
from ...formats.document import normalize_name
from ...formats.error_collector import ErrorCollector, build_fatal_error
from ...formats.json_syntax import get_key_value_pairs
from ...formats.limits import MAX_ID_LENGTH
from ...formats.message_formatting import describe_json_value, quote_text
from ...formats.numbers import get_score_value, parse_number, parse_rank
from ...formats.table import parse_nested_cell
from ...vocabulary import Box, find_first_duplicate
from .types import LABEL_FIELDS

CANDIDATE_HINT = (
    'Give each id a list of {"verb", "object", "relation", "box": [x, y, width, height], "score"}.'
)
_BOX_HINT = "Give four numbers: box as [x, y, width, height], or the columns x, y, width and height."
_BOX_FIELDS = ("box", "bbox")
_CONVERSIONS_BY_COORDINATE_FIELDS: dict[
    tuple[str, ...], Callable[[NDArray[np.float64]], NDArray[np.float64]] | None
] = {
    ("x", "y", "width", "height"): None,
    ("x", "y", "w", "h"): None,
    ("left", "top", "width", "height"): None,
    ("x1", "y1", "x2", "y2"): convert_corners_to_boxes,
    ("xmin", "ymin", "xmax", "ymax"): convert_corners_to_boxes,
    ("x min", "y min", "x max", "y max"): convert_corners_to_boxes,
    ("cx", "cy", "w", "h"): convert_centres_to_boxes,
    ("cx", "cy", "width", "height"): convert_centres_to_boxes,
}
_CANDIDATE_FIELDS = frozenset((*LABEL_FIELDS, *_BOX_FIELDS)).union(*_CONVERSIONS_BY_COORDINATE_FIELDS)
_BOX_TEXT_PATTERN = re.compile(r"\s*(?:array|tensor)?[\[(]*([^\[\]()]*)[\])]*\s*")
_NUMPY_SCALAR_PATTERN = re.compile(r"np\.float\d+\(([^()]*)\)")


class Candidate(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    verb: str
    object: str
    relation: str
    box: Box
    score: float | None = None


def has_candidate_fields(fields: Mapping[str, Any]) -> bool:
    """Return whether `fields`, with normalized names, describe one candidate rather than a list of them."""
    return "object" in fields or "relation" in fields or any(name in fields for name in _BOX_FIELDS)


def is_placeholder_row(fields: Mapping[str, Any]) -> bool:
    """Return whether `fields` have no label and no box, which is a table's row for an empty list."""
    return all(_is_blank(fields[name]) for name in fields if name in _CANDIDATE_FIELDS)


def parse_candidates(items: list[Any], sample_id: str, error_collector: ErrorCollector) -> list[Candidate]:
    """Return the valid `items` of `sample_id`, and add the errors of the others to `error_collector`.

    Candidates without scores are ordered by their ranks, if all have one.
    """
    if set(map(type, items)) <= {dict}:  # An object with a duplicate key has another type.
        try:
            return msgspec.convert(items, list[Candidate])
        except msgspec.ValidationError:
            pass  # The slow path accepts other spellings, and explains errors.
    candidates, ranks = [], []
    for number, item in enumerate(items, 1):
        try:
            fields = _normalize_fields(item)
            verb, object_label, relation = (_parse_label(fields, name) for name in LABEL_FIELDS)
            candidates.append(
                Candidate(verb, object_label, relation, _parse_box(fields), _parse_score(fields))
            )
            ranks.append(parse_rank(fields))
        except InvalidSubmissionError as error:
            issue = error.issues[0]
            error_collector.add_board_mismatch(issue.message, issue.fix, sample_id, f"candidate {number}")
    if None in ranks or any(candidate.score is not None for candidate in candidates):
        return candidates
    return [candidates[index] for index in sorted(range(len(ranks)), key=lambda index: ranks[index] or 0)]


def _is_blank(value: Any) -> bool:
    """NaN is pandas' missing value."""
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def _normalize_fields(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise build_fatal_error(f"The candidate is {describe_json_value(item)}.", CANDIDATE_HINT)
    pairs = [(_normalize_key(key), value) for key, value in get_key_value_pairs(item)]
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key = find_first_duplicate(key for key, _ in pairs) or ""
        raise build_fatal_error(f"The key {quote_text(key)} is repeated.", "Keep one of them.")
    return fields


def _normalize_key(key: str) -> str:
    return key if key in _CANDIDATE_FIELDS or key in ("id", "score") else normalize_name(key)


def _parse_label(fields: dict[str, Any], name: str) -> str:
    label = fields.get(name)
    if isinstance(label, str):
        return label
    if name not in fields:
        raise build_fatal_error(f'"{name}" is missing from {describe_json_value(fields)}.', CANDIDATE_HINT)
    raise build_fatal_error(
        f"The {name} is {describe_json_value(label)}.", "Write one class name of the board's vocabulary."
    )


def _parse_score(fields: dict[str, Any]) -> float | None:
    value = get_score_value(fields)
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    score = parse_number(value)
    if score is None or isinstance(value, bool) or math.isinf(score):
        raise build_fatal_error(f"The score is {describe_json_value(value)}.", "Write a finite number.")
    return score


def _parse_box(fields: dict[str, Any]) -> Box:
    value = next((fields[name] for name in _BOX_FIELDS if name in fields), None)
    if value is None:
        return _parse_named_coordinates(fields)
    if isinstance(value, str) and len(value) <= MAX_ID_LENGTH:
        # A cell has the repr of a list, a tuple or an array.
        match = _BOX_TEXT_PATTERN.fullmatch(_NUMPY_SCALAR_PATTERN.sub(r"\1", value).strip())
        is_object = value.startswith("{")
        value = match[1].replace(",", " ").split() if match and not is_object else parse_nested_cell(value)
    if isinstance(value, dict):
        return _parse_named_coordinates(_normalize_fields(value))
    if not isinstance(value, list) or len(value) != 4:
        raise build_fatal_error(f"The box is {describe_json_value(value)}.", _BOX_HINT)
    x, y, width, height = map(_parse_coordinate, value)
    return x, y, width, height


def _parse_named_coordinates(fields: dict[str, Any]) -> Box:
    for names, convert_box in _CONVERSIONS_BY_COORDINATE_FIELDS.items():
        if all(name in fields for name in names):
            coordinates = [_parse_coordinate(fields[name]) for name in names]
            x, y, width, height = convert_box(np.array(coordinates)).tolist() if convert_box else coordinates
            return x, y, width, height
    raise build_fatal_error(f"The box is missing from {describe_json_value(fields)}.", _BOX_HINT)


def _parse_coordinate(value: Any) -> float:
    number = parse_number(value)
    if number is None or isinstance(value, bool) or math.isinf(number):
        raise build_fatal_error(f"A coordinate of the box is {describe_json_value(value)}.", _BOX_HINT)
    return number
