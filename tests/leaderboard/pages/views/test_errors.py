from django.test import Client

from leaderboard.pages.views import home


def test_error_pages_show_recovery_instructions(site, fetch_page, monkeypatch):
    assert "/#boards" in fetch_page("/boards/nothing/val/", status=404).link_urls

    csrf_response = Client(enforce_csrf_checks=True).post("/boards/edge-cls/sample/upload/")
    assert csrf_response.status_code == 403
    assert "reload it" in csrf_response.text

    monkeypatch.setattr(home, "get_unarchived_boards", lambda: 1 / 0)
    error_response = Client(raise_request_exception=False).get("/")
    assert error_response.status_code == 500
    assert "on our side" in error_response.text
    assert "ZeroDivisionError" not in error_response.text
