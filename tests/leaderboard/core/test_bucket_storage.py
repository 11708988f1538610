"""`BucketStorage` against a loopback mock of S3. Instance metadata lookups are disabled."""

import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile
from django.utils.module_loading import import_string

from leaderboard.core.outages import StorageError, StorageUnavailableError
from leaderboard.settings import services
from leaderboard.workers import health

pytest.importorskip("storages")
EXPLICIT_KEYS = {"EASG_S3_ACCESS_KEY": "site-key", "EASG_S3_SECRET_KEY": "site-secret"}


def build_error_response(status, code):
    return status, {}, f"<Error><Code>{code}</Code></Error>".encode()


@pytest.fixture
def bucket():
    """A server that records `.requests` and answers with `.responses[method]`, or with HTTP 200."""
    bucket = SimpleNamespace(requests=[], responses={})

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            bucket.requests.append(SimpleNamespace(method=self.command, path=self.path, headers=self.headers))
            operation = "DELETE_VERSION" if "versionId" in self.path else self.command
            status, headers, body = bucket.responses.get(operation, (200, {}, b""))
            self.send_response_only(status)
            for name, value in ({"Content-Length": len(body), "Connection": "close"} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_PUT = do_DELETE = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        bucket.url = f"http://127.0.0.1:{server.server_port}"
        yield bucket
        server.shutdown()


@pytest.fixture
def create_storage(bucket, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_ACCESS_KEY_ID": "aws-key",
        "AWS_SECRET_ACCESS_KEY": "aws-secret",
        "AWS_SESSION_TOKEN": "aws-token",
        "no_proxy": "*",
    }.items():
        monkeypatch.setenv(name, value)

    def create_storage(**variables):
        variables |= {"EASG_S3_BUCKET": "site", "EASG_S3_ENDPOINT": bucket.url, "EASG_S3_REGION": "us-east-1"}
        monkeypatch.setattr(services.env, "ENVIRON", variables)
        config = services._build_storage_config()
        return import_string(config["BACKEND"])(**config["OPTIONS"])

    return create_storage


@pytest.mark.parametrize(
    ("variables", "expected_key", "expected_token"),
    [
        ({}, "aws-key", "aws-token"),
        (EXPLICIT_KEYS, "site-key", None),
        (EXPLICIT_KEYS | {"EASG_S3_SESSION_TOKEN": "site-token"}, "site-key", "site-token"),
    ],
)
def test_session_token_is_sent_with_its_own_key(
    create_storage, bucket, variables, expected_key, expected_token
):
    create_storage(**variables).save("file", ContentFile(b"content"))
    headers = bucket.requests[-1].headers
    assert f"Credential={expected_key}/" in headers["Authorization"]
    assert headers["X-Amz-Security-Token"] == expected_token


def test_incomplete_credentials_are_refused(create_storage):
    with pytest.raises(ImproperlyConfigured, match="EASG_S3_ACCESS_KEY also needs EASG_S3_SECRET_KEY"):
        create_storage(EASG_S3_ACCESS_KEY="site-key")


def test_upload_to_another_provider_has_a_signed_digest_and_no_checksum_header(create_storage, bucket):
    create_storage(**EXPLICIT_KEYS).save("file", ContentFile(b"content"))
    headers = bucket.requests[-1].headers
    assert not [name for name in headers if "checksum" in name.lower()]
    assert headers["X-Amz-Content-SHA256"] == hashlib.sha256(b"content").hexdigest()


@pytest.mark.parametrize(
    ("response", "expected_type"),
    [
        ((200, {"Content-Length": 100}, b"truncated"), StorageUnavailableError),
        (build_error_response(404, "NoSuchKey"), FileNotFoundError),
        (build_error_response(403, "AccessDenied"), StorageError),
        (build_error_response(503, "SlowDown"), StorageUnavailableError),
    ],
)
def test_download_error_is_translated(create_storage, bucket, response, expected_type):
    bucket.responses = {"HEAD": (200, {"Content-Length": 100}, b""), "GET": response}
    with pytest.raises(expected_type) as caught:
        create_storage(**EXPLICIT_KEYS).open("file")
    assert caught.type is expected_type


def test_health_check_deletes_its_probe_version(db, create_storage, bucket, monkeypatch):
    bucket.responses["PUT"] = (200, {"x-amz-version-id": "v1"}, b"")
    monkeypatch.setattr(health, "default_storage", create_storage(**EXPLICIT_KEYS))
    assert health.check_dependencies()["storage"]
    put, delete = bucket.requests
    assert (delete.method, delete.path) == ("DELETE", f"{put.path}?versionId=v1")


def test_probe_writes_once_if_versions_cannot_be_deleted(create_storage, bucket):
    bucket.responses = {
        "PUT": (200, {"x-amz-version-id": "v1"}, b""),
        "DELETE_VERSION": build_error_response(403, "AccessDenied"),
        "GET": (200, {}, b"<ListBucketResult/>"),
    }
    storage = create_storage(**EXPLICIT_KEYS)
    for _ in range(3):
        storage.verify_write_access()
    assert [request.method for request in bucket.requests] == ["PUT", "DELETE", "DELETE", "GET", "GET"]
