"""Results from a paper, which the site quotes below the board that they belong to."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class PublishedResults:
    citation: str
    table_name: str
    note: str
    """How far the rows are comparable with the board's entries."""
    rows: dict[str, dict[str, str]]
    """By method and metric key, with the digits that the paper prints."""
    is_comparable: bool = True
    has_tracks_as_columns: bool = False
    """Whether the paper's table has one row per method, with its tracks side by side."""


def parse_result_rows(metric_keys: str, values_by_method: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return `PublishedResults.rows` from the space-separated `metric_keys` and `values_by_method`."""
    return {
        method: dict(zip(metric_keys.split(), values.split(), strict=True))
        for method, values in values_by_method.items()
    }
