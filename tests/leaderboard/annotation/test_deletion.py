import pytest
from django.core.files.storage import default_storage

from leaderboard.accounts import teams
from leaderboard.annotation import members, projects
from leaderboard.annotation.deletion import delete_project
from leaderboard.annotation.eligibility import _find_version_projects
from leaderboard.annotation.models import Action, Assignment, Clip, Task, Video
from leaderboard.audit.models import Event
from leaderboard.boards.selectors import get_board
from leaderboard.core.exceptions import ConflictError, NotFoundError
from leaderboard.core.files import get_referenced_files
from leaderboard.submissions.eligibility import get_ineligible_teams
from leaderboard.workers.cleanup import delete_released_files
from leaderboard.workers.jobs import process_queued_jobs
from tests.leaderboard.annotation import test_publishing
from tests.leaderboard.annotation.test_publishing import SPLIT_ARGUMENTS

annotator, finished_project = test_publishing.annotator, test_publishing.finished_project


def test_deletion_removes_only_its_rows_and_files_and_releases_the_name(
    create_project, add_annotators, organiser
):
    models = (Video, Clip, Action, Task, Assignment)
    create_project(name="other")
    other_files, other_counts = get_referenced_files(models), [model.objects.count() for model in models]
    project = create_project(0)
    member, _ = add_annotators(project, 2)
    action = {"pre": 1, "pnr": 2, "post": 3, "narration": "C takes a bowl"}
    member.complete_task("mark", {"summary": "C cooks.", "actions": [action]})
    with pytest.raises(ConflictError, match="Extract the frames of pilot” is queued"):
        delete_project(organiser, project)
    process_queued_jobs()
    task, all_files = member.claim(), get_referenced_files(models)
    assert len(all_files - other_files) == 6

    delete_project(organiser, project)
    delete_released_files()
    assert set(filter(default_storage.exists, all_files)) == other_files
    assert [model.objects.count() for model in models] == other_counts
    event = Event.objects.get(action="deleted an annotation project")
    assert (event.actor, event.target) == (organiser.email, "pilot")
    assert list(project.members.all()) == [member.member]
    assert [row.name for row in projects.get_projects()] == ["other"]
    with pytest.raises(NotFoundError, match="was deleted"):
        members.add_member(None, project, "late@example.org")
    create_project()
    assert member.send(f"tasks/{task['id']}/", method="get").status_code == 404


@pytest.mark.parametrize("is_published_first", [True, False])
def test_annotators_stay_excluded_after_deletion(
    finished_project, annotator, run_management_command, tmp_path, is_published_first
):
    process_queued_jobs()
    run_management_command("export_annotations", "pilot", "--out", tmp_path / "master.json")
    if is_published_first:
        run_management_command("publish_annotations", "pilot", *SPLIT_ARGUMENTS)
    delete_project(None, finished_project)
    delete_released_files()
    if not is_published_first:
        run_management_command("import_hidden", tmp_path / "master.json", *SPLIT_ARGUMENTS)
    _find_version_projects.cache_clear()
    board = get_board("edge-cls", "test")
    assert set(get_ineligible_teams(board)) == {teams.get_user_team(annotator).pk}
    assert [default_storage.exists(row.file.name) for row in board.attachments.all()] == [
        True
    ] * is_published_first
