"""The Python API for scripts and training loops: load a board, score predictions and submit them."""

import io
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from easg.errors import EasgError
from easg.result import Result
from easg.shadowing import import_evaluation_module, translate_errors
from easg.submission_writer import Predictions, encode_submission, save_submission
lazy from easg.client import Client, JsonObject, SubmissionSource
lazy from easg.credentials import resolve_server_and_token
lazy from easg.submission_output import raise_for_submission_status

# Not lazy imports: evaluating an annotation must not import a user's module named `evaluation`.
if TYPE_CHECKING:
    from evaluation.datasets.base import AnyDataset
    from evaluation.local_boards import LocalBoard
    from evaluation.vocabulary import Vocabulary


logger = logging.getLogger(__name__)


class Board:
    """The data of one track on one split. `load` creates instances."""

    def __init__(self, local_board: LocalBoard) -> None:
        self._local_board = local_board
        self.track, self.split = local_board.track, local_board.split
        self.fold = local_board.fold
        self.samples: tuple[Any, ...] = local_board.inputs.samples
        self.vocabulary: Vocabulary = local_board.inputs.vocabulary
        self.ids: list[str] = [sample.id for sample in self.samples]

    def __repr__(self) -> str:
        fold_suffix = "" if self.fold is None else f", fold {self.fold}"
        return f"<Board {self.track}/{self.split}{fold_suffix}: {len(self.samples):,} samples>"

    def train(self) -> AnyDataset:
        """Return the train split, whose `clips` include their labels. For a fold, it has the other folds."""
        with translate_errors():
            return self._local_board.train_dataset

    def write(
        self,
        path: str | os.PathLike[str],
        predictions: Predictions | None = None,
        *,
        ids: Iterable[str] | None = None,
        **scores: Any,
    ) -> Path:
        """Validate `predictions` or the matrices in `scores`, save them to `path` and return the path.

        The parameters are those of `easg.write`, except that `ids` defaults to the board's.
        """
        content = encode_submission(predictions, ids=self.ids if ids is None else ids, **scores)
        return self.write_content(path, content)

    def write_content(self, path: str | os.PathLike[str], content: bytes) -> Path:
        """Validate `content`, the bytes of a submission file, save it to `path` and return the path."""
        submission_reader = import_evaluation_module("submission_reader")
        with translate_errors():
            submission_reader.read_submission(io.BytesIO(content), self._local_board.inputs)
        return save_submission(path, content)

    def score(
        self,
        predictions: Predictions | str | os.PathLike[str] | None = None,
        *,
        ids: Iterable[str] | None = None,
        details: bool = False,
        **scores: Any,
    ) -> Result:
        """Return the result that the server would compute.

        `predictions` is a file path, or else `predictions`, `ids` and `scores` are as in `write`.
        `details` adds the error analysis and enables `Result.to_dataframe`.
        """
        file: BinaryIO
        if isinstance(predictions, str | os.PathLike):
            if ids is not None or scores:
                raise EasgError("A file is scored as it was saved. Pass ids= or logits= to write() instead.")
            file = Path(predictions).expanduser().open("rb")
        else:
            file = io.BytesIO(encode_submission(predictions, ids=self.ids if ids is None else ids, **scores))
        return self._score_file(file, details)

    def score_content(self, content: bytes, *, details: bool = False) -> Result:
        """Return the result of `content`, the bytes of a submission file. `details` is as in `score`."""
        return self._score_file(io.BytesIO(content), details)

    def _score_file(self, file: BinaryIO, details: bool) -> Result:
        with file, translate_errors():
            report = import_evaluation_module("scoring").score_file(
                file, self._local_board.task, include_details=details, include_tables=details
            )
        live_part = report.parts["live"]
        ranking_metric = import_evaluation_module("tracks").TRACKS[self.track].ranking_metric
        return Result(
            live_part.metrics[ranking_metric],
            live_part.metrics,
            live_part.intervals,
            report.warnings,
            ranking_metric,
            report.details,
            report.tables,
            report.annotation_file,
        )

    def submit(self, file: SubmissionSource, *, method: str | None = None, **options: Any) -> JsonObject:
        """Upload `file` to this board and return the submission. `options` are those of `easg.submit`."""
        if self.fold is not None:
            raise EasgError(f"The split {self.split} has no board on a server. Score it with score().")
        return submit(file, self.track, self.split, method=method, **options)


def load(
    track: str,
    split: str,
    data: str | os.PathLike[str] | None = None,
    *,
    download: bool = False,
    fold: int | None = None,
) -> Board:
    """Return the board of `track` and `split`, from the directory `data` or the command's default sources.

    If `download` is true, the track's dataset is downloaded to the cache unless it is already there. The
    split `held-out` is the fold `fold` (0 to 4, by default 0) of train's videos.
    """
    if data is not None and download:
        raise EasgError("Pass data or download=True, not both.")
    with translate_errors():
        data_directory = None if data is None else Path(data).expanduser().resolve()
        tracks = import_evaluation_module("tracks").TRACKS
        # find_board reports an unknown track.
        if download and track in tracks:
            data_directory = tracks[track].dataset.download_source()
        board = Board(import_evaluation_module("local_data").find_board(track, split, data_directory, fold))
    if board.fold is not None and data_directory is None and board.train().is_synthetic:
        logger.warning(
            "This fold is from the synthetic sample. Pass data= or download=True for the real one."
        )
    return board


def submit(
    file: SubmissionSource,
    track: str,
    split: str,
    *,
    method: str | None = None,
    url: str | None = None,
    token: str | None = None,
    wait: bool = True,
    timeout: float = 600,
    **fields: Any,
) -> JsonObject:
    """Upload `file` under the name `method` and return the submission, scored unless `wait` is false.

    `method` defaults to "Unnamed method".
    `url` and `token` default to the command's, `timeout` is in seconds, and `fields` go to `Client.submit`.
    """
    server_url, default_token = resolve_server_and_token(url)
    with Client(server_url, token or default_token) as client:
        submission = client.submit(track, split, file, method=method, **fields)
        if wait:
            submission = client.wait(submission["id"], timeout)
    raise_for_submission_status(submission)
    return submission
