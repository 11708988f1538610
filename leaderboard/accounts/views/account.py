from functools import partial

from allauth.account.utils import get_next_redirect_url
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.views.decorators.cache import never_cache

from evaluation.datasets import DATASETS
from evaluation.datasets.base import AnyDatasetSpec
from leaderboard.accounts import deletion, forms, licence, teams, tokens, users
from leaderboard.accounts.views import form_states
from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    FormPage,
    call_service_and_redirect,
    get_post_data,
    get_site_url,
    redirect_with_message,
    require_authenticated_post,
    require_form_methods,
)
from leaderboard.core.form_versions import FormState, get_initial_state


@login_required
@require_form_methods
def show_account(request: AuthenticatedRequest) -> HttpResponse:
    user, page = request.user, FormPage(request, "account")
    # Callables, so that a conflict is merged with the values that were read under the lock.
    initial = {name: partial(getattr, user, name) for name in forms.PreferencesForm.base_fields}
    form = forms.PreferencesForm(get_post_data(request), initial=initial)

    def get_state() -> FormState:
        return get_initial_state(forms.PreferencesForm(initial=initial))

    if page.submit_form(form, partial(users.set_preferences, user), get_state):
        return redirect_with_message(request, "Your preferences are saved.", "account")
    licence_statuses = [(spec, licence.get_licence_status(user, spec)) for spec in DATASETS.values()]
    return page.render_response(form=form, form_state=get_state(), licence_statuses=licence_statuses)


@login_required
@require_form_methods
def show_licence(request: AuthenticatedRequest, dataset_name: str) -> HttpResponse:
    user, spec, page = request.user, DATASETS[dataset_name], FormPage(request, "licence")
    form = forms.LicenceForm(get_post_data(request), licence=spec.licence)
    get_state = partial(form_states.get_licence_state, user, spec)
    if page.submit_form(
        form,
        lambda holder, confirmed, precondition: licence.confirm_licence(
            user, spec, holder, get_site_url(request), precondition
        ),
        get_state,
    ):
        return redirect_with_message(
            request, "Your confirmation is recorded.", _get_licence_redirect_url(request, spec)
        )
    return page.render_response(
        form=form,
        form_state=get_state(),
        dataset=spec,
        confirmation=licence.find_confirmation(user, spec),
        access=licence.get_licence_status(user, spec),
        approval_required=licence.is_approval_required(),
    )


@require_authenticated_post
def withdraw_licence(request: AuthenticatedRequest, dataset_name: str) -> HttpResponse:
    spec = DATASETS[dataset_name]
    return call_service_and_redirect(
        request,
        partial(licence.withdraw_licence, request.user, spec),
        "Your confirmation is withdrawn.",
        licence.get_licence_path(spec),
        partial(form_states.get_licence_state, request.user, spec),
    )


@never_cache
@login_required
@require_form_methods
def show_tokens(request: AuthenticatedRequest) -> HttpResponse:
    user, page = request.user, FormPage(request, "tokens")
    form, secrets = forms.TokenForm(get_post_data(request)), []
    # Render the secret in the POST response, because a redirect would require storing it.
    if page.submit_form(form, lambda name: secrets.append(tokens.create_token(user, name)[1])):
        form = forms.TokenForm()
    response = page.render_response(form=form, tokens=user.tokens.all(), secret="".join(secrets))
    if secrets:  # FormReplayMiddleware redirects a later reload to this URL.
        response["Content-Location"] = request.path
    return response


@require_authenticated_post
def revoke_token(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    return call_service_and_redirect(
        request, lambda: tokens.revoke_token(request.user, pk), "The token is revoked.", "tokens"
    )


@login_required
@require_form_methods
def delete_account(request: AuthenticatedRequest) -> HttpResponse:
    page = FormPage(request, "delete")
    form = forms.AccountDeletionForm(get_post_data(request), user=request.user)
    get_state = partial(form_states.get_departure_state, request.user)
    if page.submit_form(form, partial(deletion.delete_account_with_confirmation, request.user), get_state):
        logout(request)
        return redirect_with_message(request, "Your account is deleted.", "home")
    return page.render_response(
        form=form,
        form_state=get_state(),
        team=teams.get_user_team(request.user),
        is_last_member=form_states.is_last_member(request.user),
    )


def _get_licence_redirect_url(request: AuthenticatedRequest, spec: AnyDatasetSpec) -> str:
    """Return the `next` parameter if the user now has access to `spec`, else the licence page."""
    next_url: str | None = get_next_redirect_url(request)
    if next_url and next_url.startswith("/") and licence.can_read_real_data(request.user, spec):
        return next_url
    return licence.get_licence_path(spec)
