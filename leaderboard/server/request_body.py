"""Receives a request's body, and determines when its last byte arrived."""

import shutil
import socket
import struct
import sys
from datetime import datetime, timedelta
from typing import IO

from django.http import HttpRequest, UnreadablePostError
from django.utils import timezone

COPY_BUFFER_BYTES = 1 << 18
_TCP_INFO_LAST_DATA_RECV = struct.Struct("52xI")
"""`tcpi_last_data_recv` in Linux's `struct tcp_info`: the milliseconds since data last arrived."""
_MAX_KERNEL_TICK_MS = 10


def buffer_request_body(request: HttpRequest, buffer: IO[bytes], content_length: int) -> None:
    """Copy the body of `request` to `buffer`, from which `request` then reads it.

    Raises UnreadablePostError if the connection ends before `content_length` bytes.
    """
    shutil.copyfileobj(request, buffer, COPY_BUFFER_BYTES)
    if buffer.tell() < content_length:
        raise UnreadablePostError(f"The body ended after {buffer.tell()} of {content_length} bytes.")
    buffer.seek(0)
    request._stream, request._read_started = buffer, False  # type: ignore[assignment, attr-defined]


def get_arrival_time(request: HttpRequest) -> datetime:
    """Return when the last byte of `request` arrived. Call it once the body has been read.

    While every thread is busy, a complete request waits in its socket. Linux reports for how long.
    """
    client_socket = request.META.get("gunicorn.socket")
    idle_ms = 0
    if sys.platform == "linux" and client_socket and client_socket.family != socket.AF_UNIX:
        tcp_info = client_socket.getsockopt(
            socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO_LAST_DATA_RECV.size
        )
        # Subtract the counter's resolution, so that the result never precedes the arrival.
        idle_ms = max(_TCP_INFO_LAST_DATA_RECV.unpack(tcp_info)[0] - _MAX_KERNEL_TICK_MS, 0)
    return timezone.now() - timedelta(milliseconds=idle_ms)
