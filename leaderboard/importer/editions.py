"""Creates editions from tasks. Files are prepared first, so that the installing transaction is short."""

import copy
from dataclasses import dataclass
from typing import Any

import msgspec

from evaluation.datasets.base import AnyDataset
from evaluation.serialization import encode_task
from evaluation.task import Task
from evaluation.tracks import TRACKS
from leaderboard.boards.downloads import build_task_downloads, build_train_download
from leaderboard.boards.models import (
    DEFAULT_HIDDEN_DAILY_LIMIT,
    DEFAULT_PUBLIC_DAILY_LIMIT,
    Board,
    DatasetVersion,
    Download,
)
from leaderboard.boards.selectors import get_all_boards
from leaderboard.core.files import schedule_file_deletion, store_bytes
from leaderboard.importer import baseline_submissions
from leaderboard.submissions import rescoring
from leaderboard.submissions.models import Submission


@dataclass(frozen=True)
class PreparedEdition:
    """A task's stored files and the unsaved rows that reference them."""

    task: Task[Any, Any]
    task_file_name: str
    downloads: list[Download]
    baseline_submissions: list[Submission]


def get_up_to_date_boards(checksum: str) -> list[Board]:
    """Return the boards that serve the dataset version `checksum` under their track's protocol version."""
    boards = get_all_boards().filter(current__dataset__checksum=checksum)
    return [board for board in boards if board.has_current_protocol]


def prepare_editions(tasks: list[Task[Any, Any]], public_dataset: AnyDataset) -> list[PreparedEdition]:
    """Store the files and run the baselines of `tasks` with `public_dataset`. Return one result per task."""
    train_download = build_train_download(public_dataset)
    return [
        PreparedEdition(
            task,
            store_bytes("datasets", encode_task(task)),
            [*build_task_downloads(task), copy.copy(train_download)],
            baseline_submissions.build_baseline_submissions(public_dataset, task.inputs),
        )
        for task in tasks
    ]


def install_edition(version: DatasetVersion, prepared_edition: PreparedEdition, reason: str = "") -> Board:
    """Make `prepared_edition` of `version` its board's current edition, and return the board.

    This queues the board's submissions for rescoring. It must run in a transaction.
    If the board is revealed, its challenge's page shows `reason`.
    """
    inputs = prepared_edition.task.inputs
    daily_limit = DEFAULT_HIDDEN_DAILY_LIMIT if prepared_edition.task.hidden else DEFAULT_PUBLIC_DAILY_LIMIT
    ranking_metric = TRACKS[inputs.track].hidden_ranking_metric if prepared_edition.task.hidden else None
    board, _ = Board.objects.get_or_create(
        track=inputs.track,
        split=inputs.split,
        defaults={"kind": version.kind, "daily_limit": daily_limit, "ranking_metric": ranking_metric or ""},
    )
    # Lock submissions before their board, as editing and scoring do, to prevent a deadlock.
    board.lock_submissions()
    board.lock_and_bump_revision()
    board.current, created = board.editions.get_or_create(
        dataset=version,
        protocol_version=board.track_spec.protocol_version,
        defaults={
            "task_file": prepared_edition.task_file_name,
            "statistics_version": board.track_spec.statistics_version,
            "class_support": _compute_class_support(prepared_edition.task),
            "annotation_file": next(iter(prepared_edition.task.labels.values())).annotation_file,
            "sample_count": len(inputs.samples),
            "parts": sorted(prepared_edition.task.labels),
        },
    )
    board.save(update_fields=["current"])
    if created:
        for download in prepared_edition.downloads:
            download.edition = board.edition
        Download.objects.bulk_create(prepared_edition.downloads)
    else:
        update_edition_files(
            board, prepared_edition.task, prepared_edition.task_file_name, prepared_edition.downloads
        )
    baseline_submissions.withdraw_baseline_submissions(board)
    rescoring.reset_board_for_edition(board, reason)
    baseline_submissions.enqueue_baseline_submissions(board, prepared_edition.baseline_submissions)
    return board


def update_edition_files(
    board: Board, task: Task[Any, Any], task_file_name: str, downloads: list[Download]
) -> None:
    """Give the edition of the locked `board` new files if it predates its track's `statistics_version`.

    `task_file_name`, which stores `task`, replaces its task file. Each of the unsaved `downloads` replaces
    that of its kind.
    """
    edition, statistics_version = board.edition, board.track_spec.statistics_version
    if edition.statistics_version >= statistics_version:
        return
    replaced_downloads = edition.downloads.filter(kind__in=[download.kind for download in downloads])
    replaced_names = {edition.task_file.name, *replaced_downloads.values_list("file", flat=True)}
    schedule_file_deletion(replaced_names - {task_file_name})
    edition.task_file, edition.statistics_version = task_file_name, statistics_version
    edition.class_support = _compute_class_support(task)
    edition.save(update_fields=["task_file", "class_support", "statistics_version"])
    for download in downloads:
        edition.downloads.update_or_create(
            kind=download.kind,
            defaults={name: getattr(download, name) for name in ("name", "file", "sha256", "size")},
        )


def _compute_class_support(task: Task[Any, Any]) -> Any:
    """Return JSON-compatible ClassSupport objects. They describe the labels, so a hidden task has none."""
    if task.hidden:
        return []
    track = TRACKS[task.inputs.track]
    return msgspec.to_builtins(track.compute_class_support(task.inputs, task.labels["live"]))
