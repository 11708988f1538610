"""A project's actions: their list, and reopening, removing or making a reference of one."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from evaluation.video.frame_files import KEY_FRAME_NAMES
from leaderboard.accounts.models import User
from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    call_service_and_redirect,
    get_post_data,
    redirect_with_message,
)
from leaderboard.annotation import corrections, media_urls, references
from leaderboard.annotation.models import Action, Assignment, Project
from leaderboard.annotation.stored_graphs import decode_graph
from leaderboard.annotation.task_names import ANNOTATE
from leaderboard.console.annotation.forms import ActionFilterForm, ReferenceGraphForm
from leaderboard.console.views.base import ConsolePage, get_page
from leaderboard.core.exceptions import ServiceError
from leaderboard.core.form_versions import FormState
from leaderboard.core.preconditions import Precondition
from leaderboard.pages import graph_layout

OPERATIONS: dict[str, tuple[Callable[[User, Action], None], str]] = {
    "reopen": (corrections.reopen_action, "The action will be annotated again."),
    "remove": (corrections.remove_action, "The action is removed."),
    "set-reference": (references.set_reference, "The action is a reference."),
    "unset-reference": (references.unset_reference, "The action is no longer a reference."),
}
"""The service and the success message, by the value of the pressed button."""


def list_actions(request: HttpRequest, project: Project) -> HttpResponse:
    form = ActionFilterForm(request.GET)
    filters = form.get_filters()
    actions = Action.objects.filter(clip__project=project).annotate(
        is_reference=Exists(references.get_reference_actions(project).filter(pk=OuterRef("pk")))
    )
    if text := filters.get("search"):
        columns = ("narration", "verb", "noun", "clip__uid", "uid")
        actions = actions.filter(Q(*((f"{name}__icontains", text) for name in columns), _connector=Q.OR))
    if "stage" in filters:
        actions = actions.filter(stage=filters["stage"])
    if "reference" in filters:
        actions = actions.filter(is_reference=filters["reference"] == "yes")
    page = get_page(request, actions.select_related("clip").order_by("clip__uid", "pnr", "pk"))
    return render(
        request, "console/annotation/actions.html", {"project": project, "form": form, "page": page}
    )


def show_action(request: AuthenticatedRequest, project: Project, uid: UUID) -> HttpResponse:
    """Show the action. A POST makes it a reference with the form's graph."""
    page, action = ConsolePage(request, "annotation/action"), corrections.get_action(project, str(uid))
    form = ReferenceGraphForm(get_post_data(request), initial={"graph": action.graph})
    service = _bind_action_lock(action, partial(references.set_reference, request.user))
    if page.submit_form(form, service, partial(_get_action_state, action)):
        return redirect_with_message(request, "The action is a reference with this graph.", request.path)
    results = Assignment.objects.filter(task__action=action).exclude(submitted_at=None)
    return page.render_response(
        project=project,
        action=action,
        form=form,
        form_state=_get_action_state(action),
        is_reference=_is_reference(action),
        results=results.select_related("task", "member__user").order_by("submitted_at"),
        excerpt_url=media_urls.get_excerpt_url(project, action),
        **_build_drawings(project, action),
    )


def change_action(request: AuthenticatedRequest, project: Project, uid: UUID) -> HttpResponse:
    action = corrections.get_action(project, str(uid))
    if (operation := request.POST.get("operation")) not in OPERATIONS:
        raise ServiceError(f"The operation is {operation!r}; expected one of {', '.join(OPERATIONS)}.")
    service, message = OPERATIONS[operation]
    return call_service_and_redirect(
        request,
        _bind_action_lock(action, partial(service, request.user)),
        message,
        reverse("console_annotation_action", args=[project.name, uid]),
        partial(_get_action_state, action),
    )


def _bind_action_lock(action: Action, service: Callable[..., None]) -> Callable[..., None]:
    """Return `service` for `action` with a `precondition` parameter, checked under the project's lock."""

    @transaction.atomic
    def call_service(precondition: Precondition, **values: Any) -> None:
        corrections.lock_action(action, precondition)
        service(action, **values)

    return call_service


def _get_action_state(action: Action) -> FormState:
    return {
        "The stage": action.stage,
        "The final graph": action.graph and decode_graph(action.graph),
        "The number of annotation rounds": action.tasks.filter(kind=ANNOTATE).count(),
        "Its use as a reference": _is_reference(action),
    }


def _is_reference(action: Action) -> bool:
    return references.get_reference_actions(action.clip.project).filter(pk=action.pk).exists()


def _build_drawings(project: Project, action: Action) -> dict[str, object]:
    """Return the `diagrams` of the final graph of `action`, and its key `frames` with their boxes."""
    graph = decode_graph(action.graph) if action.graph else None
    colour_indices = graph_layout.assign_colour_indices(graph.object_names if graph else ())
    width, height = action.clip.video.frame_size
    urls, frames = media_urls.get_frame_urls(project, action), []
    for frame_name, number in zip(KEY_FRAME_NAMES, action.frame_numbers, strict=True):
        boxes = [
            (name, (box.left / width, box.top / height, box.width / width, box.height / height))
            for name, box in (graph.groundings[frame_name] if graph else {}).items()
        ]
        overlays = graph_layout.build_box_overlays(boxes, colour_indices)
        frames.append(graph_layout.KeyFrame(frame_name, f"frame {number}", overlays, urls[frame_name]))
    diagrams = graph_layout.build_node_link_diagrams(graph.triplets if graph else (), colour_indices)
    return {"frames": frames, "diagrams": diagrams}
