"""Proxy selection. Every proxy is a loopback mock that answers by itself and forwards nothing."""

import os
import socketserver
import threading

import httpx
import pytest

import easg
from evaluation.download import download_file
from evaluation.errors import DataError
from evaluation.http_transport import select_proxy_key

SITE_URL = "http://site.invalid"


@pytest.fixture(autouse=True)
def _clear_proxy_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def start_socks_proxy():
    """`start_socks_proxy(greeting)` returns the address of a SOCKS5 mock that answers with `"socks"`."""
    servers = []

    def start_proxy(greeting=b"\x05\x00"):
        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                connect_reply = b"\x05\x00\x00\x01" + bytes(6)
                for reply in (
                    greeting,
                    connect_reply,
                    b'HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n"socks"',
                ):
                    if self.request.recv(65536):
                        self.request.sendall(reply)

        servers.append(server := socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"127.0.0.1:{server.server_address[1]}"

    yield start_proxy
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_socks_proxy_carries_requests_and_downloads(start_socks_proxy, monkeypatch, tmp_path, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{start_socks_proxy()}")
    assert easg.Client(SITE_URL, "token").me() == "socks"
    download_file(f"{SITE_URL}/file", tmp_path / "file")
    assert (tmp_path / "file").read_text() == '"socks"'


def test_malformed_socks_reply_names_the_variable(start_socks_proxy, monkeypatch, tmp_path):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{start_socks_proxy(b'HTTP/1.1 400 Bad Request')}")
    with pytest.raises(DataError, match="through the proxy in ALL_PROXY"):
        download_file(f"{SITE_URL}/file", tmp_path / "file")


def test_ipv6_network_and_unused_invalid_proxy_are_accepted(start_http_server, monkeypatch, tmp_path):
    proxy = start_http_server(lambda request: (200, {}, b'"proxy"'))
    monkeypatch.setenv("HTTP_PROXY", proxy.url.removeprefix("http://"))
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "fd00::/8,[::1],<local>,a:b:c")
    assert easg.Client(SITE_URL, "token").me() == "proxy"
    download_file(f"{SITE_URL}/file", tmp_path / "file")
    assert proxy.requests[-1].path == f"{SITE_URL}/file"


@pytest.mark.parametrize(
    "value", ["socks4://user:hunter2@127.0.0.1:1", "http://127.0.0.1:hunter2", "http://"]
)
def test_invalid_proxy_is_named_without_its_value(monkeypatch, value):
    monkeypatch.setenv("ALL_PROXY", value)
    with pytest.raises(easg.EasgError, match="ALL_PROXY must be") as caught:
        easg.Client(SITE_URL, "token").me()
    assert "hunter2" not in str(caught.value)


def test_missing_certificate_file_is_named(start_http_server, monkeypatch, tmp_path):
    server = start_http_server(lambda request: (200, {}, b""))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(DataError, match="SSL_CERT_FILE"):
        download_file(server.url.replace("http:", "https:"), tmp_path / "file")


@pytest.mark.parametrize(
    ("no_proxy", "url", "expected_key"),
    [
        ("", "https://example.org", "https"),
        ("", "http://example.org", "all"),
        ("", "http://127.0.0.2:8000", None),
        ("", "http://[::1]:8000", None),
        ("fd00::/8", "https://[fd12::1]", None),
        ("fd00::/8", "https://[2001:db8::1]", "https"),
        ("fd00::/8", "https://192.0.2.1", "https"),
        ("192.0.2.0/24", "https://192.0.2.7", None),
        ("other.org, *", "https://example.org", None),
        ("Example.org", "https://www.example.org", None),
        ("*.example.org", "https://www.example.org", None),
        (".example.org", "https://badexample.org", "https"),
        ("example.org:443", "https://example.org", None),
        ("example.org:8443", "https://example.org", "https"),
        ("http://example.org", "https://example.org", "https"),
    ],
)
def test_no_proxy_patterns(no_proxy, url, expected_key):
    proxies = {"https": "proxy", "all": "proxy", "no": no_proxy}
    assert select_proxy_key(httpx.URL(url), proxies) == expected_key
