"""Neither a board nor a challenge links a team's anonymous entries to its name."""

from datetime import UTC, datetime, timedelta

import pytest

from leaderboard.boards.models import Board
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.challenges.models import Challenge
from leaderboard.importer.board_upgrades import upgrade_boards
from leaderboard.submissions import actions, moderation
from leaderboard.submissions.models import LeaderboardRow

OPENS_AT = datetime(2030, 6, 1, tzinfo=UTC)
WEEK = timedelta(days=7)


@pytest.fixture
def user(site, create_user):
    return create_user("Ada")


@pytest.fixture
def other_board(site):
    return get_board("anticipation-t20", "sample")


@pytest.fixture
def challenge(board, other_board, time_machine):
    time_machine.move_to(OPENS_AT + timedelta(days=1))
    challenge = Challenge.objects.create(name="Cup", slug="cup", opens_at=OPENS_AT, closes_at=OPENS_AT + WEEK)
    challenge.boards.add(board, other_board)
    return challenge


def fetch_ranks(client, board, query=""):
    rows = client.get(f"/api/v1/boards/{board}/leaderboard/?{query}").json()["results"]
    return [(row["rank"], row["team"]) for row in rows if not row["reference"]]


def fetch_challenge(client):
    return client.get("/api/v1/challenges/cup/").json()


def test_named_entry_keeps_a_rank_beside_a_better_anonymous_entry(board, user, upload_submission, client):
    named_submission = upload_submission(user, board, 0.9, representation="easg")
    upload_submission(user, board, 1, anonymous=True, representation="easg")
    for query in ("", "entries=all", "representation=easg"):
        assert fetch_ranks(client, board, query) == [(1, "Anonymous"), (2, "Ada")]
    assert fetch_ranks(client, board, "q=ada") == [(2, "Ada")]
    entry = client.get(f"/api/v1/submissions/{named_submission.uid}/").json()
    assert (entry["rank"], entry["would_rank"]) == (2, 2)
    assert '<td class="number">2</td>' in client.get(f"/teams/{named_submission.team_id}/").text


def test_team_has_one_final_rank(hidden_board, user, upload_submission, client):
    upload_submission(user, hidden_board, 0.9, anonymous=True)
    upload_submission(user, hidden_board, 1, anonymous=True)
    configure_board(None, hidden_board, {"closes_at": datetime.now(UTC)})
    moderation.reveal_final_scores(None, hidden_board)
    assert fetch_ranks(client, hidden_board, "entries=all") == [(1, "Anonymous")]


def test_upgrade_rebuilds_rows_of_older_rules(board, user, upload_submission, client):
    named_submission = upload_submission(user, board, 0.9)
    upload_submission(user, board, 1, anonymous=True)
    LeaderboardRow.objects.filter(submission=named_submission).update(is_best=False)
    Board.objects.update(rows_fingerprint="")
    upgrade_boards()
    assert fetch_ranks(client, board) == [(1, "Anonymous"), (2, "Ada")]
    revisions = list(Board.objects.values_list("revision"))
    upgrade_boards()
    assert list(Board.objects.values_list("revision")) == revisions


def test_stored_anonymous_entries_do_not_change_the_challenge_of_a_named_team(
    challenge, board, other_board, user, create_user, upload_submission, client, get_api_client
):
    upload_submission(user, board, 0.8)
    upload_submission(create_user("Bo"), other_board, 0.9)
    expected_document, expected_page = fetch_challenge(client), client.get("/challenges/cup/").text
    challenge.boards.clear()  # The board joins the challenge after these uploads.
    upload_submission(user, board, 1, anonymous=True)
    submission = upload_submission(user, other_board, 1, anonymous=True)
    challenge.boards.add(board, other_board)
    assert fetch_challenge(client) == expected_document
    assert client.get("/challenges/cup/").text == expected_page
    path = f"/api/v1/submissions/{submission.uid}/"
    assert "In “Cup”" in get_api_client(user).get(path).json()["warnings"][-1]
    assert client.get(path).json()["warnings"] == []


def test_fully_anonymous_team_counts_once(challenge, board, other_board, user, upload_submission, client):
    for entered_board in (board, board, other_board):
        upload_submission(user, entered_board, 0.9, anonymous=True)
    assert fetch_challenge(client)["overall"] == [
        {"rank": 1, "team": "Anonymous", "mean_rank": 1, "boards_entered": 2}
    ]


def test_changing_anonymity_after_the_close_neither_moves_nor_links_entries(
    challenge, board, other_board, user, upload_submission, client, time_machine
):
    submissions = [upload_submission(user, each, 0.9, anonymous=True) for each in (board, other_board)]
    time_machine.shift(WEEK)
    challenge.boards.clear()  # An earlier release accepted this edit.
    actions.edit_submission(user, submissions[0], {"anonymous": False})
    challenge.boards.add(board, other_board)
    document = fetch_challenge(client)
    assert [len(ranking["results"]) for ranking in document["rankings"]] == [1, 1]
    assert "Ada" not in str(document)
    assert str(submissions[0].uid) not in client.get("/challenges/cup/").text
    actions.edit_submission(user, submissions[1], {"anonymous": False})
    assert fetch_challenge(client)["overall"] == [
        {"rank": 1, "team": "Ada", "mean_rank": 1, "boards_entered": 2}
    ]
