"""Scores a submission. The command, the Python API and the worker all use this module."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from .bootstrap import (
    ClipStatistics,
    Interval,
    compute_confidence_intervals,
    compute_point_estimates,
    index_clips,
)
from .error_analysis import Details
from .result_tables import ResultTables, build_result_tables
from .score_details import compute_error_analysis
from .task import Inputs, Part, Task
from .tracks import TRACKS, unseen_videos
from .tracks.scoring_cache import cache_during_scoring, open_scoring_cache


@dataclass(frozen=True)
class PartResult:
    """One part's metrics, in the order of the track's columns."""

    metrics: dict[str, float | None]
    intervals: dict[str, Interval | None]
    clip_statistics: ClipStatistics


@dataclass(frozen=True)
class ScoreReport:
    parts: dict[Part, PartResult]
    warnings: list[str]
    details: Details | None = None
    """Set only with `include_details`, and never on a hidden split."""
    tables: ResultTables | None = None
    """Set only with `include_tables`, and never on a hidden split."""
    annotation_file: str = ""
    """That of the labels."""


def score_file(
    file: BinaryIO,
    task: Task[Any, Any],
    get_other_inputs: Callable[[], Iterable[Inputs[Any]]] | None = None,
    *,
    include_details: bool = False,
    include_tables: bool = False,
) -> ScoreReport:
    """Return the scores of `file` on `task`, with error analysis if `include_details`.

    `include_tables` adds the scores by sample, class and clip. Raises InvalidSubmissionError.
    `get_other_inputs` returns the other boards' inputs, so that the error can name the file's board.
    """
    from .submission_reader import read_submission

    predictions, warnings = read_submission(file, task.inputs, get_other_inputs)
    report = score_predictions(
        predictions, task, include_details=include_details, include_tables=include_tables
    )
    return replace(report, warnings=warnings + report.warnings)


@open_scoring_cache()
def score_predictions(
    predictions: Any, task: Task[Any, Any], *, include_details: bool = False, include_tables: bool = False
) -> ScoreReport:
    """Return the scores of validated `predictions`, in the sample order of `task`.

    `include_details` adds the error analysis, and `include_tables` the scores by sample, class and clip.
    """
    track = TRACKS[task.inputs.track]
    compute_sample_statistics, parts = cache_during_scoring(track.compute_sample_statistics), {}
    for part, labels in task.labels.items():
        clip_ids, clip_indices = index_clips(labels.clip_ids)
        if (sums := track.sum_statistics(predictions, labels, clip_indices)) is None:
            sample_statistics = compute_sample_statistics(predictions, task.inputs, labels)
            clip_statistics = ClipStatistics.aggregate_by_clip(labels.clip_ids, sample_statistics)
        else:
            clip_statistics = ClipStatistics(clip_ids, sums)
        per_clip_sums = unseen_videos.append_statistics(
            track, task, part, clip_statistics.clip_ids, clip_statistics.per_clip_sums
        )
        clip_statistics = replace(clip_statistics, per_clip_sums=per_clip_sums)
        parts[part] = PartResult(
            compute_point_estimates(track, clip_statistics),
            compute_confidence_intervals(track, clip_statistics),
            clip_statistics,
        )
    if task.hidden:
        return ScoreReport(parts, [])
    labels = task.labels["live"]
    warnings = track.build_warnings(predictions, task.inputs, labels)
    if not (include_details or include_tables):
        return ScoreReport(parts, warnings, annotation_file=labels.annotation_file)
    statistics = compute_sample_statistics(predictions, task.inputs, labels), parts["live"].clip_statistics
    return ScoreReport(
        parts,
        warnings,
        compute_error_analysis(predictions, task, *statistics) if include_details else None,
        build_result_tables(predictions, task, *statistics) if include_tables else None,
        labels.annotation_file,
    )


def prepare_scoring(task: Task[Any, Any]) -> None:
    """Preload what the first scoring of `task` needs. Call it after forking."""
    for labels in task.labels.values():
        TRACKS[task.inputs.track].prepare_scoring(task.inputs, labels)
