"""The console's first page and the audit log."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.audit.models import Event
from leaderboard.challenges.models import Challenge, Registration
from leaderboard.console.forms import AuditFilterForm
from leaderboard.console.views.base import get_page
from leaderboard.console.views.entries import count_entries_by_state
from leaderboard.operations.system_status import get_system_status
from leaderboard.submissions.models import Submission


def show_home(request: HttpRequest) -> HttpResponse:
    pending_count = Count("registrations", filter=Q(registrations__status=Registration.Status.PENDING))
    context = {
        "challenges": Challenge.objects.annotate(pending_count=pending_count).order_by("-closes_at"),
        "entry_counts": count_entries_by_state(Submission.objects.all()),
        "system_status": get_system_status(),
    }
    return render(request, "console/home.html", context)


def list_events(request: HttpRequest) -> HttpResponse:
    form, events = AuditFilterForm(request.GET), Event.objects.all()
    filters = form.get_filters()
    if action := filters.get("action"):
        events = events.filter(action=action)
    if text := filters.get("search"):
        lookups = [(f"{name}__icontains", text) for name in ("actor", "action", "target", "detail")]
        events = events.filter(Q(*lookups, _connector=Q.OR))
    return render(request, "console/audit.html", {"form": form, "page": get_page(request, events)})
