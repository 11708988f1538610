from datetime import timedelta
from urllib.parse import urljoin

import pytest
from django.utils import timezone

from evaluation.tracks import TRACKS
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.pages.views import boards


@pytest.fixture
def url(board, user, other_user, upload_submission):
    upload_submission(user, board, 1.0, method="Perfect", representation="easg", training_data="train")
    upload_submission(user, board, 0.02, method="Early try", representation="video", training_data="train")
    upload_submission(other_user, board, 0.99, method="Nearly", representation="video", training_data="none")
    upload_submission(other_user, board, 0.95, method="Secret", public=False)
    return board.get_absolute_url()


def get_team_method_names(page):
    return page.get_texts("tbody th:not(:has(.tag.info)) .method")


def test_board_ranks_best_submission_per_team_with_interval(url, fetch_page):
    page = fetch_page(url)
    assert get_team_method_names(page) == ["Perfect", "Nearly"]
    assert page.get_texts("td.rank")[:3] == ["1", "2", "3"]
    assert page.get_texts("td.ranking")[0] == "100.00[100.0, 100.0]"
    assert len(page.select("td.whisker svg")) == len(page.method_names)
    assert "reference" in page.get_texts("tbody .tag")
    assert "rests on trust" in page.main_text


def test_only_statistical_ties_with_leader_are_tagged(url, fetch_page):
    assert fetch_page(url).get_texts("tbody th:has(.tag.warning) .method") == ["Nearly"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("entries=all", ["Perfect", "Nearly", "Early try"]),
        ("q=BETA'S", ["Nearly"]),
        ("q=secret&entries=all", []),
        ("representation=video", ["Nearly", "Early try"]),
        ("training_data=train", ["Perfect"]),
        ("sort=verb_top1&order=asc", ["Nearly", "Perfect"]),
        ("q=&representation=&entries=&metrics=&page=x", ["Perfect", "Nearly"]),
    ],
)
def test_query_parameters_filter_and_sort_rows(url, fetch_page, query, expected):
    assert get_team_method_names(fetch_page(f"{url}?{query}")) == expected


def test_sort_page_and_export_links_preserve_filters(url, fetch_page, client, monkeypatch):
    monkeypatch.setattr(boards, "ROWS_PER_PAGE", 1)
    page = fetch_page(f"{url}?representation=video")
    assert page.select_one("[name=representation] [selected]")["value"] == "video"
    for link in ("#sort-action_top5", "[rel=next]"):
        assert fetch_page(urljoin(url, page.select_one(link)["href"])).method_names == ["Early try"]
    exports = [client.get(link).text for link in page.link_urls if "/export/" in link]
    assert [("Nearly" in text, "Perfect" in text) for text in exports] == [(True, False)] * 4


def test_empty_search_result_links_to_unfiltered_board(url, fetch_page):
    clear_link = fetch_page(f"{url}?q=zebra").select_one(".empty a")
    assert "Perfect" in fetch_page(urljoin(url, clear_link["href"])).method_names


@pytest.mark.parametrize("query", ["sort=luck", "representation=%00", "part=early"])
def test_invalid_query_parameter_is_named_in_error(board, fetch_page, query):
    assert query.partition("=")[0] in fetch_page(f"{board.get_absolute_url()}?{query}", status=400).main_text


@pytest.mark.parametrize(
    ("track", "secondary_metric"),
    [("sg-cls", "with_constraint_jr20"), ("anticipation-t5", "changed_action_top5")],
)
def test_secondary_metric_follows_ranking_metric(site, fetch_page, track, secondary_metric):
    link_ids = [link["id"] for link in fetch_page(f"/boards/{track}/sample/").select("thead a")]
    assert link_ids[link_ids.index(f"sort-{TRACKS[track].ranking_metric}") + 1] == f"sort-{secondary_metric}"
    assert len(link_ids) < len(TRACKS[track].columns)


def test_glossary_lists_metric_groups(site, fetch_page):
    assert {"With Constraint", "No Constraint"} <= set(
        fetch_page("/boards/sg-cls/sample/").get_texts("#metrics dt")
    )


def test_chart_shows_best_score_history(url, fetch_page):
    records = fetch_page(url).get_texts(".chart title")
    assert records[-1] == "Perfect: 100.00"
    assert not any("Nearly" in record for record in records)


def test_published_results_use_existing_splits_and_metrics():
    tables = [(track, *item) for track in TRACKS.values() for item in track.published_results.items()]
    assert tables
    for track, split, published_results in tables:
        assert split in track.splits
        for values_by_metric in published_results.rows.values():
            assert track.ranking_metric in values_by_metric
            assert values_by_metric.keys() <= {column.key for column in track.columns}


def test_synthetic_board_has_no_published_results(site, fetch_page):
    assert fetch_page("/boards/sg-cls/sample/").select(".quoted") == []


def test_quota_is_shown_in_user_time_zone(board, user, upload_submission, fetch_page):
    configure_board(None, board, {"daily_limit": 3, "total_limit": 10})
    upload_submission(user, board, 0.5)
    user.time_zone = "Asia/Tokyo"
    user.save()
    for url in (board.get_absolute_url(), f"{board.get_absolute_url()}upload/"):
        assert "2 uploads left today, and 9 in all" in fetch_page(url, user).main_text
        assert "09:00 JST" in fetch_page(url, user).main_text
        assert "uploads left" not in fetch_page(url).main_text


@pytest.mark.parametrize(
    ("rule", "days", "notice"),
    [("paused", 0, "paused"), ("opens_at", 1, "board opens"), ("closes_at", -1, "has closed")],
)
def test_unavailable_board_shows_reason_and_no_upload_form(user, fetch_page, rule, days, notice):
    board = get_board("edge-cls", "sample")
    configure_board(None, board, {rule: timezone.now() + timedelta(days) if days else True})
    page = fetch_page(f"{board.get_absolute_url()}upload/", user)
    assert notice in page.main_text
    assert page.select("#upload") == []
    assert not any(link.endswith("/upload/") for link in fetch_page(board.get_absolute_url()).link_urls)
