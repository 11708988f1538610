"""Fixtures that drive Chromium against an `easg serve` process with its worker."""

import itertools
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.live.sites import Site

PASSWORD = "a horse, a battery"
_user_numbers = itertools.count(1)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def chromium_path():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    return path or pytest.skip("needs Chromium: put `chromium` on PATH")


@pytest.fixture(scope="session")
def server(chromium_path, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("browser")) as site:
        site.managed_process = site.start_server()
        site.managed_process.wait_until(site.is_idle)
        yield site


# Module scope: Django raises SynchronousOnlyOperation in other tests while Playwright's event loop runs.
@pytest.fixture(scope="module")
def browser(chromium_path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium_path, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def create_page(browser, server):
    """`create_page(**options)` returns a page. Console errors and external requests fail the test."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(browser.new_context(base_url=server.url, **options))
        page = contexts[-1].new_page()
        page.errors = errors
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on("request", lambda request: request.url.startswith(server.url) or errors.append(request.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(create_page):
    return create_page()


@pytest.fixture
def sign_up_with_team(server):
    """`sign_up_with_team(page, team_name)` signs up, confirms the email address and creates the team."""

    def sign_up(page, team_name):
        output_offset = len(server.managed_process.output)
        page.goto("/")
        page.get_by_role("navigation").get_by_role("link", name="Sign up").click()
        page.get_by_label("Email").fill(f"user{next(_user_numbers)}@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign up").click()

        def find_confirmation_url():
            words = server.managed_process.output[output_offset:].split()
            return next(
                (word for word in words if "/confirm-email/" in word and word.startswith("http")), None
            )

        page.goto(server.managed_process.wait_until(find_confirmation_url))
        page.get_by_role("button", name="Confirm").click()
        page.get_by_label("Team name").fill(team_name)
        page.get_by_role("button", name="Create team").click()
        expect(page.get_by_role("heading", level=1)).to_have_text(team_name)

    return sign_up


@pytest.fixture
def download_example(server):
    """`download_example(track)` returns the board's example file as a Playwright file payload."""

    def fetch_example(track):
        content = server.get_response(f"/api/v1/boards/{track}/sample/example/").content
        return {"name": "example.json", "mimeType": "application/json", "buffer": content}

    return fetch_example


@pytest.fixture(scope="session")
def assert_accessible():
    """`assert_accessible(page)` fails on a serious axe violation or on horizontal overflow."""
    axe = Axe()

    def check_page(page):
        violations = axe.run(page).response["violations"]
        serious_violations = [
            (violation["id"], node["target"], node["failureSummary"])
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"][:3]
        ]
        assert serious_violations == [], page.url
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    return check_page
