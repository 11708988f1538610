"""Backups of a running site, and the errors of a restore."""

import itertools
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.live import services
from tests.live.processes import wait_until
from tests.live.scored_files import build_scored_file
from tests.live.sites import FASTEST_TRACK, Site

LOADED_TRACK = "anticipation-t20"


def read_backup_members(backup_path):
    with zipfile.ZipFile(backup_path) as archive:
        # The restore gives each board a new revision, which is its last column.
        return {
            name: [
                line.rpartition(b",")[0] if "boards.board." in name else line for line in archive.open(name)
            ]
            for name in archive.namelist()
            if name != "manifest.json"
        }


def back_up_under_load(site, tokens, get_task):
    """Return all file contents by uid, the uploads before the backup, and an unchanged board's rows."""
    site.start_server(EASG_UPLOADS_PER_MINUTE=100_000)
    contents_by_uid = {}
    for seed, token in enumerate(tokens[:3]):
        content = build_scored_file(get_task(FASTEST_TRACK), seed).content
        contents_by_uid[site.wait_for_result(token, site.upload_submission(token, content))["id"]] = content
    files = [build_scored_file(get_task(LOADED_TRACK), seed) for seed in range(7)]
    accepted_uploads, stop_event = [], threading.Event()

    def upload_continuously():
        for token, file in zip(itertools.cycle(tokens), itertools.cycle(files)):
            accepted_uploads.append((token, site.upload_submission(token, file.content, LOADED_TRACK), file))
            if stop_event.wait(0.05):
                return

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(upload_continuously)
        try:
            wait_until(lambda: len(accepted_uploads) >= 5)
            earlier_uploads = list(accepted_uploads)
            site.run_management_command("backup", "backup.zip")
        finally:
            stop_event.set()
        future.result()
    assert len(accepted_uploads) > len(earlier_uploads)
    leaderboard_rows = site.get_leaderboard_rows()
    site.processes[-1].kill()
    return (
        contents_by_uid | {uid: file.content for _, uid, file in accepted_uploads},
        earlier_uploads,
        leaderboard_rows,
    )


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.services)])
def test_backup_under_load_restores_the_same_boards_and_files(
    tmp_path, site, empty_site, team_tokens, get_task, database
):
    with ExitStack() as stack:
        if database == "postgresql":  # moves the SQLite site there, and afterwards back
            site.run_management_command("backup", tmp_path / "moved.zip")
            url = stack.enter_context(services.run_postgres(tmp_path)).url
            site = stack.enter_context(Site(tmp_path / "moved", EASG_DATABASE_URL=url))
            site.run_management_command("restore", tmp_path / "moved.zip")
        contents_by_uid, earlier_uploads, leaderboard_rows = back_up_under_load(site, team_tokens, get_task)
    backup_path = site.directory / "backup.zip"
    assert backup_path.stat().st_mode & 0o077 == 0

    empty_site.run_management_command("restore", backup_path)
    assert (empty_site.home_directory / "secret-key").read_text() == (
        site.home_directory / "secret-key"
    ).read_text()
    if database == "sqlite":  # PostgreSQL reorders the keys of JSON objects
        empty_site.run_management_command("backup", "again.zip")
        assert read_backup_members(empty_site.directory / "again.zip") == read_backup_members(backup_path)

    empty_site.start_server()
    wait_until(empty_site.is_idle)
    assert empty_site.get_leaderboard_rows() == leaderboard_rows
    for token, uid, file in earlier_uploads:
        assert empty_site.get_submission(token, uid)["metrics"] == pytest.approx(file.metrics)
    # Submissions that arrived as the backup started must be complete too.
    for token in team_tokens:
        for submission in empty_site.get_response("/api/v1/submissions/", token).json()["results"]:
            assert submission["status"] == "scored"
            content = empty_site.get_response(f"/api/v1/submissions/{submission['id']}/file/", token).content
            assert content == contents_by_uid[submission["id"]]


def test_restore_rejects_a_used_site_and_a_corrupt_backup(site, empty_site, template_directory):
    result = site.run_command("manage", "restore", template_directory / "backup.zip")
    assert result.returncode == 1
    assert "which a restore would destroy" in result.stderr

    corrupt_path = empty_site.directory / "damaged.zip"
    shutil.copy(template_directory / "backup.zip", corrupt_path)
    with zipfile.ZipFile(corrupt_path) as archive:
        table = archive.getinfo("tables/submissions.submission.jsonl")
    with corrupt_path.open("r+b") as file:
        file.seek(table.header_offset + 300)
        file.write(bytes(20))
    result = empty_site.run_command("manage", "restore", corrupt_path)
    assert "is not a whole backup" in result.stderr
    assert "Traceback" not in result.stderr
    assert empty_site.run_python("print(Board.objects.count() + User.objects.count())") == 0
    assert "Restored" in empty_site.run_management_command("restore", template_directory / "backup.zip")
