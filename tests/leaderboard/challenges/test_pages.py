"""What the challenge, entry and upload pages and the emails tell a team."""

from leaderboard.accounts import bans
from leaderboard.boards.models import Edition
from leaderboard.boards.rules import configure_board
from leaderboard.challenges.editing import save_challenge
from leaderboard.pages.views import challenges as challenge_views
from leaderboard.submissions import moderation
from tests.leaderboard.challenges.conftest import DAY, OPENS_AT


def test_page_gives_each_boards_state_and_deadline(board, hidden_board, create_challenge, fetch_text):
    create_challenge(board, hidden_board)
    configure_board(None, hidden_board, {"closes_at": OPENS_AT + DAY / 2})
    configure_board(None, board, {"paused": True})
    text = fetch_text("/challenges/cup/")
    assert "paused Deadline: 8 Jun 2030, 00:00 UTC." in text
    assert "live scores closed Deadline: 1 Jun 2030, 12:00 UTC." in text
    assert "Upload" not in text


def test_page_has_only_the_rules_and_tags_that_apply(board, hidden_board, create_challenge, fetch_text):
    challenge = create_challenge(board)
    text = fetch_text("/challenges/cup/")
    assert ("On a public split" in text, "hidden split" in text, "regist" in text.lower()) == (
        True,
        False,
        False,
    )
    Edition.objects.filter(board=hidden_board).update(parts=["final"])
    save_challenge(None, challenge, {"boards": [hidden_board]})
    text = fetch_text("/challenges/cup/")
    assert ("public split" in text, "its latest counts" in text, "live" in text) == (False, True, False)


def test_rankings_are_paged(
    board, create_challenge, create_user, upload_submission, client, fetch_text, monkeypatch
):
    monkeypatch.setattr(challenge_views, "RANKS_PER_PAGE", 2)
    create_challenge(board)
    for index in range(3):
        upload_submission(create_user(f"Team {index}"), board, 0.9 - index / 10)
    for page, expected_indices in ((1, [0, 1]), (2, [2])):
        text = fetch_text(f"/challenges/cup/?page={page}")
        assert [index for index in range(3) if f"Team {index}" in text] == expected_indices
        document = client.get(f"/api/v1/challenges/cup/?page={page}&page_size=2").json()
        [ranking] = document["rankings"]
        for rows in (ranking["results"], document["overall"]):
            assert [row["rank"] - 1 for row in rows] == expected_indices
        assert ranking["count"] == document["team_count"] == 3
    assert len(client.get("/api/v1/challenges/cup/").json()["overall"]) == 3
    assert client.get("/api/v1/challenges/cup/?page=0").status_code == 400


def test_date_fields_name_their_time_zone(board, organiser, client):
    organiser.time_zone = "Asia/Tokyo"
    organiser.save()
    client.force_login(organiser)
    for path, expected_count in (("challenges/challenge/add", 3), (f"boards/board/{board.pk}/change", 2)):
        assert client.get(f"/admin/{path}/").text.count("Time zone: Asia/Tokyo.") == expected_count


def test_team_is_told_of_a_hidden_entry_and_a_ban(
    board, create_user, upload_submission, fetch_text, deliver_outbox
):
    user, other_user = create_user("Ada"), create_user("Bo")
    recipients = [[user.email], [create_user(teammate=user).email]]
    submission = upload_submission(user, board, 0.5)
    urls = (submission.get_absolute_url(), f"/boards/{board}/upload/")
    for moderate, reverse_decision, target, reason in (
        (moderation.hide_submission, moderation.unhide_submission, submission, "It's trained on val."),
        (bans.ban_team, bans.unban_team, submission.team, "Two accounts & more."),
    ):
        for _ in range(2):
            moderate(None, target, reason)
        messages = deliver_outbox()
        assert ([message.to for message in messages], reason in messages[0].body) == (recipients, True)
        assert [fetch_text(url, user).count(reason) for url in urls] == [1, 1]
        assert reason not in fetch_text(urls[1], other_user)
        reverse_decision(None, target)
        assert len(deliver_outbox()) == 2
        assert not any(reason in fetch_text(url, user) for url in urls)
