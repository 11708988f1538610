"""Scores several files on one local board, for `easg score` and `easg compare`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import combinations
from pathlib import Path

import click

from easg.board_inference import infer_local_board, iter_all_board_inputs, open_submission
from easg.errors import InvalidFile
from evaluation.errors import InvalidSubmissionError
from evaluation.local_boards import LocalBoard
from evaluation.scoring import ScoreReport, score_file


def score_local_files(
    paths: Sequence[Path],
    track: str | None,
    split: str | None,
    data_directory: Path | None,
    fold: int | None,
    *,
    include_details: bool = False,
) -> tuple[LocalBoard, list[ScoreReport]]:
    """Return the board that the first of `paths` is for, and the report of each file on that board.

    `track`, `split`, `data_directory` and `fold` restrict the candidate boards. `include_details` adds the
    error analysis. If there are several files, a validation error names the invalid one.
    """
    board, reports = None, []
    for path in paths:
        with name_invalid_file(path) if len(paths) > 1 else nullcontext(), open_submission(path) as stream:
            board = board or infer_local_board(stream, track, split, data_directory, fold)
            report = score_file(
                stream,
                board.task,
                lambda: iter_all_board_inputs(data_directory),
                include_details=include_details,
            )
        reports.append(report)
    assert board is not None
    return board, reports


@contextmanager
def name_invalid_file(path: Path) -> Iterator[None]:
    """Convert a validation error in the block to an InvalidFile that names `path`."""
    try:
        yield
    except InvalidSubmissionError as error:
        raise InvalidFile(f"{path} is invalid.\n{error}") from None


def require_distinct_runs(paths: Sequence[Path]) -> None:
    """Raise a usage error if `paths` repeats a file, which would understate the variation between seeds."""
    for path, other_path in combinations(paths, 2):
        if path.samefile(other_path):
            raise click.UsageError(f"{other_path} is given twice. Pass each run once.")


def format_board_name(board: LocalBoard) -> str:
    """Return `track/split` of `board`, followed by its fold if it has one."""
    return f"{board.track}/{board.split}" + ("" if board.fold is None else f", fold {board.fold}")


def get_board_fields(board: LocalBoard) -> dict[str, object]:
    """Return the keys that identify `board` in JSON output."""
    return {"track": board.track, "split": board.split} | ({} if board.fold is None else {"fold": board.fold})


def get_scored_board_fields(board: LocalBoard) -> dict[str, object]:
    """Return the keys of `get_board_fields`, and any annotation file. `board` must have labels."""
    annotation_file = board.task.labels["live"].annotation_file
    return get_board_fields(board) | ({"annotation_file": annotation_file} if annotation_file else {})
