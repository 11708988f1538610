"""Finds the frames that the samples of local boards show."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..held_out import HELD_OUT_SPLIT
from ..local_data import find_board
from ..tracks import TRACKS
from .frame_files import SampleFrames

_TRAIN_SPLITS = ("train", HELD_OUT_SPLIT)
"""Every held-out fold consists of train's clips."""


def find_sample_frames(track: str, splits: Sequence[str], data_directory: Path | None) -> list[SampleFrames]:
    """Return the frames of each sample of `track` in `splits`, which may include `train`.

    `data_directory` is searched as by `find_board`. Raises DataError.
    """
    boards = [find_board(track, split, data_directory) for split in splits if split not in _TRAIN_SPLITS]
    samples: list[Any] = [sample for board in boards for sample in board.inputs.samples]
    if any(split in _TRAIN_SPLITS for split in splits):
        # Real and synthetic data can both be on this machine, so train is that of the other splits.
        train_board = boards[0] if boards else find_board(track, None, data_directory)
        samples += TRACKS[track].build_training_samples(train_board.train_dataset)
    return list(map(TRACKS[track].locate_frames, samples))
