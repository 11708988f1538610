"""Browser tests of the pages that need no login."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

BOARD_URL = "/boards/edge-cls/sample/"


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 360)])
def test_public_pages_are_accessible(create_page, server, assert_accessible, sample_dataset, theme, width):
    page = create_page(color_scheme=theme, viewport={"width": width, "height": 800})
    first_uid, second_uid = (row["id"] for row in server.get_leaderboard_rows("edge-cls")[:2])
    for url in (
        *(
            "/",
            BOARD_URL,
            f"{BOARD_URL}?metrics=all",
            f"{BOARD_URL}upload/",
            f"{BOARD_URL}compare/?entry={first_uid}&entry={second_uid}",
        ),
        *(
            f"/entries/{first_uid}/",
            "/teams/1/",
            "/challenges/",
            "/api/docs/",
            "/status/",
            "/accounts/signup/",
        ),
        *("/dataset/", "/dataset/clips/", f"/dataset/clips/{sample_dataset.clips[0].uid}/"),
    ):
        assert page.goto(url).ok, url
        assert_accessible(page)


def test_board_url_reflects_filters_and_sort_order(page):
    methods = page.locator("tbody .method")
    page.goto(BOARD_URL)
    page.evaluate("window.sameDocument = true")
    page.locator("#sort-with_constraint_r20").press("Enter")
    expect(methods).to_have_text(["Random guess", "No-video prior"])
    expect(page.locator("#sort-with_constraint_r20")).to_be_focused()

    page.get_by_label("Search").press_sequentially("guess")
    expect(methods).to_have_text(["Random guess"])
    expect(page).to_have_url(re.compile(r"\?q=guess&sort=with_constraint_r20&order=asc$"))
    page.get_by_label("Metrics").select_option("All metrics")
    expect(page.locator("#sort-no_constraint_zr50")).to_be_attached()
    assert page.evaluate("window.sameDocument")

    page.go_back()
    expect(page.locator("#sort-no_constraint_zr50")).not_to_be_attached()
    expect(page.get_by_label("Metrics")).to_have_value("")
    expect(page.get_by_label("Search")).to_have_value("guess")
    expect(methods).to_have_text(["Random guess"])


def test_explorer_supports_arrow_keys(page, sample_dataset):
    clip = next(clip for clip in sample_dataset.clips if len(clip.actions) > 3)
    page.goto(f"/dataset/clips/{clip.uid}/")
    for key, number in (("ArrowRight", 2), ("ArrowRight", 3), ("ArrowLeft", 2)):
        page.wait_for_function("() => !document.querySelector('.htmx-settling, .htmx-added')")
        page.keyboard.press(key)
        action = clip.actions[number - 1]
        expect(page.locator(".step h2")).to_have_text(f"{number}. {action.verb} {action.noun}")
    expect(page).to_have_url(re.compile(r"\?step=2$"))


def test_response_without_swap_target_triggers_navigation(page):
    page.goto(BOARD_URL)
    page.route("**/?sort=*", lambda route: route.fulfill(body="<h1>Sign in</h1>", content_type="text/html"))
    page.locator("#sort-with_constraint_r10").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_api_console_works_under_csp(page, assert_accessible):
    page.goto("/api/docs/console/")
    route = page.locator(".opblock-summary-path[data-path='/api/v1/boards/']")
    expect(route).to_be_visible()
    assert_accessible(page)
    route.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("edge-cls")
