"""The editors that show a whole clip: Mark and Compare."""

import base64
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.leaderboard.annotation import conftest as numbered_frames

pytestmark = pytest.mark.browser

CAPTURE_FRAME_SCRIPT = """async (video) => {
    while (video.seeking || video.readyState < 2) await new Promise(requestAnimationFrame);
    const canvas = Object.assign(document.createElement("canvas"), { width: 96, height: 64 });
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL().split(",")[1];
}"""


def read_displayed_frame(page):
    """Return the number that the video shows in its pixels."""
    content = base64.b64decode(page.locator("video").evaluate(CAPTURE_FRAME_SCRIPT))
    return numbered_frames.read_frame_number(Image.open(io.BytesIO(content)))


def test_marks_are_the_displayed_frames(open_workspace, read_assignment):
    workspace = open_workspace("numbers")
    page = workspace.page
    workspace.wait_for_task("Mark")
    assert read_displayed_frame(page) == 0
    for keys, expected_number in (
        (["ArrowLeft"], 0),
        (["ArrowRight"] * 3, 3),
        (["q", "Shift+ArrowRight", "ArrowLeft"], 32),
        (["e"] + ["Shift+ArrowRight"] * 3, 99),
    ):
        workspace.press_keys(*keys)
        assert read_displayed_frame(page) == expected_number
    workspace.press_keys("w")
    workspace.type_text("#C C opens a drawer\n")
    workspace.press_keys("Enter")
    expect(workspace.message).to_have_text("Action 1 needs PRE ≤ PNR ≤ POST.")
    workspace.press_keys("Shift+Q", "ArrowRight", "w", "Enter")
    expect(workspace.message).to_have_text("Write the clip's summary.")

    workspace.press_keys("a", "q", "x", "s")
    workspace.type_text("C works in a kitchen.")
    workspace.wait_until_saved()
    page.reload()
    expect(page.get_by_label("Summary of the clip")).to_have_value("C works in a kitchen.")
    workspace.wait_past_debounce()
    assert read_assignment(workspace.submit_task())["result"] == {
        "actions": [{"pre": 3, "pnr": 4, "post": 32, "narration": "#C C opens a drawer"}],
        "summary": "C works in a kitchen.",
    }


def test_comparison_needs_a_choice(open_workspace, read_assignment, check_screen):
    workspace = open_workspace("study")
    page = workspace.page
    workspace.wait_for_task("Compare")
    expect(page.locator("video")).to_have_js_property("playbackRate", 4)
    workspace.wait_past_debounce()
    workspace.press_keys(",", "Enter")
    expect(page.locator("video")).to_have_js_property("playbackRate", 2)
    expect(workspace.message).to_have_text("Pick one of the summaries.")
    workspace.press_keys("2")
    check_screen(page, "compare")
    assert read_assignment(workspace.submit_task())["result"] == {"choice": 1}
    expect(page.locator("#placeholder")).to_contain_text("There is no task for you now.")
    check_screen(page, "no-task")
