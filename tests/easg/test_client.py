"""The client's handling of network and server errors, and the scope of its token."""

import hashlib
import json
from types import SimpleNamespace

import httpx
import pytest
from tqdm import tqdm

import easg
from baselines.generation import features
from easg.credentials import get_token_file_path, normalize_server_url, resolve_server_and_token, save_token
from leaderboard.submissions.models import Submission

pytestmark = pytest.mark.usefixtures("working_directory")


def build_json_response(value, status=200, **headers):
    return status, headers, json.dumps(value).encode()


def build_board_response(name, url, content=b"content"):
    return build_json_response(
        {"downloads": [{"name": name, "url": url, "sha256": hashlib.sha256(content).hexdigest()}]}
    )


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (" EASG.example.org/ ", "https://easg.example.org"),
        ("https://easg.example.org:443/board/api/v1/", "https://easg.example.org/board"),
        ("localhost:8000", "http://localhost:8000"),
        ("[::1]:8000", "http://[::1]:8000"),
    ],
)
def test_server_url_is_normalized(url, expected):
    assert normalize_server_url(url) == expected


@pytest.mark.parametrize("url", ["", "ftp://a.example", "https://me:pw@a.example", "a b", "a..b", "a:port"])
def test_invalid_server_url_is_rejected(url):
    with pytest.raises(easg.EasgError, match="must look like"):
        normalize_server_url(url)


def test_tokens_are_scoped_to_server_url(monkeypatch):
    save_token("https://a.example", "for-a")
    save_token("https://b.example", "for-b")
    assert resolve_server_and_token() == ("https://b.example", "for-b")
    assert resolve_server_and_token("a.example") == ("https://a.example", "for-a")
    assert resolve_server_and_token("http://a.example") == ("http://a.example", None)
    monkeypatch.setenv("EASG_URL", "c.example")
    assert resolve_server_and_token() == ("https://c.example", None)
    monkeypatch.setenv("EASG_TOKEN", "for-c")
    assert resolve_server_and_token() == ("https://c.example", "for-c")
    assert resolve_server_and_token("d.example") == ("https://d.example", None)
    get_token_file_path().write_text("[")
    with pytest.raises(easg.EasgError, match="is corrupt"):
        resolve_server_and_token("a.example")


@pytest.mark.parametrize("url_source", ["listing", "redirect"])
def test_download_omits_token_for_other_origin(start_http_server, working_directory, url_source):
    other_server = start_http_server(lambda request: (200, {}, b"content"))
    board_response = build_board_response(
        "inputs.json", other_server.url if url_source == "listing" else "/moved"
    )
    site = start_http_server(
        lambda request: (
            (302, {"Location": other_server.url}, b"") if request.path == "/moved" else board_response
        )
    )
    easg.Client(site.url, "secret").download("t", "s")
    assert (working_directory / "easg-data/t/s/inputs.json").read_text() == "content"
    assert {request.headers["Authorization"] for request in site.requests} == {"Bearer secret"}
    assert [request.headers["Authorization"] for request in other_server.requests] == [None]


def test_upload_does_not_follow_redirect(start_http_server):
    other_server = start_http_server(lambda request: build_json_response({}))
    site = start_http_server(
        lambda request: (
            build_json_response({"max_upload_bytes": 9})
            if request.method == "GET"
            else build_json_response({}, 307, Location=other_server.url)
        )
    )
    with pytest.raises(easg.Refused, match="redirects to"):
        easg.Client(site.url, "secret").submit("t", "s", ("f", b"{}"), method="m")
    assert not other_server.requests


def test_loopback_server_bypasses_proxy(start_http_server, monkeypatch):
    proxy, site = (
        start_http_server(lambda request: build_json_response("proxy")),
        start_http_server(lambda request: build_json_response("site")),
    )
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert easg.Client(site.url, "secret").me() == "site"


@pytest.mark.parametrize("name", ["../outside", "/outside", "..", ".hidden", "a\\b", "a\nb"])
def test_download_rejects_unsafe_file_name(start_http_server, working_directory, name):
    site = start_http_server(lambda request: build_board_response(name, "/file"))
    with pytest.raises(easg.Refused, match="unsafe path"):
        easg.Client(site.url).download("t", "s")
    assert not list(working_directory.iterdir())


def test_download_retries_truncated_response_and_verifies_checksum(start_http_server, working_directory):
    responses = iter([(200, {"Content-Length": 99}, b"con"), (200, {}, b"changed")])
    site = start_http_server(
        lambda request: next(responses) if request.path == "/file" else build_board_response("a", "/file")
    )
    with pytest.raises(easg.MissingData, match="wrong checksum"):
        easg.Client(site.url).download("t", "s")
    assert not list((working_directory / "easg-data/t/s").iterdir())


def test_feature_download_omits_token(start_http_server, run_cli, working_directory, monkeypatch):
    feature_server = start_http_server(lambda request: (200, {}, request.path.encode()))
    monkeypatch.setattr(features, "FEATURES_BASE_URL", feature_server.url)
    monkeypatch.setenv("EASG_TOKEN", "secret")
    features_directory = working_directory / run_cli("download", "--features", "--json").json()["features"]
    assert {path.read_text() for path in features_directory.iterdir()} == {
        f"/{name}" for name in features.FEATURE_FILE_NAMES
    }
    assert {request.headers["Authorization"] for request in feature_server.requests} == {None}


def test_upload_retries_are_idempotent(server, start_http_server, write_predictions):
    injected_failures = [None, (502, {}, b"<html>Bad gateway</html>")] * 3

    def forward_request(request):
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        response = httpx.request(
            request.method, server.url + request.path, headers=headers, content=request.body, trust_env=False
        )
        return (
            injected_failures.pop()
            if request.method == "POST" and injected_failures
            else (response.status_code, {}, response.content)
        )

    client = easg.Client(start_http_server(forward_request).url, server.token)
    with pytest.raises(easg.Unavailable, match="may have received") as exception_info:
        client.submit("anticipation-t5", "sample", write_predictions(), method="m")
    key = str(exception_info.value).split()[-1].rstrip(".")
    submission = client.submit("anticipation-t5", "sample", write_predictions(), method="m", key=key)
    stored_submission = Submission.objects.get(reference=False)
    assert (str(stored_submission.uid), stored_submission.file_size) == (
        submission["id"],
        write_predictions().stat().st_size,
    )


@pytest.mark.parametrize(
    ("response", "exit_code", "message", "attempt_count"),
    [
        (None, 6, "Cannot reach", 4),
        ((503, {}, b"<html>"), 6, "returned HTTP 503", 4),
        (build_json_response({"detail": "Slow down."}, 429), 5, "Slow down.", 4),
        (build_json_response({"detail": "Tomorrow."}, 429, **{"Retry-After": 9999}), 5, "Tomorrow.", 1),
        (build_json_response({"detail": "No\x1b[2J\nmore."}, 403), 4, r"No\x1b[2J\nmore.", 1),
        ((200, {}, b"<html>"), 4, "expected an EASG API response", 1),
        (build_json_response([], 404), 4, "Check --url or EASG_URL", 1),
    ],
)
def test_only_transient_errors_are_retried(
    start_http_server, run_cli, response, exit_code, message, attempt_count
):
    site = start_http_server(lambda request: response)
    assert message in run_cli("leaderboard", "--url", site.url, exit_code=exit_code).stderr
    assert len(site.requests) == attempt_count


@pytest.mark.parametrize(("retry_after", "expected_delays"), [("2", [2, 2, 3]), ("invalid", [0.5, 1, 3])])
def test_retry_delay_is_at_least_retry_after(start_http_server, monkeypatch, retry_after, expected_delays):
    delays = []
    monkeypatch.setattr("easg.connection.RETRY_DELAYS_SECONDS", (0.5, 1, 3))
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=delays.append))
    site = start_http_server(lambda request: (503, {"Retry-After": retry_after}, b""))
    with pytest.raises(easg.Unavailable):
        easg.Client(site.url).me()
    assert delays == expected_delays


def test_rate_limited_upload_is_not_retried(start_http_server):
    site = start_http_server(
        lambda request: build_json_response({"max_upload_bytes": 9}, 200 if request.method == "GET" else 429)
    )
    with pytest.raises(easg.LimitReached):
        easg.Client(site.url).submit("t", "s", ("f", b"{}"), method="m")
    assert [request.method for request in site.requests] == ["GET", "POST"]


def test_wait_continues_polling_during_outage(start_http_server):
    responses = iter(
        [build_json_response({"status": "queued"}), *[None] * 6, build_json_response({"status": "scored"})]
    )
    assert easg.Client(start_http_server(lambda request: next(responses)).url).wait("id") == {
        "status": "scored"
    }


def test_pagination_fetches_all_pages(start_http_server):
    site = start_http_server(
        lambda request: build_json_response(
            {"results": [request.path[-1]], "next": None if request.path.endswith("3") else "more"}
        )
    )
    assert list(easg.Client(site.url).entries()) == ["1", "2", "3"]


def test_upload_updates_progress_bar(start_http_server, monkeypatch):
    byte_offsets = []
    monkeypatch.setattr(tqdm, "update", lambda bar, increment: byte_offsets.append(bar.n + increment))
    site = start_http_server(lambda request: build_json_response({"max_upload_bytes": 10**6}))
    easg.Client(site.url).submit("t", "s", ("f", bytes(200_000)), method="m")
    assert 0 < byte_offsets[0] < byte_offsets[-1] == 200_000


def test_unknown_field_is_rejected_before_upload(start_http_server):
    site = start_http_server(lambda request: build_json_response({}))
    with pytest.raises(easg.EasgError, match="no field 'anonymus'"):
        easg.Client(site.url).submit("t", "s", ("f", b"{}"), method="m", public=True, anonymus=True)
    assert not site.requests
