import pytest

from leaderboard.boards.selectors import get_board
from leaderboard.pages.views import compare

URL = "/boards/anticipation-t5/sample/compare/"


@pytest.fixture
def submission_pair(board, user, other_user, upload_submission):
    return upload_submission(user, board, 1.0, method="All"), upload_submission(
        other_user, board, 0.0, method="None"
    )


def test_comparison_shows_differences_and_wins_per_clip(board, submission_pair, fetch_page):
    best_submission, worst_submission = submission_pair
    page = fetch_page(f"{URL}?entry={worst_submission.uid}&entry={best_submission.uid}")
    assert "B is ahead on Action Top-5" in page.main_text
    assert page.get_texts("tr.ranking td.number") == ["0.00", "100.00", "−100.00", "[−100.00, −100.00]"]
    assert len(page.select("td.whisker")) == len(board.track_spec.columns)
    clip_count = len(page.select(".chart .behind"))
    assert page.get_texts(".by-clip section h3") == [
        f"A wins 0 of {clip_count} clips",
        f"B wins {clip_count} of {clip_count} clips",
    ]


def test_self_comparison_has_zero_differences(board, user, upload_submission, fetch_page):
    submission = upload_submission(user, board, 0.5)
    page = fetch_page(f"{URL}?entry={submission.uid}&entry={submission.uid}")
    assert set(page.get_texts("td.number.muted")) == {"[0.00, 0.00]"}
    assert page.main_text.count("wins 0 of") == 2


def test_search_finds_submission_beyond_choice_limit(submission_pair, fetch_page, monkeypatch):
    monkeypatch.setattr(compare, "MAX_SUBMISSION_CHOICES", 1)
    page = fetch_page(f"{URL}?entry={submission_pair[0].uid}")
    assert page.select("#q")
    assert page.select(f"option[value='{submission_pair[1].uid}']") == []
    page = fetch_page(f"{URL}?entry={submission_pair[0].uid}&entry=&q=none")
    assert [option["value"] for option in page.select("#entry-B option")] == [
        "",
        *(str(submission.uid) for submission in submission_pair),
    ]


def test_unscored_submission_is_named_in_error(board, submission_pair, user, upload_submission, fetch_page):
    queued_submission = upload_submission(user, board, 0.5, method="Late", score=False)
    assert (
        "“Late” has no score"
        in fetch_page(f"{URL}?entry={submission_pair[0].uid}&entry={queued_submission.uid}", user).main_text
    )


def test_invalid_uid_or_submission_of_another_board_returns_404(submission_pair, fetch_page):
    other_board_submission = get_board("edge-cls", "sample").submissions.first()
    for invalid_uid in (other_board_submission.uid, "nonsense"):
        fetch_page(f"{URL}?entry={submission_pair[0].uid}&entry={invalid_uid}", status=404)
