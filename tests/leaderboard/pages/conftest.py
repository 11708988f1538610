"""Fixtures that fetch and parse pages."""

import logging
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.template import VariableDoesNotExist
from django.template.context import BaseContext
from django.test import Client
from django.utils import timezone

from leaderboard.boards.rules import configure_board
from leaderboard.challenges.models import Challenge
from leaderboard.submissions import moderation

# Keys that a template context or an OpenAPI object may omit.
OPTIONAL_KEYS = {
    *("board", "clip_urls_by_label", "details", "error", "gain", "is_expanded", "is_synthetic"),
    *("poll_delay_ms", "ranking_difference", "statistics", "enum", "summary"),
}


class Page(BeautifulSoup):
    def get_texts(self, selector):
        return [" ".join(element.get_text().split()) for element in self.select(selector)]

    @property
    def main_text(self):
        return self.get_texts("main")[0]

    @property
    def link_urls(self):
        return [link["href"] for link in self.select("a[href]")]

    @property
    def method_names(self):
        return self.get_texts("tbody .method")


class UnresolvedVariableHandler(logging.Handler):
    """Collects the failed lookups of the site's templates. Django only logs them, and renders nothing."""

    def __init__(self):
        super().__init__()
        self.failed_lookups = set()

    def emit(self, record):
        name, template_name = record.args
        error = record.exc_info[1]
        if not isinstance(error, VariableDoesNotExist) or not template_name.startswith(
            ("pages/", "accounts/")
        ):
            return
        container = error.params[1]
        is_optional = isinstance(container, BaseContext | dict) and name in OPTIONAL_KEYS
        if container is not None and not is_optional:
            self.failed_lookups.add(f"{template_name}: {type(container).__name__}.{name}")


@pytest.fixture(autouse=True)
def _fail_on_unresolved_template_variables(monkeypatch):
    """Unlike `string_if_invalid`, this also covers the variables in `{% if %}` and `{% for %}`."""
    handler, logger = UnresolvedVariableHandler(), logging.Logger("django.template")
    logger.addHandler(handler)
    monkeypatch.setattr("django.template.base.logger", logger)
    yield
    assert not handler.failed_lookups, f"Unresolved template variables: {sorted(handler.failed_lookups)}"


@pytest.fixture
def fetch_page(db):
    """`fetch_page(url, user)` follows redirects and returns a `Page`. `post` is form data to send."""

    def request_page(url, user=None, *, status=200, post=None, **options):
        client = Client()
        if user:
            client.force_login(user)
        if post is None:
            response = client.get(url, follow=True, **options)
        else:
            response = client.post(url, post, follow=True, **options)
        assert response.status_code == status
        page = Page(response.content.decode(), "html.parser")
        page.response = response
        return page

    return request_page


@pytest.fixture
def user(site, create_user):
    return create_user("Alpha's lab")


@pytest.fixture
def other_user(site, create_user):
    return create_user("Beta's lab")


@pytest.fixture
def create_challenge(db):
    def insert_challenge(*boards, **fields):
        now = timezone.now()
        dates = {"opens_at": now - timedelta(days=1), "closes_at": now + timedelta(days=1)}
        defaults = {"name": "Workshop", "slug": "workshop", "rules": "Be fair.", "contact": "o@example.org"}
        challenge = Challenge.objects.create(**dates | defaults | fields)
        challenge.boards.set(boards)
        return challenge

    return insert_challenge


@pytest.fixture
def reveal_board(db):
    def close_and_reveal(board):
        configure_board(None, board, {"closes_at": timezone.now()})
        moderation.reveal_final_scores(None, board)

    return close_and_reveal
