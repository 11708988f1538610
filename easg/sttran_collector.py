"""Collects the per-video outputs of an STTran-style test loop for an Action Genome board."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from easg.api import Board
from easg.errors import EasgError
from easg.result import Result
from easg.shadowing import import_evaluation_module, translate_errors
from easg.submission_writer import convert_to_numpy


class SttranCollector:
    """Accumulates predictions for `board`. If `attention_logits` is false, attention is already a softmax."""

    def __init__(self, board: Board, *, attention_logits: bool = True) -> None:
        self._track = import_evaluation_module("tracks").TRACKS[board.track]
        if self._track.dataset.name != "action-genome":
            raise EasgError(f"SttranCollector takes a board of Action Genome, not of {board.track}.")
        self._board, self._has_attention_logits = board, attention_logits
        self._ids: list[str] = []
        self._videos: list[Any] = []

    def add(self, frame_ids: Sequence[str], output: Mapping[str, Any]) -> None:
        """Copy `output`, the model's dictionary for the video whose frames are `frame_ids`, to the CPU."""
        if isinstance(frame_ids, str):
            raise EasgError("frame_ids must list the video's frames, as dataset.video_list[index] does.")
        with translate_errors():
            video = import_evaluation_module("tracks.action_genome.sttran_outputs").convert_video_output(
                output,
                len(frame_ids),
                convert_to_numpy,
                has_given_labels=self._track.gives_labels,
                has_attention_logits=self._has_attention_logits,
            )
        self._videos.append(video)
        self._ids += frame_ids

    def score(self, *, details: bool = False) -> Result:
        """Return the result of the collected videos, as `Board.score` does with `details`."""
        return self._board.score_content(self._encode_submission(), details=details)

    def write(self, path: str | os.PathLike[str]) -> Path:
        """Validate the collected videos, save them to `path` as an .npz and return the path."""
        return self._board.write_content(path, self._encode_submission())

    def _encode_submission(self) -> bytes:
        if not self._videos:
            raise EasgError("No video was collected. Call add() for each video of the split.")
        predictions = type(self._videos[0])(*map(np.concatenate, zip(*self._videos, strict=True)))
        submission_format = import_evaluation_module("tracks.action_genome.submission_format")
        file = submission_format.build_array_file(
            predictions, self._ids, self._board.track, self._board.split
        )
        return bytes(file.content)
