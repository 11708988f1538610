"""Selects and orders the metric columns of a board's table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.tracks.base import AnyTrack, MetricColumn


@dataclass(frozen=True)
class ColumnHeader:
    column: MetricColumn
    css_classes: str
    """Applied to the column's cells. Narrow viewports hide the class `minor`."""
    is_ranking_metric: bool


def build_column_headers(
    track: AnyTrack, columns: Sequence[MetricColumn], show_all_metrics: bool, sort_key: str
) -> list[ColumnHeader]:
    """Return the headers of the visible `columns` of `track`, which include the column `sort_key`.

    Unless `show_all_metrics` is set, the ranking metric's group is first and the secondary metric follows
    the ranking metric.
    """
    required_keys = (track.ranking_metric, track.secondary_metric, sort_key)
    visible_columns = [
        column
        for column in columns
        if show_all_metrics or column.is_visible_by_default or column.key in required_keys
    ]
    if not show_all_metrics:
        visible_columns.sort(key=lambda column: column.group != track.get_column(track.ranking_metric).group)
        if secondary_column := next(
            (column for column in visible_columns if column.key == track.secondary_metric), None
        ):
            visible_columns.remove(secondary_column)
            visible_columns.insert(
                visible_columns.index(track.get_column(track.ranking_metric)) + 1, secondary_column
            )

    headers = []
    for previous_column, column in zip([None, *visible_columns], visible_columns, strict=False):
        is_ranking_metric = column.key == track.ranking_metric
        css_classes = {
            "number": True,
            "first": previous_column is None or previous_column.group != column.group,
            "ranking": is_ranking_metric,
            "minor": not show_all_metrics and column.key not in required_keys,
        }
        headers.append(
            ColumnHeader(
                column,
                " ".join(name for name, is_enabled in css_classes.items() if is_enabled),
                is_ranking_metric,
            )
        )
    return headers


def build_glossary(columns: Sequence[MetricColumn]) -> dict[str, dict[str, str]]:
    """Return the help texts of `columns` by name, under `main` and `others`. Duplicates are listed once."""
    help_text_counts = Counter(column.help_text for column in columns)
    main_help_texts = {column.help_text for column in columns if column.is_visible_by_default}
    glossary = {
        "main": {column.group: column.group_help_text for column in columns if column.group_help_text},
        "others": {},
    }
    for column in columns:
        name = column.title if help_text_counts[column.help_text] == 1 else column.label
        glossary["main" if column.help_text in main_help_texts else "others"][name] = column.help_text
    return glossary
