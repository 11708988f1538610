"""Responses during outages, which must leave no partial submission."""

import errno
import os
from unittest.mock import Mock

import pytest
from django.core.files.storage import default_storage
from django.db import OperationalError, connection

from leaderboard.core.outages import StorageError
from leaderboard.submissions import uploads
from leaderboard.submissions.models import Submission

UPLOAD_PATH = "/api/v1/boards/anticipation-t5/sample/submissions/"


@pytest.fixture
def team_client(board, create_user, get_api_client):
    client = get_api_client(create_user("Ada"))
    client.raise_request_exception = False
    return client


@pytest.fixture
def post_upload(team_client, board, build_predictions_file):
    return lambda: team_client.post(
        UPLOAD_PATH, {"method": "Mine", "file": build_predictions_file(board, 0.5)}
    )


def raise_connection_error(execute, sql, params, many, context):
    raise OperationalError("connection to 10.1.2.3 refused")


def test_full_disk_returns_503_and_stores_nothing(post_upload, team_client, monkeypatch):
    stored_files = default_storage.listdir("submissions")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        response = post_upload()
        assert team_client.get("/healthz").json() == {"database": True, "storage": False}
        assert "Uploads cannot be taken" in team_client.get("/status/").text
    assert (response.status_code, response["Retry-After"]) == (503, "10")
    assert response.json()["detail"].startswith("The server's disk is full.")
    assert default_storage.listdir("submissions") == stored_files
    assert not Submission.objects.filter(reference=False).exists()
    assert post_upload().status_code == 202


@pytest.mark.parametrize(
    ("error", "status", "expected_text"),
    [
        (OperationalError("database or disk is full"), 503, "disk is full"),
        (OperationalError("server closed the connection"), 503, "The database is not answering"),
        (StorageError("SlowDown"), 503, "The file storage is not answering"),
        (KeyError("a bug"), 500, "The server failed"),
    ],
)
def test_error_after_insert_rolls_back_the_submission(post_upload, monkeypatch, error, status, expected_text):
    monkeypatch.setattr(uploads, "record_publication", Mock(side_effect=error))
    response = post_upload()
    assert response.status_code == status
    assert expected_text in response.json()["detail"]
    assert not Submission.objects.filter(reference=False).exists()


@pytest.mark.parametrize("path", ["/", "/boards/edge-cls/sample/", "/status/", "/api/v1/boards/"])
def test_database_outage_returns_503_without_connection_details(site, client, create_user, path):
    client.raise_request_exception = False
    client.force_login(create_user("Ada"))
    with connection.execute_wrapper(raise_connection_error):
        response = client.get(path)
        assert (client.get("/healthz").status_code, client.get("/livez").status_code) == (503, 200)
    assert response.status_code == 503
    assert "The database is not answering" in response.text
    assert "10.1.2.3" not in response.text


def test_stalled_upload_returns_408(team_client):
    stalled_stream = Mock(**{"read.side_effect": BlockingIOError()})
    assert (
        team_client.post(UPLOAD_PATH, {"method": "Mine"}, **{"wsgi.input": stalled_stream}).status_code == 408
    )
