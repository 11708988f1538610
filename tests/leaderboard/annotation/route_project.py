"""The annotation project of test_routes.py and of the schema test."""

from pathlib import Path
from tempfile import TemporaryDirectory

from evaluation.video.writing import write_video
from leaderboard.annotation import claims, members, preparation, projects
from leaderboard.workers.jobs import process_queued_jobs
from tests.leaderboard.annotation.conftest import FRAME_RATE, draw_frame_number


def create_route_project(users, narration):
    """Create the project `pilot` for `users`, of whom the first holds a task. Return its URL parameters."""
    with TemporaryDirectory() as name:
        directory = Path(name)
        write_video(directory / "kitchen.mp4", map(draw_frame_number, range(3)), FRAME_RATE)
        (directory / "actions.csv").write_text(f"video,pnr_seconds,narration\nkitchen,0.1,{narration}\n")
        sources = projects.ProjectSources(directory / "actions.csv", directory)
        project = projects.create_project(None, "pilot", sources, should_enqueue=False)
        preparation.prepare_project(project)
        preparation.request_previews(project, project.clips.all())
        process_queued_jobs()
    first_member, *_ = [
        members.add_member(None, project, user.emailaddress_set.get().email)[0] for user in users
    ]
    assignment = claims.claim_task(first_member)
    return {
        "annotation_member": first_member.pk,
        "annotation_task": assignment.pk,
        "annotation_action": assignment.task.action.uid,
        "annotation_clip": assignment.task.clip_id,
    }
