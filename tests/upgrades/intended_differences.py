"""The intended differences between a release's responses and this version's."""

import csv
import io
from contextlib import suppress

from evaluation.tracks import TRACKS

REPLACED_SECONDARY_METRICS = {"with_constraint_gr20": "with_constraint_jr20"}
REPLACED_CLIP_COLUMN = "With Constraint gR@20"


def parse_csv(text):
    """Return the rows of `text` as objects, so that a later version may add columns."""

    def parse_cell(cell):
        with suppress(ValueError):
            return float(cell)
        return cell

    rows = csv.DictReader(io.StringIO(text))
    return [{name: parse_cell(cell) for name, cell in row.items()} for row in rows]


def normalize_response(value):
    """Return `value` with its metric columns keyed by name, so that a later version may add metrics."""
    if isinstance(value, list):
        return [normalize_response(item) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: normalize_response(item) for key, item in value.items()}
    match value:
        case {"ranked_by": _, "columns": columns}:
            value["columns"] = {column["key"]: column for column in columns}
        case {"columns": columns, "rows": rows, "title": title}:  # A breakdown of the error analysis.
            del value["help"], value["columns"]
            for row in rows:
                row["values"] = dict(zip(columns, row["values"], strict=True))
                if title == "By clip":
                    row["values"].pop(REPLACED_CLIP_COLUMN, None)
        case {"name": "labels.json"}:  # It gained `unseen_video_clips`. Its other content is compared.
            del value["sha256"], value["size"]
        case {"text": text} if len(value) == 1:
            value["text"] = parse_csv(text)
        case {"awaiting_review": True, "warnings": [*other_warnings, last_warning]}:
            assert "until an organiser verifies it" in last_warning
            value["warnings"] = other_warnings
    return value


def apply_intended_changes(value):
    """Return the recorded response `value` with the values that this version changes on purpose."""
    if isinstance(value, list):
        return [apply_intended_changes(item) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: apply_intended_changes(item) for key, item in value.items()}
    if value.get("shown_beside") in REPLACED_SECONDARY_METRICS:
        value["shown_beside"] = REPLACED_SECONDARY_METRICS[value["shown_beside"]]
    if value.get("would_rank"):
        track = TRACKS[value["track"]]
        is_implausible = (
            value["split"] == "sample" and value["metrics"][track.ranking_metric] > track.review_threshold
        )
        if value["withdrawn"] or (is_implausible and not (value["verified"] or value["reference"])):
            value["would_rank"] = None
    return value
