"""HTTP transport to one server: authentication, retries, and the mapping of responses to exceptions."""

import re
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from easg.credentials import normalize_server_url
from easg.errors import EasgError, InvalidFile, LimitReached, Refused, Unavailable
from easg.output import escape_control_characters
from easg.shadowing import import_evaluation_module

RETRY_DELAYS_SECONDS = (0.5, 1.0, 3.0)
"""The minimum delay before each retry."""
MAX_RETRY_DELAY_SECONDS = 30
"""A response with a larger Retry-After is not retried."""


class Connection:
    """An HTTP client for the server at `url`. It sends `token` to that origin only."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = normalize_server_url(url)
        self._token = token and token.strip()
        if self._token and not re.fullmatch(r"[!-~]+", self._token):
            raise EasgError("The token contains whitespace or non-ASCII characters. Copy it again.")
        self._api_url = httpx.URL(f"{self.url}/api/v1/")
        self._transport_module = import_evaluation_module("http_transport")
        self._http_client = httpx.Client(
            timeout=httpx.Timeout(120, connect=10),
            transport=self._transport_module.EnvironmentProxyTransport(),
        )

    def close(self) -> None:
        self._http_client.close()

    def request_json(self, method: str, path: str, **request_options: Any) -> Any:
        """Call `send_request` with `method`, `path` and `request_options`, and return the decoded body."""
        return self.send_request(method, path, self._decode_json_response, **request_options)

    def send_request[T](
        self,
        method: str,
        path: str,
        read_response: Callable[[httpx.Response], T],
        headers: dict[str, str] | None = None,
        **request_options: Any,
    ) -> T:
        """Send an idempotent request, retrying transient errors, and return `read_response(response)`.

        `path` is relative to the API root, or an absolute URL. `request_options` are passed to httpx.
        """
        url = self._api_url.join(path)
        headers = dict(headers or {})
        # A download URL may have another origin. httpx removes the header on a cross-origin redirect.
        if self._token and (url.scheme, url.netloc) == (self._api_url.scheme, self._api_url.netloc):
            headers["Authorization"] = f"Bearer {self._token}"
        retrying = Retrying(
            retry=retry_if_exception(partial(_is_retryable, method)),
            stop=stop_after_attempt(len(RETRY_DELAYS_SECONDS) + 1),
            wait=_compute_retry_delay,
            reraise=True,
        )
        return retrying(
            lambda: self._send_attempt(method, url, read_response, headers=headers, **request_options)
        )

    def _send_attempt[T](
        self,
        method: str,
        url: httpx.URL,
        read_response: Callable[[httpx.Response], T],
        **request_options: Any,
    ) -> T:
        try:
            request = self._http_client.build_request(method, url, **request_options)
            response = self._http_client.send(request, stream=True, follow_redirects=method == "GET")
            with closing(response):
                if response.is_success or response.status_code == httpx.codes.NOT_MODIFIED:
                    return read_response(response)
                error = self._build_response_error(response)
        except self._transport_module.TransportConfigurationError as cause:
            raise EasgError(f"Cannot reach {self.url}: {cause}.") from None
        except httpx.HTTPError as cause:
            reason = str(cause).rstrip(".") or type(cause).__name__
            raise Unavailable(f"Cannot reach {self.url}: {reason}.") from None
        with suppress(ValueError):
            error.retry_after_seconds = int(response.headers.get("Retry-After", ""))
        raise error

    def _decode_json_response(self, response: httpx.Response) -> Any:
        response.read()
        try:
            return response.json()
        except ValueError:
            raise Refused(self._format_unexpected_response(response)) from None

    def _format_unexpected_response(self, response: httpx.Response) -> str:
        content_type = escape_control_characters(response.headers.get("Content-Type", "(none)"))
        return (
            f"{self.url} returned HTTP {response.status_code} with Content-Type {content_type}; "
            "expected an EASG API response in JSON. Check --url or EASG_URL."
        )

    def _build_response_error(self, response: httpx.Response) -> EasgError:
        status_code, detail = response.status_code, _read_error_detail(response)
        if response.is_redirect:
            location = escape_control_characters(response.headers.get("Location", "another URL"))
            return Refused(f"{self.url} redirects to {location}. Log in with the server's canonical URL.")
        if status_code == 401:
            cause = "does not accept the token" if self._token else "needs a token for this request"
            return Refused(f"{self.url} {cause}. Create one on the site, then run `easg login {self.url}`.")
        if status_code == 413:
            return InvalidFile(detail or "The file is too large for the server. Compress it.")
        if status_code == 429:
            return LimitReached(detail or "Too many requests. Try again later.")
        if status_code >= 500 or status_code == 408:
            return Unavailable(detail or f"{self.url} returned HTTP {status_code}. Try again later.")
        return Refused(detail or self._format_unexpected_response(response))


def _is_retryable(method: str, error: BaseException) -> bool:
    # HTTP 429 on an upload can mean an exhausted quota, which a retry does not resolve.
    retryable_types = (Unavailable, LimitReached) if method == "GET" else (Unavailable,)
    return isinstance(error, retryable_types) and error.retry_after_seconds <= MAX_RETRY_DELAY_SECONDS


def _compute_retry_delay(state: RetryCallState) -> float:
    # tenacity also calls this after the last attempt.
    delay_index = min(state.attempt_number, len(RETRY_DELAYS_SECONDS)) - 1
    error = state.outcome.exception() if state.outcome else None
    retry_after_seconds = error.retry_after_seconds if isinstance(error, EasgError) else 0
    return max(RETRY_DELAYS_SECONDS[delay_index], retry_after_seconds)


def _read_error_detail(response: httpx.Response) -> str:
    """Return the `detail` field of `response`, or "" if it has none, as on a proxy's error page."""
    response.read()
    try:
        return escape_control_characters(response.json()["detail"])
    except ValueError, LookupError, TypeError:
        return ""
