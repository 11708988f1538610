"""Classifies an HTTP response of a chat completions endpoint as a completion or a failure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from evaluation.formats.responses.cleaning import extract_answer

_CONTENT_FILTER_PATTERN = re.compile(
    r"content_filter|content_policy_violation|ResponsibleAIPolicyViolation|flagged_input|prompt was flagged"
)
_QUOTA_PATTERN = re.compile(r"insufficient_quota|billing_hard_limit_reached|insufficient credits", re.I)
_MAX_RETRY_AFTER_SECONDS = 300


class Completion(NamedTuple):
    text: str
    incomplete_reason: str = ""
    """`length` or `content_filter`. It is empty if the model finished."""


@dataclass
class RequestError(Exception):
    """A failed request. `summary` completes the sentence "The model at HOST …"."""

    summary: str
    detail: str = ""
    hint: str = ""
    status: int | None = None
    is_transient: bool = False
    retry_after_seconds: float | None = None


class _ContentPart(msgspec.Struct):
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_ContentPart] | None = None


class _Choice(msgspec.Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _ResponseBody(msgspec.Struct):
    choices: list[_Choice] | None = None
    error: Any = None


def parse_completion(status: int, headers: Mapping[str, str], content: bytes) -> Completion:
    """Return the completion in a response with `status`, `headers` and `content`, or raise RequestError.

    A prompt that a content filter blocked has an empty, incomplete completion.
    """
    text = content.decode(errors="replace")
    if status >= 300:
        return _parse_error(f"returned HTTP {status}", status, headers, text)
    try:
        body = msgspec.json.decode(content, type=_ResponseBody)
    except (msgspec.DecodeError, UnicodeError):
        body = _ResponseBody()
    choice = body.choices[0] if body.choices else _Choice()
    if (error := body.error or choice.error) or choice.finish_reason == "error":
        # A gateway reports a provider's failure in the body, because it has already sent the status 200.
        code = error.get("code") if isinstance(error, dict) else None
        detail = msgspec.json.encode(error).decode() if error else 'finish_reason is "error"'
        error_status = code if isinstance(code, int) and 400 <= code < 600 else 502
        return _parse_error("returned an error", error_status, headers, detail)
    if choice.message is None and choice.finish_reason != "content_filter":
        raise RequestError(
            "returned no chat completion", text, "Check the base URL, which usually ends in /v1."
        )
    parts = (choice.message.content if choice.message else None) or ""
    text = parts if isinstance(parts, str) else "".join(part.text for part in parts)
    if choice.finish_reason == "length" and not extract_answer(text).strip():
        # Otherwise a reasoning model would be billed for an empty completion on every sample.
        raise RequestError("reached the token limit before producing output", hint="Raise --max-tokens.")
    return Completion(
        text, choice.finish_reason if choice.finish_reason in ("length", "content_filter") else ""
    )


def _parse_error(summary: str, status: int, headers: Mapping[str, str], detail: str) -> Completion:
    if status == 402 or _QUOTA_PATTERN.search(detail):
        raise RequestError("reports that the quota is exhausted", detail, "Check the account's billing.")
    is_transient = status in (408, 409, 429) or status >= 500
    if not is_transient and _CONTENT_FILTER_PATTERN.search(detail):
        return Completion("", "content_filter")
    hints = dict.fromkeys((401, 403), "Check OPENAI_API_KEY.") | {
        429: "Lower --concurrency or raise --retries."
    }
    raise RequestError(
        summary, detail, hints.get(status, ""), status, is_transient, _parse_retry_after(headers)
    )


def _parse_retry_after(headers: Mapping[str, str]) -> float | None:
    for name, seconds_per_unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(?:\.\d+)?", value := headers.get(name, "")):
            return min(float(value) * seconds_per_unit, _MAX_RETRY_AFTER_SECONDS)
    return None
