"""A project's members: adding and removing them, discarding their work, and its quality."""

from functools import partial

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    call_service_and_redirect,
    get_post_data,
    get_site_url,
    redirect_with_message,
)
from leaderboard.annotation import corrections, members, references
from leaderboard.annotation.models import Assignment, Member, Project
from leaderboard.annotation.quality import build_quality_report
from leaderboard.console.annotation.forms import MembersForm
from leaderboard.console.annotation.projects import KIND_ORDER
from leaderboard.console.views.base import ConsolePage, get_page
from leaderboard.core.form_versions import FormState
from leaderboard.core.queries import get_by_id


def list_members(request: AuthenticatedRequest, project: Project) -> HttpResponse:
    page, form = ConsolePage(request, "annotation/members"), MembersForm(get_post_data(request))

    @transaction.atomic
    def add_members(emails: list[str]) -> None:
        for email in emails:
            members.add_member(request.user, project, email)

    if page.submit_form(form, add_members):
        return redirect_with_message(request, "They are members now.", request.path)
    return page.render_response(
        project=project,
        form=form,
        page=get_page(request, _get_member_rows(project)),
        workspace_url=get_site_url(request) + reverse("annotation_workspace", args=[project.name]),
    )


def show_member(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    member = get_by_id(_get_member_rows(project), pk)
    context = {"project": project, "member": member, "form_state": _get_member_state(member)}
    return render(request, "console/annotation/member.html", context)


def remove_member(request: AuthenticatedRequest, project: Project, pk: int) -> HttpResponse:
    member = get_by_id(project.members.all(), pk)
    service = partial(members.remove_member, request.user, member)
    return call_service_and_redirect(request, service, f"{member} is removed.", _get_member_url(member))


def discard_work(request: AuthenticatedRequest, project: Project, pk: int) -> HttpResponse:
    member = get_by_id(project.members.all(), pk)
    return call_service_and_redirect(
        request,
        partial(corrections.discard_member_work, request.user, member),
        f"The work of {member} is discarded.",
        _get_member_url(member),
        partial(_get_member_state, member),
    )


def show_quality(request: HttpRequest, project: Project) -> HttpResponse:
    report = build_quality_report(project)
    summaries = [(None, report.total), *report.members]
    timings = [summary.timings for _, summary in summaries]
    tables = {
        kind: [
            {"member": member, "timing": timing[kind], "agreement": getattr(summary, kind, None)}
            for (member, summary), timing in zip(summaries, timings, strict=True)
            if kind in timing
        ]
        for kind in KIND_ORDER
        if kind in timings[0]
    }
    context = {
        "project": project,
        "tables": tables,
        "reference_count": references.get_reference_actions(project).count(),
    }
    return render(request, "console/annotation/quality.html", context)


def _get_member_rows(project: Project) -> QuerySet[Member]:
    rows = project.members.select_related("user").annotate(
        submitted_count=Count("assignments", filter=Q(assignments__state=Assignment.State.SUBMITTED)),
        discarded_count=Count("assignments", filter=Q(assignments__state=Assignment.State.DISCARDED)),
        last_submitted_at=Max("assignments__submitted_at"),
    )
    return rows.order_by("pk")


def _get_member_state(member: Member) -> FormState:
    """It omits the submitted results, whose count changes for as long as `member` works."""
    discarded_results = member.assignments.filter(state=Assignment.State.DISCARDED)
    return {"The number of discarded results": discarded_results.count()}


def _get_member_url(member: Member) -> str:
    return reverse("console_annotation_member", args=[member.project.name, member.pk])
