"""Registration, approval and fixed members."""

import pytest

from leaderboard.accounts import deletion, invitations, teams
from leaderboard.audit.models import Event
from leaderboard.challenges.editing import save_challenge
from leaderboard.challenges.registration import approve_registration, register_team, reject_registration
from leaderboard.core.exceptions import ConflictError, ServiceError
from tests.leaderboard.challenges.conftest import CLOSES_AT, DAY, get_ranking
from tests.leaderboard.forms.html_forms import open_form

REGISTRATION_URL = "/api/v1/challenges/cup/registration/"


@pytest.fixture
def user(site, create_user):
    return create_user("Ada")


@pytest.fixture
def challenge(hidden_board, board, create_challenge):
    return create_challenge(board, hidden_board, requires_registration=None)


def test_default_applies_only_to_a_new_challenge_with_a_hidden_board(board, hidden_board, create_challenge):
    challenge = create_challenge(board, requires_registration=None)
    assert not save_challenge(None, challenge, {"boards": [board, hidden_board]}).requires_registration
    save_challenge(None, challenge, {"boards": [board]})
    assert create_challenge(hidden_board, slug="new", requires_registration=None).requires_registration


def test_each_refusal_gives_the_next_step(
    challenge,
    hidden_board,
    user,
    organiser,
    get_api_client,
    build_predictions_file,
    deliver_outbox,
    fetch_text,
):
    api_client = get_api_client(user)

    def post_upload():
        fields = {"file": build_predictions_file(hidden_board, 0.5), "method": "Method"}
        return api_client.post(f"/api/v1/boards/{hidden_board}/submissions/", fields)

    def assert_refusal(expected_text):
        response = post_upload()
        assert (response.status_code, expected_text in response.json()["detail"]) == (403, True)
        page_text = fetch_text(f"/boards/{hidden_board}/upload/", user)
        assert (expected_text in page_text, "Upload and score" in page_text) == (True, False)

    assert_refusal("/challenges/cup/")
    assert api_client.post(REGISTRATION_URL, {"accept_rules": False}, "application/json").status_code == 400
    assert api_client.get(REGISTRATION_URL).status_code == 404
    for _ in range(2):
        response = api_client.post(REGISTRATION_URL, {"accept_rules": True}, "application/json")
        assert response.json()["status"] == "pending"
    assert [message.to for message in deliver_outbox()] == [[organiser.email]]
    assert_refusal("awaits approval")

    registration = challenge.registrations.get()
    reject_registration(organiser, registration, "Give an affiliation & a name.")
    [message] = deliver_outbox()
    assert (message.to, "Give an affiliation & a name." in message.body) == ([user.email], True)
    assert_refusal("Give an affiliation & a name.")

    for _ in range(2):
        approve_registration(organiser, registration)
    assert [message.subject.endswith("is approved") for message in deliver_outbox()] == [True]
    assert Event.objects.filter(action="approved a registration").count() == 1
    assert api_client.get(REGISTRATION_URL).json()["status"] == "approved"
    assert post_upload().status_code in (201, 202)


def test_form_registers_only_for_the_rules_that_it_showed(challenge, user, fetch_text):
    stale_form = open_form(user, "/challenges/cup/", "Register")
    save_challenge(None, challenge, {"rules": "Be very fair."})
    assert stale_form.submit(accept_rules="on").status_code == 409
    assert open_form(user, "/challenges/cup/", "Register").submit().status_code == 400
    assert open_form(user, "/challenges/cup/", "Register").submit(accept_rules="on").status_code == 302
    assert challenge.registrations.get().accepted_rules == "Be very fair."
    assert "awaits an organiser's approval" in fetch_text("/challenges/cup/", user)


def test_public_board_accepts_an_unregistered_team_and_ranks_it_once_approved(
    challenge, board, user, upload_submission, get_api_client, close_and_reveal, create_user
):
    submission = upload_submission(user, board, 0.9)
    [warning] = get_api_client(user).get(f"/api/v1/submissions/{submission.uid}/").json()["warnings"]
    assert ("no approved registration" in warning, get_ranking(challenge)) == (True, [])
    registration = register_team(user, challenge, True)
    with pytest.raises(ConflictError, match="pending registration"):
        close_and_reveal(challenge)
    with pytest.raises(ConflictError, match="closed at"):
        register_team(create_user("Late"), challenge, True)
    approve_registration(None, registration)
    close_and_reveal(challenge)
    with pytest.raises(ConflictError, match="cannot change"):
        reject_registration(None, registration, "Too late.")
    assert get_ranking(challenge) == [("Ada", "Method 0.9")]


def test_first_upload_fixes_the_members_until_the_close(
    challenge, hidden_board, user, organiser, create_user, upload_submission, time_machine
):
    approve_registration(None, register_team(user, challenge, True))
    member, deleted_member, guest = create_user(teammate=user), create_user(teammate=user), create_user()
    invitation = invitations.invite_member(user, guest.email, "")
    upload_submission(user, hidden_board, 0.5, score=False)
    for change_members in (
        lambda: invitations.accept_invitation(guest, invitation.pk),
        lambda: invitations.invite_member(user, "other@example.org", ""),
        lambda: teams.remove_member(user, member.membership.pk),
        lambda: teams.leave_team(member),
    ):
        with pytest.raises(ServiceError, match=r"members are fixed until .* cup@example.org"):
            change_members()
    deletion.delete_account(deleted_member)
    team = teams.get_user_team(user)
    invitations.accept_invitation(
        guest, invitations.invite_member_as_organiser(organiser, team, guest.email, "").pk
    )
    time_machine.move_to(CLOSES_AT + DAY)
    teams.leave_team(member)
    assert teams.get_member_emails(team) == [user.email, guest.email]
