"""Which stored files the cleanup deletes."""

import os
import shutil
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from leaderboard.boards.downloads import attach_file
from leaderboard.core.files import store_bytes
from leaderboard.core.models import PendingFileDeletion
from leaderboard.importer import editions, hidden_splits
from leaderboard.submissions.models import Submission
from leaderboard.submissions.uploads import create_submission
from leaderboard.workers import cleanup

MONTH_AGO = timezone.now() - timedelta(days=30)


@pytest.fixture
def isolated_storage(board, settings, tmp_path):
    """A copy of the storage, because other tests' rows reference files in the shared one."""
    shutil.copytree(default_storage.path("datasets"), tmp_path / "datasets")
    settings.STORAGES = settings.STORAGES | {
        "default": settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path}}
    }


def backdate_file(name):
    os.utime(default_storage.path(name), (MONTH_AGO.timestamp(),) * 2)
    return name


def test_cleanup_deletes_only_expired_files(isolated_storage, board, create_user, upload_submission):
    user = create_user("Ada")
    old_submission, new_submission = (
        create_submission(user, board, ContentFile(b"{", "cut.json"), {"method": "Cut"}) for _ in range(2)
    )
    scored, failed, once_scored = (upload_submission(user, board, 0.5) for _ in range(3))
    Submission.objects.exclude(pk=new_submission.pk).update(finished_at=MONTH_AGO)
    Submission.objects.filter(pk=failed.pk).update(status="failed", counts_toward_quota=False)
    Submission.objects.filter(pk=once_scored.pk).update(status="invalid")
    deleted_names = [backdate_file(old_submission.file.name)]
    retained_names = [
        backdate_file(store_bytes("submissions", b"unknown")),
        *(
            backdate_file(submission.file.name)
            for submission in (new_submission, scored, failed, once_scored)
        ),
        backdate_file(board.edition.task_file.name),
        store_bytes("submissions", b"its row is not committed yet"),
        backdate_file(default_storage.save("submissions/notes.txt", ContentFile(b"the organiser's own"))),
    ]

    cleanup.run_cleanup()
    assert [name for name in deleted_names + retained_names if default_storage.exists(name)] == retained_names
    old_submission.refresh_from_db()
    assert (old_submission.status, old_submission.file.name) == ("invalid", "")
    assert old_submission.errors


def test_older_database_copy_keeps_newer_files(
    isolated_storage, board, create_user, upload_submission, run_management_command, caplog
):
    cleanup.run_cleanup()
    with transaction.atomic():
        name = backdate_file(upload_submission(create_user("Ada"), board, 0.5).file.name)
        transaction.set_rollback(True)

    cleanup.logger.addHandler(caplog.handler)
    cleanup.run_cleanup()
    cleanup.logger.removeHandler(caplog.handler)
    assert "no record of" in caplog.text
    assert name in run_management_command("unknown_files")
    assert default_storage.exists(name)

    run_management_command("unknown_files", "--delete")
    assert not default_storage.exists(name)
    assert default_storage.exists(backdate_file(board.edition.task_file.name))


def test_empty_database_keeps_all_files(db, settings, tmp_path):
    settings.STORAGES = settings.STORAGES | {
        "default": settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path}}
    }
    names = [backdate_file(store_bytes(directory, b"data")) for directory in ("datasets", "submissions")]
    cleanup.run_cleanup()
    assert cleanup.list_unknown_files() == names


def test_cleanup_deletes_replaced_and_removed_attachments(isolated_storage, board):
    replaced, current, removed = (
        attach_file(None, board, name, ContentFile(b"data")) for name in ("a.zip", "a.zip", "b.zip")
    )
    board.attachments.filter(name="b.zip").delete()
    cleanup.run_cleanup()
    assert [default_storage.exists(row.file.name) for row in (replaced, current, removed)] == [
        False,
        True,
        False,
    ]
    assert not PendingFileDeletion.objects.exists()


def test_failed_import_leaves_no_file(isolated_storage, master_path, monkeypatch):
    initial_names = set(default_storage.listdir("datasets")[1])
    plan = hidden_splits.plan_hidden_import(master_path, "test", ["anticipation-t5"], 0.5)
    monkeypatch.setattr(editions, "install_edition", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        hidden_splits.import_hidden_split(plan)
    cleanup.run_cleanup()
    assert set(default_storage.listdir("datasets")[1]) == initial_names


def test_stored_file_has_no_url(board):
    with pytest.raises(NotImplementedError):
        board.edition.task_file.url  # noqa: B018
