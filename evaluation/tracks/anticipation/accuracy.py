"""Top-1 and top-5 accuracy of next-action predictions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import unseen_videos
from ..averaging import compute_mean
from .types import WindowTarget

TOP_K_VALUES = (1, 5)
TARGET_TYPES = ("verb", "noun", "action")
METRIC_KEYS = tuple(f"{target_type}_top{k}" for k in TOP_K_VALUES for target_type in TARGET_TYPES)
UNSEEN_VIDEO_METRIC = "action_top5"


def compute_hits(
    predicted_actions: Sequence[Sequence[tuple[str, str]]], targets: Sequence[WindowTarget]
) -> NDArray[np.float64]:
    """Return [samples, METRIC_KEYS]: 1 where the top k `predicted_actions` contain the item of `targets`.

    An action hit needs the verb and the noun in the same prediction. An empty label never matches.
    """
    is_correct = np.zeros((len(targets), max(TOP_K_VALUES), len(TARGET_TYPES)), bool)
    for row, (sample_actions, target) in enumerate(zip(predicted_actions, targets, strict=True)):
        for rank, (verb, noun) in enumerate(sample_actions[: max(TOP_K_VALUES)]):
            if verb and verb == target.verb:
                is_correct[row, rank, 0] = True
            if noun and noun == target.noun:
                is_correct[row, rank, 1] = True
    is_correct[..., 2] = is_correct[..., 0] & is_correct[..., 1]
    return np.hstack([is_correct[:, :k].any(axis=1) for k in TOP_K_VALUES], dtype=np.float64)


def compute_sample_statistics(
    predicted_actions: Sequence[Sequence[tuple[str, str]]], targets: Sequence[WindowTarget]
) -> NDArray[np.float64]:
    """Return [samples, statistics] for `predicted_actions` and `targets`.

    The columns are a count of 1 and the hits, then the same columns masked to action changes.
    """
    statistics = np.column_stack([np.ones(len(targets)), compute_hits(predicted_actions, targets)])
    is_action_change = np.array([target.is_action_change for target in targets])
    return np.hstack([statistics, statistics * is_action_change[:, None]])


def compute_metrics(totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Return top-k accuracy = 100 × hits / samples from `totals`, by key.

    The `changed_` metrics count only samples whose target differs from the last observed action.
    """
    totals, unseen_video_totals = np.split(totals, [2 * (1 + len(METRIC_KEYS))], axis=-1)
    return {
        prefix + key: 100 * compute_mean(subset_totals[..., column], subset_totals[..., 0])
        for prefix, subset_totals in zip(("", "changed_"), np.split(totals, 2, axis=-1), strict=True)
        for column, key in enumerate(METRIC_KEYS, 1)
    } | unseen_videos.compute_metric(UNSEEN_VIDEO_METRIC, unseen_video_totals)
