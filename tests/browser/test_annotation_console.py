"""Takes a project from an upload to a hidden split in the console. Its annotations and votes are scripted."""

import pytest
from playwright.sync_api import expect

from tests.browser import test_console
from tests.browser.annotation.conftest import render_kitchen_video, run_setup_code
from tests.browser.test_console import click_button, click_link
from tests.live.sites import Site

pytestmark = pytest.mark.browser
check_page = test_console.check_page

CLIP_COUNT = 20
ORGANISER_SCRIPT = """
from django.test import Client
from leaderboard.accounts.organisers import make_organiser
client = Client()
client.force_login(make_organiser("organiser@example.org"))
print(json.dumps([{"name": name, "value": cookie.value} for name, cookie in client.cookies.items()]))
"""
WORK_SCRIPT = """
from leaderboard.annotation import assignments, claims
from leaderboard.annotation.models import Member
from tests.leaderboard.annotation.conftest import build_graph_body
setup.create_comparison_project("study", "study", "kitchen.mp4")
for index, member in enumerate(Member.objects.order_by("pk")):
    while assignment := claims.claim_task(member):
        body = {"choice": index % 2} if member.project.name == "study" else build_graph_body(left=10 + index)
        assignments.submit_result(member, assignment.pk, body)
print("null")
"""


@pytest.fixture(scope="module")
def server(chromium_path, tmp_path_factory):
    """A site of its own, because the test adds a hidden split."""
    with Site(tmp_path_factory.mktemp("annotation-console"), EASG_MAX_UPLOAD_MB="8") as site:
        site.managed_process = site.start_server()
        site.managed_process.wait_until(site.is_idle)
        yield site


def create_project(page, check_page, directory):
    render_kitchen_video(directory / "kitchen.mp4", 2)
    (directory / "garden.mp4").write_bytes(b"damaged")
    (directory / "large.mp4").write_bytes(bytes(9 << 20))
    rows = [
        f"kitchen,{index / 30},C takes a <b>bowl</b>,clip-{index},take,bowl" for index in range(CLIP_COUNT)
    ]
    rows += ["kitchen,soon,C waits,clip-0,,", "garden,1,C digs,garden,,"]
    (directory / "actions.csv").write_text("\n".join(["video,pnr_seconds,narration,clip,verb,noun", *rows]))

    click_link(page, "New project")
    page.get_by_label("Name", exact=True).fill("pilot")
    video_input = page.get_by_label("Videos", exact=True)
    video_input.set_input_files(directory / "large.mp4")
    assert "9 MB, and the limit is 8 MB" in video_input.evaluate("input => input.validationMessage")
    video_input.set_input_files([directory / "kitchen.mp4", directory / "garden.mp4"])
    page.get_by_label("Table of actions").set_input_files(directory / "actions.csv")
    page.get_by_label("Annotators per action").fill("2")
    check_page("new")
    click_button(page, "Create the project")
    expect(page.get_by_text("The project is created.")).to_be_visible()
    check_page("extracting")
    expect(page.get_by_text(f"Tasks that need a new member: {CLIP_COUNT}.")).to_be_visible()
    expect(page.get_by_role("heading", name="Unreadable videos")).to_be_visible()
    check_page("progress")


def test_project_goes_from_upload_to_hidden_split(page, server, check_page):
    page.context.add_cookies([cookie | {"url": server.url} for cookie in server.run_python(ORGANISER_SCRIPT)])
    page.goto("/console/")
    click_link(page, "Annotation")
    create_project(page, check_page, server.directory)
    click_link(page, "Add videos")
    check_page("sources")
    click_link(page, "Members")
    page.get_by_label("Email addresses").fill("ada@example.org\nbo@example.org")
    click_button(page, "Add the members")
    expect(page.get_by_role("link", name="bo@example.org")).to_be_visible()
    run_setup_code(server, WORK_SCRIPT)
    page.reload()
    check_page("members")
    click_link(page, "Quality")
    check_page("quality")
    click_link(page, "ada@example.org")
    check_page("member")

    click_link(page, "Actions")
    check_page("actions")
    click_link(page, "C takes a <b>bowl</b>")
    click_button(page, "Use as a reference")
    page.get_by_text("Enter a reference graph").click()
    expect(page.get_by_role("button", name="Stop using as a reference")).to_be_visible()
    check_page("action")

    click_link(page, "Publishing")
    page.locator("[name=track_names][value=edge-cls]").check()
    click_button(page, "Start the dry run")
    expect(page.get_by_text(f"final: {CLIP_COUNT} samples")).to_be_visible()
    check_page("publishing")
    click_button(page, "Publish as")
    expect(page.get_by_text("Imported: edge-cls/test")).to_be_visible()

    click_link(page, "Annotation")
    check_page("projects")
    click_link(page, "study")
    click_link(page, "Comparisons")
    expect(page.get_by_text("4 of 5 votes")).to_be_visible()
    check_page("comparisons")
    click_link(page, "Deletion")
    check_page("deletion")
    page.get_by_label("Type the project's name").fill("study")
    click_button(page, "Delete the project")
    expect(page.get_by_text("“study” is deleted.")).to_be_visible()
