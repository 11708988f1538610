"""The storage limit on files that use no quota."""

from unittest.mock import Mock

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError

from leaderboard.accounts.models import Team
from leaderboard.core.exceptions import RateLimitError
from leaderboard.submissions import actions, storage_limit, uploads
from leaderboard.submissions.models import Status, Submission
from leaderboard.workers.inline_scoring import process_queued_submissions

FILE_BYTES = 1000


@pytest.fixture
def upload_invalid_file(board, settings, django_capture_on_commit_callbacks):
    """`upload_invalid_file(user)` returns a queued submission. The limit is three such files."""
    settings.UNCHARGED_STORAGE_LIMIT_MB = 3 * FILE_BYTES / 2**20

    def upload_file(user):
        with django_capture_on_commit_callbacks(execute=True):
            file = ContentFile(b"{" * FILE_BYTES, "cut.json")
            return uploads.create_submission(user, board, file, {"method": "Cut"})

    return upload_file


def get_stored_flags(submissions):
    return [default_storage.exists(submission.file.name) for submission in submissions]


def test_oldest_invalid_and_cancelled_files_of_the_team_are_deleted(
    board, create_user, upload_invalid_file, upload_submission
):
    user = create_user("Ada")
    teammate = create_user(teammate=user)
    retained_submissions = [upload_submission(user, board, 0.5), upload_invalid_file(create_user("Bo"))]
    submissions = []
    for uploader in (user, teammate) * 3:
        submissions.append(upload_invalid_file(uploader))
        if uploader == teammate:
            actions.cancel_submission(user, submissions[-1])
        process_queued_submissions()

    assert get_stored_flags(submissions) == [False] * 3 + [True] * 3
    assert all(get_stored_flags(retained_submissions))
    submissions[0].refresh_from_db()
    assert (submissions[0].file.name, submissions[0].status) == ("", Status.INVALID)
    assert submissions[0].errors


def test_limit_follows_an_account_to_another_team(create_user, upload_invalid_file):
    user, submissions = create_user("Ada"), []
    previous_team = Team.objects.get(submissions=upload_invalid_file(create_user("Bo")))
    for _ in range(4):
        submissions.append(upload_invalid_file(user))
        Submission.objects.filter(pk=submissions[-1].pk).update(status=Status.CANCELLED)
        if len(submissions) <= 2:
            Submission.objects.filter(pk=submissions[-1].pk).update(team=previous_team)
    assert get_stored_flags(submissions) == [False, True, True, True]


def test_pending_files_are_kept_and_block_only_their_team(create_user, upload_invalid_file):
    user = create_user("Ada")
    submissions = [upload_invalid_file(user) for _ in range(3)]
    with pytest.raises(RateLimitError, match="waiting to be scored"):
        upload_invalid_file(user)
    assert all(get_stored_flags([*submissions, upload_invalid_file(create_user("Bo"))]))


def test_cleanup_applies_a_lowered_limit_and_deletes_failed_files_last(
    create_user, upload_invalid_file, settings, django_capture_on_commit_callbacks
):
    user = create_user("Ada")
    submissions = [upload_invalid_file(user) for _ in range(3)]
    process_queued_submissions()
    Submission.objects.filter(pk=submissions[0].pk).update(status=Status.FAILED)
    settings.UNCHARGED_STORAGE_LIMIT_MB = FILE_BYTES / 2**20
    with django_capture_on_commit_callbacks(execute=True):
        storage_limit.enforce_all_storage_limits()
    assert get_stored_flags(submissions) == [True, False, False]


def test_upload_that_meets_a_database_error_leaves_no_file(create_user, upload_invalid_file, monkeypatch):
    user, initial_names = create_user("Ada"), set(default_storage.listdir("submissions")[1])
    monkeypatch.setattr(uploads, "require_quota", Mock(side_effect=OperationalError))
    with pytest.raises(OperationalError):
        upload_invalid_file(user)
    assert set(default_storage.listdir("submissions")[1]) == initial_names
