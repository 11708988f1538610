"""API views of boards and their rankings."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from evaluation.formats import limits
from leaderboard.accounts.teams import get_user_team
from leaderboard.api.schema import FILE_RESPONSES
from leaderboard.api.serializers import (
    AttributeProxy,
    BoardDetailSerializer,
    BoardSerializer,
    LeaderboardRowSerializer,
)
from leaderboard.boards.downloads import list_download_links
from leaderboard.boards.selectors import get_board, get_unarchived_boards
from leaderboard.core.download_responses import build_download_response
from leaderboard.submissions.exports import EXPORT_FORMATS, export_leaderboard
from leaderboard.submissions.quota import get_quota
from leaderboard.submissions.ranking import QUERY_PARAMETER_CHOICES, LeaderboardQuery, get_leaderboard

LEADERBOARD_QUERY_PARAMETERS = [
    OpenApiParameter("sort", description="A metric's key. The default is the ranking metric."),
    OpenApiParameter("q", description="Part of a team's or a method's name."),
    *(
        OpenApiParameter(name, enum=QUERY_PARAMETER_CHOICES[name], description=description)
        for name, description in (
            ("order", "Of the sorted metric. The default puts the best first."),
            ("entries", "Each team's best public entry, which is the default, or all."),
            ("representation", "Only methods with this input."),
            ("training_data", "Only methods trained on this."),
            ("part", "Of a hidden board. The default is `live` until the final scores are revealed."),
        )
    ),
]


class BoardListView(APIView):
    @extend_schema(operation_id="boards_list", responses=BoardSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The boards, their columns and their rules."""
        return Response(BoardSerializer(get_unarchived_boards(), many=True).data)


class BoardDetailView(APIView):
    @extend_schema(responses=BoardDetailSerializer)
    def get(self, request: Request, track: str, split: str) -> Response:
        """A board, its downloads and the uploads that your team has left."""
        board, team = get_board(track, split), get_user_team(request.user)
        extra_attributes = {
            "max_upload_bytes": limits.MAX_UPLOAD_BYTES,
            "quota": team and get_quota(team, board),
            "downloads": list_download_links(board),
        }
        return Response(BoardDetailSerializer(AttributeProxy(board, **extra_attributes)).data)


class LeaderboardView(GenericAPIView):  # type: ignore[type-arg]
    @extend_schema(parameters=LEADERBOARD_QUERY_PARAMETERS, responses=LeaderboardRowSerializer(many=True))
    def get(self, request: Request, track: str, split: str) -> Response:
        """Each team's best public entry, or with `entries=all` every public one."""
        rows: Any = get_leaderboard(
            get_board(track, split), LeaderboardQuery.parse_query_parameters(request.query_params)
        )
        return self.get_paginated_response(
            LeaderboardRowSerializer(self.paginate_queryset(rows), many=True).data
        )


class LeaderboardExportView(APIView):
    @extend_schema(
        parameters=[
            OpenApiParameter("form", location="path", enum=list(EXPORT_FORMATS)),
            *LEADERBOARD_QUERY_PARAMETERS,
            OpenApiParameter("metrics", enum=["all"], description="Every column in Markdown and LaTeX too."),
        ],
        responses=FILE_RESPONSES,
    )
    def get(self, request: Request, track: str, split: str, form: str) -> HttpResponse:
        """The whole ranking as CSV, JSON, Markdown or a LaTeX table."""
        content, content_type, file_name = export_leaderboard(
            get_board(track, split), LeaderboardQuery.parse_query_parameters(request.query_params), form
        )
        return build_download_response(content, content_type, file_name)
