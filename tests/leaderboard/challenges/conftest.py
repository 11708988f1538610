"""Fixtures: a challenge that is created and edited through its service, at a controlled time."""

from datetime import UTC, datetime, timedelta

import pytest
from bs4 import BeautifulSoup

from leaderboard.accounts.mail import send_deferred_emails
from leaderboard.challenges.editing import save_challenge
from leaderboard.challenges.ranking import compute_challenge_ranking
from leaderboard.challenges.reveal import reveal_challenge

OPENS_AT = datetime(2030, 6, 1, tzinfo=UTC)
DAY = timedelta(days=1)
CLOSES_AT = OPENS_AT + 7 * DAY
CODE_URL = "https://example.org/code"


@pytest.fixture
def create_challenge(site, time_machine):
    """`create_challenge(*boards, **values)` returns “Cup”, without registration. It is on its second day."""
    time_machine.move_to(OPENS_AT + DAY)

    def create_cup(*boards, **values):
        defaults = {"name": "Cup", "slug": "cup", "rules": "Be fair.", "contact": "cup@example.org"}
        defaults |= {"opens_at": OPENS_AT, "closes_at": CLOSES_AT, "requires_registration": False}
        challenge = save_challenge(None, None, defaults | {"boards": boards} | values)
        for board in boards:
            board.refresh_from_db()
        return challenge

    return create_cup


@pytest.fixture
def close_and_reveal(time_machine):
    def reveal_after_close(challenge):
        time_machine.move_to(CLOSES_AT + DAY)
        reveal_challenge(None, challenge)

    return reveal_after_close


@pytest.fixture
def fetch_text(client):
    """`fetch_text(url, user)` returns the page's text, with whitespace collapsed."""

    def fetch_page_text(url, user=None):
        client.force_login(user) if user else client.logout()
        response = client.get(url)
        assert response.status_code == 200
        return " ".join(BeautifulSoup(response.content, "html.parser").main.get_text().split())

    return fetch_page_text


@pytest.fixture
def deliver_outbox(mailoutbox):
    """`deliver_outbox()` sends the queued emails and returns only those."""

    def send_queued_emails():
        mailoutbox.clear()
        send_deferred_emails()
        return list(mailoutbox)

    return send_queued_emails


def get_ranking(challenge, board_index=0):
    """Return (team, method) for each rank of one board of `challenge`."""
    challenge.refresh_from_db()
    entries = compute_challenge_ranking(challenge).board_rankings[board_index].entries
    return [(entry.team, entry.method) for entry in entries]
