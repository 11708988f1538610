"""Form behaviour that depends on a real browser: double clicks, validation and touch screens."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

LATENCY_MS = 300


def add_latency(page):
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"offline": False, "latency": LATENCY_MS, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", conditions)


def click_twice(page, button_name, interval_ms):
    """Click the button twice, `interval_ms` apart, without waiting for the first navigation."""
    button = page.get_by_role("button", name=button_name)
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    for _ in range(2):
        page.mouse.down()
        page.mouse.up()
        page.wait_for_timeout(interval_ms)


def test_double_click_with_latency_acts_once(page, sign_up_with_team, download_example):
    sign_up_with_team(page, "Double click")
    add_latency(page)
    token_requests = []
    page.on("request", lambda request: request.method == "POST" and token_requests.append(request))
    page.goto("/account/tokens/")
    page.get_by_label("Name").fill("laptop")
    click_twice(page, "Make token", 150)
    expect(page.locator("#token")).to_contain_text("easg_")
    page.reload()
    assert len(token_requests) >= 2
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1)

    click_twice(page, "Revoke", 450)
    expect(page.get_by_role("heading", level=1)).to_have_text("API tokens")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(0)

    page.goto("/boards/anticipation-t5/sample/upload/")
    page.get_by_label("Drop your predictions file").set_input_files(download_example("anticipation-t5"))
    page.get_by_label("Method name").fill("Once")
    click_twice(page, "Upload and score", 450)
    expect(page.locator("#result")).to_contain_text("Would rank")
    # If the second click of a double click follows the response, it must not trigger form validation.
    page.get_by_role("button", name="Upload and score").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.get_by_label("Drop your predictions file")).not_to_be_focused()
    page.get_by_role("button", name="Upload and score").click()
    expect(page.get_by_label("Drop your predictions file")).to_be_focused()
    page.goto("/entries/")
    expect(page.get_by_role("link", name="Once")).to_have_count(1)


def test_invalid_link_and_anonymous_publication(page, sign_up_with_team, download_example, assert_accessible):
    sign_up_with_team(page, "Double blind")
    page.goto("/boards/anticipation-t5/sample/upload/")
    page.get_by_label("Drop your predictions file").set_input_files(download_example("anticipation-t5"))
    page.get_by_label("Method name").fill("Blind")
    page.get_by_text("Describe the method").click()
    page.get_by_label("Paper link").fill("not a link")
    page.get_by_text("Describe the method").click()
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#result")).to_contain_text("Paper link: Enter")
    expect(page.get_by_label("Paper link")).to_be_focused()

    page.get_by_label("Paper link").fill("")
    page.get_by_role("button", name="Upload and score").click()
    expect(page.get_by_role("button", name="Publish as Double blind")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Show it as anonymous").check()
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("status")).to_have_text("The entry is public, without your team's name.")


def test_copy_button_is_visible_on_a_phone(create_page):
    page = create_page(viewport={"width": 375, "height": 700}, is_mobile=True, has_touch=True)
    page.goto("/boards/anticipation-t5/sample/upload/")
    expect(page.get_by_role("button", name="Copy").first).to_have_css("opacity", "1")
