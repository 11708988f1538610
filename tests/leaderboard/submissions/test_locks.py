"""The lock order is team, submission, board."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from leaderboard.accounts.teams import rename_team
from leaderboard.boards.selectors import load_dataset, load_task
from leaderboard.importer import editions
from leaderboard.submissions import results
from leaderboard.submissions.models import Status, Submission
from leaderboard.workers import leases
from tests.live.processes import wait_until

pytestmark = [
    pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no row locks"),
    pytest.mark.django_db(transaction=True),
]


def submit_and_wait_for_lock(pool, service, *arguments):
    """Run `service(*arguments)` in `pool`, and return its future once it waits for a database lock."""

    def run_service():
        try:
            with transaction.atomic():
                service(*arguments)
        finally:
            connection.close()

    def count_blocked_sessions():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_clear_snapshot()")
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity "
                "WHERE datname = current_database() AND wait_event_type = 'Lock'"
            )
            return cursor.fetchone()[0]

    initial_count, future = count_blocked_sessions(), pool.submit(run_service)
    wait_until(lambda: count_blocked_sessions() > initial_count)
    return future


def test_import_does_not_deadlock_with_edit(board, create_user, upload_submission):
    submission, version = upload_submission(create_user("Ada"), board, 0.9), board.edition.dataset
    (prepared_edition,) = editions.prepare_editions([load_task(board.edition)], load_dataset(version))
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        Submission.objects.filter(pk=submission.pk).update(verified=True)
        install_future = submit_and_wait_for_lock(pool, editions.install_edition, version, prepared_edition)
        board.lock_and_bump_revision()
    install_future.result()
    submission.refresh_from_db()
    assert (submission.verified, submission.status) == (True, Status.QUEUED)


def test_score_storage_does_not_deadlock_with_team_rename(board, create_user, upload_submission):
    user = create_user("Ada")
    upload_submission(user, board, 0.9, score=False)
    submission = leases.claim_submission("test")
    with ThreadPoolExecutor(2) as pool, transaction.atomic():
        board.lock_and_bump_revision()
        store_future = submit_and_wait_for_lock(
            pool, leases.complete_attempt, submission, results.score_submission(submission), 1
        )
        rename_future = submit_and_wait_for_lock(pool, rename_team, user, "Ants")
    store_future.result()
    rename_future.result()
    assert submission.leaderboard_rows.get().search_text.endswith("ants")
