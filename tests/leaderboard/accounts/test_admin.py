from leaderboard.accounts import teams, tokens
from leaderboard.accounts.models import Invitation, Team, User
from leaderboard.audit.models import Event


def test_ban_action_requires_a_reason(owner, staff_user, create_session_client):
    admin_client, team = create_session_client(staff_user), teams.get_user_team(owner)
    action = {"action": "ban_teams", "_selected_action": [team.pk]}
    admin_client.post("/admin/accounts/team/", action)
    assert Team.objects.get().banned_at is None
    admin_client.post("/admin/accounts/team/", action | {"reason": "Several accounts"})
    assert "Several accounts" in create_session_client(owner).get("/account/team/").text
    admin_client.post("/admin/accounts/team/", action | {"action": "unban_teams"})
    assert Team.objects.get().banned_at is None
    assert Event.objects.filter(actor=staff_user.email).count() == 2


def test_team_admin_renames_and_invites_through_the_services(owner, staff_user, create_session_client):
    admin_client = create_session_client(staff_user)
    path = f"/admin/accounts/team/{teams.get_user_team(owner).pk}/change/"
    formset_data = {"memberships-TOTAL_FORMS": 0, "memberships-INITIAL_FORMS": 0}
    assert (
        "site itself uses"
        in admin_client.post(path, formset_data | {"new_name": "Anonymous"}, follow=True).text
    )
    admin_client.post(path, formset_data | {"new_name": "Renamed", "invite": "invitee@example.org"})
    assert (Team.objects.get().name, Invitation.objects.get().email) == ("Renamed", "invitee@example.org")


def test_user_admin_actions_manage_members(owner, team_member, staff_user, create_session_client):
    admin_client, team = create_session_client(staff_user), teams.get_user_team(owner)

    def post_action(action, user, **form_data):
        admin_client.post(
            "/admin/accounts/user/", {"action": action, "_selected_action": [user.pk], **form_data}
        )

    tokens.create_token(team_member, "leaked")
    post_action("revoke_tokens", team_member)
    post_action("make_owner", team_member)
    assert (teams.get_active_memberships(team).get(is_owner=True).user, team_member.tokens.count()) == (
        team_member,
        0,
    )
    post_action("remove_from_team", team_member)
    assert teams.get_active_memberships(team).get(is_owner=True).user == owner
    post_action("delete_accounts", team_member, reason="Asked by mail")
    assert User.objects.get(pk=team_member.pk).email == ""


def test_organiser_can_promote_others_but_not_demote_self(owner, staff_user, create_session_client):
    admin_client = create_session_client(staff_user)
    formset_data = {
        f"{prefix}-{count_name}_FORMS": 0
        for prefix in ("memberships", "licence_confirmations")
        for count_name in ("TOTAL", "INITIAL")
    }
    admin_client.post(f"/admin/accounts/user/{staff_user.pk}/change/", formset_data)
    admin_client.post(
        f"/admin/accounts/user/{owner.pk}/change/", formset_data | {"is_staff": "on", "is_active": "on"}
    )
    assert User.objects.filter(is_staff=True, is_active=True).count() == 2
