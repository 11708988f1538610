"""Runs a hidden challenge from an empty site to its exported results, with no shell after start-up."""

import csv
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from evaluation.datasets import DEFAULT_DATASET
from evaluation.datasets.base import SYNTHETIC_MARKER_FILENAME
from tests.browser.conftest import PASSWORD
from tests.live.sites import Site

pytestmark = pytest.mark.browser

TEAM_NAME = "Graph <b>Lab</b>"
BOARD_NAME = "anticipation-t5/test"
VIEWPORTS = {"phone": {"width": 375, "height": 740}, "desktop": {"width": 1280, "height": 800}}


@pytest.fixture(scope="module")
def server(chromium_path, tmp_path_factory):
    """A site of its own, because the test replaces the sample."""
    with Site(tmp_path_factory.mktemp("console")) as site:
        site.managed_process = site.start_server()
        yield site


@pytest.fixture
def check_page(page, assert_accessible, tmp_path):
    """`check_page(name)` runs axe at each viewport, and saves screenshots in the test's directory."""

    def check_viewports(name):
        for viewport_name, viewport in VIEWPORTS.items():
            page.set_viewport_size(viewport)
            page.screenshot(path=tmp_path / f"{viewport_name}-{name}.png", full_page=True)
            assert_accessible(page)

    return check_viewports


def click_link(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def click_button(page, name):
    page.get_by_role("button", name=name).click()


def download_text(page, link_name):
    with page.expect_download() as download:
        click_link(page, link_name)
    return download.value.path().read_text(encoding="utf-8-sig")


def import_data(page, check_page, directory):
    DEFAULT_DATASET.write_synthetic_source(directory / "source" / "EASG", 1)
    (directory / "source" / "EASG" / SYNTHETIC_MARKER_FILENAME).unlink()
    click_link(page, "Import data")
    check_page("import")
    page.get_by_label("Zip file").set_input_files(
        shutil.make_archive(directory / "source", "zip", directory / "source")
    )
    click_button(page, "Import")
    check_page("job")
    expect(page.locator("#job")).to_contain_text("Imported.", timeout=180_000)


def create_hidden_split(page, check_page, directory):
    DEFAULT_DATASET.write_synthetic_hidden_clips(directory / "master.json", 1, 1)
    click_link(page, "Data")
    click_link(page, "New hidden split")
    page.get_by_label("Master file").set_input_files(directory / "master.json")
    page.get_by_label(re.compile("T = 5")).check()
    page.get_by_label("Live share").fill("0.5")
    check_page("hidden-split")
    click_button(page, "Start the dry run")
    expect(page.locator("#job")).to_contain_text(re.compile(r"final: \d+ samples in \d+ clips"))
    check_page("dry-run")
    click_button(page, "Create the hidden split")
    expect(page.locator("#job")).to_contain_text(f"{BOARD_NAME} is upcoming")
    click_link(page, "See the boards")
    check_page("data")
    click_link(page, BOARD_NAME)
    click_link(page, "Attach frames")
    check_page("frames")
    click_link(page, BOARD_NAME)
    click_link(page, "Attach a file")
    check_page("attach")
    page.get_by_label("File").set_input_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"x"})
    click_button(page, "Attach")
    expect(page.locator(".files")).to_contain_text("notes.txt")
    check_page("board")


def create_challenge(page, check_page):
    click_link(page, "Overview")
    click_link(page, "New challenge")
    now = datetime.now(UTC)
    for label, value in {
        "Name": "Workshop",
        "Slug": "workshop",
        "Opens at": f"{now - timedelta(1):%Y-%m-%dT%H:%M}",
        "Closes at": f"{now + timedelta(1):%Y-%m-%dT%H:%M}",
        "Rules": "Train on train only.",
        "Contact": "chair@example.org",
    }.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_label(f"{BOARD_NAME} (hidden)").check()
    click_button(page, "Check the effects")
    expect(page.locator("#effects")).to_contain_text("goes from upcoming to open")
    check_page("edit")
    click_button(page, "Save the challenge")
    click_link(page, "Preview as a team")
    expect(page.get_by_role("button", name="Register")).to_be_disabled()
    check_page("preview")
    click_link(page, "Back to the console")


def test_hidden_challenge_from_empty_site_to_exported_results(
    server, page, create_page, sign_up_with_team, check_page, tmp_path
):
    page.goto(re.search(r"choose a password:\s+(\S+)", server.managed_process.output)[1])
    page.get_by_label("Email").fill("chair@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    page.locator("main button").click()
    expect(page.get_by_text("You are this site's organiser.")).to_be_visible()
    page.goto("/")
    click_link(page, "Console")
    import_data(page, check_page, tmp_path)
    create_hidden_split(page, check_page, tmp_path)
    create_challenge(page, check_page)

    team_page = create_page()
    sign_up_with_team(team_page, TEAM_NAME)
    team_page.get_by_role("link", name=re.compile("licence$")).first.click()
    team_page.get_by_role("checkbox").check()
    team_page.locator("main button").click()
    team_page.goto("/challenges/workshop/")
    team_page.get_by_label("I accept the rules").check()
    click_button(team_page, "Register")

    click_link(page, "Entrants")
    check_page("entrants")
    click_link(page, "Review")
    check_page("registration")
    click_button(page, "Approve")
    expect(page.locator(".entrants")).to_contain_text("approved")

    example = team_page.request.get(f"/api/v1/boards/{BOARD_NAME}/example/").body()
    team_page.goto(f"/boards/{BOARD_NAME}/upload/")
    team_page.get_by_label("Drop your predictions file").set_input_files(
        {"name": "example.json", "mimeType": "application/json", "buffer": example}
    )
    team_page.get_by_label("Method name").fill("Private method")
    click_button(team_page, "Upload and score")
    expect(team_page.locator("#result .headline")).to_be_visible()

    click_link(page, "Announcements")
    page.get_by_label("Title").fill("Last day")
    page.get_by_label("Text").fill("Pick your final entry.")
    page.get_by_label("Also mail it").check()
    click_button(page, "Post")
    expect(page.locator("main")).to_contain_text("Mailed")
    check_page("announcements")
    for link_name in ("Duplicates", "Running", "All entries", "Private method", TEAM_NAME, "Teams", "Jobs"):
        click_link(page, link_name)
        check_page(re.sub(r"\W+", "-", link_name.lower()))
    click_link(page, "Overview")
    check_page("home")

    click_link(page, "Workshop")
    click_link(page, "Finishing")
    expect(page.locator(".checklist")).to_contain_text("has not closed")
    check_page("checklist")
    page.get_by_label("Later uploads will not count").check()
    click_button(page, "Close now")
    page.get_by_label("cannot be undone").check()
    check_page("reveal")
    click_button(page, "Reveal the final scores")
    expect(page.get_by_role("status")).to_have_text("The final scores are revealed.")

    results = list(csv.DictReader(download_text(page, "Results (CSV)").splitlines()))
    assert [(row["rank"], row["team"], row["part"]) for row in results] == [("1", TEAM_NAME, "final")]
    assert "Private entry" in download_text(page, "Results (LaTeX)")
    contacts = list(csv.DictReader(download_text(page, "Contacts (CSV)").splitlines()))
    assert [(row["team"], row["entry_count"]) for row in contacts] == [(TEAM_NAME, "1")]

    click_link(page, "Audit log")
    check_page("audit")
    page.get_by_label("Action").select_option("imported a hidden split")
    click_button(page, "Filter")
    expect(page.locator(".rows > li")).to_have_text([re.compile("chair@example.org")])
    assert list((server.home_directory / "files" / "jobs").iterdir()) == []
