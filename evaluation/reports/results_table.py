"""Arranges results in the layout of the tables of the dataset's paper."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from ..errors import DataError
from ..tracks import TRACKS
from ..tracks.base import AnyTrack, MetricColumn


@dataclass(frozen=True)
class RunResult:
    """One scored submission. Those with equal `method`, `track` and `split` are seeds of one method."""

    method: str
    track: str
    split: str
    metrics: Mapping[str, float | None]
    fold: int | None = None
    annotation_file: str = ""


@dataclass(frozen=True)
class Cell:
    mean: float
    standard_deviation: float | None = None
    """Over the seeds, with n - 1. None for a single run."""
    is_best: bool = False
    quoted_text: str | None = None
    """The digits that the paper prints, if the value is quoted."""
    is_comparable: bool = True


@dataclass(frozen=True)
class TableRow:
    labels: tuple[str, ...]
    cells: list[Cell | None]


@dataclass(frozen=True)
class ResultsTable:
    caption: str
    digit_count: int
    label_titles: tuple[str, ...]
    column_headings: list[tuple[str, ...]]
    """For each metric column, its headings from the outermost group inwards. All have equal length."""
    blocks: list[list[TableRow]]
    """Groups of rows. The best value is marked within each group."""


_CellsByKey = dict[str, Cell]


def build_results_tables(
    results: Iterable[RunResult],
    metric_keys: Sequence[str] = (),
    include_published: bool = False,
    digit_count: int | None = None,
) -> list[ResultsTable]:
    """Return a table of `results` for each split, fold and each set of tracks with the same metrics.

    The columns are `metric_keys`, or by default the paper's. `include_published` adds the paper's rows.
    Values have `digit_count` decimals, by default as many as in the paper.
    """
    results_by_table: dict[tuple[str, int | None, tuple[MetricColumn, ...]], list[RunResult]] = defaultdict(
        list
    )
    for result in results:
        results_by_table[
            result.split, result.fold, _select_columns(TRACKS[result.track], metric_keys)
        ].append(result)
    return [
        _build_table(table_results, split, columns, include_published, digit_count)
        for (split, _, columns), table_results in results_by_table.items()
    ]


def _select_columns(track: AnyTrack, metric_keys: Sequence[str]) -> tuple[MetricColumn, ...]:
    columns_by_key = {column.key: column for column in track.columns}
    if unknown_keys := [key for key in metric_keys if key not in columns_by_key]:
        raise DataError(
            f"{track.name} has no metric {unknown_keys[0]!r}. It has {', '.join(columns_by_key)}."
        )
    default_keys = [column.key for column in track.columns if column.is_visible_by_default]
    return tuple(
        columns_by_key[key] for key in metric_keys or _get_first_published_row(track) or default_keys
    )


def _get_first_published_row(track: AnyTrack) -> dict[str, str]:
    return next(
        (row for published in track.published_results.values() for row in published.rows.values()), {}
    )


def _build_table(
    results: list[RunResult],
    split: str,
    columns: tuple[MetricColumn, ...],
    include_published: bool,
    digit_count: int | None,
) -> ResultsTable:
    tracks = [track for track in TRACKS.values() if any(result.track == track.name for result in results)]
    if digit_count is None:
        quoted_texts = _get_first_published_row(tracks[0]).values()
        digit_count = max((len(text.partition(".")[2]) for text in quoted_texts), default=2)
    cells_by_track = {
        track.name: _mark_best_cells(
            (_quote_published_cells(track, split) if include_published else {})
            | _average_seeds(result for result in results if result.track == track.name),
            columns,
            digit_count,
        )
        for track in tracks
    }
    caption = _format_caption(tracks, split, results, include_published)
    has_group_headings = any(column.title != column.label for column in columns)
    groups = {column.key: (column.group,) * has_group_headings for column in columns}
    if not any(published.has_tracks_as_columns for published in tracks[0].published_results.values()):
        label_count = 1 + (len(tracks) > 1)
        blocks = [
            [
                TableRow((method, name)[:label_count], [cells.get(column.key) for column in columns])
                for method, cells in cells_by_method.items()
            ]
            for name, cells_by_method in cells_by_track.items()
        ]
        headings = [(*groups[column.key], column.label) for column in columns]
        return ResultsTable(caption, digit_count, ("Method", "Track")[:label_count], headings, blocks)

    track_columns = [
        (name, column)
        for group in dict.fromkeys(column.group for column in columns)
        for name in cells_by_track
        for column in columns
        if column.group == group
    ]
    methods = dict.fromkeys(
        method for cells_by_method in cells_by_track.values() for method in cells_by_method
    )
    rows = [
        TableRow(
            (method,),
            [cells_by_track[name].get(method, {}).get(column.key) for name, column in track_columns],
        )
        for method in methods
    ]
    headings = [(*groups[column.key], name, column.label) for name, column in track_columns]
    return ResultsTable(caption, digit_count, ("Method",), headings, [rows])


def _average_seeds(results: Iterable[RunResult]) -> dict[str, _CellsByKey]:
    values_by_method: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for key, value in result.metrics.items():
            if value is not None:
                values_by_method[result.method][key].append(value)
    return {
        method: {
            key: Cell(fmean(values), stdev(values) if len(values) > 1 else None)
            for key, values in values_by_key.items()
        }
        for method, values_by_key in values_by_method.items()
    }


def _quote_published_cells(track: AnyTrack, split: str) -> dict[str, _CellsByKey]:
    if (published := track.published_results.get(split)) is None:
        splits = " or ".join(track.published_results) or "no split"
        raise DataError(f"The paper has no results for {track.name} on {split}. It reports {splits}.")
    return {
        f"{method} (paper)": {
            key: Cell(float(text), quoted_text=text, is_comparable=published.is_comparable)
            for key, text in row.items()
        }
        for method, row in published.rows.items()
    }


def _mark_best_cells(
    cells_by_method: dict[str, _CellsByKey], columns: Iterable[MetricColumn], digit_count: int
) -> dict[str, _CellsByKey]:
    for column in columns:
        key = column.key
        rows = [cells for cells in cells_by_method.values() if key in cells and cells[key].is_comparable]
        sort_values = [round(column.sign * cells[key].mean, digit_count) for cells in rows]
        for cells, sort_value in zip(rows, sort_values, strict=True):
            cells[key] = replace(cells[key], is_best=len(rows) > 1 and sort_value == max(sort_values))
    return cells_by_method


def _format_caption(
    tracks: list[AnyTrack], split: str, results: list[RunResult], include_published: bool
) -> str:
    track_names = ", ".join(track.name for track in tracks)
    fold = "" if results[0].fold is None else f", fold {results[0].fold}"
    sentences = [f"{track_names} on {tracks[0].dataset.title}, split {split}{fold}."]
    files = dict.fromkeys((result.track, result.annotation_file) for result in results)
    sentences += [f"{track} is scored against {name}." for track, name in files if name]
    if len({(result.method, result.track) for result in results}) < len(results):
        sentences.append("Where a method has several seeds: mean and standard deviation.")
    if include_published:
        published = tracks[0].published_results[split]
        comparability = "" if published.is_comparable else ", and are not comparable with the others"
        sentences.append(
            f"Rows marked (paper) are from {published.table_name} of {published.citation}{comparability}."
        )
    return " ".join(sentences)
