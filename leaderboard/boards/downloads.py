"""Builds a board's downloadable files and controls access to them."""

import gzip
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.urls import reverse

from evaluation.datasets.base import AnyDataset
from evaluation.formats.base import SubmissionFile
from evaluation.serialization import encode_inputs, encode_labels, encode_train_dataset, encode_vocabulary
from evaluation.task import Task
from evaluation.tracks import TRACKS
from leaderboard.accounts.licence import require_licence
from leaderboard.accounts.models import User
from leaderboard.audit import log
from leaderboard.boards.models import Attachment, Board, Download
from leaderboard.boards.rules import format_local_time
from leaderboard.core.exceptions import PermissionDeniedError, ServiceError
from leaderboard.core.files import store_bytes, store_file

DOWNLOAD_KIND_DESCRIPTIONS = {
    "inputs": "What the track gives, and nothing more.",
    "vocabulary": "The classes, in column order.",
    "labels": "The answers of a public split.",
    "train": "The annotations of the train split.",
    "example": "A valid submission that uses no label.",
}


@dataclass(frozen=True)
class DownloadLink:
    name: str
    url: str
    sha256: str
    size_bytes: int


def list_download_links(board: Board) -> list[DownloadLink]:
    """Return links to the downloads of the current edition of `board`, then to its attachments."""
    url_arguments = [board.track, board.split]
    return [
        DownloadLink(file.name, reverse(f"api:{file.kind}", args=url_arguments), file.sha256, file.size)
        for file in board.edition.downloads.all()
    ] + [
        DownloadLink(
            file.name, reverse("api:attachment", args=[*url_arguments, file.name]), file.sha256, file.size
        )
        for file in board.attachments.all()
    ]


def require_download_access(user: User | AnonymousUser, board: Board) -> None:
    """Raise a ServiceError unless `user` may download the files of `board`."""
    if board.is_synthetic:
        return
    require_licence(user, board.dataset_spec)
    if board.hidden and not board.has_opened() and not user.is_staff:
        opening_time_suffix = f", at {format_local_time(board.opens_at)}" if board.opens_at else ""
        raise PermissionDeniedError(f"The files of {board} are published when it opens{opening_time_suffix}.")


def load_example_file(board: Board) -> SubmissionFile:
    """Return the decompressed example submission of the current edition of `board`."""
    download = board.edition.downloads.get(kind="example")
    with download.file.open() as file:
        return SubmissionFile(download.name, gzip.decompress(file.read()))


def build_train_download(dataset: AnyDataset) -> Download:
    """Store the train split of `dataset` and return its unsaved Download."""
    return _build_download("train", "train.json", encode_train_dataset(dataset.select_split("train")))


def build_task_downloads(task: Task[Any, Any]) -> list[Download]:
    """Store the public files of `task` and return their unsaved Downloads.

    A hidden task has no labels file.
    """
    example_file = TRACKS[task.inputs.track].submission_format.build_example_file(task.inputs)
    return [
        _build_download("inputs", "inputs.json", encode_inputs(task.inputs)),
        _build_download("vocabulary", "vocabulary.json", encode_vocabulary(task.inputs.vocabulary)),
        *([] if task.hidden else [_build_download("labels", "labels.json", encode_labels(task))]),
        _build_download(
            "example", f"example{''.join(Path(example_file.name).suffixes)}", example_file.content
        ),
    ]


def attach_file(actor: User | None, board: Board, name: str, file: File[bytes]) -> Attachment:
    """Store `file` as the attachment `name` of `board`, replacing any with that name, and return it."""
    try:
        validate_attachment_name(name)
    except ValidationError as error:
        raise ServiceError(error.messages[0]) from error
    stored_file = store_file("attachments", file)
    with transaction.atomic():
        board.lock_and_bump_revision()
        old_values = dict(board.attachments.filter(name=name).values("sha256").first() or ())
        attachment, _ = board.attachments.update_or_create(
            name=name,
            defaults={"file": stored_file.name, "sha256": stored_file.sha256, "size": stored_file.size_bytes},
        )
        if detail := log.format_changes(old_values, {"sha256": attachment.sha256}):
            log.record_event(actor, "attached a file", board, f"{name}, {detail}")
    return attachment


def validate_attachment_name(name: str) -> None:
    """Raise ValidationError if `name` is not a safe file name or collides with a download kind."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise ValidationError(f"“{name}” cannot name a download. Use letters, digits, dots and hyphens.")
    if name.partition(".")[0].lower() in DOWNLOAD_KIND_DESCRIPTIONS:
        raise ValidationError(f"“{name}” could replace one of the board's own files. Choose another name.")


def _build_download(kind: str, name: str, content: bytes) -> Download:
    stored_name = store_bytes("datasets", gzip.compress(content, 6, mtime=0))
    return Download(
        kind=kind, name=name, file=stored_name, sha256=hashlib.sha256(content).hexdigest(), size=len(content)
    )
