"""The API reference page, generated from the OpenAPI schema."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from leaderboard.boards.selectors import get_unarchived_boards


@require_safe
def show_api_docs(request: HttpRequest) -> HttpResponse:
    context = {"routes": _list_api_routes(), "example_board": next(iter(get_unarchived_boards()), None)}
    return render(request, "pages/api_docs.html", context)


@require_safe
def show_api_console(request: HttpRequest) -> HttpResponse:
    return render(request, "pages/api_console.html")


@cache
def _list_api_routes() -> list[dict[str, Any]]:
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    routes = [
        {
            **operation,
            "path": path,
            "method": method.upper(),
            "tag": operation["tags"][0],
            "non_path_parameters": [
                parameter for parameter in operation.get("parameters", ()) if parameter["in"] != "path"
            ],
        }
        for path, operations in paths.items()
        for method, operation in operations.items()
    ]
    return sorted(routes, key=lambda route: route["tag"])
