"""The page on which a previous owner undoes a hand-over."""

from functools import partial

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render

from leaderboard.accounts import ownership
from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    call_service_and_redirect,
    render_service_error,
    require_form_methods,
)
from leaderboard.core.exceptions import ServiceError


@login_required
@require_form_methods
def undo_transfer(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        return call_service_and_redirect(
            request,
            partial(ownership.undo_transfer, request.user, pk, "remove_new_members" in request.POST),
            "You own the team again. Your API tokens are revoked.",
            "my_team",
        )
    try:
        transfer = ownership.get_undoable_transfer(request.user, pk)
    except ServiceError as error:
        return render_service_error(request, error, "my_team")
    return render(request, "accounts/undo_transfer.html", {"transfer": transfer})
