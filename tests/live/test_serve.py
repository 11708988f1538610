"""`easg serve`, as an organiser runs it."""

import json
import re
import shlex
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import psutil
import pytest

from evaluation.tracks import TRACKS
from tests.live.processes import is_running, wait_until
from tests.live.scored_files import build_scored_file
from tests.live.sites import FASTEST_TRACK


def begin_upload(site, token, content_length):
    """Return a connection that has sent an upload's headers and the first byte of its file."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(site.url).port), timeout=60)
    connection.sendall(
        f"POST /api/v1/boards/{FASTEST_TRACK}/sample/submissions/ HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {token}\r\nContent-Length: {content_length}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
        '--b\r\nContent-Disposition: form-data; name="file"; filename="a.json"\r\n\r\n{'.encode()
    )
    return connection


def test_first_start_fills_every_board_and_restarts_killed_java(empty_site, get_task):
    site = empty_site
    (site.directory / "evaluation.py").write_text("raise SystemExit('not ours')")
    (site.directory / "baselines").mkdir()
    (site.directory / "baselines" / "__init__.py").write_text("raise SystemExit('not ours')")
    site.home_directory = site.environment["EASG_HOME"] = site.directory / "Ada's état; 1,2"
    server = site.start_server(PYTHONPATH=site.directory, DJANGO_SETTINGS_MODULE="another.project")

    setup_url = re.search(r"http\S+/setup/\S+", server.output)[0]
    assert setup_url.startswith(site.url)
    assert "password" in site.http_client.get(setup_url).text
    assert "DEBUG" not in site.get_response("/nowhere/").text
    listening_addresses = [
        connection.laddr.ip
        for connection in server.process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert listening_addresses == ["127.0.0.1"]
    assert site.home_directory.stat().st_mode & 0o077 == 0

    token = re.search(r"token is (\S+)", server.output)[1]
    if shutil.which("curl"):
        curl = shlex.split(re.search(r"curl .*", server.output)[0])
        result = subprocess.run([*curl, "--noproxy", "*"], capture_output=True, check=True)
        assert site.wait_for_result(token, json.loads(result.stdout)["id"])["status"] == "scored"
    wait_until(site.is_idle)
    assert all(site.get_leaderboard_rows(track) for track in TRACKS)

    java_processes = [
        process for process in server.get_process_tree() if is_running(process) and process.name() == "java"
    ]
    assert java_processes
    for java in java_processes:
        java.kill()
    summaries = build_scored_file(get_task("summarization"), 1)
    submission = site.wait_for_result(
        token, site.upload_submission(token, summaries.content, summaries.track)
    )
    assert submission["metrics"] == pytest.approx(summaries.metrics)

    assert server.stop(signal.SIGINT) == 0
    assert token not in server.output.split("curl ")[1].partition("\n")[2]


def test_killed_server_leaves_no_process_and_restart_drains_queue(site, team_tokens, valid_file):
    web = site.start_web_process()
    uid = site.upload_submission(team_tokens[0], valid_file.content)
    assert site.get_submission(team_tokens[0], uid)["status"] == "queued"
    web.kill()
    (site.home_directory / "broker.sqlite3").write_bytes(b"as after a power cut" * 100)

    server = site.start_server()
    assert "/setup/" not in server.output
    assert site.wait_for_result(team_tokens[0], uid)["metrics"] == pytest.approx(valid_file.metrics)
    assert site.get_metric('up{service="broker"}') == 1
    assert len(server.get_process_tree()) >= 7
    server.stop(signal.SIGKILL)


@pytest.fixture
def _default_sighup_handler():
    """A server that inherits an ignored SIGHUP keeps ignoring it."""
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, previous_handler)


@pytest.mark.usefixtures("_default_sighup_handler")
def test_killed_service_is_restarted(site, team_tokens, valid_file):
    server = site.start_server()
    wait_until(lambda: site.get_metric('processes{role="worker"}'))
    process_tree = server.get_process_tree()[1:]
    for service in server.process.children():
        service.kill()
    wait_until(lambda: not any(map(is_running, process_tree)))
    wait_until(site.is_ready)
    assert site.upload_and_wait(team_tokens[0], valid_file.content)["status"] == "scored"

    result = site.run_command("serve", "--port=0")
    assert result.returncode == 2
    assert f"Another `easg serve` (process {server.popen.pid})" in result.stderr
    assert server.stop(signal.SIGHUP) == 0


def test_worker_consumes_messages_and_stops_after_children_are_killed(site):
    worker = site.start_process("manage", "worker")
    wait_until(lambda: len(worker.process.children()) == 2)
    time.sleep(1)  # until they block on the task queue
    killed_processes = set(worker.process.children())
    for process in killed_processes:
        process.kill()
    wait_until(lambda: len(set(worker.process.children()) - killed_processes) == 2)
    # More than the prefetch limit, so the queue empties only if the child processes run them.
    site.run_python(
        "from leaderboard.core.broker import publish_task\nprint(len([publish_task() for _ in range(10)]))"
    )
    with closing(sqlite3.connect(site.home_directory / "broker.sqlite3")) as broker:
        wait_until(lambda: broker.execute("SELECT count(*) FROM kombu_message").fetchall() == [(0,)], 30)
    assert worker.stop() == 0


def test_slow_and_oversized_uploads_do_not_block_requests(site, team_tokens, valid_file):
    site.start_web_process()
    with ExitStack() as stack:
        slow_connections = [stack.enter_context(begin_upload(site, team_tokens[0], 10**7)) for _ in range(20)]
        assert site.get_leaderboard_rows()
        site.upload_submission(team_tokens[0], valid_file.content)

        oversized_connection = stack.enter_context(begin_upload(site, team_tokens[0], 10**10))
        assert oversized_connection.recv(100).startswith(b"HTTP/1.1 413")
        slow_connections[0].shutdown(socket.SHUT_WR)
        assert slow_connections[0].recv(100).startswith(b"HTTP/1.1 4")
    assert site.get_response("/api/v1/submissions/", team_tokens[0]).json()["count"] == 1


def test_port_in_use_is_reported(empty_site):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = empty_site.run_command("serve", f"--port={port}")
    assert result.returncode == 2
    assert f"port {port} of 127.0.0.1: another program is using it" in result.stderr


def test_invalid_data_directory_is_reported_before_migrating(empty_site):
    result = empty_site.run_command("serve", "--port=0", "--data", empty_site.directory)
    assert result.returncode == 3
    assert str(empty_site.directory) in result.stderr
    assert "Traceback" not in result.stderr
    assert (empty_site.home_directory / "site.sqlite3").stat().st_size == 0
