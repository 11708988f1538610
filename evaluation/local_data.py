"""Finds a board's local data: source files, a directory from `easg download`, or the synthetic sample.

Tracks and splits are given by name. With `data=None` the search order is `./easg-data`, the cache that
`--download` fills, then the synthetic sample. The split `held-out` is derived from any board's train data.
"""

from collections.abc import Iterable, Iterator
from numbers import Integral
from pathlib import Path
from typing import Any

from .datasets import DATASETS, detect_dataset, require_source_directory
from .errors import DataError
from .held_out import FOLD_COUNT, HELD_OUT_SPLIT
from .local_boards import CachedSource, DownloadedBoard, HeldOutBoard, LocalBoard
from .task import Inputs, Task
from .tracks import TRACKS

DEFAULT_DATA_DIRECTORY = Path("easg-data")


def find_inputs(track: str, split: str, data: Path | None = None, fold: int | None = None) -> Inputs[Any]:
    """Return the inputs of `find_board(track, split, data, fold)`. Raises DataError."""
    return find_board(track, split, data, fold).inputs


def find_task(track: str, split: str, data: Path | None = None, fold: int | None = None) -> Task[Any, Any]:
    """Return the inputs and labels of `find_board(track, split, data, fold)`. Raises DataError."""
    return find_board(track, split, data, fold).task


def find_board(
    track: str | None, split: str | None, data: Path | None = None, fold: int | None = None
) -> LocalBoard:
    """Return the first result of `find_boards(track, split, data, fold)`. The default fold is thus 0."""
    return find_boards(track, split, data, fold)[0]


def find_boards(
    track: str | None, split: str | None, data: Path | None = None, fold: int | None = None
) -> list[LocalBoard]:
    """Return the boards in the directory `data` that match `track`, `split` and `fold`.

    None matches any value, except that the split `held-out` must be named. Files are read on first use.
    Raises DataError if no board matches.
    """
    if track is not None and track not in TRACKS:
        raise DataError(f"There is no track {track!r}. The tracks are {', '.join(TRACKS)}.")
    if split == "train":
        raise DataError("The train split has no board. Any board gives it, as train.json or board.train().")
    if fold is not None and split != HELD_OUT_SPLIT:
        raise DataError(f"Only the split {HELD_OUT_SPLIT} has folds.")
    if split == HELD_OUT_SPLIT:
        return _find_held_out_boards(track, data, fold)
    boards: dict[tuple[str, str], LocalBoard] = {}
    for board in _iter_default_boards() if data is None else _find_boards_in_directory(data):
        boards.setdefault((board.track, board.split), board)
    if matches := [
        board
        for (board_track, board_split), board in boards.items()
        if track in (None, board_track) and split in (None, board_split)
    ]:
        return matches
    available_splits = (
        ", ".join(
            dict.fromkeys(board_split for board_track, board_split in boards if track in (None, board_track))
        )
        or "none"
    )
    raise DataError(
        f"No data for {'/'.join(filter(None, (track, split)))} {f'in {data}' if data else 'on this machine'} "
        f"(splits found: {available_splits}). Use --download or --data DIR for the authors' annotations, "
        "or run `easg download` for a server's boards."
    )


def _find_held_out_boards(track: str | None, data: Path | None, fold: int | None) -> list[LocalBoard]:
    if fold is not None and (not isinstance(fold, Integral) or fold not in range(FOLD_COUNT)):
        raise DataError(f"The fold must be an integer from 0 to {FOLD_COUNT - 1}, not {fold!r}.")
    # Every board of a dataset has its whole train split, so the first one serves all of its tracks.
    sources: dict[str, LocalBoard] = {}
    for board in find_boards(None, None, data):
        sources.setdefault(TRACKS[board.track].dataset.name, board)
    if boards := [
        HeldOutBoard(name, int(board_fold), sources[track_spec.dataset.name])
        for name, track_spec in TRACKS.items()
        if track in (None, name) and track_spec.dataset.name in sources
        for board_fold in (range(FOLD_COUNT) if fold is None else [fold])
    ]:
        return [*boards]
    raise DataError(
        f"No train data for {track} {f'in {data}' if data else 'on this machine'}. Use --data DIR."
    )


def _iter_default_boards() -> Iterator[LocalBoard]:
    yield from _find_downloaded_boards(DEFAULT_DATA_DIRECTORY)
    for spec in DATASETS.values():
        directory = spec.get_download_directory()
        if directory and all((directory / path).is_file() for path in spec.source_paths):
            yield from CachedSource(spec, directory).iter_boards()
    for spec in DATASETS.values():
        yield from CachedSource(spec, None).iter_boards()


def _find_boards_in_directory(directory: Path) -> Iterable[LocalBoard]:
    if not detect_dataset(directory) and (boards := _find_downloaded_boards(directory)):
        return boards
    return CachedSource(require_source_directory(directory), directory).iter_boards()


def _find_downloaded_boards(directory: Path) -> list[LocalBoard]:
    """`directory` may be the root of a download, or a track's or a board's directory in it."""
    inputs_paths = (
        path for depth in range(3) for path in directory.resolve().glob("*/" * depth + "inputs.json")
    )
    return [
        DownloadedBoard(path.parent) for path in sorted(inputs_paths) if path.parent.parent.name in TRACKS
    ]
