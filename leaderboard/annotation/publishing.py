"""Turns a project's finished clips into a hidden split with its frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.storage import default_storage

from evaluation.errors import DataError
from evaluation.video.frame_files import KEY_FRAME_NAMES, FrameLocation
from leaderboard.accounts.models import User
from leaderboard.annotation.exports import encode_clips, take_snapshot
from leaderboard.annotation.models import Project
from leaderboard.audit import log
from leaderboard.boards.models import Board
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.importer import hidden_splits
from leaderboard.importer.hidden_frames import attach_hidden_frames
from leaderboard.workers.jobs import enqueue_job
from leaderboard.workers.models import Job

PUBLICATION_JOB = "publish-annotations"


@dataclass(frozen=True)
class Publication:
    """What `apply_publication` would do now."""

    plan: hidden_splits.HiddenImportPlan
    unfinished_clip_count: int
    """These clips are omitted, because a missing action would falsify the sequence of the others."""
    master_content: bytes
    stored_frame_names: dict[FrameLocation, str]


def plan_publication(project: Project, split: str, track_names: list[str], live_share: float) -> Publication:
    """Return the dry run of `apply_publication`. Raises ServiceError."""
    snapshot = take_snapshot(project)
    actions_by_clip = {
        clip: actions
        for clip, actions in snapshot.actions_by_clip.items()
        if clip not in snapshot.unfinished_clips
    }
    omission = _describe_omission(len(snapshot.unfinished_clips))
    if not actions_by_clip:
        raise ConflictError(f"“{project}” has no finished clip. {omission}")
    master_content = encode_clips(actions_by_clip)
    with _write_master_file(project, master_content) as master_path:
        try:
            plan = hidden_splits.plan_hidden_import(master_path, split, track_names, live_share)
        except DataError as error:
            message = str(error).replace(str(master_path), project.name)
            raise ServiceError(f"{message}\n{omission}" if snapshot.unfinished_clips else message) from None
    stored_frame_names = {
        FrameLocation(clip.uid, number): str(action.get_image(frame_name).name)
        for clip, actions in actions_by_clip.items()
        for action in actions
        for frame_name, number in zip(KEY_FRAME_NAMES, action.frame_numbers, strict=True)
    }
    return Publication(plan, len(snapshot.unfinished_clips), master_content, stored_frame_names)


def describe_publication(publication: Publication) -> list[str]:
    """Return the lines of the dry run `publication`."""
    return [
        *hidden_splits.describe_hidden_plan(publication.plan),
        _describe_omission(publication.unfinished_clip_count),
    ]


def apply_publication(
    actor: User | None,
    project: Project,
    publication: Publication,
    opens_at: datetime | None = None,
    reason: str = "",
) -> list[Board]:
    """Import `publication`, attach its frames, and return its boards. It can be repeated if interrupted.

    `opens_at` applies to the boards without an opening time, once they have their frames.
    `reason` explains the correction of a revealed split.
    """

    def read_frame(frame: FrameLocation) -> bytes:
        with default_storage.open(publication.stored_frame_names[frame]) as file:
            return bytes(file.read())

    hidden_splits.import_hidden_split(publication.plan, actor=actor, reason=reason)
    tasks = publication.plan.hidden_split.tasks
    boards = [get_board(track, task.inputs.split) for track, task in tasks.items()]
    log.record_event(actor, "published an annotation project", project, ", ".join(map(str, boards)))
    with _write_master_file(project, publication.master_content) as master_path:
        for board in filter(_has_frames, boards):
            attach_hidden_frames(actor, board, master_path, read_frame)
    for board in boards:
        configure_board(actor, board, {"opens_at": board.opens_at or opens_at})
    return boards


def enqueue_publication(
    actor: User | None,
    project: Project,
    split: str,
    track_names: list[str],
    live_share: float = 0,
    opens_at: datetime | None = None,
    reason: str = "",
) -> Job:
    """Have a worker make the finished clips of `project` the hidden split `split`, and return its job."""
    arguments = {
        "project_name": project.name,
        "split": split,
        "track_names": track_names,
        "live_share": live_share,
        "opens_at": opens_at and opens_at.isoformat(),
        "reason": reason,
    }
    return enqueue_job(actor, PUBLICATION_JOB, f"Publish {project} as {split}", arguments)


def _describe_omission(clip_count: int) -> str:
    return f"Clips that are unfinished, and so omitted: {clip_count:,}."


def _has_frames(board: Board) -> bool:
    try:
        board.track_spec.locate_frames(load_task(board.edition).inputs.samples[0])
    except DataError:
        return False
    return True


@contextmanager
def _write_master_file(project: Project, content: bytes) -> Iterator[Path]:
    """Yield the path of a private file with `content`, named after `project`."""
    with TemporaryDirectory() as directory:
        path = Path(directory, f"{project.name}.json")
        path.write_bytes(content)
        yield path
