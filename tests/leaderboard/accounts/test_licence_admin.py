import pytest

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import licence
from leaderboard.accounts.models import LicencePolicy
from leaderboard.audit.models import Event

CHANGELIST_PATH = "/admin/accounts/user/"


@pytest.fixture
def admin_client(staff_user, create_session_client):
    return create_session_client(staff_user)


@pytest.fixture
def applicant(owner, second_dataset):
    """A user whose confirmations of both datasets await approval."""
    LicencePolicy.objects.create(approval_required=True)
    licence.confirm_licence(owner, DEFAULT_DATASET, "A university", "")
    licence.confirm_licence(owner, second_dataset, "", "")
    return owner


def post_action(admin_client, action_name, spec, user):
    form_data = {"action": f"{action_name}:{spec.name}", "_selected_action": [user.pk]}
    return admin_client.post(CHANGELIST_PATH, form_data, follow=True)


def get_listed_users(admin_client, **query):
    return list(admin_client.get(CHANGELIST_PATH, query).context["cl"].result_list)


def test_changelist_displays_each_confirmation(admin_client, applicant, second_dataset):
    licence.grant_licence_access(applicant, second_dataset)
    html = admin_client.get(CHANGELIST_PATH).text
    assert f"{DEFAULT_DATASET.name} (confirmed): A university" in html
    assert f"{second_dataset.name} (approved)" in html
    assert get_listed_users(admin_client, q="university") == [applicant]
    assert "A university" in admin_client.get(f"{CHANGELIST_PATH}{applicant.pk}/change/").text


def test_filter_lists_each_matching_user_once(
    admin_client, applicant, team_member, staff_user, second_dataset
):
    licence.grant_licence_access(team_member, DEFAULT_DATASET)
    assert get_listed_users(admin_client, licence="unconfirmed") == [staff_user]
    assert get_listed_users(admin_client, licence="unapproved") == [applicant]
    assert get_listed_users(admin_client, licence="approved") == [team_member]

    licence.grant_licence_access(applicant, second_dataset)
    assert get_listed_users(admin_client, licence="unapproved") == [applicant]
    assert get_listed_users(admin_client, licence="approved") == [team_member, applicant]


def test_approve_and_revoke_actions_apply_to_one_dataset(admin_client, applicant, second_dataset, mailoutbox):
    def get_access():
        return [licence.can_read_real_data(applicant, spec) for spec in (DEFAULT_DATASET, second_dataset)]

    post_action(admin_client, "approve_licence", second_dataset, applicant)
    assert get_access() == [False, True]
    assert second_dataset.licence.name in mailoutbox[-1].subject
    assert f"/account/licences/{second_dataset.name}/" in mailoutbox[-1].body

    post_action(admin_client, "approve_licence", DEFAULT_DATASET, applicant)
    post_action(admin_client, "revoke_approval", second_dataset, applicant)
    assert get_access() == [True, False]
    assert Event.objects.get(action="revoked licence approval").detail == second_dataset.name


@pytest.mark.parametrize(
    ("action_name", "expected_message"),
    [("approve_licence", "has not confirmed"), ("revoke_approval", "Approval is not required")],
)
def test_inapplicable_action_displays_an_error(admin_client, owner, action_name, expected_message):
    assert expected_message in post_action(admin_client, action_name, DEFAULT_DATASET, owner).text
    assert not Event.objects.exists()
