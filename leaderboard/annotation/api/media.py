"""API views of a project's images and videos, for its annotators and the organisers."""

from typing import Any, cast
from uuid import UUID

from django.db.models.fields.files import FieldFile
from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.views import APIView

from evaluation.video.frame_files import KEY_FRAME_NAMES
from leaderboard.accounts.models import User
from leaderboard.annotation import corrections, media, members, projects
from leaderboard.annotation.api.file_responses import CACHE_CONTROL, build_file_response
from leaderboard.annotation.models import Project
from leaderboard.core.exceptions import NotFoundError, PermissionDeniedError
from leaderboard.core.queries import get_by_id

JPEG, MP4 = "image/jpeg", "video/mp4"


def _describe_responses(content_type: str) -> dict[Any, Any]:
    return {(status, content_type): OpenApiTypes.BINARY for status in (200, 206)} | {304: None, 416: None}


class _MediaView(APIView):
    permission_classes = (IsAuthenticated,)

    def get_project(self) -> Project:
        user, name = cast(User, self.request.user), self.kwargs["project"]
        if user.is_staff:
            return projects.get_project(name)
        member = members.get_member(name, user)
        if member.first_claimed_at is None:  # Until then, their team can enter the split's boards.
            raise PermissionDeniedError(f"Claim a task in “{name}” to get its frames and videos.")
        return member.project

    def serve_file(self, file: FieldFile, content_type: str) -> HttpResponseBase:
        if not file:
            raise NotFoundError("This file has not been extracted from its video yet.")
        return build_file_response(self.request._request, file, content_type)


class KeyFrameView(_MediaView):
    @extend_schema(responses=_describe_responses(JPEG))
    def get(self, request: Request, project: str, action: UUID, frame: str) -> HttpResponseBase:
        """An action's frame `pre`, `pnr` or `post`, at the video's size."""
        action_row = corrections.get_action(self.get_project(), str(action))
        if frame not in KEY_FRAME_NAMES:
            raise NotFoundError(f"The key frames are {', '.join(KEY_FRAME_NAMES)}.")
        return self.serve_file(action_row.get_image(frame), JPEG)


class ExcerptView(_MediaView):
    @extend_schema(responses=_describe_responses(MP4))
    def get(self, request: Request, project: str, action: UUID) -> HttpResponseBase:
        """Five seconds of video around an action. `Range` is supported."""
        return self.serve_file(corrections.get_action(self.get_project(), str(action)).excerpt, MP4)


class PreviewView(_MediaView):
    @extend_schema(responses=_describe_responses(MP4))
    def get(self, request: Request, project: str, clip: int) -> HttpResponseBase:
        """The video of a whole clip, with every frame. `Range` is supported."""
        return self.serve_file(get_by_id(self.get_project().clips.all(), clip).preview, MP4)


class PreviewFrameView(_MediaView):
    @extend_schema(responses={(200, JPEG): OpenApiTypes.BINARY})
    def get(self, request: Request, project: str, clip: int, number: int) -> HttpResponseBase:
        """One frame of a clip's video. `number` counts from the start of the source video."""
        content = media.read_preview_frame(get_by_id(self.get_project().clips.all(), clip), number)
        return HttpResponse(content, JPEG, headers={"Cache-Control": CACHE_CONTROL})
