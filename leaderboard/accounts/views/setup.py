from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from leaderboard.accounts import organisers
from leaderboard.accounts.forms import FirstOrganiserForm
from leaderboard.accounts.views.base import (
    FormPage,
    get_post_data,
    redirect_with_message,
    render_service_error,
    require_form_methods,
)
from leaderboard.core.exceptions import ServiceError


@never_cache
@require_form_methods
def set_up_first_organiser(request: HttpRequest, key: str) -> HttpResponse:
    try:
        organisers.validate_setup_key(key)
    except ServiceError as error:
        return render_service_error(request, error, "account_login")
    page, form = FormPage(request, "first_organiser"), FirstOrganiserForm(get_post_data(request))

    def create_organiser(email: str, password1: str, time_zone: str) -> None:
        user = organisers.create_first_organiser(key, email, password1)
        form.signup(request, user)
        login(request, user)

    if page.submit_form(form, create_organiser):
        return redirect_with_message(request, "You are this site's organiser.", "console:home")
    return page.render_response(form=form)
