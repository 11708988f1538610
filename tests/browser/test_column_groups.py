import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("viewport_width", [375, 1200])
def test_group_heading_of_the_sorted_column_is_visible(create_page, viewport_width):
    page = create_page(viewport={"width": viewport_width, "height": 800})
    # The typeface arrives after the scripts have run, and changes the column widths.
    font_routes = []
    page.route("**/*.woff2", lambda route: font_routes.append(route))
    page.goto("/boards/sg-cls/sample/?metrics=all&sort=no_constraint_zr50", wait_until="domcontentloaded")
    page.evaluate("new Promise(requestAnimationFrame)")
    page.unroute("**/*.woff2")  # Continues the pending requests.
    page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
    assert font_routes
    expect(page.locator("[aria-sort]")).to_be_in_viewport()
    method_box = page.get_by_role("columnheader", name="Method and team").bounding_box()
    heading_box = page.locator(".groups").get_by_text("No Constraint").bounding_box()
    assert method_box["x"] + method_box["width"] <= heading_box["x"] <= viewport_width - heading_box["width"]
