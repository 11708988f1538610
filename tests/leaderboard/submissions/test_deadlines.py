"""Deadlines are compared with the time at which a request's body was complete."""

import io
import socket
import sys
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.utils import timezone

from leaderboard.boards.rules import configure_board
from leaderboard.core.request_time import set_request_time
from leaderboard.server.request_body import get_arrival_time
from leaderboard.submissions import actions
from leaderboard.submissions.models import Submission

ONE_SECOND = timedelta(seconds=1)


@pytest.fixture
def user(create_user):
    return create_user("Ada")


@pytest.fixture
def closes_at(hidden_board, user, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    configure_board(None, hidden_board, {"closes_at": timezone.now() + ONE_SECOND})
    return hidden_board.closes_at


@pytest.fixture
def block_database(closes_at, time_machine):
    """Within `block_database()`, the first query returns after the deadline."""

    def execute_after_deadline(execute, *arguments):
        time_machine.move_to(closes_at + ONE_SECOND, tick=False)
        return execute(*arguments)

    @contextmanager
    def wrap_queries():
        with connection.execute_wrapper(execute_after_deadline):
            yield

    return wrap_queries


def build_upload_body(file):
    return encode_multipart(BOUNDARY, {"file": file, "method": "Rush", "idempotency_key": "key"})


def test_api_upload_counts_when_the_database_blocks(
    hidden_board, user, closes_at, block_database, get_api_client, build_predictions_file
):
    api_client, file = get_api_client(user), build_predictions_file(hidden_board, 1)
    with block_database():
        response = api_client.post(
            f"/api/v1/boards/{hidden_board}/submissions/", {"file": file, "method": "Rush"}
        )
    assert response.status_code == 202
    assert Submission.objects.get(method="Rush").created_at < closes_at < timezone.now()


def test_page_upload_counts_when_the_database_blocks(
    hidden_board, user, closes_at, block_database, client, build_predictions_file
):
    client.force_login(user)
    body = build_upload_body(build_predictions_file(hidden_board, 1))
    with block_database():
        client.generic("POST", f"/boards/{hidden_board}/upload/", body, MULTIPART_CONTENT)
    assert Submission.objects.get(method="Rush").created_at < closes_at < timezone.now()


def test_upload_whose_last_byte_is_late_is_rejected(
    hidden_board, user, closes_at, get_api_client, build_predictions_file, time_machine
):
    body = encode_multipart(BOUNDARY, {"file": build_predictions_file(hidden_board, 1), "method": "Slow"})

    class SlowStream(io.BytesIO):
        def read(self, size):
            if self.tell() == len(body) - 1:
                time_machine.move_to(closes_at + ONE_SECOND, tick=False)
                return super().read(size)
            return super().read(min(size, len(body) - 1 - self.tell()))

    response = get_api_client(user).generic(
        "POST",
        f"/api/v1/boards/{hidden_board}/submissions/",
        body,
        MULTIPART_CONTENT,
        **{"wsgi.input": SlowStream(body)},
    )
    assert (response.status_code, "closed at" in response.json()["detail"]) == (409, True)


@pytest.mark.parametrize("path_prefix", ["/api/v1/submissions", "/entries"])
@pytest.mark.parametrize(("action", "field"), [("pick", "is_final_selection"), ("withdraw", "withdrawn_at")])
def test_action_counts_only_if_it_arrived_before_the_deadline(
    hidden_board, user, block_database, get_api_client, upload_submission, path_prefix, action, field
):
    submissions = [upload_submission(user, hidden_board, 0.5) for _ in range(2)]
    client = get_api_client(user)
    client.force_login(user)
    with block_database():
        for submission in submissions:
            client.post(f"{path_prefix}/{submission.uid}/{action}/")
            submission.refresh_from_db()
    assert [bool(getattr(submission, field)) for submission in submissions] == [True, False]


def test_publication_starts_when_the_request_arrived(
    hidden_board, user, closes_at, block_database, get_api_client, upload_submission
):
    submission, api_client = upload_submission(user, hidden_board, 0.5, public=False), get_api_client(user)
    with block_database():
        api_client.patch(f"/api/v1/submissions/{submission.uid}/", {"public": True}, "application/json")
    assert submission.publications.get().starts_at < closes_at < timezone.now()


@pytest.mark.parametrize("is_anonymous", [True, False])
def test_anonymity_changes_when_the_publish_request_arrived(
    hidden_board, user, closes_at, block_database, client, upload_submission, is_anonymous
):
    submission = upload_submission(user, hidden_board, 0.5, public=False, anonymous=not is_anonymous)
    client.force_login(user)
    with block_database():
        client.post(f"/entries/{submission.uid}/publish/", {"anonymous": str(is_anonymous).lower()})
    period = submission.anonymity_periods.get()
    assert (period.starts_at if is_anonymous else period.ends_at) < closes_at < timezone.now()
    assert submission.publications.get().starts_at < closes_at


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's TCP_INFO")
def test_arrival_time_excludes_the_wait_in_the_socket_buffer(rf):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client_socket,
        listener.accept()[0] as server_socket,
    ):
        sent_at = timezone.now()
        client_socket.sendall(b"body")
        time.sleep(0.2)
        assert server_socket.recv(4) == b"body"
        read_at = timezone.now()
        assert sent_at <= get_arrival_time(rf.get("/", **{"gunicorn.socket": server_socket})) < read_at


def test_publications_do_not_overlap_when_requests_commit_out_of_order(board, user, upload_submission):
    submission = upload_submission(user, board, 0.5)
    for public in (False, True):
        with set_request_time(submission.created_at - ONE_SECOND):
            actions.edit_submission(user, submission, {"public": public})
    first, second = submission.publications.order_by("pk")
    assert first.starts_at <= first.ends_at <= second.starts_at
