"""A submission's scores by sample, class and clip, as columns that a dataframe can be built from."""

from collections import Counter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .bootstrap import ClipStatistics
from .score_details import compute_sample_metrics
from .task import Task
from .tracks import TRACKS

TableLevel = Literal["sample", "class", "clip"]
ResultTables = dict[TableLevel, dict[str, Any]]
"""Each table maps a column name to a list or an array. Metric columns are named by their keys."""


def build_result_tables(
    predictions: Any,
    task: Task[Any, Any],
    sample_statistics: NDArray[np.float64],
    clip_statistics: ClipStatistics,
) -> ResultTables:
    """Return the tables of `predictions` on the public `task`.

    `sample_statistics` and `clip_statistics` are those of `predictions`.
    An undefined metric is NaN. The class table has no rows if the track has no classes.
    """
    track, labels = TRACKS[task.inputs.track], task.labels["live"]
    keys = [column.key for column in track.columns]
    sample_metrics = compute_sample_metrics(task, sample_statistics)
    clip_metrics = track.compute_metrics(clip_statistics.per_clip_sums)
    sample_counts = Counter(labels.clip_ids)
    return {
        "sample": {
            "id": [task.inputs.samples[index].id for index in labels.sample_indices],
            "clip": list(labels.clip_ids),
            **{key: sample_metrics[key] for key in keys},
        },
        "class": _build_class_table(predictions, task),
        "clip": {
            "clip": list(clip_statistics.clip_ids),
            "count": [sample_counts[clip_id] for clip_id in clip_statistics.clip_ids],
            **{key: clip_metrics[key] for key in keys},
        },
    }


def _build_class_table(predictions: Any, task: Task[Any, Any]) -> dict[str, list[Any]]:
    track = TRACKS[task.inputs.track]
    keys_by_title = {column.title: column.key for column in track.columns}
    table: dict[str, list[Any]] = {"class_type": [], "label": [], "count": [], "unit": []}
    breakdowns = track.compute_class_breakdowns(predictions, task.inputs, task.labels["live"])
    for class_type, breakdown in breakdowns.items():
        names = (
            "class_type",
            "label",
            "count",
            "unit",
            *(keys_by_title[title] for title in breakdown.columns),
        )
        for row in sorted(breakdown.rows, key=lambda row: -row.count):
            values = (class_type, row.label, row.count, breakdown.unit, *row.values)
            for name, value in zip(names, values, strict=True):
                table.setdefault(name, []).append(value)
    return table
