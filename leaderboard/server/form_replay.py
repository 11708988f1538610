"""Makes every HTML form idempotent: a duplicate POST gets the first one's response and skips the view.

Django masks the CSRF token differently on each rendering, so a request's URL, fields and files identify one
submission of one rendered page. No template needs another field.

A response can contain an API token or a session cookie. It is stored encrypted, with a key that derives from
the request and is not stored.
"""

import base64
import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

import msgspec
from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect
from django.urls import is_valid_path
from django.utils import timezone
from django.utils.crypto import salted_hmac

from leaderboard.audit.models import FormSubmission
from leaderboard.server.upload_handler import release_connection

REPLAY_TTL = timedelta(seconds=30)
"""How long a response is replayed. After that its message may be outdated, so a duplicate is redirected."""
RECORD_TTL = timedelta(days=7)
PENDING_TIMEOUT = timedelta(seconds=settings.DATABASE_WAIT_SECONDS + 60)
"""After this time, the process that handles an incomplete submission is presumed dead."""
POLL_INTERVAL_SECONDS = 0.05
DUPLICATE_MESSAGE = "You had already submitted that form, so it was not repeated."


class StoredResponse(msgspec.Struct):
    status_code: int
    headers: dict[str, str]
    cookies: list[str]
    content: bytes


class FormReplayMiddleware:
    """Must precede the session and CSRF middleware, because signing in replaces both of their cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not _is_form_submission(request):
            return self.get_response(request)
        request_key = _derive_request_key(request)
        cipher = Fernet(base64.urlsafe_b64encode(request_key))
        cookie_digest = _compute_cookie_digest(request.COOKIES)
        record, is_first = _claim_or_wait(hashlib.sha256(request_key).hexdigest(), cookie_digest)
        if is_first:
            response = self.get_response(request)
            # The view has committed, so a database outage must not replace its response with an error.
            with suppress(DatabaseError):
                _record_response(record, request, response, cipher)
            return response
        # Replaying to another browser would give it the first one's session.
        if cookie_digest in (record.request_cookie_digest, record.response_cookie_digest):
            if record.encrypted_response and record.updated_at > timezone.now() - REPLAY_TTL:
                return _decode_response(cipher.decrypt(record.encrypted_response))
            request.duplicate_result_url = record.result_url  # type: ignore[attr-defined]
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *view_arguments: Any) -> HttpResponse | None:
        """Redirect a late duplicate. Unlike `__call__`, this hook runs inside the message middleware."""
        if result_url := getattr(request, "duplicate_result_url", ""):
            messages.warning(request, DUPLICATE_MESSAGE)
            return redirect(result_url)
        return None


def _is_form_submission(request: HttpRequest) -> bool:
    """Scripts that send the CSRF header or the unmasked cookie are excluded, as neither is unique."""
    if request.method != "POST" or settings.CSRF_COOKIE_NAME not in request.COOKIES:
        return False
    match = is_valid_path(request.path_info)
    if not match or getattr(match.func, "csrf_exempt", False):
        return False
    return bool(len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH)


def _derive_request_key(request: HttpRequest) -> bytes:
    file_digests = []
    for field_name, files in request.FILES.lists():
        for file in files:
            file_digests.append((field_name, file.name, hashlib.file_digest(file, "sha256").hexdigest()))
            file.seek(0)
    content = repr((request.get_full_path(), sorted(request.POST.lists()), file_digests))
    return salted_hmac(__name__, content, algorithm="sha256").digest()


def _compute_cookie_digest(cookies: Mapping[str, str]) -> str:
    values = [cookies.get(name, "") for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)]
    return hashlib.sha256(repr(values).encode()).hexdigest()


def _claim_or_wait(fingerprint: str, cookie_digest: str) -> tuple[FormSubmission, bool]:
    """Return the record of `fingerprint` and whether this request created it. Wait while it is incomplete."""
    records = FormSubmission.objects.filter(pk=fingerprint)
    while True:
        if (record := records.first()) is None:
            with suppress(IntegrityError), transaction.atomic():
                return records.create(pk=fingerprint, request_cookie_digest=cookie_digest), True
        elif record.is_complete:
            return record, False
        elif record.updated_at < timezone.now() - PENDING_TIMEOUT:
            records.filter(is_complete=False, updated_at=record.updated_at).delete()
        else:
            release_connection()
            time.sleep(POLL_INTERVAL_SECONDS)


def _record_response(
    record: FormSubmission, request: HttpRequest, response: HttpResponse, cipher: Fernet
) -> None:
    if response.status_code >= 400 or response.streaming:  # A retry of a failed request runs the view again.
        record.delete()
        return
    # A view that renders its result instead of redirecting names the result's page in Content-Location.
    result_url = response.get("Location") or response.get("Content-Location") or ""
    record.result_url = result_url if result_url.startswith("/") else ""
    record.is_complete, record.is_redirect, record.updated_at = True, "Location" in response, timezone.now()
    record.encrypted_response = cipher.encrypt(_encode_response(response)).decode()
    record.response_cookie_digest = _compute_cookie_digest(
        request.COOKIES | {name: cookie.value for name, cookie in response.cookies.items()}
    )
    with transaction.atomic():
        _expire_records(record)
        record.save()


def _expire_records(latest: FormSubmission) -> None:
    """Expire old records, and those that `latest` supersedes because the same browser sent them earlier.

    Unpublish, Publish, Back, Unpublish must unpublish twice, so a superseded redirect is deleted. A rendered
    result keeps its record, because a reload sends its POST again.
    """
    records = FormSubmission.objects.filter(is_complete=True)
    is_superseded = Q(response_cookie_digest=latest.request_cookie_digest)
    is_unreplayable = is_superseded | Q(updated_at__lt=latest.updated_at - REPLAY_TTL)
    FormSubmission.objects.filter(updated_at__lt=latest.updated_at - RECORD_TTL).delete()
    records.filter((is_superseded & Q(is_redirect=True)) | (is_unreplayable & Q(result_url=""))).delete()
    records.filter(is_unreplayable).exclude(encrypted_response="").update(encrypted_response="")


def _encode_response(response: HttpResponse) -> bytes:
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    return msgspec.msgpack.encode(
        StoredResponse(response.status_code, dict(response.headers), cookies, response.content)
    )


def _decode_response(data: bytes) -> HttpResponse:
    stored = msgspec.msgpack.decode(data, type=StoredResponse)
    location = stored.headers.get("Location")
    options: dict[str, Any] = {
        "content": stored.content,
        "status": stored.status_code,
        "headers": stored.headers,
    }
    response = HttpResponseRedirect(location, **options) if location else HttpResponse(**options)
    for cookie in stored.cookies:
        response.cookies.load(cookie)
    return response
