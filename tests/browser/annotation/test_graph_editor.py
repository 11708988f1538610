"""The editor of annotate tasks."""

import pytest
from playwright.sync_api import expect

from tests.browser.annotation.conftest import NARRATION, SEED_BOX

pytestmark = pytest.mark.browser

FRAME_NAMES = ("pre", "pnr", "post")
ACTION_TRIPLETS = [["CW", "verb", "cut"], ["cut", "dobj", "dough"]]


def list_boxes(result, object_name):
    """Return (left, top, width, height) of `object_name` in each key frame, or None without a box."""
    boxes = [result["groundings"][frame_name].get(object_name) for frame_name in FRAME_NAMES]
    return [box and tuple(box[key] for key in ("left", "top", "width", "height")) for box in boxes]


def approximate_boxes(*boxes):
    return [box and pytest.approx(box, abs=1) for box in boxes]


def test_a_tool_and_a_hand_take_at_most_15_inputs(
    open_workspace, project_name, read_assignment, check_screen
):
    workspace = open_workspace(project_name)
    workspace.wait_for_task("Annotate")
    expect(workspace.page.locator(".narration")).to_have_text(NARRATION)
    # Each object moves, so both copies of its box are adjusted.
    for proposal, left, top in ((None, 60, 90), ("with knife", 190, 40), ("with right hand", 270, 110)):
        if proposal:
            workspace.add_proposal(proposal)
        workspace.drag_pointer("PNR", (left, top), (left + 70, top + 80))
        workspace.drag_pointer("PRE", (left + 30, top + 30), (left + 50, top + 30))
        workspace.drag_pointer("POST", (left + 70, top + 80), (left + 50, top + 70))
    check_screen(workspace.page, "annotate")
    result = read_assignment(workspace.submit_task())["result"]

    assert workspace.input_count == 12
    assert result["triplets"] == [*ACTION_TRIPLETS, ["cut", "with", "knife"], ["cut", "with", "right hand"]]
    expected_boxes = approximate_boxes((210, 40, 70, 80), (190, 40, 70, 80), (190, 40, 50, 70))
    assert list_boxes(result, "knife") == expected_boxes
    expect(workspace.page.locator("#submitted-count")).to_have_text("1 submitted")


def test_keyboard_edits_edges_and_boxes(open_workspace, read_assignment, check_screen):
    workspace = open_workspace("seeded", color_scheme="dark")
    page = workspace.page
    workspace.wait_for_task("Annotate")
    workspace.add_edge("wi", "both h")
    workspace.press_keys("q", "ArrowRight", "ArrowRight", "Shift+ArrowDown", "e", "Delete")
    workspace.press_keys("Shift+N")
    workspace.add_edge("in", "BOWL:1", key="Shift+A")
    workspace.add_edge("on", "table", key="Shift+A")
    workspace.press_keys("r", "Enter")
    workspace.type_text("Zinc_<b>Slab")
    expect(page.get_by_role("option", name="zinc <b>slab")).to_contain_text("new")
    check_screen(page, "completion-dark")
    workspace.press_keys("Enter")
    expect(workspace.object_rows.filter(has=page.locator(".new-label"))).to_contain_text(["zinc <b>slab"])

    workspace.press_keys("Shift+N", "x")
    expect(workspace.object_rows).to_have_count(2)  # The edge from bowl:1 went with it.
    workspace.press_keys("Control+z", "Control+Shift+Z")
    expect(workspace.object_rows).to_have_count(2)
    workspace.press_keys("Control+z", "v")
    workspace.type_text("juggle\n")
    workspace.press_keys("d")
    workspace.type_text("knif\n")
    expect(page.get_by_text("Someone else will review")).to_be_visible()
    expect(page.locator(".label-field .new-label:visible")).to_have_count(1)

    workspace.press_keys("Enter")
    expect(workspace.message).to_contain_text("No frame has a box of “bowl:1”, “zinc <b>slab”.")
    check_screen(page, "warning-dark")
    result = read_assignment(workspace.submit_task())["result"]
    assert result["triplets"] == [
        ["CW", "verb", "juggle"],
        ["juggle", "dobj", "knife"],
        ["bowl:1", "on", "zinc <b>slab"],
        ["juggle", "with", "both hands"],
        ["knife", "in", "bowl:1"],
    ]
    assert list_boxes(result, "knife") == [tuple(SEED_BOX.values())] * 3
    assert list_boxes(result, "both hands") == [(154, 50, 160, 42), (150, 50, 160, 40), None]


def test_boxes_are_in_frame_pixels_at_any_zoom(open_workspace, project_name, read_assignment, check_screen):
    workspace = open_workspace(project_name)
    workspace.wait_for_task("Annotate")
    workspace.press_keys("f", "+", "+")
    workspace.page.evaluate("new Promise(requestAnimationFrame)")
    workspace.drag_pointer("PNR", (192, 108), (282, 153))  # From the centre, at zoom 2.25.
    check_screen(workspace.page, "zoomed")
    workspace.press_keys("0", "f")
    workspace.add_proposal("with knife")
    workspace.drag_pointer("PRE", (300, 150), (420, 260))  # Beyond the frame.
    workspace.drag_pointer("PNR", (200, 115), (200, 115))  # A click selects the box under it.
    expect(workspace.object_rows.first).to_have_attribute("aria-current", "true")
    result = read_assignment(workspace.submit_task())["result"]
    assert list_boxes(result, "dough") == approximate_boxes((192, 108, 40, 20)) * 3
    assert list_boxes(result, "knife") == approximate_boxes((300, 150, 84, 66)) * 3


def test_invalid_input_is_explained_and_kept(open_workspace, project_name, read_assignment):
    workspace = open_workspace(project_name)
    task_id = workspace.wait_for_task("Annotate")
    workspace.wait_for_preload()
    workspace.drag_pointer("PNR", (60, 90), (150, 170))
    workspace.add_edge("on", "dough", key="Shift+A")
    expect(workspace.page.locator(".edge-form")).to_contain_text("“dough” cannot relate to itself")
    workspace.page.get_by_role("button", name="Submit").click()
    expect(workspace.message).to_have_text("Save or cancel the edge that you are entering.")
    workspace.page.get_by_role("button", name="Cancel").click()

    workspace.press_keys("v")
    workspace.type_text("a:b\n")  # Only the server rejects it.
    workspace.press_keys("Enter")
    expect(workspace.message).to_contain_text("has a colon")
    assert workspace.wait_for_task("Annotate") == task_id
    workspace.press_keys("v")
    workspace.type_text("cut\n")
    result = read_assignment(workspace.submit_task())["result"]
    assert list_boxes(result, "dough") == approximate_boxes((60, 90, 90, 80)) * 3


def test_help_project_list_and_skip(open_workspace, project_name, read_assignment, check_screen):
    workspace = open_workspace(project_name)
    page, task_id = workspace.page, workspace.wait_for_task("Annotate")
    workspace.press_keys("?", "1")
    expect(page.get_by_role("dialog")).to_contain_text("Add or remove a proposal")
    check_screen(page, "help")
    workspace.press_keys("Escape")
    expect(workspace.object_rows).to_have_count(1)
    page.set_viewport_size({"width": 390, "height": 844})
    check_screen(page, "annotate-narrow")

    workspace.press_keys("1")
    page.once("dialog", lambda dialog: dialog.dismiss())
    workspace.press_keys("Shift+S")
    assert workspace.get_task_id() == task_id
    page.once("dialog", lambda dialog: dialog.accept())
    workspace.press_keys("Shift+S")
    workspace.wait_until_saved()
    assert read_assignment(task_id)["state"] == "skipped"

    page.get_by_role("navigation").get_by_role("link", name="Annotate").click()
    expect(page.get_by_role("link", name=project_name, exact=True)).to_be_visible()
    check_screen(page, "projects")
