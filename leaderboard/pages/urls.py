from collections.abc import Callable
from typing import Any

from django.urls import path

from leaderboard.core.routes import build_dataset_routes
from leaderboard.pages.views import (
    api_docs,
    badges,
    boards,
    challenges,
    clips,
    compare,
    dataset,
    home,
    samples,
    status,
    submissions,
    teams,
    uploads,
)

BOARD_ROUTE = "boards/<slug:track>/<slug:split>/"
SUBMISSION_ROUTE = "entries/<uuid:uid>/"
DATASET_ROUTES: list[tuple[str, Callable[..., Any], str]] = [
    ("", dataset.show_dataset, "dataset"),
    ("clips/", clips.list_clips, "clips"),
    ("clips/<slug:uid>/", clips.show_clip, "clip"),
    ("frames/<slug:graph_id>/<slug:frame_name>/", clips.serve_frame, "frame"),
]

urlpatterns = [
    path("", home.show_home, name="home"),
    path(BOARD_ROUTE, boards.show_board, name="board"),
    path(f"{BOARD_ROUTE}upload/", uploads.upload_submission, name="upload"),
    path(f"{BOARD_ROUTE}compare/", compare.compare_submissions, name="compare"),
    path(f"{BOARD_ROUTE}badge.svg", badges.show_board_badge, name="board_badge"),
    path("entries/", teams.list_team_submissions, name="my_entries"),
    path(SUBMISSION_ROUTE, submissions.show_submission, name="entry"),
    path(f"{SUBMISSION_ROUTE}edit/", submissions.edit_submission, name="edit_entry"),
    path(f"{SUBMISSION_ROUTE}publish/", submissions.publish_submission, name="publish_entry"),
    path(f"{SUBMISSION_ROUTE}sample/", samples.show_sample, name="entry_sample"),
    path(f"{SUBMISSION_ROUTE}badge.svg", badges.show_submission_badge, name="entry_badge"),
    *(
        path(
            f"{SUBMISSION_ROUTE}{name}/",
            submissions.apply_submission_action,
            {"action": name},
            f"{name}_entry",
        )
        for name in submissions.SUBMISSION_ACTIONS
    ),
    path("teams/<int:pk>/", teams.show_team, name="team"),
    path("challenges/", challenges.list_challenges, name="challenges"),
    path("challenges/<slug:slug>/", challenges.show_challenge, name="challenge"),
    path("challenges/<slug:slug>/register/", challenges.register_team, name="register_for_challenge"),
    *(
        pattern
        for route, view, name in DATASET_ROUTES
        for pattern in build_dataset_routes(
            f"datasets/<dataset:dataset_name>/{route}", f"dataset/{route}", view, name
        )
    ),
    path("status/", status.show_status, name="status"),
    path("api/docs/", api_docs.show_api_docs, name="api_docs"),
    path("api/docs/console/", api_docs.show_api_console, name="api_console"),
]
