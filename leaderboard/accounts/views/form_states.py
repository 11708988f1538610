"""The state that each account form depends on. See `core.form_versions`."""

from django.contrib.auth.models import AnonymousUser

from evaluation.datasets.base import AnyDatasetSpec
from leaderboard.accounts import licence, teams
from leaderboard.accounts.models import User
from leaderboard.core.form_versions import FormState


def get_team_state(user: User | AnonymousUser) -> FormState:
    """Return the state of a form that acts on the current team of `user`."""
    return {"Your team": teams.get_user_team(user)}


def get_rename_state(user: User) -> FormState:
    """Return the state of the form that renames the team of `user`."""
    team = teams.get_user_team(user)
    return {**get_team_state(user), "Team name": team and team.name}


def get_departure_state(user: User) -> FormState:
    """Return the state of a form that removes `user` from their team."""
    return {**get_team_state(user), "The last-member warning": is_last_member(user)}


def get_licence_state(user: User, spec: AnyDatasetSpec) -> FormState:
    """Return the state of the forms that confirm and withdraw the licence of `spec` for `user`."""
    confirmation = licence.find_confirmation(user, spec)
    return {
        "The confirmation date": confirmation and confirmation.confirmed_at,
        "The licence holder": confirmation and confirmation.holder,
        "The approval date": confirmation and confirmation.approved_at,
    }


def is_last_member(user: User) -> bool:
    """Return whether `user` is the only member of a team."""
    team = teams.get_user_team(user)
    return team is not None and teams.get_active_memberships(team).count() == 1
