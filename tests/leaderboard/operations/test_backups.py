"""A backup while the storage changes."""

import pytest
from django.core.files.storage import default_storage

from leaderboard.core.exceptions import ConflictError
from leaderboard.operations import backups
from leaderboard.submissions.models import Submission


@pytest.mark.django_db(transaction=True)
def test_backup_omits_expired_file_and_reports_missing_file(
    board, create_user, upload_submission, tmp_path, monkeypatch
):
    user = create_user("Ada")
    expiring_submission, fileless_submission = (
        upload_submission(user, board, 0.5, score=False),
        upload_submission(user, board, 0.6, score=False),
    )
    default_storage.delete(fileless_submission.file.name)
    compute_sha256 = backups.compute_sha256

    def expire_during_backup(file):
        Submission.objects.filter(pk=expiring_submission.pk).update(file="")
        default_storage.delete(expiring_submission.file.name)
        return compute_sha256(file)

    monkeypatch.setattr(backups, "compute_sha256", expire_during_backup)
    manifest = backups.create_backup(tmp_path / "site.zip")
    assert manifest.missing_files == [fileless_submission.file.name]
    assert manifest.expired_files == [expiring_submission.file.name]
    with pytest.raises(ConflictError, match="exists already"):
        backups.create_backup(tmp_path / "site.zip")

    monkeypatch.setattr(backups, "_require_unused_site", lambda: None)
    backups.restore_backup(tmp_path / "site.zip")
    expiring_submission.refresh_from_db()
    assert (expiring_submission.status, expiring_submission.file.name) == ("cancelled", "")
