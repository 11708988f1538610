"""Until final scores are revealed, a hidden split exposes only a rounded live score."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.boards.rules import configure_board
from leaderboard.submissions.models import Score


@pytest.fixture
def submissions(hidden_board, user, other_user, upload_submission):
    """The first submission leads the live part, and the second the final part."""
    return upload_submission(user, hidden_board, 0.9, final=0.4, method="Live leader"), upload_submission(
        other_user, hidden_board, 0.8, final=0.7, method="Final leader"
    )


@pytest.fixture
def urls(hidden_board, submissions, create_challenge):
    url, (live_leader, final_leader) = hidden_board.get_absolute_url(), submissions
    return [
        *(
            "/",
            "/entries/",
            f"/teams/{final_leader.team_id}/",
            create_challenge(hidden_board).get_absolute_url(),
        ),
        *(url, f"{url}?part=final", f"{url}?metrics=all&entries=all", f"{url}badge.svg"),
        *(
            f"{url}upload/?entry={final_leader.uid}",
            f"{url}compare/?entry={live_leader.uid}&entry={final_leader.uid}",
        ),
        *(final_leader.get_absolute_url(), f"{final_leader.get_absolute_url()}badge.svg"),
    ]


def test_pages_are_independent_of_unrevealed_final_scores(
    hidden_board, urls, other_user, organiser, fetch_page
):
    def fetch_all_pages():
        hidden_board.lock_and_bump_revision()
        pages = [fetch_page(url, user).response.text for url in urls for user in (other_user, organiser)]
        return [
            re.sub(r'value="[\w-]{36,64}"', "", html) for html in pages
        ]  # CSRF tokens and idempotency keys

    original_pages = fetch_all_pages()
    for score in Score.objects.filter(part="final"):
        score.value = 100 - score.value
        score.metrics, score.intervals = (
            dict.fromkeys(score.metrics, 1.0),
            dict.fromkeys(score.metrics, (0, 2)),
        )
        score.save()
    assert fetch_all_pages() == original_pages


def test_live_part_shows_one_metric_with_one_decimal(hidden_board, submissions, user, fetch_page):
    url = hidden_board.get_absolute_url()
    page = fetch_page(f"{url}?metrics=all")
    assert page.method_names[:2] == ["Live leader", "Final leader"]
    assert all(re.fullmatch(r"\d+\.\d", cell) for cell in page.get_texts("td.number"))
    assert len(page.select("td.number")) == len(page.method_names)
    assert page.select(".whisker, .tick, tbody .tag.warning") == []
    assert "once the organiser reveals it" in fetch_page(f"{url}?part=final").main_text
    fetch_page(f"{url}?sort=verb_top1", status=400)
    assert "labels.json" not in page.main_text


def test_reveal_shows_final_scores_without_details(
    hidden_board, submissions, urls, other_user, reveal_board, fetch_page
):
    reveal_board(hidden_board)
    final_score = f"{submissions[1].scores.get(part='final').value:.2f}"
    for url in urls:
        page = fetch_page(url, other_user)
        assert (final_score in page.get_text()) == ("compare" not in url), url
        assert page.select(".flow, .sides, .by-clip") == []
    assert fetch_page(f"{hidden_board.get_absolute_url()}?q=lab").method_names == [
        "Final leader",
        "Live leader",
    ]
    assert fetch_page(f"{hidden_board.get_absolute_url()}?part=live").method_names[:2] == [
        "Live leader",
        "Final leader",
    ]


def test_private_final_selection_is_ranked_without_name(
    hidden_board, submissions, user, upload_submission, reveal_board, fetch_page
):
    selected_submission = upload_submission(user, hidden_board, 0.1, final=1.0, method="Secret", public=False)
    assert "Pick as final" in fetch_page(selected_submission.get_absolute_url(), user).get_texts("button")
    assert "final entry" in fetch_page(
        f"{selected_submission.get_absolute_url()}pick/", user, post={}
    ).get_texts(".tag")
    reveal_board(hidden_board)
    page = fetch_page(hidden_board.get_absolute_url())
    assert page.method_names[:2] == ["Private entry", "Final leader"]
    for url in ("/", hidden_board.get_absolute_url(), f"{hidden_board.get_absolute_url()}badge.svg"):
        assert not re.search(f"Secret|{selected_submission.uid}", fetch_page(url).response.text)


def test_downloads_are_not_linked_before_board_opens(hidden_board, user, fetch_page):
    def check_download_links():
        pages = (fetch_page(url, user) for url in ("/dataset/", hidden_board.get_absolute_url()))
        return [any("/test/inputs/" in link for link in page.link_urls) for page in pages]

    assert check_download_links() == [True, True]
    configure_board(None, hidden_board, {"opens_at": timezone.now() + timedelta(days=1)})
    assert check_download_links() == [False, False]
