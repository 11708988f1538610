"""A track's main metric on the videos that train lacks, which cannot reward memorized scenes.

Scoring appends two statistics to those of the track: the metric's sum and count, zeroed for other videos.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..task import Part, Task
from .averaging import compute_mean
from .base import AnyTrack, MetricColumn

KEY_PREFIX = "unseen_video_"
STATISTIC_COUNT = 2


def append_column(columns: tuple[MetricColumn, ...], key: str) -> tuple[MetricColumn, ...]:
    """Return `columns` followed by the unseen-video variant of the column `key`."""
    column = next(column for column in columns if column.key == key)
    help_text = f"{column.title} on the samples whose source video has no clip in train."
    return (
        *columns,
        MetricColumn(
            KEY_PREFIX + key,
            column.title,
            "Unseen videos",
            help_text,
            higher_is_better=column.higher_is_better,
        ),
    )


def append_statistics(
    track: AnyTrack, task: Task[Any, Any], part: Part, clip_ids: Sequence[str], sums: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return `sums` [rows, statistics] with the unseen-video statistics of `track` appended.

    `clip_ids` has each row's clip in `part` of `task`. If the task does not record which videos train lacks,
    the count is 0, so that the metric is undefined. A hidden split never has a video of train.
    """
    unseen_clip_ids = set(clip_ids if task.hidden else task.labels[part].unseen_video_clip_ids)
    is_unseen = np.array([clip_id in unseen_clip_ids for clip_id in clip_ids])
    return np.hstack([sums, track.get_unseen_video_terms(sums) * is_unseen[:, None]])


def compute_metric(key: str, totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Return the unseen-video variant of the metric `key`, 100 × sum / count, by its own key.

    `totals` has only the appended statistics. It is empty for a score that was stored without them.
    """
    if not totals.shape[-1]:
        return {KEY_PREFIX + key: np.full(totals.shape[:-1], np.nan)}
    return {KEY_PREFIX + key: 100 * compute_mean(totals[..., 0], totals[..., 1])}
