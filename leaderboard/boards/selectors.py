"""Queries boards and loads their stored datasets and tasks."""

from functools import lru_cache
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from evaluation.datasets import DATASETS
from evaluation.datasets.base import AnyDataset, AnyDatasetSpec
from evaluation.serialization import decode_dataset, decode_task
from evaluation.task import Task
from evaluation.tracks import TRACKS, get_dataset_tracks
from leaderboard.boards.models import Board, DatasetVersion, Edition
from leaderboard.core.exceptions import NotFoundError


def get_all_boards() -> QuerySet[Board]:
    """Return all boards, joined with their current edition and its dataset version."""
    return Board.objects.select_related("current__dataset")


def get_unarchived_boards() -> list[Board]:
    """Return the unarchived boards in the order of TRACKS."""
    track_names = list(TRACKS)
    return sorted(get_all_boards().filter(archived=False), key=lambda board: track_names.index(board.track))


def get_board(track: str, split: str) -> Board:
    """Return the board of `track` and `split`, or raise NotFoundError with the list of boards."""
    board = (
        get_all_boards().filter(track=track, split=split).first() if f"{track}{split}".isprintable() else None
    )
    if board is None:
        board_names = ", ".join(map(str, get_unarchived_boards()))
        raise NotFoundError(f"There is no board {track}/{split}. The boards are: {board_names}.")
    return board


def get_dataset_boards(spec: AnyDatasetSpec) -> QuerySet[Board]:
    """Return the boards of the dataset `spec`, including hidden and archived ones."""
    return get_all_boards().filter(track__in=[track.name for track in get_dataset_tracks(spec)])


def get_public_dataset_version(spec: AnyDatasetSpec) -> DatasetVersion | None:
    """Return the real data of the dataset `spec` if it was imported, else its sample, else None."""
    board = get_dataset_boards(spec).exclude(kind=DatasetVersion.Kind.HIDDEN).last()
    return board.edition.dataset if board else None


def load_dataset(version: DatasetVersion) -> AnyDataset:
    """Return the decoded dataset of the public `version`, cached per process."""
    return _load_dataset_file(version.file.name, version.dataset_name)


def load_task(edition: Edition) -> Task[Any, Any]:
    """Return the decoded task of `edition`, cached per process."""
    return _load_task_file(edition.task_file.name)


# A stored file never changes and its name is never reused.
@lru_cache(maxsize=4)
def _load_dataset_file(file_name: str, dataset_name: str) -> AnyDataset:
    with default_storage.open(file_name) as file:
        dataset: AnyDataset = decode_dataset(file.read(), DATASETS[dataset_name])
    return dataset


@lru_cache(maxsize=32)
def _load_task_file(file_name: str) -> Task[Any, Any]:
    with default_storage.open(file_name) as file:
        return decode_task(file.read())
