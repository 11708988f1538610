"""Formats untrusted text and values for error messages and database storage."""

import re
from collections.abc import Iterable
from itertools import islice

_MAX_QUOTED_LENGTH = 80
_SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")


def escape_and_truncate_text(text: str) -> str:
    """Return `text` truncated to _MAX_QUOTED_LENGTH, with non-printable characters escaped."""
    escaped_text = "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in text[:_MAX_QUOTED_LENGTH]
    )
    return escaped_text + "…" * (len(text) > _MAX_QUOTED_LENGTH)


def sanitize_text(text: str) -> str:
    """Return `text` without NUL and lone surrogates, which UTF-8, Java or PostgreSQL cannot represent."""
    return _SURROGATE_PATTERN.sub("\N{REPLACEMENT CHARACTER}", text.replace("\0", " "))


def quote_text(text: str) -> str:
    """Return `text` escaped, truncated and in double quotes."""
    return f'"{escape_and_truncate_text(text)}"'


def format_quoted_list(texts: Iterable[str], max_count: int = 6) -> str:
    """Return the first `max_count` of `texts`, quoted and comma-separated."""
    leading_texts = list(islice(texts, max_count + 1))
    return (
        ", ".join([*map(quote_text, leading_texts[:max_count]), *["…"] * (len(leading_texts) > max_count)])
        or "nothing"
    )


def format_count(count: int, unit: str) -> str:
    """Return `count` followed by `unit`, pluralized if necessary."""
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


def describe_json_value(value: object) -> str:
    """Return a description of the decoded JSON `value` for an error message."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str():
            return f"the text {quote_text(value)}"
        case list():
            return f"a list of {format_count(len(value), 'item')}"
        case dict():
            return f"an object with {format_quoted_list(value)}" if value else "an empty object"
        case _:
            return f"the number {escape_and_truncate_text(str(value))}"
