"""Imports hidden splits and stores the key that maps their sample ids to source clips."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec
from django.core.validators import slug_re
from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from evaluation.datasets.base import AnyDataset, AnyDatasetSpec
from evaluation.hidden.key import HiddenKeyRow
from evaluation.hidden.splits import HiddenSplit, build_hidden_split
from evaluation.reports.escaping import format_spreadsheet_csv
from evaluation.serialization import encode_task
from evaluation.tracks import TRACKS
from leaderboard.accounts.models import User
from leaderboard.audit import log
from leaderboard.boards.models import Board, DatasetVersion
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import (
    get_dataset_boards,
    get_public_dataset_version,
    load_dataset,
)
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.core.files import discard_unreferenced_files, store_bytes
from leaderboard.importer import editions, hidden_corrections

MAX_SPLIT_NAME_LENGTH = 40


@dataclass(frozen=True)
class HiddenImportPlan:
    """The input of `import_hidden_split`. Building it has no side effects."""

    dataset_spec: AnyDatasetSpec
    hidden_split: HiddenSplit
    hmac_secret: str
    public_dataset: AnyDataset


def plan_hidden_import(
    master_path: Path, split: str, track_names: list[str], live_share: float
) -> HiddenImportPlan:
    """Return the plan for importing the file `master_path` as `split` of `track_names`.

    `live_share` is the fraction of clips in the live part. An existing split retains its HMAC secret, so
    corrected labels retain their sample ids. A board with entries also retains its inputs.
    Raises ServiceError or DataError.
    """
    spec = TRACKS[track_names[0]].dataset
    version = get_public_dataset_version(spec)
    if version is None:
        raise ConflictError("A hidden split uses train's vocabulary. Import the public data first.")
    if not slug_re.match(split) or len(split) > MAX_SPLIT_NAME_LENGTH:
        raise ServiceError(
            f"A split's name is up to {MAX_SPLIT_NAME_LENGTH} letters, digits and hyphens, such as test-2027."
        )
    existing_boards = get_dataset_boards(spec).filter(split=split, kind=DatasetVersion.Kind.HIDDEN)
    if existing_boards.filter(archived=True).exists():
        raise ConflictError(f"The split “{split}” is archived. Choose another name.")
    existing_board = existing_boards.first()
    # Derived from SECRET_KEY, so that a dry run partitions the videos exactly as the import will.
    new_secret = salted_hmac("boards.hidden", split, algorithm="sha256").hexdigest()
    secret = existing_board.edition.dataset.secret if existing_board else new_secret
    public_dataset = load_dataset(version)
    reserved_video_uids = {row.video_uid for row in load_key_rows(Board.objects.exclude(split=split))}
    hidden_split = build_hidden_split(
        master_path,
        split,
        track_names,
        public_dataset,
        bytes.fromhex(secret),
        live_share,
        reserved_video_uids=reserved_video_uids,
        previous_key_rows=load_key_rows(existing_boards),
    )
    for board in existing_boards.filter(track__in=track_names):
        hidden_split = hidden_corrections.preserve_published_inputs(
            hidden_split, board, _load_version_key_rows(board.edition.dataset)
        )
    return HiddenImportPlan(spec, hidden_split, secret, public_dataset)


def describe_hidden_plan(plan: HiddenImportPlan) -> list[str]:
    """Return the lines of a dry run: the size of each part, and what is skipped and why."""
    lines, split = [], plan.hidden_split
    for track, task in split.tasks.items():
        lines.append(f"{track}/{task.inputs.split}: {len(split.video_uids_by_track[track])} videos")
        lines += [
            f"  {part}: {len(labels.sample_indices):,} samples in {len(set(labels.clip_ids))} clips"
            for part, labels in task.labels.items()
        ]
        scored_count = sum(len(labels.sample_indices) for labels in task.labels.values())
        if unscored_count := len(task.inputs.samples) - scored_count:
            lines.append(f"  not scored: {unscored_count:,} published samples, removed or with new inputs")
    lines += [f"Skipped, {reason}: {count:,}" for reason, count in split.skip_reason_counts.items()]
    lines += [
        f"Outside train's vocabulary: {label!r} ({count:,})"
        for label, count in split.unknown_label_counts.items()
    ]
    if plan.public_dataset.is_synthetic:
        lines.append("This site has only the sample, so this is a rehearsal. The real data will archive it.")
    return lines


def describe_hidden_import(boards: list[Board]) -> list[str]:
    """Return the lines that report `boards`, the result of `import_hidden_split`."""
    if not boards:
        return ["This split is imported already. Nothing changed."]
    lines = [f"Imported: {', '.join(f'{board} is {board.get_state()}' for board in boards)}."]
    if not all(board.opens_at for board in boards):
        lines.append("To open it, add it to a challenge, or give it an opening time.")
    return lines


@discard_unreferenced_files()
def import_hidden_split(
    plan: HiddenImportPlan, opens_at: datetime | None = None, *, actor: User | None = None, reason: str = ""
) -> list[Board]:
    """Apply `plan` for `actor` and return the changed boards.

    `opens_at` applies only to boards without an opening time. `reason` is public if a board is revealed.
    """
    tasks = list(plan.hidden_split.tasks.values())
    checksum = hashlib.sha256(b"".join(map(encode_task, tasks))).hexdigest()
    if len(editions.get_up_to_date_boards(checksum)) == len(tasks):
        return []
    prepared_editions = editions.prepare_editions(tasks, plan.public_dataset)
    key_file_name = store_bytes("datasets", msgspec.json.encode(plan.hidden_split.key_rows))
    with transaction.atomic():
        version, _ = DatasetVersion.objects.get_or_create(
            checksum=checksum,
            defaults={
                "dataset_name": plan.dataset_spec.name,
                "kind": DatasetVersion.Kind.HIDDEN,
                "file": key_file_name,
                "secret": plan.hmac_secret,
            },
        )
        previous_editions = {board.pk: board.edition for board in get_dataset_boards(plan.dataset_spec)}
        boards = [
            editions.install_edition(version, prepared_edition, reason)
            for prepared_edition in prepared_editions
        ]
        for board in boards:
            if board.pk in previous_editions:
                hidden_corrections.require_unchanged_inputs(board, previous_editions[board.pk])
            configure_board(actor, board, {"opens_at": board.opens_at or opens_at})
        detail = log.format_changes(
            {str(board): previous_editions[board.pk] for board in boards if board.pk in previous_editions},
            {str(board): board.edition for board in boards},
        )
        log.record_event(actor, "imported a hidden split", version, f"{detail}\n{reason}".strip())
    return boards


def load_key_rows(boards: QuerySet[Board]) -> list[HiddenKeyRow]:
    """Return the key rows of all current and previous hidden dataset versions of `boards`."""
    versions = DatasetVersion.objects.filter(kind=DatasetVersion.Kind.HIDDEN, editions__board__in=boards)
    return [row for version in versions.distinct() for row in _load_version_key_rows(version)]


def load_board_key_rows(board: Board) -> list[HiddenKeyRow]:
    """Return the key rows of the current edition of the hidden `board`."""
    return [row for row in _load_version_key_rows(board.edition.dataset) if row.track == board.track]


def export_key_csv(board: Board) -> str:
    """Return CSV that maps each sample id of the hidden `board` to its source video, clip and graphs."""
    if not board.hidden:
        raise ConflictError(f"{board} is a public split, whose inputs name their sources.")
    rows = [
        [row.id, row.part, row.video_uid, row.clip_uid, " ".join(row.graph_uids), row.observe_until_frame]
        for row in load_board_key_rows(board)
    ]
    return format_spreadsheet_csv(
        [["id", "part", "video_uid", "clip_uid", "graph_uids", "observe_until_frame"], *rows]
    )


def _load_version_key_rows(version: DatasetVersion) -> list[HiddenKeyRow]:
    with version.file.open() as file:
        return msgspec.json.decode(file.read(), type=list[HiddenKeyRow])
