"""The request log."""

import io
import json
import logging

from django.db import OperationalError, connection

from leaderboard.core import logs


def test_request_log_is_json_and_omits_url_secrets(site, client, caplog, monkeypatch):
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(logs.build_formatter(as_json=True))
    monkeypatch.setattr(logging.root, "handlers", [handler])
    caplog.set_level(logging.INFO, "leaderboard.requests")
    client.raise_request_exception = False
    key = "the-s3cret-key"

    def raise_connection_error(*arguments):
        raise OperationalError("down")

    with connection.execute_wrapper(raise_connection_error):
        assert client.get(f"/accounts/password/reset/key/1-{key}/?token={key}").status_code == 503
    client.handler.enforce_csrf_checks = True
    assert client.post(f"/setup/{key}/").status_code == 403

    text = handler.stream.getvalue()
    events = [json.loads(line) for line in text.splitlines()]
    assert [event["status"] for event in events if event["event"] == "request"] == [503, 403]
    assert any("OperationalError: down" in event.get("exception", "") for event in events)
    assert key not in text
