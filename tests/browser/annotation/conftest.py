"""A site of its own for the annotation pages, because the tests restart it and add a hidden split."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from PIL import Image

from evaluation.datasets.ego4d_easg.synthetic.scene_drawing import Scene
from evaluation.datasets.ego4d_easg.synthetic.video_renderer import render_video
from evaluation.video.writing import write_video
from tests.browser.annotation.workspace_page import FRAME_SIZE, WorkspacePage
from tests.leaderboard.annotation.conftest import draw_frame_number
from tests.live.sites import Site

REPOSITORY_DIRECTORY = Path(__file__).parents[3]
NARRATION = "#C C cuts the dough with a knife in the right hand <img src=x onerror=alert(1)>"
SEED_BOX = {"left": 40, "top": 50, "width": 60, "height": 40}
PLAIN_PROJECT_COUNT = 12
SETUP_SCRIPT = """
for index in range({project_count}):
    project = setup.create_project(f"plain-{{index}}", "plain")
setup.create_project("seeded", "plain", groundings={groundings})
setup.create_project("numbers", "numbers", has_table=False)
setup.create_comparison_project("study", "study", "plain/videos/kitchen.mp4")
print(json.dumps(setup.create_credentials(project)))
"""


def render_kitchen_video(path, action_count):
    """Write a video in which a hand cuts dough. Action i has the key frames 20i + 2, 20i + 7 and 20i + 12."""
    boxes = {
        "dough": [[(0.15, 0.4, 0.25, 0.4)]] * 3,
        "knife": [[(0.55 - shift, 0.2, 0.18, 0.35)] for shift in (0, 0.05, 0.1)],
        "right hand": [[(0.75 - shift, 0.5, 0.2, 0.4)] for shift in (0, 0.05, 0.1)],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    key_frames = [(start + 2, start + 7, start + 12) for start in range(0, 20 * action_count, 20)]
    render_video(path, [Scene("cut", numbers, boxes, "dough") for numbers in key_frames], FRAME_SIZE)


def run_setup_code(site, code):
    """Run `code` in the site's process with `site_setup` as `setup`, and return its JSON output."""
    prelude = f"import sys\nsys.path.append({str(REPOSITORY_DIRECTORY)!r})\n"
    return site.run_python(f"{prelude}from tests.browser.annotation import site_setup as setup\n{code}")


@pytest.fixture(scope="session")
def server(chromium_path, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("annotation")) as site:
        site.managed_process = site.start_server()
        render_kitchen_video(site.directory / "plain/videos/kitchen.mp4", 3)
        rows = [
            f"kitchen,{NARRATION},cut,dough,{start},{(start + 2) / 30},{(start + 7) / 30},{(start + 12) / 30}"
            for start in (0, 20, 40)
        ]
        header = "video,narration,verb,noun,clip,pre_seconds,pnr_seconds,post_seconds"
        (site.directory / "plain/actions.csv").write_text("\n".join([header, *rows]))
        (site.directory / "numbers/videos").mkdir(parents=True)
        images = (draw_frame_number(number).resize(FRAME_SIZE, Image.NEAREST) for number in range(100))
        write_video(site.directory / "numbers/videos/numbers.mp4", images, 30)
        site.managed_process.wait_until(site.is_idle)
        hand_boxes = {"left hand": SEED_BOX | {"left": 150}, "right hand": SEED_BOX | {"left": 250}}
        groundings = dict.fromkeys(("pre", "pnr", "post"), {"dough": SEED_BOX} | hand_boxes)
        script = SETUP_SCRIPT.format(project_count=PLAIN_PROJECT_COUNT, groundings=groundings)
        site.credentials = run_setup_code(site, script)
        site.unused_project_names = [f"plain-{index}" for index in range(PLAIN_PROJECT_COUNT)]
        yield site


@pytest.fixture
def project_name(server):
    """An unused project of three actions in three clips, each of which needs one annotation."""
    return server.unused_project_names.pop()


@pytest.fixture
def open_workspace(create_page, server):
    """`open_workspace(project_name, member_index)` returns a WorkspacePage in a new browser profile.

    Failed requests do not fail these tests, which cause them on purpose.
    """
    pages = []

    def open_page(project_name, member_index=0, init_script="", **options):
        pages.append(page := create_page(viewport={"width": 1366, "height": 768}, **options))
        page.context.add_cookies([server.credentials[member_index]["cookie"] | {"url": server.url}])
        page.add_init_script(init_script)
        page.goto(f"/annotate/{project_name}/")
        return WorkspacePage(page)

    yield open_page
    for page in pages:
        page.context.close()
        page.errors[:] = [error for error in page.errors if "Failed to load resource" not in str(error)]


@pytest.fixture
def send_request(server):
    """`send_request(project_name, member_index, path, body)` returns the JSON of a successful API request."""

    def send(project_name, member_index, path, body=None, method="POST"):
        response = server.http_client.request(
            method,
            f"{server.url}/api/v1/annotation/{project_name}/{path}",
            headers={"Authorization": f"Bearer {server.credentials[member_index]['token']}"},
            json=body,
        ).raise_for_status()
        return None if response.status_code == httpx.codes.NO_CONTENT else response.json()

    return send


@pytest.fixture
def read_assignment(server):
    """`read_assignment(task_id)` returns the stored `state`, `result` and `draft`."""

    def read_row(task_id):
        with closing(sqlite3.connect(server.home_directory / "site.sqlite3")) as connection:
            query = "SELECT state, result, draft FROM annotation_assignment WHERE id = ?"
            state, result, draft = connection.execute(query, [task_id]).fetchone()
        return {"state": state, "result": json.loads(result or "null"), "draft": json.loads(draft or "null")}

    return read_row


@pytest.fixture
def check_screen(assert_accessible):
    """`check_screen(page, name)` runs axe. It also saves a screenshot if SCREENSHOT_DIRECTORY is set."""

    def check_page(page, name):
        if directory := os.environ.get("SCREENSHOT_DIRECTORY"):
            page.screenshot(path=Path(directory, f"{name}.png"))
        assert_accessible(page)

    return check_page
