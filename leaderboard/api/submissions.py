"""API views that create, read, edit and compare submissions."""

from collections.abc import Callable
from typing import Any, cast
from uuid import UUID

import msgspec
from django.http import FileResponse
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from evaluation.bootstrap import Comparison
from evaluation.error_analysis import Details
from leaderboard.accounts.models import User
from leaderboard.accounts.rate_limits import enforce_upload_rate_limit
from leaderboard.api.schema import FILE_RESPONSES, build_component_reference
from leaderboard.api.serializers import MetadataSerializer, SubmissionSerializer, UploadSerializer
from leaderboard.boards.selectors import get_board
from leaderboard.submissions import actions, analysis
from leaderboard.submissions.access import get_submission, get_team_submissions, open_submission_file
from leaderboard.submissions.entries import build_submission_views
from leaderboard.submissions.models import Submission
from leaderboard.submissions.uploads import create_submission


def _build_submission_response(request: Request, submission: Submission, status: int = 200) -> Response:
    return Response(SubmissionSerializer(build_submission_views(request.user, [submission])[0]).data, status)


class SubmissionCreateView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(
        parameters=[
            OpenApiParameter(
                "Idempotency-Key", location="header", description="Uploads with one key are one submission."
            )
        ],
        request=UploadSerializer,
        responses={202: SubmissionSerializer},
    )
    def post(self, request: Request, track: str, split: str) -> Response:
        """Queue a file for scoring. Read its submission until it is no longer `queued` or `running`."""
        board = get_board(track, split)
        enforce_upload_rate_limit(request._request)
        serializer = UploadSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        fields, idempotency_key = serializer.validated_data, request.headers.get("Idempotency-Key", "")
        submission = create_submission(
            cast(User, request.user), board, fields["file"], fields, idempotency_key
        )
        response = _build_submission_response(request, submission, 202)
        response["Location"] = reverse("api:submission", args=[submission.uid])
        return response


class TeamSubmissionListView(GenericAPIView):  # type: ignore[type-arg]
    permission_classes = [IsAuthenticated]

    @extend_schema(operation_id="submissions_list", responses=SubmissionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Your team's submissions, newest first."""
        page: Any = self.paginate_queryset(get_team_submissions(request.user))
        return self.get_paginated_response(
            SubmissionSerializer(build_submission_views(request.user, page), many=True).data
        )


class SubmissionDetailView(APIView):
    @extend_schema(responses=SubmissionSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """A submission's status and scores."""
        return _build_submission_response(request, get_submission(request.user, id))

    @extend_schema(request=MetadataSerializer, responses=SubmissionSerializer)
    def patch(self, request: Request, id: UUID) -> Response:
        """Edit the description, publish or unpublish."""
        submission = get_submission(request.user, id)
        serializer = MetadataSerializer(data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        actions.edit_submission(cast(User, request.user), submission, serializer.validated_data)
        return _build_submission_response(request, submission)


def build_action_view(action: Callable[[User, Submission], None], description: str) -> Callable[..., Any]:
    """Return a POST view that calls `action(user, submission)`. The schema shows `description`."""

    class SubmissionActionView(APIView):
        @extend_schema(request=None, responses=SubmissionSerializer, description=description)
        def post(self, request: Request, id: UUID) -> Response:
            submission = get_submission(request.user, id)
            action(cast(User, request.user), submission)
            return _build_submission_response(request, submission)

    return SubmissionActionView.as_view()


class SubmissionFileView(APIView):
    @extend_schema(responses=FILE_RESPONSES)
    def get(self, request: Request, id: UUID) -> FileResponse:
        """The file as it was uploaded, for its team and the organisers."""
        submission = get_submission(request.user, id)
        return FileResponse(
            open_submission_file(request.user, submission),
            as_attachment=True,
            filename=submission.file_name,
            content_type="application/octet-stream",
        )


class SubmissionAnalysisView(APIView):
    @extend_schema(responses={200: build_component_reference(Details)})
    def get(self, request: Request, id: UUID) -> Response:
        """Results by class and by clip; for its own team, its confusions and worst samples too."""
        return Response(
            msgspec.to_builtins(analysis.get_visible_details(request.user, get_submission(request.user, id)))
        )


class SubmissionComparisonView(APIView):
    @extend_schema(responses={200: build_component_reference(Comparison)})
    def get(self, request: Request, id: UUID, other: UUID) -> Response:
        """Each metric's difference with its paired interval, and both entries' score on each clip."""
        submission, other_submission = (get_submission(request.user, uid) for uid in (id, other))
        return Response(
            msgspec.to_builtins(analysis.compare_submissions(request.user, submission, other_submission))
        )
