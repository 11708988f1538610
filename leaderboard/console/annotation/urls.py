from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.urls import path

from leaderboard.annotation.projects import get_project
from leaderboard.console.annotation import actions, comparisons, members, projects, publishing
from leaderboard.console.urls import ACTION, FORM, READ
from leaderboard.console.views.base import View, restrict_to_organisers

PROJECT_ROUTES = (
    ("", projects.show_progress, "progress", READ),
    ("sources/", projects.add_sources, "sources", FORM),
    ("delete/", projects.delete_project, "deletion", FORM),
    ("members/", members.list_members, "members", FORM),
    ("members/<int:pk>/", members.show_member, "member", READ),
    ("members/<int:pk>/remove/", members.remove_member, "remove_member", ACTION),
    ("members/<int:pk>/discard/", members.discard_work, "discard_work", ACTION),
    ("quality/", members.show_quality, "quality", READ),
    ("actions/", actions.list_actions, "actions", READ),
    ("actions/<uuid:uid>/", actions.show_action, "action", FORM),
    ("actions/<uuid:uid>/change/", actions.change_action, "change_action", ACTION),
    ("publish/", publishing.publish_project, "publishing", FORM),
    ("export/", publishing.download_master_file, "export", READ),
    ("comparisons/", comparisons.list_comparisons, "comparisons", FORM),
    ("comparisons/export/", comparisons.download_results, "comparison_export", READ),
    ("comparisons/<int:pk>/cancel/", comparisons.cancel_comparison, "cancel_comparison", ACTION),
)


def _resolve_project(view: View) -> View:
    """Return a view that passes `view` the project that its `project_name` parameter names."""

    def call_view(request: HttpRequest, project_name: str, **parameters: Any) -> HttpResponseBase:
        return view(request, get_project(project_name), **parameters)

    return call_view


urlpatterns = [
    path("", restrict_to_organisers(projects.list_projects, *READ), name="console_annotation"),
    path("new/", restrict_to_organisers(projects.create_project, *FORM), name="console_annotation_new"),
    *(
        path(
            f"projects/<slug:project_name>/{route}",
            restrict_to_organisers(_resolve_project(view), *methods),
            name=f"console_annotation_{name}",
        )
        for route, view, name, methods in PROJECT_ROUTES
    ),
]
