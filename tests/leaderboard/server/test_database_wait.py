"""How long requests wait for a busy or unavailable database."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection, transaction
from django.http import HttpResponse
from django.test import Client
from django.utils import timezone

from leaderboard.accounts.models import Team
from leaderboard.boards.models import Board
from leaderboard.server import database_wait

pytestmark = pytest.mark.django_db(transaction=True)
requires_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs DATABASE_URL")
POOL_TIMEOUT_SECONDS = 0.1


@pytest.fixture
def enable_pool(monkeypatch):
    """`enable_pool(max_size)` enables the web server's pool on PostgreSQL, with a short timeout."""

    def enable_small_pool(max_size=1):
        if connection.vendor == "postgresql":
            options = {"min_size": 0, "max_size": max_size, "timeout": POOL_TIMEOUT_SECONDS}
            monkeypatch.setattr(database_wait, "DATABASE_POOL_OPTIONS", options | {"reconnect_timeout": 0.01})
            connection.close()
            database_wait.enable_connection_pool()

    yield enable_small_pool
    if "pool" in connection.settings_dict["OPTIONS"]:
        connection.close()
        connection.close_pool()
        del connection.settings_dict["OPTIONS"]["pool"]


@pytest.fixture
def submit_call():
    """`submit_call(function, *arguments)` runs in a thread with its own connection, and returns a future."""

    def call_and_close(function, *arguments):
        try:
            return function(*arguments)
        finally:
            connection.close()

    with ThreadPoolExecutor() as executor:
        yield lambda *arguments: executor.submit(call_and_close, *arguments)


@contextmanager
def hold_connection():
    """Hold a connection in a transaction, which on SQLite has the write lock."""
    for _ in range(100):  # On a loaded machine, connecting can exceed POOL_TIMEOUT_SECONDS.
        try:
            connection.ensure_connection()
            break
        except OperationalError:
            continue
    with transaction.atomic():
        yield
    connection.close()


def test_lock_timeout_is_the_same_on_both_databases(enable_pool, settings):
    enable_pool()
    query = "SELECT setting::int FROM pg_settings WHERE name = 'lock_timeout'"
    with hold_connection(), connection.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout" if connection.vendor == "sqlite" else query)
        assert cursor.fetchone()[0] == settings.DATABASE_WAIT_SECONDS * 1000 == 60_000


def test_upload_that_waits_past_the_pool_timeout_and_the_deadline_is_accepted(
    board, create_user, get_api_client, build_predictions_file, enable_pool, submit_call, monkeypatch
):
    client, file = get_api_client(create_user("Ada")), build_predictions_file(board, 0.5)
    arrival_event = threading.Event()
    wait_for_connection = database_wait.DatabaseWaitMiddleware._wait_for_connection
    monkeypatch.setattr(
        database_wait.DatabaseWaitMiddleware,
        "_wait_for_connection",
        lambda *arguments: arrival_event.set() or wait_for_connection(*arguments),
    )
    enable_pool()
    with hold_connection():
        url = "/api/v1/boards/anticipation-t5/sample/submissions/"
        upload = submit_call(client.post, url, {"method": "In time", "file": file})
        assert arrival_event.wait(30)
        Board.objects.update(closes_at=timezone.now() + timedelta(milliseconds=1))
        time.sleep(4 * POOL_TIMEOUT_SECONDS)
        assert not upload.done()
    assert upload.result().status_code == 202


def test_timed_out_write_limits_waiting_writes_until_one_succeeds(rf, settings, monkeypatch, submit_call):
    monkeypatch.setattr(database_wait, "MAX_OUTAGE_WRITE_COUNT", 1)
    entry_event, release_event = threading.Event(), threading.Event()

    def get_response(request):
        if request.path == "/blocked":
            entry_event.set()
            release_event.wait(30)
        if request.path == "/timeout":
            time.sleep(settings.DATABASE_WAIT_SECONDS)
        return HttpResponse(status=503 if request.path == "/timeout" else 200)

    def send_timed_out_write():
        settings.DATABASE_WAIT_SECONDS = 0.5
        assert middleware(rf.post("/timeout")).status_code == 503

    middleware = database_wait.DatabaseWaitMiddleware(get_response)
    blocked_write = submit_call(middleware, rf.post("/blocked"))
    assert entry_event.wait(30)
    assert middleware(rf.post("/")).status_code == 200
    send_timed_out_write()
    with pytest.raises(OperationalError, match="1 writes already wait"):
        middleware(rf.post("/"))
    assert middleware(rf.get("/")).status_code == 200
    release_event.set()
    assert blocked_write.result().status_code == 200
    monkeypatch.setattr(middleware, "_outage_permits", threading.Semaphore(0))
    assert middleware(rf.post("/")).status_code == 200


@requires_postgresql
def test_unreachable_server_fails_excess_requests_and_permitted_write_survives(
    rf, enable_pool, submit_call, monkeypatch
):
    monkeypatch.setattr(database_wait, "MAX_OUTAGE_WRITE_COUNT", 1)
    middleware = database_wait.DatabaseWaitMiddleware(lambda request: HttpResponse(Team.objects.count()))
    enable_pool()
    with monkeypatch.context() as patch:
        psycopg = connection.Database
        patch.setattr(psycopg.Connection, "connect", Mock(side_effect=psycopg.OperationalError("refused")))
        permitted_write = submit_call(middleware, rf.post("/"))
        while not psycopg.Connection.connect.called:
            time.sleep(0.01)
        with pytest.raises(OperationalError, match="1 writes already wait"):
            middleware(rf.post("/"))
        assert Client().get("/healthz").json() == {"database": False, "storage": True}
        assert not permitted_write.done()
    assert permitted_write.result().content == b"0"


@requires_postgresql
def test_probe_has_a_short_lock_timeout(site, enable_pool, submit_call, monkeypatch):
    monkeypatch.setattr(database_wait, "SHORT_WAIT_SECONDS", 0.05)
    enable_pool(max_size=2)
    connection.pool.timeout = 30
    with hold_connection(), connection.cursor() as cursor:
        cursor.execute("LOCK TABLE boards_board")
        assert submit_call(Client().get, "/healthz").result(timeout=20).status_code == 503
