"""A rendered video goes through every stage to a hidden board with a scored entry."""

import json
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.browser.annotation.conftest import render_kitchen_video, run_setup_code
from tests.leaderboard.annotation.conftest import build_graph_body

pytestmark = pytest.mark.browser

PROJECT_NAME = "kitchen"
BOARD_PATH = "/boards/edge-cls/test/"
SCRIPTED_CLIP_COUNT = 19
"""A hidden split needs 20 clips. These are annotated through the API."""


def mark_actions(workspace, check_screen):
    workspace.wait_for_task("Mark")
    for start_step_count, narration in ((2, "cuts the bowl with a knife"), (15, "takes the bowl")):
        workspace.press_keys(*["ArrowRight"] * start_step_count, "q")
        workspace.press_keys(*["ArrowRight"] * 5, "w", *["ArrowRight"] * 5, "e")
        workspace.type_text(f"#C C {narration}\n")
        workspace.press_keys(*["ArrowLeft"] * 5)
    workspace.press_keys("ArrowUp", "s")
    workspace.type_text("C prepares a meal in a kitchen.")
    check_screen(workspace.page, "mark")
    workspace.submit_task()


def annotate_actions(workspace, hand, left):
    """Annotate both actions as "cut bowl", which corrects the verb of the second."""
    for _ in range(2):
        workspace.wait_for_task("Annotate")
        workspace.press_keys("v")
        workspace.type_text("cut\n")
        workspace.drag_pointer("PNR", (left, 86), (left + 96, 173))
        workspace.add_edge("with", hand)
        workspace.drag_pointer("PNR", (269, 108), (346, 194))
        workspace.submit_task()


def validate_actions(workspace, check_screen):
    page = workspace.page
    workspace.wait_for_task("Validate")
    workspace.wait_past_debounce()
    workspace.press_keys("Enter")
    expect(workspace.message).to_contain_text("Answer question 1")
    page.get_by_role("radio", name="with right hand").check()
    workspace.submit_task()
    workspace.wait_for_task("Review and validate")
    workspace.press_keys("1", "2")
    expect(page.get_by_role("radio", name="cut bowl")).to_be_checked()
    check_screen(page, "validate")
    workspace.submit_task()


def link_objects(workspace, check_screen):
    workspace.wait_for_task("Link")
    workspace.press_keys("n", "a", "Control+z", "Control+z", "ArrowRight", "n")
    expect(workspace.page.get_by_role("button", name="bowl #2 action 2")).to_be_visible()
    check_screen(workspace.page, "link")
    workspace.submit_task()


def annotate_scripted_clips(server, send_request):
    rows = [f"extra,{index / 30},#C C takes a bowl,clip-{index}" for index in range(SCRIPTED_CLIP_COUNT)]
    (server.directory / "extra.csv").write_text("\n".join(["video,pnr_seconds,narration,clip", *rows]))
    render_kitchen_video(server.directory / "extra/extra.mp4", 1)
    server.run_management_command(
        "update_annotation_project", PROJECT_NAME, "--actions=extra.csv", "--videos=extra"
    )
    for member_index in range(3):
        while task := send_request(PROJECT_NAME, member_index, "claim/"):
            send_request(PROJECT_NAME, member_index, f"tasks/{task['id']}/", build_graph_body())


def test_video_becomes_a_hidden_board_with_a_scored_entry(
    server, open_workspace, send_request, check_screen, page
):
    render_kitchen_video(server.directory / "kitchen/videos/kitchen.mp4", 2)
    run_setup_code(server, f"setup.create_project({PROJECT_NAME!r}, 'kitchen', False, 3)\nprint(0)")
    workspace = open_workspace(PROJECT_NAME, 0)
    mark_actions(workspace, check_screen)
    workspace.page.close()
    for member_index, hand, left in ((0, "right hand", 50), (1, "right hand", 58), (2, "left hand", 80)):
        workspace = open_workspace(PROJECT_NAME, member_index)
        annotate_actions(workspace, hand, left)
        workspace.page.close()
    workspace = open_workspace(PROJECT_NAME, 3)
    validate_actions(workspace, check_screen)
    link_objects(workspace, check_screen)
    workspace.page.close()

    server.run_management_command("export_annotations", PROJECT_NAME, "--out=master.json")
    (clip,) = json.loads((server.directory / "master.json").read_text()).values()
    assert [graph["triplets"][1:] for graph in clip["graphs"]] == [
        [["cut", "dobj", name], ["cut", "with", "right hand"]] for name in ("bowl", "bowl:1")
    ]
    assert [(graph["pre"], graph["pnr"], graph["post"]) for graph in clip["graphs"]] == [
        (2, 7, 12),
        (22, 27, 32),
    ]
    assert clip["graphs"][0]["groundings"]["pnr"]["bowl"]["left"] == pytest.approx(58, abs=1)

    annotate_scripted_clips(server, send_request)
    arguments = ("--split=test", "--track=edge-cls", "--opens-at=2020-01-01T00:00")
    output = server.run_management_command("publish_annotations", PROJECT_NAME, *arguments)
    assert "21 samples in 20 clips" in output

    token = server.run_management_command("create_team", "Entrants", "--email=entrant@example.org").split()[
        -1
    ]
    response = server.http_client.post(
        f"{server.url}/api/v1{BOARD_PATH}submissions/",
        headers={"Authorization": f"Bearer {token}"},
        data={"method": "Example", "public": "true"},
        files={"file": server.get_response(f"/api/v1{BOARD_PATH}example/", token).content},
    )
    assert server.wait_for_result(token, response.raise_for_status().json()["id"])["status"] == "scored"
    server.run_management_command("configure_board", "edge-cls", "test", f"--closes-at={datetime.now(UTC)}")
    server.run_management_command("reveal", "edge-cls", "test")
    page.goto(BOARD_PATH)
    expect(page.get_by_role("row").filter(has_text="Entrants")).to_contain_text(re.compile(r"\d\.\d"))
    check_screen(page, "hidden-board")
