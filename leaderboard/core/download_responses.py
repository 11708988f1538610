"""Responses with generated files."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

CSV_CONTENT_TYPE = "text/csv; charset=utf-8"


def build_download_response(content: str | bytes, content_type: str, file_name: str) -> HttpResponse:
    """Return a response that makes the browser save `content` as `file_name`."""
    disposition = content_disposition_header(True, file_name)
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})
