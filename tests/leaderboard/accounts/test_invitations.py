from datetime import timedelta

import pytest
from allauth.account.models import EmailAddress
from django.core.mail import EmailMessage
from django.utils import timezone

from leaderboard.accounts import invitations, teams
from leaderboard.accounts.models import Invitation
from leaderboard.core.exceptions import NotFoundError, RateLimitError

SITE_URL = "http://testserver"


def test_invitation_does_not_reveal_existing_accounts(owner, create_account, create_token_client, mailoutbox):
    teams.create_team(create_account("known"), "Other")
    client, observations = create_token_client(owner), []
    for name in ("known", "unknown"):
        response = client.post("/api/v1/team/invitations/", {"email": f"{name}@example.org"})
        fields = response.json() | {"id": 0, "email": "", "expires_at": ""}
        body = mailoutbox[-1].body.replace(name, "").split("?invitation=")[0]
        observations.append((response.status_code, fields, body))
    assert observations[0] == observations[1]


def test_accepting_an_invitation_requires_the_verified_email(owner, create_account):
    invitation, other_user = (
        invitations.invite_member(owner, "invitee@example.org", SITE_URL),
        create_account("other"),
    )
    EmailAddress.objects.create(user=other_user, email="invitee@example.org", verified=False)
    with pytest.raises(NotFoundError):
        invitations.accept_invitation(other_user, invitation.pk)
    assert invitations.accept_invitation(create_account("invitee"), invitation.pk) == teams.get_user_team(
        owner
    )


@pytest.mark.parametrize("cause", ["declined", "revoked", "expired", "team emptied", "used"])
def test_inactive_invitation_cannot_be_accepted(owner, create_account, cause):
    invitee = create_account("invitee")
    pk = invitations.invite_member(owner, invitee.email, SITE_URL).pk
    {
        "declined": lambda: invitations.decline_invitation(invitee, pk),
        "revoked": lambda: invitations.revoke_invitation(owner, pk),
        "expired": lambda: Invitation.objects.update(sent_at=timezone.now() - timedelta(days=15)),
        "team emptied": lambda: teams.leave_team(owner),
        "used": lambda: (invitations.accept_invitation(invitee, pk), teams.leave_team(invitee)),
    }[cause]()
    with pytest.raises(NotFoundError):
        invitations.accept_invitation(invitee, pk)


def test_invitation_remains_valid_after_smtp_failure(
    owner, create_account, create_session_client, monkeypatch
):
    def raise_timeout(self):
        raise TimeoutError

    monkeypatch.setattr(EmailMessage, "send", raise_timeout)
    response = create_session_client(owner).post(
        "/account/team/invitations/", {"email": "invitee@example.org"}, follow=True
    )
    assert "could not be sent" in response.text
    assert invitations.get_received_invitations(create_account("invitee")).exists()


def test_invitations_are_rate_limited(owner, settings, mailoutbox):
    settings.MAX_INVITATIONS_PER_HOUR = 2
    for _ in range(2):
        invitations.invite_member(owner, "invitee@example.org", SITE_URL)
    with pytest.raises(RateLimitError, match="2 invitations an hour"):
        invitations.invite_member(owner, "other@example.org", SITE_URL)
    assert (len(mailoutbox), Invitation.objects.count()) == (2, 1)


def test_invitation_link_explains_why_it_cannot_be_accepted(
    owner, create_account, create_session_client, get_last_email_link
):
    invitee = create_account("invitee")
    invitation = invitations.invite_member(owner, invitee.email, SITE_URL)
    url = get_last_email_link()
    invitee_client, other_client = map(create_session_client, (invitee, create_account("other")))
    assert "is for invitee@example.org, but you are signed in as other@" in other_client.get(url).text
    assert "link is incomplete" in other_client.get(url[:-1]).text
    assert "This invitation" not in invitee_client.get(url).text
    invitations.accept_invitation(invitee, invitation.pk)
    assert "This invitation" not in invitee_client.get(url).text
    assert "was used" in other_client.get(url).text


@pytest.mark.parametrize("is_changed_before_removal", [True, False])
def test_leftover_invitation_does_not_readmit_a_removed_member(owner, team_member, is_changed_before_removal):
    new_email = "alias@example.org"
    leftover_invitation = invitations.invite_member(owner, new_email, SITE_URL)
    if is_changed_before_removal:
        team_member.emailaddress_set.update(email=new_email)
    teams.remove_member(owner, team_member.membership.pk)
    team_member.emailaddress_set.update(email=new_email)
    with pytest.raises(NotFoundError):
        invitations.accept_invitation(team_member, leftover_invitation.pk)
    new_invitation = invitations.invite_member(owner, new_email, SITE_URL)
    assert invitations.accept_invitation(team_member, new_invitation.pk) == teams.get_user_team(owner)
