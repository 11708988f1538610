"""Finds JSON values and Python literals in a text."""

import json
import re
from collections.abc import Iterator
from typing import Any

_VALUE_START_PATTERN = re.compile(r"""(?:[\[(]\s*+){0,3}(?:[\[(]\s*+["']|\{\s*+(?:["']|\w++\s*+:))""")
_TOKEN_PATTERN = re.compile(r""""(?:[^"\\]|\\.)*+"|(?<!\w)'(?:[^'\\]|\\.)*+'|[\[\](){}"]""", re.S)
_CLOSING_BRACKETS = {"[": "]", "(": "]", "{": "}"}
_MAX_DEPTH = 12


def iter_json_values(text: str) -> Iterator[tuple[Any, int, int]]:
    """Yield each list or object in `text` with its start and end offsets.

    Malformed values are repaired, and the incomplete last string of a truncated value is dropped.
    """
    offset = 0
    while match := _VALUE_START_PATTERN.search(text, offset):
        source, offset = _scan_value(text, match.start())
        if value := _decode_value(source):
            yield value, match.start(), offset


def _scan_value(text: str, start: int) -> tuple[str, int]:
    """Return the value at `start`, with tuples as lists and all brackets closed, and its end offset."""
    parts: list[str] = []
    closing_brackets: list[str] = []
    offset = start
    for token in _TOKEN_PATTERN.finditer(text, start):
        if token[0] == '"':
            break
        parts += [text[offset : token.start()], {"(": "[", ")": "]"}.get(token[0], token[0])]
        offset = token.end()
        if token[0] in _CLOSING_BRACKETS:
            closing_brackets.append(_CLOSING_BRACKETS[token[0]])
            if len(closing_brackets) > _MAX_DEPTH:
                return "", len(text)
        elif token[0] in "])}":
            closing_brackets.pop()
            if not closing_brackets:
                return "".join(parts), offset
    return "".join([*parts, *reversed(closing_brackets)]), len(text)


def _decode_value(source: str) -> Any:
    try:
        return json.loads(source, strict=False)
    except ValueError:
        import json_repair  # Imported on demand, because most values are valid JSON.

        try:
            return json_repair.loads(source, skip_json_loads=True)
        except (ValueError, RecursionError):
            return None
