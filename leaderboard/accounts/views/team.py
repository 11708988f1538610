from functools import partial

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import redirect, render

from leaderboard.accounts import forms, invitations, teams
from leaderboard.accounts.views import form_states
from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    FormPage,
    call_service_and_redirect,
    get_post_data,
    get_site_url,
    redirect_with_message,
    render_service_error,
    require_authenticated_post,
    require_form_methods,
)
from leaderboard.core.exceptions import ServiceError
from leaderboard.core.preconditions import Precondition
from leaderboard.core.queries import get_by_id


@login_required
@require_form_methods
def show_current_team(request: AuthenticatedRequest) -> HttpResponse:
    page, form = FormPage(request, "team"), forms.TeamNameForm(get_post_data(request))
    if page.submit_form(form, partial(teams.create_team, request.user)):
        return redirect_with_message(
            request, "Your team is ready. You can upload now, and invite others.", "my_team"
        )
    return _render_team_page(request, page, create_form=form)


@require_authenticated_post
def rename_team(request: AuthenticatedRequest) -> HttpResponse:
    page, get_state = FormPage(request, "team"), partial(form_states.get_rename_state, request.user)
    # A callable, so that a conflict is merged with the name that was read under the lock.
    form = forms.TeamNameForm(request.POST, initial={"name": lambda: get_state()["Team name"]})
    if page.submit_form(form, partial(teams.rename_team, request.user), get_state):
        return redirect_with_message(request, "The team is renamed.", "my_team")
    return _render_team_page(request, page, rename_form=form)


@require_authenticated_post
def invite_member(request: AuthenticatedRequest) -> HttpResponse:
    page, form = FormPage(request, "team"), forms.InvitationForm(request.POST)

    def send_invitation(email: str, precondition: Precondition) -> None:
        if invitations.invite_member(request.user, email, get_site_url(request), precondition).is_email_sent:
            messages.success(request, f"An invitation is on its way to {email}.")
        else:
            messages.warning(
                request, f"The mail could not be sent. {email} can still sign in here and accept."
            )

    return (
        redirect("my_team")
        if page.submit_form(form, send_invitation, partial(form_states.get_team_state, request.user))
        else _render_team_page(request, page, invite_form=form)
    )


@require_authenticated_post
def revoke_invitation(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    return call_service_and_redirect(
        request,
        partial(invitations.revoke_invitation, request.user, pk),
        "The invitation is revoked.",
        "my_team",
    )


@require_authenticated_post
def accept_invitation(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    return call_service_and_redirect(
        request,
        partial(invitations.accept_invitation, request.user, pk),
        "You have joined the team.",
        "my_team",
    )


@require_authenticated_post
def decline_invitation(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    return call_service_and_redirect(
        request,
        partial(invitations.decline_invitation, request.user, pk),
        "The invitation is declined.",
        "my_team",
    )


@login_required
@require_form_methods
def leave_team(request: AuthenticatedRequest) -> HttpResponse:
    get_state = partial(form_states.get_departure_state, request.user)
    if request.method == "POST":
        return call_service_and_redirect(
            request, partial(teams.leave_team, request.user), "You have left the team.", "my_team", get_state
        )
    team = teams.get_user_team(request.user)
    if team is None:
        return redirect("my_team")
    return render(
        request,
        "accounts/leave.html",
        {"team": team, "form_state": get_state(), "is_last_member": form_states.is_last_member(request.user)},
    )


@login_required
@require_form_methods
def remove_member(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        return call_service_and_redirect(
            request, partial(teams.remove_member, request.user, pk), "The member is removed.", "my_team"
        )
    return _render_member_confirmation(request, "remove", pk)


@login_required
@require_form_methods
def transfer_ownership(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        return call_service_and_redirect(
            request,
            partial(teams.transfer_ownership, request.user, pk, get_site_url(request)),
            "The team has a new owner.",
            "my_team",
        )
    return _render_member_confirmation(request, "transfer_ownership", pk)


def _render_member_confirmation(request: AuthenticatedRequest, page_name: str, pk: int) -> HttpResponse:
    try:
        with teams.lock_owner_membership(request.user) as owner:
            membership = get_by_id(teams.get_active_memberships(owner.team), pk)
    except ServiceError as error:
        return render_service_error(request, error, "my_team")
    return render(request, f"accounts/{page_name}.html", {"membership": membership})


def _render_team_page(request: AuthenticatedRequest, page: FormPage, **bound_forms: Form) -> HttpResponse:
    team = teams.get_user_team(request.user)
    context: dict[str, object] = {
        "team": team,
        "rejected_form": None,
        "team_state": form_states.get_team_state(request.user),
        "rename_state": form_states.get_rename_state(request.user),
        "received_invitations": invitations.get_received_invitations(request.user),
    }
    visible_forms: dict[str, Form] = {"create_form": forms.TeamNameForm()}
    if team and request.user.membership:
        context |= {
            "memberships": teams.get_active_memberships(team),
            "sent_invitations": invitations.get_sent_invitations(team),
        }
        visible_forms = {}
        if request.user.membership.is_owner and not team.banned_at:
            visible_forms = {
                "invite_form": forms.InvitationForm(),
                "rename_form": forms.TeamNameForm(initial={"name": team.name}),
            }
    for name, form in bound_forms.items():
        if name in visible_forms:
            visible_forms[name] = form
        else:
            # The form came from a stale page and is no longer rendered, so display its errors separately.
            context |= {"errors": form.non_field_errors(), "rejected_form": form}
    return page.render_response(**context, **visible_forms)
