from datetime import UTC, datetime

import pytest
from django.utils import timezone

from leaderboard.boards.rules import configure_board
from leaderboard.challenges.models import Challenge
from leaderboard.submissions import moderation


@pytest.fixture
def save_challenge(client, organiser, hidden_board, time_machine):
    """`save_challenge(slug, **changes)` posts the admin form of an open challenge on the hidden board."""
    time_machine.move_to(datetime(2030, 6, 2, tzinfo=UTC))
    client.force_login(organiser)
    form_data = {
        **{"name": "Cup", "rules": "Be fair.", "contact": "cup@example.org", "boards": hidden_board.pk},
        **{"opens_at_0": "2030-06-01", "opens_at_1": "00:00"},
        **{"closes_at_0": "2030-06-08", "closes_at_1": "00:00"},
        **{"announcements-TOTAL_FORMS": 0, "announcements-INITIAL_FORMS": 0},
    }

    def post_form(slug="cup", **changes):
        challenge = Challenge.objects.filter(slug=slug).first()
        path = f"{challenge.pk}/change" if challenge else "add"
        response = client.post(f"/admin/challenges/challenge/{path}/", form_data | changes | {"slug": slug})
        hidden_board.refresh_from_db()
        return response

    assert post_form().status_code == 302
    return post_form


def test_board_closed_early_stays_closed_until_its_own_date_changes(save_challenge, hidden_board):
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    assert save_challenge(rules="Thank you all.").status_code == 302
    assert hidden_board.get_state() == "closed"
    assert save_challenge(closes_at_0="2030-06-09").status_code == 302
    assert (hidden_board.get_state(), hidden_board.closes_at.day) == ("closed", 2)
    configure_board(None, hidden_board, {"closes_at": Challenge.objects.get().closes_at})
    save_challenge(closes_at_0="2030-06-10")
    assert (hidden_board.get_state(), hidden_board.closes_at.day) == ("open", 10)


def test_hidden_board_belongs_to_at_most_one_challenge(save_challenge, hidden_board):
    assert "belongs to Cup" in save_challenge("other", closes_at_0="2030-07-01").text
    assert hidden_board.closes_at.month == 6


def test_dates_are_immutable_after_reveal(save_challenge, hidden_board, time_machine):
    time_machine.move_to(datetime(2030, 6, 9, tzinfo=UTC))
    moderation.reveal_final_scores(None, hidden_board)
    assert "cannot change" in save_challenge(closes_at_0="2030-07-01").text
    assert save_challenge(rules="Thank you all.").status_code == 302
    assert Challenge.objects.get().state == "closed"


@pytest.mark.parametrize(("choice", "expected"), [("unknown", True), ("false", False)])
def test_new_challenge_with_a_hidden_board_requires_registration_by_default(
    save_challenge, client, choice, expected
):
    client.post(f"/admin/challenges/challenge/{Challenge.objects.get().pk}/delete/", {"post": "yes"})
    response = save_challenge(requires_registration=choice)
    assert response.status_code == 302, response.context["errors"]
    assert Challenge.objects.get().requires_registration is expected


def test_deletion_restores_the_boards_dates(save_challenge, client, hidden_board):
    selection = {"action": "delete_selected", "_selected_action": Challenge.objects.get().pk, "post": "yes"}
    client.post("/admin/challenges/challenge/", selection)
    hidden_board.refresh_from_db()
    assert (hidden_board.opens_at.year, hidden_board.closes_at) == (2020, None)
