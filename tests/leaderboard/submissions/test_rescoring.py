from dataclasses import replace

import pytest
from django.db import transaction
from django.utils import timezone

from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_dataset
from evaluation.tracks import TRACKS
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.core.exceptions import ConflictError
from leaderboard.importer import public_splits
from leaderboard.submissions import moderation, rescoring, results
from leaderboard.submissions.models import Status, Submission
from leaderboard.submissions.quota import get_quota
from leaderboard.submissions.ranking import get_leaderboard
from leaderboard.workers.inline_scoring import process_queued_submissions


@pytest.fixture
def upgrade_protocol(monkeypatch):
    def import_protocol_version_2():
        for name, track in list(TRACKS.items()):
            monkeypatch.setitem(TRACKS, name, replace(track, protocol_version=2))
        public_splits.ensure_data_imported()

    return import_protocol_version_2


def get_ranked_methods():
    return [
        row.method for row in get_leaderboard(get_board("anticipation-t5", "sample")) if not row.reference
    ]


def test_rescore_preserves_old_score_rank_and_quota(board, create_user, upload_submission):
    submission = upload_submission(create_user("Ada"), board, 0.9)
    rescoring.rescore_submission(None, submission)
    assert get_ranked_methods() == ["Method 0.9"]
    with pytest.raises(ConflictError, match="waiting already"):
        rescoring.rescore_submission(None, submission)
    process_queued_submissions()
    assert get_ranked_methods() == ["Method 0.9"]
    assert list(submission.scores.order_by("pk").values_list("superseded", flat=True)) == [True, False]
    assert get_quota(submission.team, board).remaining_count == 99


def test_upload_has_priority_over_rescore(board, create_user, upload_submission):
    user = create_user("Ada")
    upload_submission(user, board, 0.5)
    assert rescoring.rescore_board(None, board) == board.submissions.count()
    new_submission = upload_submission(user, board, 0.6)
    assert board.submissions.order_by("finished_at").first() == new_submission


def test_protocol_upgrade_clears_and_rescores_board(board, create_user, upload_submission, upgrade_protocol):
    submission = upload_submission(create_user("Ada"), board, 0.9)
    in_flight_submission = upload_submission(create_user("Bo"), board, 0.8, score=False)
    stale_outcome = results.score_submission(in_flight_submission)
    upgrade_protocol()
    with transaction.atomic():
        results.record_outcome(in_flight_submission, stale_outcome)
    assert list(get_leaderboard(get_board("anticipation-t5", "sample"))) == []

    Submission.objects.exclude(board=board).update(status=Status.CANCELLED)
    process_queued_submissions()
    assert get_ranked_methods() == ["Method 0.9", "Method 0.8"]
    assert sorted(score.edition.protocol_version for score in submission.scores.all()) == [1, 2]
    assert [score.edition.protocol_version for score in in_flight_submission.scores.all()] == [2]


def test_submission_invalid_on_new_data_is_unranked(board, create_user, upload_submission, tmp_path):
    submission = upload_submission(create_user("Ada"), board, 0.9)
    write_synthetic_dataset(tmp_path, 2)
    public_splits.import_source(tmp_path, invalidate_entries=True)
    Submission.objects.exclude(board=board).update(status=Status.CANCELLED)
    process_queued_submissions()
    submission.refresh_from_db()
    assert (get_ranked_methods(), submission.status, submission.scores.count()) == ([], Status.INVALID, 1)


def test_protocol_upgrade_applies_to_hidden_board(
    hidden_board, create_user, upload_submission, upgrade_protocol
):
    submission = upload_submission(create_user("Ada"), hidden_board, 0.9)
    upgrade_protocol()
    Submission.objects.exclude(pk=submission.pk).update(status=Status.CANCELLED)
    process_queued_submissions()
    assert [row.score.edition.protocol_version for row in submission.leaderboard_rows.all()] == [2]


def test_protocol_upgrade_skips_revealed_board(
    hidden_board, create_user, upload_submission, upgrade_protocol
):
    submission = upload_submission(create_user("Ada"), hidden_board, 0.9)
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    moderation.reveal_final_scores(None, hidden_board)
    upgrade_protocol()
    assert submission.leaderboard_rows.count() == 2
    for rescore, target in (
        (rescoring.rescore_submission, submission),
        (rescoring.rescore_board, hidden_board),
    ):
        with pytest.raises(ConflictError, match="scored under protocol 1"):
            rescore(None, target)
