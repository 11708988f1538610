"""Breakdowns, confusions and worst samples of a submission to a public split."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bootstrap import ClipStatistics, convert_nan_to_none
from .error_analysis import Breakdown, Details, Row, WorstSample, format_clip_label
from .task import Labels, Task
from .tracks import TRACKS, unseen_videos
from .tracks.base import AnyTrack

MAX_WORST_SAMPLES = 10


def compute_error_analysis(
    predictions: Any,
    task: Task[Any, Any],
    sample_statistics: NDArray[np.float64],
    clip_statistics: ClipStatistics,
) -> Details:
    """Return the details of `predictions` on `task` from its `sample_statistics` and `clip_statistics`."""
    track, inputs, labels = TRACKS[task.inputs.track], task.inputs, task.labels["live"]
    scores = compute_sample_metrics(task, sample_statistics)[track.ranking_metric]
    worst_samples = tuple(
        WorstSample(
            inputs.samples[labels.sample_indices[index]].id,
            labels.clip_ids[index],
            float(scores[index]),
            *track.describe_sample(predictions, inputs, labels, index),
        )
        for index in _find_worst_sample_indices(track.ranking_column.sign * scores, labels)
    )
    return Details(
        (
            *track.compute_breakdowns(predictions, inputs, labels),
            _build_clip_breakdown(track, clip_statistics, labels),
        ),
        tuple(track.compute_confusions(predictions, inputs, labels)),
        worst_samples,
        clip_statistics.clip_ids,
    )


def compute_sample_metrics(
    task: Task[Any, Any], sample_statistics: NDArray[np.float64]
) -> dict[str, NDArray[np.float64]]:
    """Return each metric of each sample of the public `task` by key, from its `sample_statistics`."""
    track, clip_ids = TRACKS[task.inputs.track], task.labels["live"].clip_ids
    return track.compute_metrics(
        unseen_videos.append_statistics(track, task, "live", clip_ids, sample_statistics)
    )


def _find_worst_sample_indices(scores: NDArray[np.float64], labels: Labels[Any]) -> list[int]:
    """Return the indices of the lowest `scores` except NaN. Ties are broken round-robin across clips."""
    first_index_by_clip: dict[str, int] = {}
    indices_in_clip = np.array(
        [index - first_index_by_clip.setdefault(clip, index) for index, clip in enumerate(labels.clip_ids)]
    )
    worst_indices = np.lexsort((indices_in_clip, scores))[:MAX_WORST_SAMPLES]  # NaN sorts last.
    return [int(index) for index in worst_indices if not np.isnan(scores[index])]


def _build_clip_breakdown(track: AnyTrack, clip_statistics: ClipStatistics, labels: Labels[Any]) -> Breakdown:
    metric_keys = [key for key in dict.fromkeys((track.ranking_metric, track.secondary_metric)) if key]
    metrics = track.compute_metrics(clip_statistics.per_clip_sums)
    sample_counts = Counter(labels.clip_ids)
    rows = tuple(
        Row(
            format_clip_label(index),
            sample_counts[clip],
            tuple(convert_nan_to_none(metrics[key][index]) for key in metric_keys),
        )
        for index, clip in enumerate(clip_statistics.clip_ids)
    )
    columns = tuple(track.get_column(key).title for key in metric_keys)
    return Breakdown(
        "By clip", "Clips are numbered in the order of their uids.", track.sample_unit, columns, rows
    )
