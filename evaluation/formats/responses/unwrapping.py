"""Extracts completions from chat messages, API responses and batch output."""

import json
from typing import Any

from ..document import GENERIC_PREDICTION_FIELDS, RESPONSE_FIELDS, normalize_name
from .json_values import iter_json_values

_ENVELOPE_FIELDS = ("choices", "generated text", "summary text", "output text", "output")
"""They precede the other fields, because a record can also have the prompt or an option under `text`."""
_CONTENT_FIELDS = (
    *GENERIC_PREDICTION_FIELDS,
    *(name for name in RESPONSE_FIELDS if name != "summary"),
    *("candidates", "body", "outputs", "generations", "generation", "model output", "responses", "replies"),
    *(
        "completions",
        "final answer",
        "answer",
        "message",
        "content",
        "parts",
        "messages",
        "summary",
        "caption",
    ),
)
"""In order of precedence."""
_ASSISTANT_ROLES = ("assistant", "model", "ai", "gpt")
_EMPTY_PART_TYPES = (
    "thinking",
    "redacted_thinking",
    "reasoning",
    "refusal",
    "errored",
    "expired",
    "canceled",
)
_TEXT_PART_TYPES = ("text", "output_text")
_MAX_DEPTH = 16
_MAX_SERIALIZED_LENGTH = 100_000


def unwrap_completions(value: Any, depth: int = 0) -> list[str]:
    """Return the completions in the JSON `value`, which is nested in `depth` wrappers.

    A value that is not a wrapper, such as a list of triplets, is one completion in JSON syntax. A failed
    request has no completion.
    """
    if value is None or depth > _MAX_DEPTH:
        return []
    if isinstance(value, str):
        wrapper = _decode_serialized_wrapper(value.strip())
        return unwrap_completions(wrapper, depth + 1) if wrapper else [value]
    if isinstance(value, dict):
        fields = {normalize_name(str(key)): item for key, item in value.items()}
        if fields.get("error") or fields.get("type") in _EMPTY_PART_TYPES or fields.get("thought") is True:
            return []
        if name := _find_content_field(fields):
            return unwrap_completions(fields[name], depth + 1)
    elif isinstance(value, list) and all(map(_is_wrapper_or_text, value)):
        return _unwrap_list(value, depth + 1)
    return [json.dumps(value, ensure_ascii=False, default=str)]


def is_wrapper(value: Any) -> bool:
    """Return whether `value` is an object that contains a completion or the error of a failed request."""
    if not isinstance(value, dict):
        return False
    fields = {normalize_name(str(key)): item for key, item in value.items()}
    return bool(_find_content_field(fields) or fields.get("error")) or fields.get("type") in _EMPTY_PART_TYPES


def has_envelope_field(value: Any) -> bool:
    """Return whether `value` is an API's or a pipeline's response, whose other fields are not completions."""
    return isinstance(value, dict) and (
        value.get("object") == "response"
        or any(normalize_name(key) in _ENVELOPE_FIELDS[:-1] for key in value)
    )


def _decode_serialized_wrapper(text: str) -> Any:
    """A table cell has a wrapper in JSON or Python syntax, with the completion's tags inside a string."""
    if text.startswith(("[", "{")) and text.endswith(("]", "}")) and len(text) <= _MAX_SERIALIZED_LENGTH:
        value, start, end = next(iter_json_values(text), (None, 0, 0))
        if end - start == len(text) and all(map(is_wrapper, value if isinstance(value, list) else [value])):
            return value
    return None


def _find_content_field(fields: dict[str, Any]) -> str | None:
    if fields.keys() & {"verb", "action", "actions", "next action", "next actions", "guesses"}:
        return None
    names = [name for name in (*_ENVELOPE_FIELDS, *_CONTENT_FIELDS) if name in fields]
    return next((name for name in names if fields[name] is not None), next(iter(names), None))


def _is_wrapper_or_text(value: Any) -> bool:
    return value is None or isinstance(value, str) or is_wrapper(value)


def _unwrap_list(items: list[Any], depth: int) -> list[str]:
    objects = [item for item in items if isinstance(item, dict)]
    if any("role" in item for item in objects):
        # Earlier assistant messages of a conversation are the prompt's examples.
        start = max(
            (
                index + 1
                for index, item in enumerate(items)
                if isinstance(item, dict) and str(item.get("role", "ai")).lower() not in _ASSISTANT_ROLES
            ),
            default=0,
        )
        items = items[start:]
    completions = [completion for item in items for completion in unwrap_completions(item, depth)]
    has_content_parts = any(item.get("type") in _TEXT_PART_TYPES for item in objects)
    return ["\n".join(completions)] if has_content_parts else completions
