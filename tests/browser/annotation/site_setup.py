"""Functions that run inside the site's process. The tests call them through `easg manage shell`."""

from pathlib import Path

from django.conf import settings
from django.test import Client
from django.utils import timezone

from leaderboard.accounts.tokens import create_token
from leaderboard.annotation import members, preparation, projects
from leaderboard.annotation.comparisons.creation import create_comparison, list_comparable_submissions
from leaderboard.annotation.models import Action, Assignment
from leaderboard.boards.selectors import load_task

MEMBER_COUNT = 4


def create_project(name, directory, has_table=True, annotator_count=1, groundings=None, should_mark=True):
    """Create a project with MEMBER_COUNT members, from `videos/` and `actions.csv` in `directory`."""
    table_path = Path(directory, "actions.csv") if has_table else None
    sources = projects.ProjectSources(table_path, Path(directory, "videos"), should_mark=should_mark)
    project = projects.create_project(None, name, sources, annotator_count, should_enqueue=False)
    preparation.prepare_project(project)
    Action.objects.filter(clip__project=project).update(seed_groundings=groundings or {})
    for index in range(MEMBER_COUNT):
        members.add_member(None, project, f"annotator{index}@example.org")
    return project


def create_comparison_project(name, directory, video_path):
    """Create a project that compares two baselines' summaries on one clip, whose video is `video_path`."""
    entries = list(list_comparable_submissions().filter(board__split="sample"))
    Path(directory, "videos").mkdir(parents=True)
    sample_id = load_task(entries[0].board.edition).inputs.samples[0].id
    Path(video_path).copy(Path(directory, "videos", f"{sample_id}.mp4"))
    project = create_project(name, directory, has_table=False, should_mark=False)
    create_comparison(project, [entries[0], entries[-1]], actor=None)
    preparation.prepare_project(project)


def create_credentials(project):
    """Return the session cookie and an API token of each member of `project`."""
    credentials = []
    for member in project.members.order_by("pk"):
        client = Client()
        client.force_login(member.user)
        cookie = client.cookies[settings.SESSION_COOKIE_NAME]
        token = create_token(member.user, "Test")[1]
        credentials.append({"cookie": {"name": cookie.key, "value": cookie.value}, "token": token})
    return credentials


def expire_leases(project_name):
    """Return the number of leases in the project `project_name`, which expire now."""
    leases = Assignment.objects.filter(task__project__name=project_name, lease_expires_at__isnull=False)
    return leases.update(lease_expires_at=timezone.now())
