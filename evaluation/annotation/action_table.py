"""Reads a table of actions."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from ..errors import DataError
from ..formats.archives import Payload
from ..formats.message_formatting import quote_text
from ..formats.named_columns import NamedRow, TableSchema, read_named_rows
from .graph_parsing import parse_label
from .narrations import MAX_NARRATION_LENGTH
from .seeds import MAX_ACTION_COUNT, MAX_UID_LENGTH, ActionSeed, SeedFile

_TIME_COLUMNS = ("pre_seconds", "pnr_seconds", "post_seconds")
_SCHEMA = TableSchema(
    "the actions",
    required_columns=("video", "pnr_seconds", "narration"),
    columns_by_header={
        **{name: name for name in ("video", "narration", "verb", "noun", "clip")},
        **{f"{name}{suffix}": name for name in ("video", "clip") for suffix in ("id", "uid", "name")},
        **{
            name.replace("_seconds", suffix): name
            for name in _TIME_COLUMNS
            for suffix in ("seconds", "second", "secs", "sec")
        },
        "narrationtext": "narration",
    },
    max_row_count=MAX_ACTION_COUNT,
)

_MISSING_VALUES = frozenset(("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "–", "—"))
_UNIT_PATTERN = re.compile(r"\s*(?:s|secs?|seconds?)$", re.IGNORECASE)
_SPACE_SEPARATOR_PATTERN = re.compile(r"(?<=\d)[\s'’](?=\d{3})")
_NUMBER_PATTERNS = {
    decimal_mark: re.compile(
        rf"\+?(?:(?:\d{{1,3}}:)?\d{{1,3}}:[0-5]\d|\d{{1,9}}|[1-9]\d{{0,2}}(?:[{separator}]\d{{3}}){{1,2}}"
        rf"|(?=[{decimal_mark}]\d))(?:[{decimal_mark}]\d*)?(?:e[-+]?\d\d?)?",
        re.IGNORECASE,
    )
    for decimal_mark, separator in (".,", ",.")
}
"""Seconds or [hours:]minutes:seconds, by decimal mark."""


def read_action_table(payload: Payload) -> SeedFile:
    """Return the valid rows of the table in `payload`, and an error for each other row.

    Raises InvalidSubmissionError if the whole table is unreadable.
    """
    rows = read_named_rows(payload, _SCHEMA)
    decimal_mark = _infer_decimal_mark({row.cells.get(name, "") for row in rows for name in _TIME_COLUMNS})
    actions, errors = [], []
    first_locations: dict[tuple[str, float, str], str] = {}
    for row in rows:
        try:
            action = _parse_row(row, decimal_mark)
            key = (action.video, action.pnr_seconds, action.narration)
            if key in first_locations:
                raise DataError(f"The row repeats the action of {first_locations[key]}.")
        except DataError as error:
            errors.append(f"{row.location}: {error}")
        else:
            first_locations[key] = row.location
            actions.append(action)
    return SeedFile(actions, errors)


def _parse_row(row: NamedRow, decimal_mark: str | None) -> ActionSeed:
    if row.error:
        raise DataError(row.error)
    cells = {
        name: text
        for name, text in row.cells.items()
        if name == "video" or text.lower() not in _MISSING_VALUES
    }
    has_pair = "verb" in cells and "noun" in cells
    for name in _SCHEMA.required_columns:
        if name not in cells and not (name == "narration" and has_pair):
            raise DataError(f"{name} is empty.")
    for name, max_length in (
        ("video", MAX_UID_LENGTH),
        ("clip", MAX_UID_LENGTH),
        ("narration", MAX_NARRATION_LENGTH),
    ):
        if (length := len(cells.get(name, ""))) > max_length:
            raise DataError(f"{name} has {length:,} characters; the maximum is {max_length:,}.")
    times = {name: _parse_seconds(name, cells[name], decimal_mark) for name in _TIME_COLUMNS if name in cells}
    _check_time_order(times)
    return ActionSeed(
        location=row.location,
        video=cells["video"],
        narration=" ".join(cells.get("narration", "").split()),
        pnr_seconds=times["pnr_seconds"],
        pre_seconds=times.get("pre_seconds"),
        post_seconds=times.get("post_seconds"),
        verb=parse_label(cells["verb"]) if "verb" in cells else None,
        noun=parse_label(cells["noun"]) if "noun" in cells else None,
        clip=cells.get("clip"),
    )


def _check_time_order(times: Mapping[str, float]) -> None:
    if list(times.values()) != sorted(times.values()):
        values = ", ".join(f"{name} is {value:g}" for name, value in times.items())
        raise DataError(f"{values}; expected {' <= '.join(times)}.")


def _list_interpretations(text: str) -> dict[str, float]:
    """Return the seconds in `text` by each decimal mark with which it is valid."""
    text = _SPACE_SEPARATOR_PATTERN.sub("", _UNIT_PATTERN.sub("", unicodedata.normalize("NFKC", text[:100])))
    interpretations = {}
    for decimal_mark, pattern in _NUMBER_PATTERNS.items():
        if pattern.fullmatch(text):
            parts = text.replace("," if decimal_mark == "." else ".", "").replace(",", ".").split(":")
            interpretations[decimal_mark] = sum(
                float(part) * 60.0**power for power, part in enumerate(reversed(parts))
            )
    return interpretations


def _infer_decimal_mark(texts: Collection[str]) -> str | None:
    """Return the only decimal mark that some of `texts` require, or None if that is ambiguous."""
    required_marks = {min(marks) for marks in map(_list_interpretations, texts) if len(marks) == 1}
    if not required_marks and not any("," in text for text in texts):
        return "."
    return required_marks.pop() if len(required_marks) == 1 else None


def _parse_seconds(name: str, text: str, decimal_mark: str | None) -> float:
    interpretations = _list_interpretations(text)
    if not interpretations:
        raise DataError(
            f"{name} is {quote_text(text)}; expected the time from the start of the video, "
            "such as 83.5 or 1:23.5."
        )
    if decimal_mark in interpretations:
        return interpretations[decimal_mark]
    smallest, largest = min(interpretations.values()), max(interpretations.values())
    if smallest != largest:
        raise DataError(
            f"{name} is {quote_text(text)}, which is ambiguous. Write {smallest:.4f} or {largest:.0f}."
        )
    return smallest
