import pytest

from leaderboard.importer.baseline_submissions import withdraw_baseline_submissions
from leaderboard.submissions.analysis import compare_with_prior
from leaderboard.submissions.uploads import create_submission
from leaderboard.workers.inline_scoring import process_queued_submissions


@pytest.mark.parametrize("is_reference", [False, True])
def test_idempotency_key_prefix_does_not_mark_upload_as_baseline(
    board, create_user, organiser, upload_submission, build_predictions_file, is_reference
):
    """Earlier releases identified an imported baseline by the key prefix `first-entry:`."""
    other_submission = upload_submission(create_user("Bo"), board, 0.5)
    prior_submission = compare_with_prior(other_submission).prior_submission
    submission = create_submission(
        organiser if is_reference else create_user("Ada"),
        board,
        build_predictions_file(board, 0.9),
        {"method": "Uploaded", "public": True, "reference": is_reference},
        idempotency_key=f"first-entry:{prior_submission.baseline_name}:0123abcd",
    )
    process_queued_submissions()
    submission.refresh_from_db()
    assert (submission.status, submission.baseline_name) == ("scored", "")
    assert compare_with_prior(other_submission).prior_submission == prior_submission

    withdraw_baseline_submissions(board)
    assert set(board.submissions.filter(withdrawn_at=None, public=True)) == {submission, other_submission}
    assert submission.publications.filter(ends_at=None).exists()
