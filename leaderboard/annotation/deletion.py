"""Deletes a project, except for what keeps its annotators off the boards of its splits."""

from itertools import chain

from django.db import transaction
from django.db.models import FileField, Model, QuerySet
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.annotation.models import Action, Project
from leaderboard.annotation.projects import get_pending_jobs
from leaderboard.audit import log
from leaderboard.core.exceptions import ConflictError
from leaderboard.core.files import schedule_file_deletion
from leaderboard.core.preconditions import Precondition, require_nothing


@transaction.atomic
def delete_project(
    actor: User | None, project: Project, precondition: Precondition = require_nothing
) -> None:
    """Delete the videos, actions, results and comparisons of `project`, and release its name.

    Its row, its annotators and its graph uids remain, because an export can become a split later.
    The cleanup deletes the stored files. Raises ConflictError while the project has a pending job.
    """
    project.lock_row()
    precondition()
    if job := get_pending_jobs(project).first():
        raise ConflictError(f"The job “{job}” is {job.status}. Cancel it, or wait until it ends.")
    actions = Action.objects.filter(clip__project=project)
    graph_uids = list(map(str, actions.values_list("uid", flat=True)))
    detail = f"{project.videos.count():,} videos, {len(graph_uids):,} actions"
    log.record_event(actor, "deleted an annotation project", project, detail)
    schedule_file_deletion(
        [*_list_files(actions), *_list_files(project.clips.all()), *_list_files(project.videos.all())]
    )
    for rows in (project.comparisons, project.tasks, project.videos, project.import_issues):
        rows.all().delete()
    now = timezone.now()
    project.members.filter(first_claimed_at=None).delete()
    project.members.filter(removed_at=None).update(removed_at=now)
    # No valid name has a colon.
    Project.objects.filter(pk=project.pk).update(
        name=f"deleted:{project.pk}", deleted_at=now, deleted_graph_uids=graph_uids
    )


def _list_files[ModelT: Model](rows: QuerySet[ModelT]) -> list[str]:
    field_names = [field.name for field in rows.model._meta.fields if isinstance(field, FileField)]
    return list(chain.from_iterable(rows.values_list(*field_names)))
