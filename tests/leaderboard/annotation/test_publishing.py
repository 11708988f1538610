import zipfile
from datetime import UTC, datetime

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError

from evaluation.datasets.ego4d_easg.master_file import read_master_file
from leaderboard.accounts import deletion, licence, teams, users
from leaderboard.annotation import assignments, claims, members, preparation, projects, publishing
from leaderboard.annotation.models import Project
from leaderboard.audit.models import Event
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.core.exceptions import PermissionDeniedError
from leaderboard.operations import backups
from leaderboard.submissions.eligibility import get_ineligible_teams
from leaderboard.submissions.uploads import create_submission
from leaderboard.workers.jobs import process_queued_jobs
from tests.leaderboard.annotation.conftest import build_graph_body, list_actions, read_frame_number

CLIP_COUNT = 20
SPLIT_ARGUMENTS = ("--split", "test", "--track", "edge-cls", "--opens-at", "2020-01-01T00:00")


@pytest.fixture
def annotator(create_user):
    return create_user("Annotators")


@pytest.fixture
def finished_project(site, annotator, video_directory, write_table):
    """CLIP_COUNT finished clips of one action, which `annotator` annotated, and one unfinished clip."""
    rows = [f"kitchen,{1 + index / 5:.1f},C takes a bowl,clip-{index}" for index in range(CLIP_COUNT + 1)]
    table = write_table(*rows, header="video,pnr_seconds,narration,clip")
    project = projects.create_project(None, "pilot", projects.ProjectSources(table, video_directory), 1)
    preparation.prepare_project(project)
    member, _ = members.add_member(None, project, annotator.email)
    for _ in range(CLIP_COUNT):
        assignments.submit_result(member, claims.claim_task(member).pk, build_graph_body())
    return project


def upload_example(user, board):
    with board.edition.downloads.get(kind="example").file.open() as file:
        return create_submission(user, board, file, {"method": "Example"})


def test_publishing_attaches_frames_and_keeps_annotators_teams_out(
    finished_project, annotator, organiser, create_user, run_management_command
):
    output = run_management_command("publish_annotations", "pilot", *SPLIT_ARGUMENTS, "--dry-run")
    assert "final: 20 samples in 20 clips" in output
    assert "unfinished, and so omitted: 1" in output
    assert not Board.objects.filter(split="test").exists()

    opens_at = datetime(2019, 1, 1, tzinfo=UTC)
    publishing.enqueue_publication(organiser, finished_project, "test", ["edge-cls"], 0, opens_at)
    process_queued_jobs()
    assert Event.objects.get(action="published an annotation project").actor == organiser.email
    assert "edge-cls/test is open" in run_management_command("publish_annotations", "pilot", *SPLIT_ARGUMENTS)
    board = get_board("edge-cls", "test")
    assert board.opens_at == opens_at
    with board.attachments.get().file.open() as file, zipfile.ZipFile(file) as archive:
        pnr_names = [f"{sample.id}_000_pnr.jpg" for sample in load_task(board.edition).inputs.samples]
        assert sorted(read_frame_number(archive.read(name)) for name in pnr_names) == list(range(10, 50, 2))

    idle_member = create_user("Idle")
    members.add_member(None, finished_project, idle_member.email)
    assert upload_example(idle_member, board).status == "queued"
    teammate = create_user(teammate=annotator)
    licence.grant_licence_access(teammate, board.dataset_spec)
    with pytest.raises(PermissionDeniedError, match="annotated the split"):
        upload_example(teammate, board)
    assert upload_example(annotator, get_board("edge-cls", "sample")).status == "queued"
    claims.claim_task(members.get_member("pilot", idle_member))
    assert teams.get_user_team(idle_member).pk in get_ineligible_teams(board)


def test_exported_file_is_logged_and_its_import_keeps_annotators_out(
    finished_project, annotator, create_user, run_management_command, tmp_path
):
    path = tmp_path / "master.json"
    output = run_management_command("export_annotations", "pilot", "--out", path)
    assert "20 graphs in 20 clips" in output
    assert len(read_master_file(path)) == CLIP_COUNT
    assert path.stat().st_mode & 0o777 == 0o600
    assert Event.objects.get(action="exported annotations").target == "pilot"
    run_management_command("import_hidden", path, *SPLIT_ARGUMENTS)
    board, entrant = get_board("edge-cls", "test"), create_user("Entrants")
    upload_example(entrant, board)
    assert set(get_ineligible_teams(board)) == {teams.get_user_team(annotator).pk}

    # The annotator deletes their account, and joins the entrant's team with an alias.
    alias = annotator.email.replace("@", "+new@")
    deletion.delete_account(annotator)
    teams.add_member(users.get_or_create_verified_user(alias), teams.get_user_team(entrant))
    assert teams.get_user_team(entrant).pk in get_ineligible_teams(board)


def test_unfinished_project_is_neither_exported_nor_published(
    site, create_project, run_management_command, tmp_path
):
    create_project()
    with pytest.raises(CommandError, match="no final graph"):
        run_management_command("export_annotations", "pilot", "--out", tmp_path / "master.json")
    with pytest.raises(CommandError, match="no finished clip"):
        run_management_command("publish_annotations", "pilot", *SPLIT_ARGUMENTS)
    assert not (tmp_path / "master.json").exists()


@pytest.mark.django_db(transaction=True)
def test_backup_restores_projects_drafts_and_media(create_project, add_annotators, tmp_path, monkeypatch):
    project = create_project(2)
    (annotator,) = add_annotators(project, 1)
    annotator.complete_task()
    task = annotator.claim()
    annotator.send(f"tasks/{task['id']}/draft/", {"draft": {"verb": "take"}}, "put")
    backups.create_backup(tmp_path / "site.zip")
    default_storage.delete(list_actions(project)[1].pnr_image.name)
    Project.objects.all().delete()
    monkeypatch.setattr(backups, "_require_unused_site", lambda: None)
    backups.restore_backup(tmp_path / "site.zip")

    restored_task = annotator.claim()
    assert (restored_task["id"], restored_task["draft"]) == (task["id"], {"verb": "take"})
    assert read_frame_number(annotator.client.get(restored_task["frames"]["pnr"]).getvalue()) == 15
    assert annotator.send("progress/", method="get").json() == {"submitted_count": 1}
