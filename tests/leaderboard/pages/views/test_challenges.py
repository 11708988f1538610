from datetime import timedelta

from django.utils import timezone

from leaderboard.boards.selectors import get_board


def test_challenge_shows_rules_contact_and_published_announcements(board, create_challenge, fetch_page):
    challenge = create_challenge(board, rules="See https://example.org/rules.", requires_code=True)
    challenge.announcements.create(title="Welcome", text="Hello")
    challenge.announcements.create(title="Winners", text="", posted_at=timezone.now() + timedelta(hours=1))
    page = fetch_page(challenge.get_absolute_url())
    assert {"https://example.org/rules", "mailto:o@example.org"} <= set(page.link_urls)
    assert "Welcome" in page.main_text
    assert "Winners" not in page.main_text
    assert "needs a link to its code" in page.main_text
    for url in ("/", "/challenges/", board.get_absolute_url()):
        assert challenge.get_absolute_url() in fetch_page(url).link_urls


def test_challenge_ranks_teams_across_boards(
    board, user, other_user, upload_submission, create_challenge, fetch_page
):
    other_board = get_board("anticipation-t20", "sample")
    url = create_challenge(board, other_board).get_absolute_url()
    upload_submission(user, board, 0.5)
    upload_submission(other_user, board, 0.7)
    upload_submission(other_user, other_board, 0.2)
    page = fetch_page(url)
    assert page.method_names == ["Method 0.7", "Method 0.5", "Method 0.2"]
    assert page.get_texts("tbody tr")[:2] == ["1 Beta's lab 1.00 2", "2 Alpha's lab 2.00 1"]


def test_closed_challenge_ignores_later_submissions(
    board, user, other_user, upload_submission, create_challenge, fetch_page
):
    upload_submission(user, board, 0.5)
    url = create_challenge(board, closes_at=timezone.now()).get_absolute_url()
    upload_submission(other_user, board, 1.0)
    assert fetch_page(url).method_names == ["Method 0.5"]
    assert "frozen" in fetch_page(url).main_text
    assert fetch_page(board.get_absolute_url()).method_names[0] == "Method 1.0"
    assert url not in fetch_page("/").link_urls
