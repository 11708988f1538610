"""Reads a project's videos: creates their clips and actions, and extracts the media that tasks show.

Each step checks its row under the project's lock, so preparation can be interrupted, repeated or concurrent.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.db.models import Max, Min, QuerySet

from evaluation.video.container import VideoError
from evaluation.video.probing import VideoInfo, probe_video
from leaderboard.accounts.models import User
from leaderboard.annotation import media, pipeline, seeding
from leaderboard.annotation.models import STORAGE_DIRECTORY, Action, Clip, Project, Video
from leaderboard.annotation.proposals import get_proposal_model
from leaderboard.core.files import discard_unreferenced_files, store_bytes, store_file
from leaderboard.workers.jobs import enqueue_job

PREPARATION_JOB = "prepare-annotation-videos"

type ProgressCallback = Callable[[int, int], None]
"""Takes the number of finished items and their total."""


def enqueue_preparation(project: Project, actor: User | None = None) -> None:
    """Have a worker prepare the pending videos of `project`. The caller holds the project's lock."""
    if project.videos.filter(is_pending=True).exists():
        enqueue_job(
            actor, PREPARATION_JOB, f"Extract the frames of {project}", {"project_name": project.name}
        )


def request_previews(project: Project, clips: Iterable[Clip]) -> None:
    """Have the workers render the preview of each of `clips` that has none."""
    with transaction.atomic():
        project.lock_row()
        new_clips = project.clips.filter(pk__in=[clip.pk for clip in clips], preview="")
        new_clips.update(is_preview_requested=True)
        project.videos.filter(pk__in=new_clips.values("video")).update(is_pending=True)
        enqueue_preparation(project)


def prepare_project(project: Project) -> None:
    """Prepare the pending videos of `project` in this thread, instead of waiting for a worker."""
    for video in list_pending_videos(project):
        prepare_video(video)


@transaction.atomic
def list_pending_videos(project: Project) -> list[Video]:
    """Return the videos of `project` that await preparation."""
    project.lock_row()  # Waits for a transaction that relies on this job, which it saw queued.
    return list(project.videos.filter(is_pending=True).order_by("pk"))


def list_issue_messages(project: Project, old_issue_count: int = 0) -> list[str]:
    """Return a line for each issue of `project` after the first `old_issue_count`, and each failed video."""
    return [f"Problem: {issue}" for issue in project.import_issues.all()[old_issue_count:]] + [
        f"Problem: {video.error} Actions that await it: {len(video.pending_seeds):,}."
        for video in project.videos.exclude(error="").order_by("uid")
    ]


@discard_unreferenced_files()
def prepare_video(video: Video, report_progress: ProgressCallback = lambda *_: None) -> None:
    """Do the pending work of `video`, on all cores. Damage is recorded, not raised."""
    video.refresh_from_db()
    source, error_message = (video.file.name, video.source_path), ""
    try:
        with _open_source(video) as path:
            info = probe_video(path)
            _create_rows(video, info)
            _extract_action_media(video, info, report_progress)
            _render_previews(video, info)
    except VideoError as error:
        error_message = f"{video} {error.reason}."
    with _lock_video(video):
        # Work that arrived meanwhile has its own job.
        if error_message and source != (video.file.name, video.source_path) and video.is_pending:
            return
        video.error = error_message
        video.is_pending = not error_message and _has_pending_work(video)
        video.save(update_fields=["error", "is_pending"])


@contextmanager
def _lock_video(video: Video) -> Iterator[None]:
    """Run the block in a transaction, with the project locked and `video` reloaded."""
    with transaction.atomic():
        video.project.lock_row()
        video.refresh_from_db()
        yield


@contextmanager
def _open_source(video: Video) -> Iterator[Path]:
    if not video.file:
        yield Path(video.source_path)
        return
    with media.create_local_copy(str(video.file.name)) as local_copy:
        yield Path(local_copy.name)


def _create_rows(video: Video, info: VideoInfo) -> None:
    model, stored_name = get_proposal_model(), video.file.name
    if video.should_mark and not (stored_name or video.pending_seeds or video.clips.exists()):
        # The marked frames are extracted days later, possibly by a worker on another machine.
        with info.path.open("rb") as file:
            stored_name = store_file(STORAGE_DIRECTORY, File(file)).name
    with _lock_video(video):
        if info.is_truncated and not video.width:
            message = f"{video} is truncated. Its first {info.duration_seconds:.1f} s are used."
            seeding.record_issues(video.project, [message])
        if video.pending_seeds:
            seeding.create_seeded_actions(video, info, model)
        elif not video.width:
            seeding.create_unseeded_clips(video, info)
        video.width, video.height, video.frames_per_second = info.width, info.height, info.frame_rate
        video.pending_seeds, video.file = [], video.file.name or stored_name
        video.save()


def _extract_action_media(video: Video, info: VideoInfo, report_progress: ProgressCallback) -> None:
    def render_media(action: Action) -> dict[str, bytes] | VideoError:
        try:
            return media.render_action_media(info, action)
        except VideoError as error:
            return error

    actions = list(_get_pending_actions(video).select_related("clip__project"))
    thread_count = os.process_cpu_count() or 1  # FFmpeg and Pillow release the GIL.
    with ThreadPoolExecutor(thread_count) as executor:
        outcomes = executor.map(render_media, actions, buffersize=thread_count)
        for finished_count, (action, outcome) in enumerate(zip(actions, outcomes, strict=True), 1):
            _store_action_media(video, action, outcome)
            report_progress(finished_count, len(actions))


def _store_action_media(video: Video, action: Action, outcome: dict[str, bytes] | VideoError) -> None:
    contents = {} if isinstance(outcome, VideoError) else outcome
    names = {field: store_bytes(STORAGE_DIRECTORY, content) for field, content in contents.items()}
    with transaction.atomic():
        action.clip.project.lock_row()
        pending_action = _get_pending_actions(video).filter(pk=action.pk)
        if not isinstance(outcome, VideoError):
            if pending_action.update(**names):
                pipeline.start_annotation(action)
        elif pending_action.update(stage=Action.Stage.FAILED):
            message = f"The action at frame {action.pnr}: {video} {outcome.reason}."
            seeding.record_issues(video.project, [message])
            pipeline.update_link_task(action.clip)


def _render_previews(video: Video, info: VideoInfo) -> None:
    """Raises the first VideoError after the other clips are rendered."""
    errors = []
    for clip in _get_pending_clips(video):
        frame_numbers = _get_clip_frames(clip, info)
        try:
            name = store_bytes(STORAGE_DIRECTORY, media.render_preview(info, frame_numbers))
        except VideoError as error:
            errors.append(error)
            continue
        _get_pending_clips(video).filter(pk=clip.pk).update(
            preview=name, first_frame=frame_numbers.start, frame_count=len(frame_numbers)
        )
    if errors:
        raise errors[0]


def _get_clip_frames(clip: Clip, info: VideoInfo) -> range:
    """A clip from a table spans its whole video or, if the video has several, its own actions."""
    if clip.frame_count:
        return range(clip.first_frame, clip.first_frame + clip.frame_count)
    span = clip.actions.aggregate(first=Min("pre"), last=Max("post"))
    if span["first"] is None or clip.video.clips.count() == 1:
        return range(info.frame_count)
    return range(span["first"], span["last"] + 1)


def _has_pending_work(video: Video) -> bool:
    return (
        bool(video.pending_seeds)
        or _get_pending_actions(video).exists()
        or _get_pending_clips(video).exists()
    )


def _get_pending_actions(video: Video) -> QuerySet[Action]:
    return Action.objects.filter(clip__video=video, stage=Action.Stage.EXTRACT)


def _get_pending_clips(video: Video) -> QuerySet[Clip]:
    return video.clips.filter(is_preview_requested=True, preview="")
