"""Reads CSV, TSV and worksheet rows as written by pandas and spreadsheets. All cells remain strings."""

import ast
import csv
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import msgspec

from ..errors import InvalidSubmissionError, ValidationIssue
from . import limits
from .document import (
    ID_FIELDS,
    INDEX_FIELD,
    INDEX_FIELDS,
    PREDICTION_COLUMNS,
    Document,
    Record,
    get_record_id,
    normalize_name,
)
from .error_collector import ErrorCollector, build_fatal_error, check_count_limit
from .message_formatting import format_quoted_list, quote_text

LocatedRow = tuple[str, list[str]]
"""(location, cells)."""

_DELIMITERS = ",;\t"
_NAMED_ID_FIELDS = frozenset(ID_FIELDS).difference(INDEX_FIELDS)
HEADER_SEARCH_ROW_COUNT = 200
_HEADER_SEARCH_LENGTH = 1 << 16
"""In characters. A title, notes or empty rows may precede the header."""
_TABLE_FORMAT_HINT = (
    'Write JSON, or a table whose header is "id,rank,verb,noun" (anticipation) or "id,summary".'
)
QUOTING_HINT = "Put a cell that holds the delimiter or a quote in double quotes, as a CSV library does."


class MalformedRowError(InvalidSubmissionError):
    """The row that starts on line `line_number` is not valid CSV."""

    line_number: int


@dataclass
class TableSizeCounter:
    """Enforces the limits on a compressed table, whose size is known only while it is read."""

    max_cell_count: int
    cell_count: int = 0
    size_bytes: int = 0

    def count_cells(self, cell_count: int, size_bytes: int) -> None:
        """Count `cell_count` cells with `size_bytes` of text. Raises InvalidSubmissionError."""
        self.cell_count += cell_count
        self.size_bytes += size_bytes
        check_count_limit(self.cell_count, self.max_cell_count, "cells")
        check_count_limit(self.size_bytes, limits.get_max_table_bytes(), "bytes for a table")


class HeaderFinder(Protocol):
    """Recognizes the header of one kind of table."""

    @property
    def content_description(self) -> str:
        """What such a table holds, such as "the predictions"."""

    def find_index(self, rows: Sequence[Sequence[str]]) -> int | None:
        """Return the index of the header in `rows`, or None."""

    def build_error(self, rows: Iterable[Sequence[str]], message: str) -> InvalidSubmissionError:
        """Return the error for `rows` without a header. `message` says that a submission has no id column."""


class _PredictionHeaderFinder:
    content_description = "the predictions"

    def find_index(self, rows: Sequence[Sequence[str]]) -> int | None:
        """A named id column has precedence over an index."""
        return next(
            (
                index
                for id_fields in (_NAMED_ID_FIELDS, INDEX_FIELDS)
                for index, cells in enumerate(rows)
                if _is_header(cells, id_fields)
            ),
            None,
        )

    def build_error(self, rows: Iterable[Sequence[str]], message: str) -> InvalidSubmissionError:
        """The error has `message` unless a row names an id column."""
        for cells in rows:
            names = set(map(normalize_name, cells)) - {""}
            if names & _NAMED_ID_FIELDS and len(names) > 1:
                message = (
                    f"No column holds the predictions. The table has {format_quoted_list(sorted(names))}."
                )
                break
        return build_fatal_error(message, _TABLE_FORMAT_HINT)


PREDICTION_HEADER_FINDER: HeaderFinder = _PredictionHeaderFinder()


def read_table(
    text: str, delimiter: str, header_line_index: int, document: Document, error_collector: ErrorCollector
) -> None:
    """Add the rows of `text`, split at `delimiter`, after line `header_line_index` to `document`.

    Recoverable errors are added to `error_collector`.
    """
    read_rows(iter_text_rows(text, delimiter, header_line_index), document, error_collector)


def read_rows(rows: Iterator[LocatedRow], document: Document, error_collector: ErrorCollector) -> None:
    """Add `rows`, of which the first is the header, to `document`.

    Recoverable errors are added to `error_collector`.
    """
    columns = _index_columns(*next(rows))
    column_count = max(columns.values()) + 1
    for location, cells in rows:
        if not "".join(cells).strip():
            continue
        fields = {name: cells[column] for name, column in columns.items() if column < len(cells)}
        sample_id = get_record_id(fields)
        # Each concatenated shard has a header, whose column order can differ.
        if _is_shard_header(cells, columns):
            columns = _index_columns(location, cells)
            column_count = max(columns.values()) + 1
            continue
        document.check_capacity(1)
        if sample_id is None:
            error_collector.add_error(
                "The row has no id.", "Fill it in, or remove the row.", location=location
            )
            continue
        if any(map(str.strip, cells[column_count:])):
            error_collector.add_error(
                "The row has more cells than the header.", QUOTING_HINT, sample_id, location
            )
        document.records.append(Record(sample_id, fields, location))


def find_header(text: str, header_finder: HeaderFinder = PREDICTION_HEADER_FINDER) -> tuple[str, int]:
    """Return the delimiter and the index of the first line of `text` that `header_finder` accepts."""
    prefix = text[:_HEADER_SEARCH_LENGTH]
    rows = [
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        for line in islice(io.StringIO(prefix, newline=""), HEADER_SEARCH_ROW_COUNT)
        for delimiter in _DELIMITERS
    ]
    if (header_index := header_finder.find_index(rows)) is None:
        raise header_finder.build_error(
            rows,
            "The file is neither JSON nor a table with an id column. "
            f"It starts with {quote_text(prefix.lstrip())}.",
        )
    line_index, delimiter_index = divmod(header_index, len(_DELIMITERS))
    return _DELIMITERS[delimiter_index], line_index


def parse_nested_cell(value: Any) -> Any:
    """Return the list or dict that the string `value` spells in JSON or Python syntax, otherwise `value`.

    pandas writes a nested cell as its repr.
    """
    if not isinstance(value, str) or not value.startswith(("[", "{")) or len(value) > csv.field_size_limit():
        return value
    try:
        with warnings.catch_warnings(action="ignore"):  # about invalid escape sequences
            return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(value)))
    except (SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        return value


def _normalize_header(cells: Sequence[str]) -> list[str]:
    names = list(map(normalize_name, cells))
    if names[1:] == ["0"]:  # an unnamed Series
        names[1] = "prediction"
    if names[:1] == [""] and INDEX_FIELD not in names:
        names[0] = INDEX_FIELD
    return names


def _is_header(cells: Sequence[str], id_fields: Iterable[str]) -> bool:
    names = set(_normalize_header(cells))
    return not names.isdisjoint(id_fields) and not names.isdisjoint(PREDICTION_COLUMNS)


def _is_shard_header(cells: Sequence[str], columns: dict[str, int]) -> bool:
    if normalize_name(cells[0]) not in columns and cells[0].strip():
        return False  # Avoids normalizing every cell.
    return set(_normalize_header(cells)) - {""} == columns.keys()


def _index_columns(location: str, header: Sequence[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, name in enumerate(_normalize_header(header)):
        if name in columns and (name in PREDICTION_COLUMNS or name in _NAMED_ID_FIELDS):
            raise build_fatal_error(
                f"The table has two columns named {quote_text(name)}.", "Keep one of them.", location
            )
        if name:
            columns[name] = column
    return columns


def iter_text_rows(text: str, delimiter: str, first_line_index: int) -> Iterator[LocatedRow]:
    """Yield the rows of `text` from line `first_line_index`. Raises MalformedRowError."""
    lines = islice(io.StringIO(text, newline=""), first_line_index, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line_number = first_line_index + reader.line_num + 1
        location = f"line {line_number}"
        try:
            yield location, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            message = f"The row is truncated or its quotes do not pair up ({error})."
            malformed_row_error = MalformedRowError([ValidationIssue(message, QUOTING_HINT, place=location)])
            malformed_row_error.line_number = line_number
            raise malformed_row_error from None
