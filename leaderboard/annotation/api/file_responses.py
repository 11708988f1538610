"""Serves a stored image or video, with the byte ranges that a browser needs to seek."""

from contextlib import suppress
from typing import Any

from django.db.models.fields.files import FieldFile
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response
from whitenoise.responders import SlicedFile, StaticFile

CACHE_CONTROL = "private, max-age=600"
"""A preloaded frame must appear without a request."""


def build_file_response(request: HttpRequest, file: FieldFile, content_type: str) -> HttpResponseBase:
    """Return `file`, or the part of it that the `Range` header of `request` names."""
    etag = f'"{str(file.name).rpartition("/")[2]}"'
    response = get_conditional_response(request, etag=etag) or _build_range_response(
        request, file, content_type
    )
    for name, value in {"ETag": etag, "Accept-Ranges": "bytes", "Cache-Control": CACHE_CONTROL}.items():
        response[name] = value
    return response


def _build_range_response(request: HttpRequest, file: FieldFile, content_type: str) -> HttpResponseBase:
    size = file.size
    with suppress(ValueError):  # RFC 9110 lets a server ignore a range that it does not understand.
        start, end = _parse_range(request.headers.get("Range", ""), size)
        if start > end:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        part: Any = SlicedFile(file.open(), start, end)
        headers = {"Content-Range": f"bytes {start}-{end}/{size}", "Content-Length": end - start + 1}
        return FileResponse(part, status=206, content_type=content_type, headers=headers)
    return FileResponse(file.open(), content_type=content_type)


def _parse_range(header: str, size: int) -> tuple[int, int]:
    """Return the first and the last byte of the single range in `header`. Raises ValueError."""
    start, end = StaticFile.parse_byte_range(header)
    return max(size + start, 0) if start < 0 else start, size - 1 if end is None else min(end, size - 1)
