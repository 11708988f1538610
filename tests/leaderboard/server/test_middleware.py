"""The body size limit."""

import io
from unittest.mock import Mock

import pytest

from evaluation.formats import limits

UPLOAD_PATH = "/api/v1/boards/anticipation-t5/sample/submissions/"


@pytest.mark.parametrize("path", [UPLOAD_PATH, "/boards/anticipation-t5/sample/upload/"])
def test_body_over_limit_is_rejected_unread(client, path):
    body_stream = Mock(spec=["read", "readline"])
    response = client.post(
        path, CONTENT_LENGTH=str(2 * limits.MAX_UPLOAD_BYTES), **{"wsgi.input": body_stream}
    )
    assert response.status_code == 413
    assert "the limit is 256 MB" in response.text
    assert not body_stream.mock_calls


def test_body_with_chunked_encoding_returns_411(client):
    response = client.post(UPLOAD_PATH, CONTENT_LENGTH="", headers={"Transfer-Encoding": "chunked"})
    assert response.status_code == 411


def test_truncated_body_returns_408(client):
    client.raise_request_exception = False
    response = client.post(UPLOAD_PATH, CONTENT_LENGTH="100", **{"wsgi.input": io.BytesIO(b"partial")})
    assert response.status_code == 408
