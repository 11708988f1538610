"""A rush of 40 uploads across a deadline, or 200 with DRILL=full. Add -s to print the counts."""

import os
import socket
import sqlite3
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from http.client import HTTPResponse

import httpx
import pytest

from tests.live import services
from tests.live.sites import FASTEST_TRACK

UPLOAD_COUNT = 200 if os.environ.get("DRILL") == "full" else 40
PUNCTUAL_COUNT = UPLOAD_COUNT * 4 // 5
SECONDS_UNTIL_DEADLINE = 2
CLOCK_MARGIN_SECONDS = 0.1

pytestmark = pytest.mark.services


def test_rush_on_sqlite(site, team_tokens, valid_file):
    @contextmanager
    def set_deadline_and_lock(closes_at):
        with closing(sqlite3.connect(site.home_directory / "site.sqlite3", timeout=30)) as database:
            database.execute("UPDATE boards_board SET closes_at = ?", [f"{closes_at:%F %T.%f}"])
            database.commit()
            database.execute("BEGIN IMMEDIATE")
            yield

    run_rush(site, team_tokens, valid_file, set_deadline_and_lock)


def test_rush_on_postgresql(tmp_path, empty_site, template_directory, team_tokens, valid_file):
    with services.run_postgres(tmp_path) as postgres:

        @contextmanager
        def set_deadline_and_lock(closes_at):
            with postgres.psycopg.connect(postgres.url) as database:
                database.execute("UPDATE boards_board SET closes_at = %s", [closes_at])
                database.commit()
                database.execute("LOCK TABLE accounts_user")
                yield

        empty_site.environment["EASG_DATABASE_URL"] = postgres.url
        empty_site.run_management_command("restore", template_directory / "backup.zip")
        run_rush(empty_site, team_tokens, valid_file, set_deadline_and_lock)


def run_rush(site, tokens, file, set_deadline_and_lock):
    """The database is locked across the deadline. Half of the late uploads start before it."""
    site.start_web_process(EASG_UPLOADS_PER_MINUTE=UPLOAD_COUNT)
    url = httpx.URL(f"{site.url}/api/v1/boards/{FASTEST_TRACK}/sample/submissions/")
    requests = [
        encode_upload_request(url, tokens[index % len(tokens)], f"Upload {index}", file.content)
        for index in range(UPLOAD_COUNT)
    ]
    with ExitStack() as stack:
        connections = []
        deadline = time.time() + SECONDS_UNTIL_DEADLINE
        with set_deadline_and_lock(datetime.fromtimestamp(deadline, UTC)):
            unsent_parts, completion_times = {}, []
            for index, request in enumerate(requests):
                connection = stack.enter_context(socket.create_connection((url.host, url.port), timeout=120))
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                connections.append(connection)
                sent_size = len(request) if index < PUNCTUAL_COUNT else (len(request) - 1) * (index % 2)
                connection.sendall(request[:sent_size])
                if index < PUNCTUAL_COUNT:
                    completion_times.append(time.time())
                else:
                    unsent_parts[connection] = request[sent_size:]
            time.sleep(max(deadline + CLOCK_MARGIN_SECONDS - time.time(), 0))
            for connection, unsent_part in unsent_parts.items():
                connection.sendall(unsent_part)
        statuses = [read_status(connection) for connection in connections]

    # A slow machine can send a punctual upload late. Either status is then possible near the deadline.
    punctual_count = sum(timestamp < deadline - CLOCK_MARGIN_SECONDS for timestamp in completion_times)
    punctual_counts, late_counts = Counter(statuses[:punctual_count]), Counter(statuses[PUNCTUAL_COUNT:])
    print(f"Statuses in time: {dict(punctual_counts)}. Late: {dict(late_counts)}.")
    assert (set(punctual_counts), set(late_counts)) == ({202}, {409})
    stored_methods = site.run_python(
        "print(json.dumps([row.method for row in Submission.objects.filter(reference=False)]))"
    )
    assert sorted(stored_methods) == sorted(
        f"Upload {index}" for index, status in enumerate(statuses) if status == 202
    )


def encode_upload_request(url, token, method, content):
    request = httpx.Request(
        "POST",
        url,
        headers={"Authorization": f"Bearer {token}", "Connection": "close"},
        data={"method": method},
        files={"file": ("predictions", content)},
    )
    header_lines = [f"POST {url.path} HTTP/1.1", *map(": ".join, request.headers.items()), "", ""]
    return "\r\n".join(header_lines).encode() + request.read()


def read_status(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        response.read()
    connection.close()
    return response.status
