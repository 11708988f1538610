"""Defaults of billiard, gunicorn, kombu, psycopg and Caddy that the site overrides, on loopback servers."""

import socket
import ssl
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest

from tests.live import services
from tests.live.processes import ManagedProcess, find_free_port

SPAWN_BY_DEFAULT_SCRIPT = """
import billiard
billiard.set_start_method("spawn")
from easg.cli import main
main()
"""
LARGE_DOWNLOAD_SCRIPT = """
import socket, sys, tempfile, django
from leaderboard.__main__ import load_site_settings
load_site_settings()
django.setup()
from django.http import FileResponse
from leaderboard.operations import probes
from leaderboard.server import web

def serve_large_file(request):
    file = tempfile.TemporaryFile()
    file.truncate(256 << 20)
    return FileResponse(file)

probes.PROBE_VIEWS_BY_PATH["/large"] = serve_large_file
web.SOCKET_TIMEOUT_SECONDS, web.MAX_THREAD_COUNT = 1, 1
web.run_web_server(socket.create_server(("127.0.0.1", int(sys.argv[-1].partition("=")[2]))))
"""
STALE_POOL_SCRIPT = """
import psycopg
from django.db import connection
from leaderboard.server import database_wait

database_wait.DATABASE_POOL_OPTIONS["min_size"] = database_wait.DATABASE_POOL_OPTIONS["max_size"]
connection.close()
database_wait.enable_connection_pool()
connection.pool.open(wait=True)
with psycopg.connect({url!r}) as other_connection:
    terminated_count = other_connection.execute(
        "SELECT count(pg_terminate_backend(pid, 30000)) FROM pg_stat_activity"
        " WHERE backend_type = 'client backend' AND pid != pg_backend_pid()"
    ).fetchone()[0]
print(json.dumps([terminated_count >= 8, connection.cursor().execute("SELECT 1").fetchone()[0]]))
"""
BROKER_CHECK_SCRIPT = """
import sys
from django.conf import settings
for url in sys.argv[1:]:
    settings.BROKER_URL = url
    sys.modules.pop("leaderboard.core.broker", None)
    print(__import__("leaderboard.core.broker", fromlist=["app"]).is_broker_reachable())
"""


def test_worker_scores_when_billiard_defaults_to_spawn(site, team_tokens, valid_file):
    site.start_web_process()
    uid = site.upload_submission(team_tokens[0], valid_file.content)
    site.start_process("manage", "worker", base_command=(sys.executable, "-c", SPAWN_BY_DEFAULT_SCRIPT))
    assert site.wait_for_result(team_tokens[0], uid)["status"] == "scored"


def test_stalled_download_releases_the_only_thread(site):
    site.start_web_process("web", base_command=(sys.executable, "-c", LARGE_DOWNLOAD_SCRIPT))
    with socket.create_connection(("127.0.0.1", httpx.URL(site.url).port)) as stalled_client:
        stalled_client.sendall(b"GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert stalled_client.recv(12) == b"HTTP/1.1 200"
        assert site.get_response("/livez").status_code == 200


@pytest.mark.services
def test_first_query_succeeds_after_all_pooled_connections_were_closed(empty_site, tmp_path):
    with services.run_postgres(tmp_path) as postgres:
        empty_site.environment["EASG_DATABASE_URL"] = postgres.url
        assert empty_site.run_python(STALE_POOL_SCRIPT.format(url=postgres.url)) == [True, 1]


@pytest.mark.services
def test_redis_certificate_and_host_name_are_verified(empty_site, tmp_path):
    pytest.importorskip("redis")
    certificate_path, port = tmp_path / "certificate.pem", find_free_port()
    openssl_arguments = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
        " -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [services.find_program("openssl"), *openssl_arguments.split()],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    redis_arguments = (
        f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
        " --tls-cert-file certificate.pem --tls-key-file key.pem"
    )
    command = [services.find_program("redis-server"), *redis_arguments.split()]
    empty_site.processes.append(server := ManagedProcess(command, tmp_path / "redis.log", cwd=tmp_path))
    server.wait_until(lambda: "Ready to accept" in server.output)

    trust_parameter = f"?ssl_ca_certs={certificate_path}"
    result = empty_site.run_command(
        f"rediss://127.0.0.1:{port}/0",
        f"rediss://127.0.0.1:{port}/0{trust_parameter}",
        f"rediss://localhost:{port}/0{trust_parameter}",
        base_command=(sys.executable, "-c", BROKER_CHECK_SCRIPT),
        DJANGO_SETTINGS_MODULE="leaderboard.settings",
    )
    assert result.stdout.split() == ["False", "True", "False"], result.stderr


@pytest.mark.services
@pytest.mark.parametrize(
    ("variables", "expected_header"),
    [({}, "192.0.2.1, 127.0.0.1"), ({"EASG_TRUSTED_PROXIES": "198.51.100.0/24 203.0.113.0/24"}, "127.0.0.1")],
)
def test_caddy_extends_forwarded_for_only_from_trusted_proxies(
    empty_site, tmp_path, start_http_server, variables, expected_header
):
    upstream, host = start_http_server(lambda request: (200, {}, b"")), f"localhost:{find_free_port()}"
    empty_site.processes.append(proxy := services.start_proxy(tmp_path, host, upstream.url, **variables))
    root_certificate_path = tmp_path / "caddy/pki/authorities/local/root.crt"
    proxy.wait_until(root_certificate_path.exists)

    def send_request():
        with suppress(httpx.TransportError):
            return httpx.get(
                f"https://{host}/",
                headers={"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "http"},
                verify=ssl.create_default_context(cafile=root_certificate_path),
                trust_env=False,
            )

    proxy.wait_until(send_request)
    headers = upstream.requests[-1].headers
    assert (headers["X-Forwarded-For"], headers["X-Forwarded-Proto"]) == (expected_header, "https")
