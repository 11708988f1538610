"""Formats log records, omitting URL secrets and local variables."""

import logging

import structlog
from django.http import HttpRequest
from django.urls import Resolver404, resolve
from structlog.typing import EventDict


def get_route_pattern(request: HttpRequest) -> str:
    """Return the URL pattern of `request`. Password reset and setup paths contain secret keys."""
    try:
        return "/" + (request.resolver_match or resolve(request.path_info)).route
    except Resolver404:
        return "(unknown)"


def _redact_request(logger: object, level: str, event: EventDict) -> EventDict:
    """Replace the request path in a Django log record with its URL pattern."""
    if isinstance(request := event.pop("request", None), HttpRequest):
        event["event"] = event["event"].replace(request.path, get_route_pattern(request))
    event.pop("data", None)  # Celery's duplicate of the message's arguments
    return event


def build_formatter(as_json: bool) -> logging.Formatter:
    """Return a formatter that writes JSON if `as_json` is true, and plain text otherwise."""
    processors = structlog.processors
    return structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            processors.TimeStamper("iso" if as_json else "%H:%M:%S", utc=as_json),
            processors.add_log_level,
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.ExtraAdder(),
            _redact_request,
            processors.format_exc_info,
        ],
        processor=processors.JSONRenderer()
        if as_json
        else structlog.dev.ConsoleRenderer(
            colors=False, pad_event_to=8, pad_level=False, exception_formatter=structlog.dev.plain_traceback
        ),
    )
