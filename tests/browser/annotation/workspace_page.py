"""A page object for the annotator's page, on frames of FRAME_SIZE."""

import re

from playwright.sync_api import expect

FRAME_SIZE = (384, 216)
SUBMIT_DEBOUNCE_MS = 500


class WorkspacePage:
    """`input_count` counts each key press and each drag."""

    def __init__(self, page):
        self.page, self.input_count = page, 0
        self.task_element = page.locator("#task")
        self.save_status, self.message = page.locator("#save-status"), page.locator("#task-message")
        self.connection_error = page.locator("#connection-error")
        self.object_rows = page.get_by_role("list", name="Objects").get_by_role("button")

    def get_task_id(self):
        expect(self.task_element).to_have_attribute("data-task-id", re.compile(r"\d"))
        return int(self.task_element.get_attribute("data-task-id"))

    def wait_for_task(self, title):
        """Return the id of the task on screen, once it has `title` and its frames have loaded."""
        expect(self.page.locator("#task-title")).to_have_text(title)
        expect(self.page.locator(".frame[aria-busy=true]")).to_have_count(0)
        return self.get_task_id()

    def wait_for_preload(self):
        expect(self.task_element).to_have_attribute("data-preloaded-task-id", re.compile(r"\d"))
        return int(self.task_element.get_attribute("data-preloaded-task-id"))

    def wait_until_saved(self):
        expect(self.save_status).to_have_text("Saved")

    def press_keys(self, *keys):
        for key in keys:
            self.input_count += 1
            self.page.keyboard.press(key)

    def type_text(self, text):
        self.input_count += len(text)
        self.page.keyboard.type(text)

    def add_proposal(self, text):
        """Press the key of the proposal `text`."""
        self.press_keys(self.page.get_by_role("button", name=text, exact=True).locator("kbd").inner_text())

    def add_edge(self, relation, object_name, key="a"):
        self.press_keys(key)
        self.type_text(f"{relation}\n{object_name}\n")

    def drag_pointer(self, frame_name, start, end):
        """Drag from `start` to `end`, which are in the pixels of the frame `frame_name` at zoom 1."""
        self.input_count += 1
        bounds = self.page.get_by_role("img", name=f"{frame_name} frame").bounding_box()
        scale = bounds["width"] / FRAME_SIZE[0]
        self.page.mouse.move(bounds["x"] + start[0] * scale, bounds["y"] + start[1] * scale)
        self.page.mouse.down()
        self.page.mouse.move(bounds["x"] + end[0] * scale, bounds["y"] + end[1] * scale, steps=3)
        self.page.mouse.up()
        # Konva updates its hit canvas in the next animation frame.
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def submit_task(self):
        """Submit the task, and return its id once the site has answered."""
        task_id = self.get_task_id()
        self.press_keys("Control+Enter")
        expect(self.task_element).not_to_have_attribute("data-task-id", str(task_id))
        self.wait_until_saved()
        return task_id

    def wait_past_debounce(self):
        self.page.wait_for_timeout(SUBMIT_DEBOUNCE_MS)
