"""Infers a submission's board from its declared track and split, its sample ids and its predicted fields."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from easg.errors import EasgError
from easg.output import print_to_stderr
from evaluation.errors import DataError, InvalidSubmissionError, ValidationIssue
from evaluation.formats.limits import MAX_UPLOAD_BYTES
from evaluation.held_out import HELD_OUT_SPLIT
from evaluation.local_boards import LocalBoard
from evaluation.local_data import find_boards
from evaluation.submission_reader import inspect_submission, read_submission
from evaluation.task import Inputs
from evaluation.tracks import TRACKS
from evaluation.vocabulary import normalize_label

BoardKey = tuple[str, str]
"""(track, split)."""


def open_submission(path: Path) -> BinaryIO:
    """Return a seekable binary file for `path`. A pipe is read into memory."""
    file = path.open("rb")
    if file.seekable():
        return file
    with file:
        return io.BytesIO(file.read(MAX_UPLOAD_BYTES + 1))


def infer_local_board(
    file: BinaryIO, track: str | None, split: str | None, data_directory: Path | None, fold: int | None = None
) -> LocalBoard:
    """Return the board for `file` among those that match `track`, `split`, `data_directory` and `fold`.

    None matches any value. Raises EasgError if several boards remain.
    """
    boards = find_boards(track, split, data_directory, fold)
    # Without `split` or `data_directory`, a single match may only be the synthetic default.
    if len(boards) == 1 and (split or data_directory):
        return boards[0]

    declared_track, declared_split, id_candidates = inspect_submission(file)
    if split is None and declared_split == HELD_OUT_SPLIT:
        boards = find_boards(track, declared_split, data_directory)
    board_keys = _filter_by_declared_names(list(map(_get_board_key, boards)), declared_track, declared_split)
    candidates = [board for board in boards if _get_board_key(board) in board_keys]
    if closest_boards := _find_closest_boards_by_ids(candidates, id_candidates):
        return _select_compatible_board(closest_boards, file)
    sample_ids = id_candidates[0]
    if not sample_ids or _find_closest_boards_by_ids(find_boards(None, None, data_directory), id_candidates):
        return candidates[0]  # Validation will report the missing ids, or name the matching board.
    splits = ", ".join(dict.fromkeys(split for _, split in board_keys))
    message = f"None of the file's {len(sample_ids):,} ids belongs to a local board (splits: {splits})."
    fix = "If the ids are correct, their data is missing: use --download or --data DIR, or `easg download`."
    raise InvalidSubmissionError([ValidationIssue(message, fix)])


def infer_remote_board(board_keys: list[BoardKey], path: Path) -> BoardKey:
    """Return the item of a server's `board_keys` that the file `path` is for, or raise EasgError.

    Sample ids are compared only for boards whose data is also available locally.
    """
    if not path.is_file():
        raise _build_ambiguous_board_error(board_keys)  # A pipe can be read only once.
    with path.open("rb") as file:
        declared_track, declared_split, id_candidates = inspect_submission(file)
        board_keys = _filter_by_declared_names(board_keys, declared_track, declared_split)
        if len(board_keys) == 1:
            return board_keys[0]
        candidates = [board for board in find_boards(None, None) if _get_board_key(board) in board_keys]
        closest_boards = _find_closest_boards_by_ids(candidates, id_candidates)
        # Require an exact match, because a board without local data could beat a partial one.
        if not closest_boards or _normalize_ids(closest_boards[0].sample_ids) not in map(
            _normalize_ids, id_candidates
        ):
            raise _build_ambiguous_board_error(board_keys)
        return _get_board_key(_select_compatible_board(closest_boards, file))


def iter_all_board_inputs(data_directory: Path | None) -> Iterator[Inputs[Any]]:
    """Yield the inputs of each readable board in `data_directory`, or in the default sources if None."""
    for board in find_boards(None, None, data_directory):
        try:
            yield board.inputs
        except DataError:
            continue  # Another board's corrupt data must not mask the submission's validation errors.


def _select_compatible_board(boards: list[LocalBoard], file: BinaryIO) -> LocalBoard:
    """Return the item of `boards`, which match its ids equally, that `file` is valid for."""
    if len(boards) == 1:
        return boards[0]
    compatible_boards = [board for board in boards if _is_valid_for_board(file, board)]
    if len(compatible_boards) > 1:
        raise _build_ambiguous_board_error(list(map(_get_board_key, compatible_boards)))
    if compatible_boards:
        (board,) = compatible_boards
        print_to_stderr(f"Using {board.track}/{board.split}, the only board that the file is valid for.")
        return board
    # The first registered track requires the fewest fields, so its errors apply to the other tracks too.
    return min(boards, key=lambda board: list(TRACKS).index(board.track))


def _get_board_key(board: LocalBoard) -> BoardKey:
    return board.track, board.split


def _filter_by_declared_names(keys: list[BoardKey], track: str | None, split: str | None) -> list[BoardKey]:
    """Return the `keys` with `track` and `split`. A name without a match is ignored until validation."""
    keys = [key for key in keys if normalize_label(key[0]) == normalize_label(track or "")] or keys
    return [key for key in keys if normalize_label(key[1]) == normalize_label(split or "")] or keys


def _build_ambiguous_board_error(board_keys: list[BoardKey]) -> EasgError:
    tracks, splits = map(set, zip(*board_keys, strict=True))
    options = " and ".join(["--track"] * (len(tracks) > 1) + ["--split"] * (len(splits) > 1))
    board_names = ", ".join(map("/".join, board_keys))
    return EasgError(f"The file matches several boards: {board_names}. Select one with {options}.")


def _find_closest_boards_by_ids(boards: list[LocalBoard], id_candidates: list[list[str]]) -> list[LocalBoard]:
    """Return the `boards` whose ids intersect one of `id_candidates` with the least symmetric difference."""
    id_sets = list(map(_normalize_ids, id_candidates))
    distances = []
    for board in boards:
        board_ids = _normalize_ids(board.sample_ids)
        # Validation uses the id field with the most matches.
        if board_ids & (file_ids := max(id_sets, key=lambda ids: len(ids & board_ids))):
            distances.append((board, len(board_ids ^ file_ids)))
    min_distance = min((distance for _, distance in distances), default=0)
    return [board for board, distance in distances if distance == min_distance]


def _normalize_ids(sample_ids: Iterable[str]) -> set[str]:
    return set(map(normalize_label, sample_ids))


def _is_valid_for_board(file: BinaryIO, board: LocalBoard) -> bool:
    try:
        read_submission(file, board.inputs)
    except InvalidSubmissionError:
        return False
    return True
