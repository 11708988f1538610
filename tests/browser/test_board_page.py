"""Browser tests of board.js."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

BOARD_URL = "/boards/edge-cls/sample/"


def test_sorted_column_stays_in_view(page):
    page.goto(f"{BOARD_URL}?metrics=all")
    page.locator("#sort-no_constraint_zr50").click()
    sorted_header = page.locator("[aria-sort] #sort-no_constraint_zr50")
    expect(sorted_header).to_be_in_viewport(ratio=1)
    page.reload()
    expect(sorted_header).to_be_in_viewport(ratio=1)


def test_sorting_keeps_a_pending_filter(page):
    page.goto(BOARD_URL)
    # Without an input event, the state is that of a filter whose response has not arrived.
    page.get_by_label("Search").evaluate("input => input.value = 'guess'")
    page.locator("#sort-with_constraint_r10").click()
    expect(page).to_have_url(re.compile(r"\?sort=with_constraint_r10&q=guess$"))
    expect(page.locator("tbody .method")).to_have_text(["Random guess"])


def test_filtering_keeps_a_pending_sort_order(page):
    page.goto(BOARD_URL)
    page.route(re.compile(r"\?sort=with_constraint_r10$"), lambda route: None)  # Never responds.
    page.locator("#sort-with_constraint_r10").click()
    page.get_by_label("Search").fill("guess")
    expect(page).to_have_url(re.compile(r"\?q=guess&sort=with_constraint_r10$"))
    # htmx logs the aborted sort request as two console errors.
    assert [error.partition(",")[0] for error in page.errors] == ["htmx:afterRequest", "htmx:sendAbort"]
    page.errors.clear()


def test_selection_survives_a_search(page):
    page.goto(BOARD_URL)
    page.get_by_label("Compare No-video prior").check()
    page.get_by_label("Search").fill("prior")
    expect(page.locator("tbody .method")).to_have_text(["No-video prior"])
    expect(page.get_by_label("Compare No-video prior")).to_be_checked()

    page.get_by_label("Search").fill("guess")
    expect(page.locator("tbody .method")).to_have_text(["Random guess"])
    page.get_by_label("Compare Random guess").check()
    page.get_by_role("button", name="Compare two entries").click()
    expect(page.locator(".headline a")).to_have_text(["No-video prior", "Random guess"])


def test_third_selection_replaces_the_oldest(page):
    page.goto(BOARD_URL)
    # The sample board has two rows, so the third checkbox is a copy with another value.
    page.locator(".tick input").last.evaluate(
        "input => input.after(Object.assign(input.cloneNode(), {value: 'third'}))"
    )
    checkboxes = page.locator(".tick input").all()
    for checkbox in checkboxes:
        checkbox.check()
    assert [checkbox.is_checked() for checkbox in checkboxes] == [False, True, True]
