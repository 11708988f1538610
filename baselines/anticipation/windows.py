"""Extracts a training window at every position of a clip."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baselines.actions import VerbNounPair, get_verb_noun_pair
from evaluation.datasets.ego4d_easg.annotations import Clip
from evaluation.tracks.anticipation.types import WindowSample

WINDOW_LENGTH_BY_TRACK = {"anticipation-t5": 5, "anticipation-t20": 20}

ArraysByName = dict[str, NDArray[Any]]


def iter_windows(clip: Clip, window_length: int) -> Iterator[tuple[WindowSample, VerbNounPair]]:
    """Yield each window of `clip`, of at most `window_length` actions, with its target.

    The shorter windows at the start of a clip are included, which doubles the training data.
    """
    for index, target in enumerate(clip.actions[1:], 1):
        observed = clip.actions[max(0, index - window_length) : index]
        observe_until_frame = target.location.pre - 1 if target.location else None
        yield (
            WindowSample(f"{clip.uid}_{index:03}", observed, observe_until_frame),
            get_verb_noun_pair(target),
        )


def pad_rows(array: NDArray[Any], row_count: int) -> NDArray[Any]:
    """Return `array` zero-padded to `row_count` rows, with float64 converted to float32."""
    padded = np.zeros((row_count, *array.shape[1:]), np.float32 if array.dtype == float else array.dtype)
    padded[: len(array)] = array
    return padded
