"""End-to-end tests from sign-up to the comparison of a submission."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

TEAM_NAME, METHOD_NAME = "张伟 <script>alert(1)</script>", "=1+1 a|b 50%_&"
DROP_FILE_SCRIPT = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_sign_up_upload_publish_and_compare(page, sign_up_with_team, download_example, assert_accessible):
    sign_up_with_team(page, TEAM_NAME)
    assert_accessible(page)
    page.get_by_role("link", name="Choose a board").click()
    page.get_by_role("link", name=re.compile("^Scene graph classification")).first.click()
    page.get_by_role("link", name="Upload predictions").click()
    page.get_by_label("Method name").fill(METHOD_NAME)
    page.evaluate("window.sameDocument = true")

    page.evaluate(DROP_FILE_SCRIPT, ["broken.json", '{"predictions": {}}'])
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#result")).to_contain_text("broken.json has")
    expect(page.get_by_label("Method name")).to_have_value(METHOD_NAME)
    expect(page.locator("#quota")).to_contain_text("100 uploads left")
    assert_accessible(page)

    page.get_by_label("Drop your predictions file").set_input_files(download_example("sg-cls"))
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#result")).to_contain_text("Would rank")
    expect(page.locator("#quota")).to_contain_text("99 uploads left")
    assert page.evaluate("window.sameDocument")
    assert page.locator("progress").evaluate("bar => bar.value") == 1
    score = page.locator("#result .headline strong").first.inner_text()
    assert_accessible(page)

    page.reload()
    page.get_by_role("button", name="Publish as").click()
    expect(page.get_by_role("status")).to_have_text(f"The entry is public, as {TEAM_NAME}.")
    expect(page.get_by_role("heading", level=1)).to_have_text(METHOD_NAME)
    assert_accessible(page)

    page.get_by_role("link", name="sg-cls/sample").first.click()
    row = page.get_by_role("row").filter(has_text=METHOD_NAME)
    expect(row).to_contain_text(TEAM_NAME)
    expect(row.locator(".ranking")).to_contain_text(score)
    page.get_by_label("Compare No-video prior").check()
    row.get_by_role("checkbox").check()
    assert_accessible(page)

    page.get_by_role("button", name="Compare two entries").click()
    expect(page.get_by_role("heading", name="A is ahead on With Constraint R@20")).to_be_visible()
    expect(page.locator(".headline strong").nth(1)).to_have_text(score)
    assert_accessible(page)


def test_workflow_without_javascript(create_page, server, sign_up_with_team, download_example):
    page = create_page(java_script_enabled=False)
    sign_up_with_team(page, "No scripts")
    page.goto("/boards/anticipation-t20/sample/upload/")
    page.get_by_label("Drop your predictions file").set_input_files(download_example("anticipation-t20"))
    page.get_by_label("Method name").fill("Plain forms")
    page.get_by_label("Show it on the board").check()
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#result h2")).to_contain_text("Plain forms")
    server.managed_process.wait_until(server.is_idle)
    page.reload()
    page.locator("#result").get_by_role("link", name="anticipation-t20/sample").click()
    page.get_by_label("Search").fill("plain")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("tbody .method")).to_have_text(["Plain forms"])


def test_retry_after_lost_response_counts_once(page, sign_up_with_team, download_example):
    sign_up_with_team(page, "Bad line")
    page.goto("/boards/anticipation-t5/sample/upload/")
    page.get_by_label("Drop your predictions file").set_input_files(download_example("anticipation-t5"))
    page.get_by_label("Method name").fill("Twice")
    # Simulate a lost response: post the form with fetch, then abort htmx's request with the same key.
    page.evaluate("fetch('', {method: 'POST', body: new FormData(document.forms.upload)}).then(() => {})")
    page.route("**/upload/", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#result")).to_contain_text("counts only once")
    page.errors.clear()

    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#result")).to_contain_text("Would rank")
    expect(page.locator("#quota")).to_contain_text("99 uploads left")
