"""Creates projects, and adds videos and actions to them."""

import re
from pathlib import Path

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from evaluation.annotation.proposals import ANNOTATED_DATASET
from leaderboard.accounts.models import User
from leaderboard.annotation import preparation, seeding
from leaderboard.annotation.models import (
    DEFAULT_ANNOTATOR_COUNT,
    DEFAULT_REFERENCE_INTERVAL,
    MAX_PROJECT_NAME_LENGTH,
    STORAGE_DIRECTORY,
    Action,
    Project,
    Video,
)
from leaderboard.annotation.sources import MatchedSources, ProjectSources, match_sources
from leaderboard.annotation.stored_graphs import convert_to_json
from leaderboard.audit import log
from leaderboard.core.exceptions import ConflictError, NotFoundError, ServiceError
from leaderboard.core.files import (
    delete_files_on_commit,
    discard_unreferenced_files,
    store_file,
)
from leaderboard.workers.models import Job

__all__ = [
    "ProjectSources",
    "add_sources",
    "create_project",
    "get_pending_jobs",
    "get_project",
    "get_projects",
]

MAX_ANNOTATOR_COUNT = 9
MAX_REFERENCE_INTERVAL = 1000


def get_projects() -> QuerySet[Project]:
    """Return the projects that are not deleted."""
    return Project.objects.filter(deleted_at=None)


def get_pending_jobs(project: Project) -> QuerySet[Job]:
    """Return the queued and running jobs that prepare or publish `project`."""
    return Job.objects.filter(arguments__project_name=project.name, status__in=Job.PENDING_STATUSES)


def get_project(name: str) -> Project:
    """Return the project `name`. Raises NotFoundError with the list of projects."""
    project = get_projects().filter(name=name).first() if name.isprintable() else None
    if project is None:
        names = ", ".join(get_projects().values_list("name", flat=True)) or "none"
        raise NotFoundError(f"There is no annotation project {name!r}. The projects are: {names}.")
    return project


@discard_unreferenced_files()
def create_project(
    actor: User | None,
    name: str,
    sources: ProjectSources,
    annotator_count: int = DEFAULT_ANNOTATOR_COUNT,
    reference_interval: int = DEFAULT_REFERENCE_INTERVAL,
    *,
    should_enqueue: bool = True,
) -> Project:
    """Create and return the project `name`. Raises ServiceError.

    Without `should_enqueue`, the caller prepares the videos instead of the workers.
    """
    _validate_settings(name, annotator_count, reference_interval)
    matched_sources = match_sources(sources, ())
    stored_names = _store_uploads(matched_sources)
    with transaction.atomic():
        try:
            project = Project.objects.create(
                name=name,
                dataset_name=ANNOTATED_DATASET.name,
                annotator_count=annotator_count,
                reference_interval=reference_interval,
            )
        except IntegrityError:
            raise ConflictError(
                f"The annotation project “{name}” exists already. Choose another name."
            ) from None
        detail = _save_sources(project, matched_sources, stored_names, sources.should_mark)
        if should_enqueue:
            preparation.enqueue_preparation(project, actor)
        log.record_event(actor, "created an annotation project", project, detail)
    return project


@discard_unreferenced_files()
def add_sources(
    actor: User | None, project: Project, sources: ProjectSources, *, should_enqueue: bool = True
) -> None:
    """Add `sources` to `project`, and retry its unfinished videos. Raises ServiceError.

    Repeated actions are ignored. A video replaces one of the same name that is damaged or not stored.
    """
    matched_sources = match_sources(sources, list(project.videos.values_list("uid", flat=True)))
    stored_names = _store_uploads(matched_sources)
    with transaction.atomic():
        project.lock_row()
        detail = _save_sources(project, matched_sources, stored_names, sources.should_mark)
        if should_enqueue:
            preparation.enqueue_preparation(project, actor)
        if matched_sources.videos or matched_sources.seeds:
            log.record_event(actor, "added to an annotation project", project, detail)


def _validate_settings(name: str, annotator_count: int, reference_interval: int) -> None:
    if not re.fullmatch(rf"[-\w]{{1,{MAX_PROJECT_NAME_LENGTH}}}", name, re.ASCII):
        raise ServiceError(
            f"A project's name is up to {MAX_PROJECT_NAME_LENGTH} letters, digits and hyphens, "
            "such as kitchen-2027."
        )
    if not 1 <= annotator_count <= MAX_ANNOTATOR_COUNT:
        raise ServiceError(
            f"The number of annotators per action is {annotator_count}; expected 1 to {MAX_ANNOTATOR_COUNT}."
        )
    if not 2 <= reference_interval <= MAX_REFERENCE_INTERVAL:
        raise ServiceError(
            f"The reference interval is {reference_interval}; expected 2 to {MAX_REFERENCE_INTERVAL}."
        )


def _store_uploads(sources: MatchedSources) -> dict[str, str]:
    """Store the uploaded videos of `sources`, and return their stored names by uid."""
    return {
        uid: store_file(STORAGE_DIRECTORY, source).name
        for uid, source in sources.videos.items()
        if not isinstance(source, Path)
    }


def _save_sources(
    project: Project,
    sources: MatchedSources,
    stored_names: dict[str, str],
    should_mark: bool,
) -> str:
    """Save `sources` in the videos of `project`, and return their description for the audit log."""
    seeding.record_issues(project, sources.issues)
    videos = {video.uid: video for video in project.videos.all()}
    for uid in sources.videos:
        videos.setdefault(uid, Video(project=project, uid=uid, should_mark=should_mark))
    failed_actions = Action.objects.filter(clip__project=project, stage=Action.Stage.FAILED)
    damaged_video_ids = set(failed_actions.values_list("clip__video", flat=True))
    for uid, video in videos.items():
        is_damaged = bool(video.error) or video.pk in damaged_video_ids
        if uid in sources.videos and (is_damaged or not video.file):
            delete_files_on_commit(filter(None, [video.file.name]))
            video.file = stored_names.get(uid, "")
            video.source_path = "" if video.file else str(sources.videos[uid])
        video.pending_seeds += convert_to_json(sources.seeds.get(uid, []))
        video.is_pending |= is_damaged or bool(video.pending_seeds)
        video.save()
    failed_actions.update(stage=Action.Stage.EXTRACT)
    return f"{len(sources.videos):,} videos, {sum(map(len, sources.seeds.values())):,} actions"
