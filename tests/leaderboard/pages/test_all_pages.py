"""Invariants of all pages."""

from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from evaluation.tracks import TRACKS
from leaderboard.boards.selectors import get_board
from leaderboard.pages import context_processors
from tests.ego4d_tracks import EGO4D_TRACKS


@pytest.fixture
def urls(board, user, upload_submission, sample_dataset, create_challenge):
    submission, reference_submission = (
        upload_submission(user, board, 0.5),
        board.submissions.filter(reference=True).first(),
    )
    return [
        "/",
        board.get_absolute_url(),
        f"{board.get_absolute_url()}upload/?entry={submission.uid}",
        f"{board.get_absolute_url()}compare/?entry={submission.uid}&entry={reference_submission.uid}",
        "/entries/",
        submission.get_absolute_url(),
        f"{submission.get_absolute_url()}edit/",
        f"/teams/{submission.team_id}/",
        "/challenges/",
        create_challenge(board).get_absolute_url(),
        "/dataset/",
        "/dataset/clips/",
        f"/dataset/clips/{sample_dataset.clips[0].uid}/",
        "/api/docs/",
        "/api/docs/console/",
        "/account/",
        "/account/licence/",
        "/account/team/",
        "/account/tokens/",
        "/status/",
    ]


def test_synthetic_data_banner_shows_import_command(urls, fetch_page, user, organiser):
    pages = [fetch_page(url, user) for url in urls]
    pages += [
        fetch_page("/nowhere/", status=404),
        fetch_page("/accounts/login/"),
        fetch_page("/admin/", organiser),
    ]
    for page in pages:
        [banner] = page.get_texts(".made-up")
        assert "Made-up data" in banner
        assert "easg serve --download" in banner


def test_production_banner_shows_management_command(site, fetch_page, monkeypatch):
    monkeypatch.setattr(context_processors, "IS_PRODUCTION", True)
    assert fetch_page("/").get_texts(".made-up code") == ["easg manage import_data --download"]


def test_pages_load_only_same_origin_assets_under_strict_csp(urls, fetch_page, user):
    assets = set()
    for url in urls:
        page = fetch_page(url, user)
        policy = page.response["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert page.select("style, [style], script:not([src])") == [], url
        assets |= {tag.get("src") or tag["href"] for tag in page.select("[src], link, image")}
    for asset in assets:
        assert asset.startswith("/")
        response = Client().get(asset)
        assert response.status_code == 200, asset
        assert response.getvalue()


def test_internal_links_return_200(urls, fetch_page, user, client):
    links = {link for url in urls for link in fetch_page(url, user).link_urls if link.startswith("/")}
    client.force_login(user)
    # Request one link per view, because the pages link to many clips, submissions and boards.
    links_by_view_name = {}
    for link in sorted(links):
        links_by_view_name.setdefault(resolve(urlsplit(link).path).view_name, link)
    assert {"api:inputs", "api:export", "api:file", "compare", "clip"} <= links_by_view_name.keys()
    for link in links_by_view_name.values():
        assert client.get(link, follow=True).status_code == 200, link


def test_query_count_is_independent_of_submission_count(
    urls, board, user, create_user, upload_submission, client
):
    client.force_login(user)

    def count_queries():
        board.lock_and_bump_revision()
        query_counts = {}
        for url in urls:
            client.get(url)
            with CaptureQueriesContext(connection) as queries:
                client.get(url)
            query_counts[url] = len(queries)
        return query_counts

    initial_counts = count_queries()
    for number in range(1, 5):
        upload_submission(user, board, number / 10)
        upload_submission(create_user(f"Team {number}"), board, number / 10)
    assert count_queries() == initial_counts
    assert max(initial_counts.values()) < 25


@pytest.mark.parametrize("track", EGO4D_TRACKS)
def test_pages_render_for_each_track(site, fetch_page, organiser, track):
    board, spec = get_board(track, "sample"), TRACKS[track]
    url, submission = board.get_absolute_url(), board.submissions.first()

    page = fetch_page(f"{url}?metrics=all")
    assert submission.method in page.method_names
    assert len(page.select("thead a")) == len(spec.columns)
    assert {column.help_text for column in spec.columns} <= set(page.get_texts("#metrics dd"))

    assert spec.submission_format.upload_help.example in fetch_page(f"{url}upload/").get_text()

    page = fetch_page(submission.get_absolute_url(), organiser)
    assert len(page.select(".metrics li")) == len(spec.columns)
    assert page.get_texts(".sides h3")[:2] == ["Predicted", "True"]
    assert page.select(".sides :is(.node-link, ol, blockquote)")

    page = fetch_page(f"{url}compare/?entry={submission.uid}&entry={submission.uid}")
    assert "cannot tell these two apart" in page.main_text


def test_empty_site_shows_import_instructions(fetch_page):
    assert "easg serve --download" in fetch_page("/").main_text
    assert "easg serve --download" in fetch_page("/dataset/").main_text
    assert "None has been announced" in fetch_page("/challenges/").main_text
    assert "/api/v1/boards/" in fetch_page("/api/docs/").get_texts(".routes code")
    fetch_page("/dataset/clips/", status=404)
