"""Parses JSON and JSON Lines. msgspec is the fast path; the standard library handles all other input."""

import json
import re
from collections.abc import Collection
from typing import Any

import msgspec

from ..errors import InvalidSubmissionError
from ..vocabulary import find_first_duplicate
from . import limits
from .error_collector import build_fatal_error, check_count_limit
from .json_depth import check_json_depth
from .message_formatting import quote_text

_WHITESPACE_PATTERN = re.compile(r"\s*+")
_PYTHON_LITERAL_PATTERN = re.compile(r"'|True|False|None|nan|inf|np\.|array\(|tensor\(|\(")
COMMENT_PATTERN = r"//[^\r\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
_JSONC_TOKEN_PATTERN = re.compile(
    rf"""("(?:[^"\\]++|\\.)*+"?)|{COMMENT_PATTERN}|,(?=(?:\s|{COMMENT_PATTERN})*+[\]}}])""", re.S
)
"""A string (group 1), a comment or a trailing comma."""


class DuplicateKeyDict(dict[str, Any]):
    """A JSON object with a duplicate key. `pairs` has every member, in order."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def get_key_value_pairs(value: dict[str, Any]) -> Collection[tuple[str, Any]]:
    """Return the members of the JSON object `value`, including those with duplicate keys."""
    return value.pairs if isinstance(value, DuplicateKeyDict) else value.items()


def find_duplicate_key(value: object) -> str | None:
    """Return the first duplicate key of `value` if it is a JSON object that has one, otherwise None."""
    return (
        find_first_duplicate(key for key, _ in value.pairs) if isinstance(value, DuplicateKeyDict) else None
    )


def parse_json(text: str, colon_count: int, max_key_count: int) -> list[Any]:
    """Return the top-level values of `text`, which has `colon_count` colons.

    Raises InvalidSubmissionError for invalid syntax, excessive nesting, or an object with more than
    `max_key_count` keys.
    """
    try:
        return _parse_with_msgspec(text, colon_count, max_key_count) or _parse_with_stdlib(text)
    except InvalidSubmissionError:
        if len(text) > limits.MAX_JSONC_LENGTH or (plain_text := _blank_jsonc_syntax(text)) == text:
            raise
    return _parse_with_stdlib(plain_text)


def _blank_jsonc_syntax(text: str) -> str:
    """Return `text` with spaces for its comments and trailing commas, so that locations do not change."""
    return _JSONC_TOKEN_PATTERN.sub(lambda match: match[1] or re.sub(r"\S", " ", match[0]), text)


def _parse_with_msgspec(text: str, colon_count: int, max_key_count: int) -> list[Any] | None:
    try:
        value = msgspec.json.decode(text)
        # Each key has one colon, so equal counts prove that no duplicate key was dropped.
        return [value] if _count_keys(max_key_count, value, 1) == colon_count else None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _count_keys(max_key_count: int, value: Any, depth: int) -> int:
    """Return a lower bound on the keys in `value`. Score rows are skipped: valid ones nest no keys."""
    if depth > limits.MAX_JSON_DEPTH:
        raise RecursionError  # The slow path measures the depth exactly, and reports it.
    if type(value) is dict:
        key_count, items = len(value), value.values()
        check_count_limit(key_count, max_key_count, "ids or other keys in one object")
        is_score_map = (
            key_count > 8 and type(next(iter(items))) is float and type(next(reversed(items))) is float
        )
        return (
            key_count
            if is_score_map
            else key_count + sum(_count_keys(max_key_count, item, depth + 1) for item in items)
        )
    if type(value) is list and value and type(value[0]) in (dict, list):
        return sum(_count_keys(max_key_count, item, depth + 1) for item in value)
    return 0


def _parse_with_stdlib(text: str) -> list[Any]:
    check_json_depth(text)
    decoder = json.JSONDecoder(object_pairs_hook=build_json_object, strict=False)
    values = []
    position = _skip_whitespace(text, 0)
    while position < len(text):
        try:
            if text[position] not in "{[":
                raise json.JSONDecodeError("Extra data", text, position)
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise _build_syntax_error(error) from None
        except ValueError:
            raise build_fatal_error(
                "The JSON holds a number thousands of digits long.", "Remove it."
            ) from None
        values.append(value)
        position = _skip_whitespace(text, end)
    return values


def build_json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dict, or as a DuplicateKeyDict if a key is repeated."""
    members = dict(pairs)
    return members if len(members) == len(pairs) else DuplicateKeyDict(pairs)


def _skip_whitespace(text: str, position: int) -> int:
    match = _WHITESPACE_PATTERN.match(text, position)
    return match.end() if match else position


def _build_syntax_error(error: json.JSONDecodeError) -> InvalidSubmissionError:
    location = f"line {error.lineno}, column {error.colno}"
    excerpt = error.doc[error.pos : error.pos + 30]
    is_truncated_in_value = (
        error.msg != "Extra data" and re.fullmatch(r"[\w.+\\-]{0,29}\s*", excerpt) and len(excerpt) < 30
    )
    if error.msg.startswith("Unterminated") or is_truncated_in_value:
        return build_fatal_error(
            "The JSON ends too early: the file is truncated.",
            "Write it again, and close it before you upload it.",
            location,
        )
    fix = "Write the file with a JSON library, such as json.dump(predictions, file)."
    if _PYTHON_LITERAL_PATTERN.match(excerpt):
        return build_fatal_error(
            f"The file holds Python's spelling rather than JSON's, at {quote_text(excerpt)}.", fix, location
        )
    return build_fatal_error(
        f"The JSON is not valid at {quote_text(excerpt)} ({error.msg.removesuffix(' at')}).", fix, location
    )
