"""Work survives a closed tab, a lost connection, a restart and the end of a lease."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.annotation.conftest import run_setup_code
from tests.browser.annotation.workspace_page import WorkspacePage
from tests.leaderboard.annotation.conftest import build_graph_body

pytestmark = pytest.mark.browser

KNIFE_TRIPLET = ["cut", "with", "knife"]
BLOCK_STORAGE_SCRIPT = "Storage.prototype.setItem = () => { throw new Error('The quota is exceeded.'); }"


def draw_graph(workspace):
    """Annotate the task on screen, and return its id."""
    task_id = workspace.get_task_id()
    workspace.drag_pointer("PNR", (60, 90), (150, 170))
    workspace.add_proposal("with knife")
    workspace.drag_pointer("PNR", (190, 40), (250, 110))
    return task_id


def reopen_tab(workspace):
    """Close the tab, and return a new one in the same browser profile, with the connection restored."""
    url, context = workspace.page.url, workspace.page.context
    workspace.page.close()
    context.unroute_all()
    context.set_offline(False)
    page = context.new_page()
    page.goto(url)
    return WorkspacePage(page)


def assert_graph_restored(workspace, task_id):
    assert workspace.wait_for_task("Annotate") == task_id
    expect(workspace.object_rows).to_have_text(
        [re.compile(f"{name}.* 3/3 boxes") for name in ("dough", "knife")]
    )


def test_unsent_draft_survives_a_closed_tab_and_reaches_another_browser(open_workspace, project_name):
    workspace = open_workspace(project_name)
    workspace.wait_for_preload()
    workspace.page.context.route("**/draft/", lambda route: route.abort())
    task_id = draw_graph(workspace)
    expect(workspace.save_status).to_have_text("Saved in this browser")
    workspace = reopen_tab(workspace)
    assert_graph_restored(workspace, task_id)
    workspace.wait_until_saved()
    assert workspace.page.evaluate("localStorage.length") == 0
    assert_graph_restored(open_workspace(project_name), task_id)


def test_preloaded_task_appears_offline_and_results_are_sent_later(
    open_workspace, project_name, read_assignment, check_screen
):
    workspace = open_workspace(project_name)
    preloaded_task_id = workspace.wait_for_preload()
    first_task_id = draw_graph(workspace)
    workspace.wait_until_saved()
    workspace.page.context.set_offline(True)
    workspace.press_keys("Enter")
    assert workspace.wait_for_task("Annotate") == preloaded_task_id
    draw_graph(workspace)
    expect(workspace.connection_error).to_contain_text("The site is unreachable.")
    check_screen(workspace.page, "offline")
    workspace.press_keys("Enter")
    assert read_assignment(first_task_id)["state"] == "claimed"

    workspace = reopen_tab(workspace)
    expect(workspace.page.locator("#submitted-count")).to_have_text("2 submitted")
    for task_id in (first_task_id, preloaded_task_id):
        assert KNIFE_TRIPLET in read_assignment(task_id)["result"]["triplets"]


def test_result_counts_once_if_its_response_is_lost(open_workspace, project_name, send_request):
    def drop_response(route):
        route.fetch()
        route.abort()

    workspace = open_workspace(project_name)
    task_id = draw_graph(workspace)
    workspace.page.route(f"**/tasks/{task_id}/", drop_response, times=1)
    workspace.submit_task()
    expect(workspace.message).to_be_hidden()
    assert send_request(project_name, 0, "progress/", method="GET") == {"submitted_count": 1}


def test_work_survives_a_restart_of_the_site(open_workspace, project_name, server, read_assignment):
    workspace = open_workspace(project_name, init_script=BLOCK_STORAGE_SCRIPT)
    task_id = draw_graph(workspace)
    workspace.wait_until_saved()
    server.managed_process.kill()
    workspace.add_proposal("with right hand")
    expect(workspace.save_status).to_have_text("Not saved: keep this tab open")
    server.managed_process = server.start_server(f"--port={urlsplit(server.url).port}")
    workspace.wait_until_saved()
    expect(workspace.connection_error).to_be_hidden()

    workspace = open_workspace(project_name)
    assert workspace.wait_for_task("Annotate") == task_id
    expect(workspace.object_rows).to_contain_text(["3/3 boxes", "knife 3/3", "right hand"])


def test_signing_out_interrupts_saving_until_the_next_sign_in(open_workspace, project_name, read_assignment):
    workspace = open_workspace(project_name)
    task_id = draw_graph(workspace)
    cookies = workspace.page.context.cookies()
    workspace.page.context.clear_cookies()
    workspace.press_keys("Enter")
    expect(workspace.connection_error).to_contain_text("You were signed out.")
    workspace.page.context.add_cookies(cookies)
    workspace.wait_until_saved()
    assert read_assignment(task_id)["state"] == "submitted"


def test_expired_lease_keeps_the_work(
    open_workspace, project_name, server, send_request, read_assignment, check_screen
):
    workspace = open_workspace(project_name)
    preloaded_task_id = workspace.wait_for_preload()
    lost_task_id = draw_graph(workspace)
    workspace.wait_until_saved()
    assert run_setup_code(server, f"print(setup.expire_leases({project_name!r}))") == 2
    other_task = send_request(project_name, 1, "claim/")
    send_request(project_name, 1, f"tasks/{other_task['id']}/", build_graph_body())

    workspace.add_proposal("with right hand")
    expect(workspace.connection_error).to_contain_text("This task is no longer yours")
    check_screen(workspace.page, "lost-lease")
    workspace.drag_pointer("PNR", (270, 110), (340, 190))
    workspace.submit_task()
    expect(workspace.message).to_contain_text("Your previous result was not counted.")
    draft_state = read_assignment(lost_task_id)["draft"]["state"]
    assert (len(draft_state["edges"]), len(draft_state["boxes"])) == (2, 9)

    # Nobody took the other task, whose lease also expired.
    assert draw_graph(workspace) == preloaded_task_id
    assert read_assignment(workspace.submit_task())["state"] == "submitted"


def test_draft_of_another_client_is_ignored(open_workspace, project_name, send_request):
    task = send_request(project_name, 0, "claim/")
    send_request(project_name, 0, f"tasks/{task['id']}/draft/", {"draft": {"state": 3}}, "PUT")
    workspace = open_workspace(project_name)
    assert workspace.wait_for_task("Annotate") == task["id"]
    expect(workspace.object_rows).to_have_text([re.compile("cut dough.* draw its box")])
