"""The time from a submit on the annotator's page until the next task is on screen, in Chromium."""

import re
import shutil

import numpy as np
lazy from playwright import sync_api

from benchmarks.harness import (
    BenchmarkCase,
    BenchmarkContext,
    BenchmarkError,
    BenchmarkSkippedError,
    Measurement,
)
from benchmarks.site.session import get_shared_site
lazy from benchmarks.site import rendered_project

TASK_COUNT = 20
WORK_MILLISECONDS = 1500

# A message posted in an animation frame arrives after that frame's layout, canvas drawing and paint.
TIMING_SCRIPT = """
addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  window.timing = new Promise((resolve) => requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => resolve({
      milliseconds: performance.now() - event.timeStamp,
      taskId: document.getElementById("task").dataset.taskId,
      loadedFrameCount: document.querySelectorAll(".frame[aria-busy=false]").length,
    });
    channel.port2.postMessage(null);
  }));
}, { capture: true });
"""


def measure_next_task_latency(context: BenchmarkContext) -> Measurement:
    """Measure the 95th percentile over TASK_COUNT submits, from the key event to the next task's paint."""
    if not (chromium_path := shutil.which("chromium")):
        raise BenchmarkSkippedError("needs chromium on PATH")
    site = get_shared_site(context)
    project_name = rendered_project.create_rendered_project(context.temporary_directory, TASK_COUNT + 1)
    url = str(site.session_client.base_url)
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path, args=["--disable-gpu"])
        page = browser.new_page(base_url=url, viewport={"width": 1920, "height": 1080})
        cookies = site.session_client.cookies.items()
        page.context.add_cookies([{"name": name, "value": value, "url": url} for name, value in cookies])
        page.add_init_script(TIMING_SCRIPT)
        page.goto(f"/annotate/{project_name}/")
        durations = [_time_submit(page) for _ in range(TASK_COUNT)]
    note = f"median {1000 * np.median(durations):.0f} ms, without a GPU"
    return Measurement(float(np.percentile(durations, 95)), note=note)


def _time_submit(page: sync_api.Page) -> float:
    task_element = page.locator("#task")
    sync_api.expect(task_element).to_have_attribute(
        "data-preloaded-task-id", re.compile(r"\d"), timeout=60_000
    )
    expected_task_id = task_element.get_attribute("data-preloaded-task-id")
    page.wait_for_timeout(WORK_MILLISECONDS)
    page.keyboard.press("Enter")
    timing = page.evaluate("timing")
    if (timing["taskId"], timing["loadedFrameCount"]) != (expected_task_id, 3):
        raise BenchmarkError(f"Expected task {expected_task_id} with 3 loaded frames; got {timing}.")
    return float(timing["milliseconds"]) / 1000


CASES = (
    BenchmarkCase(
        "next-task",
        "From a submit to the next annotation task on screen, 1080p frames, 95th percentile",
        "",
        measure_next_task_latency,
        max_seconds=0.1,
    ),
)
