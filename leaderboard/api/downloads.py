"""API views that serve a board's files. Real data requires the dataset's licence."""

import gzip
import mimetypes
from collections.abc import Callable
from typing import Any

from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.middleware.gzip import re_accepts_gzip
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from leaderboard.api.schema import FILE_RESPONSES
from leaderboard.boards.downloads import DOWNLOAD_KIND_DESCRIPTIONS, require_download_access
from leaderboard.boards.models import Attachment, Download
from leaderboard.boards.selectors import get_board

DOWNLOAD_RESPONSES = FILE_RESPONSES | {304: None}
DOWNLOAD_DESCRIPTION_SUFFIX = (
    "The ETag is the file's SHA-256. Real data needs an account that holds the dataset's licence."
)


def build_download_view(kind: str) -> Callable[..., Any]:
    """Return the view that serves a board's download of the given `kind`, such as `inputs`."""

    class BoardDownloadView(APIView):
        @extend_schema(
            responses=DOWNLOAD_RESPONSES,
            description=f"{DOWNLOAD_KIND_DESCRIPTIONS[kind]} {DOWNLOAD_DESCRIPTION_SUFFIX}",
        )
        def get(self, request: Request, track: str, split: str) -> HttpResponseBase:
            board = get_board(track, split)
            require_download_access(request.user, board)
            download = board.edition.downloads.filter(kind=kind).first()
            if download is None:
                raise Http404(f"{board} is a hidden split, so its {kind} are not published.")
            return _build_conditional_response(
                request, download, lambda: _build_download_response(request, download)
            )

    return BoardDownloadView.as_view()


class AttachmentDownloadView(APIView):
    @extend_schema(responses=DOWNLOAD_RESPONSES)
    def get(self, request: Request, track: str, split: str, name: str) -> HttpResponseBase:
        """Frames or features that the organiser has attached."""
        board = get_board(track, split)
        require_download_access(request.user, board)
        attachment = next((file for file in board.attachments.all() if file.name == name), None)
        if attachment is None:
            raise Http404(f"{board} has no such attachment. Its `downloads` list those that it has.")
        return _build_conditional_response(request, attachment, lambda: FileResponse(attachment.file.open()))


def _build_download_response(request: Request, download: Download) -> HttpResponse:
    with download.file.open() as file:
        compressed_content = file.read()
    content_type = mimetypes.guess_type(download.name)[0] or "application/octet-stream"
    if re_accepts_gzip.search(request.headers.get("Accept-Encoding", "")):
        return HttpResponse(compressed_content, content_type, headers={"Content-Encoding": "gzip"})
    return HttpResponse(gzip.decompress(compressed_content), content_type)


def _build_conditional_response(
    request: Request, file: Download | Attachment, build_response: Callable[[], HttpResponseBase]
) -> HttpResponseBase:
    etag = f'"{file.sha256}"'
    response = get_conditional_response(request._request, etag=etag) or build_response()
    response["ETag"] = etag
    response["Vary"] = "Accept-Encoding"
    response["Cache-Control"] = "private, no-cache"
    response["Content-Disposition"] = content_disposition_header(True, file.name) or ""
    return response
