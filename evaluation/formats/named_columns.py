"""Reads a table with known column names from a file of any supported format."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import InvalidSubmissionError
from ..extras import require_extra
from . import limits
from .archives import Payload, PayloadType
from .dataframe_layouts import convert_dataframe_object
from .decoding import JSON_START_PATTERN
from .document import Document, normalize_name
from .error_collector import build_fatal_error, check_count_limit
from .json_syntax import get_key_value_pairs, parse_json
from .message_formatting import describe_json_value, format_quoted_list, quote_text, sanitize_text
from .table import QUOTING_HINT, LocatedRow, MalformedRowError, find_header, iter_text_rows
from .text import decode_text, strip_code_fence

_MAX_MALFORMED_ROW_COUNT = 100
_HEADER_DECORATION_PATTERN = re.compile(r"[(\[].*[)\]]|\W")


class NamedRow(NamedTuple):
    location: str
    cells: dict[str, str]
    """Stripped text by column name, without empty cells."""
    error: str | None = None
    """Why the row is unreadable. It then has no `cells`."""


@dataclass(frozen=True)
class TableSchema:
    """The columns of a table. It is a `HeaderFinder`. Other columns are ignored."""

    content_description: str
    required_columns: Sequence[str]
    columns_by_header: Mapping[str, str]
    """Column names by their accepted headers, in lower case and without separators."""
    max_row_count: int

    def find_column(self, header: str) -> str | None:
        return self.columns_by_header.get(_HEADER_DECORATION_PATTERN.sub("", normalize_name(header)))

    def find_index(self, rows: Sequence[Sequence[str]]) -> int | None:
        return next(
            (index for index, cells in enumerate(rows) if not self._list_missing_columns(cells)), None
        )

    def build_error(self, rows: Iterable[Sequence[str]], message: str = "") -> InvalidSubmissionError:
        header = min(filter(any, rows), key=lambda cells: len(self._list_missing_columns(cells)), default=())
        return build_fatal_error(
            f"The table has no column {format_quoted_list(self._list_missing_columns(header))}; "
            f"it has {format_quoted_list(header, max_count=12)}.",
            f"The required columns are {format_quoted_list(self.required_columns)}.",
        )

    def _list_missing_columns(self, header: Iterable[str]) -> list[str]:
        columns = set(map(self.find_column, header))
        return [name for name in self.required_columns if name not in columns]


def read_named_rows(payload: Payload, schema: TableSchema) -> list[NamedRow]:
    """Return the non-empty rows of the table in `payload`. Raises InvalidSubmissionError."""
    rows = []
    for row in _iter_payload_rows(payload, schema):
        if row.cells or row.error:
            rows.append(row)
            check_count_limit(len(rows), schema.max_row_count, "rows")
    return rows


def _iter_payload_rows(payload: Payload, schema: TableSchema) -> Iterator[NamedRow]:
    match payload.type:
        case PayloadType.WORKBOOK:
            from .workbook import read_workbook_rows

            rows = read_workbook_rows(payload.data, payload.members, limits.MAX_VALUE_COUNT, schema)
            return _name_cells(rows[0], rows[1:], schema)
        case PayloadType.PARQUET:
            require_extra("parquet", ["pyarrow"], "Reading a Parquet file")
            from .parquet import read_parquet_rows

            document = Document(schema.max_row_count)
            return _name_records(
                read_parquet_rows(payload.data, limits.MAX_VALUE_COUNT, document, schema), schema
            )
        case PayloadType.TEXT:
            check_count_limit(len(payload.data), limits.get_max_table_bytes(), "bytes for a table")
            text = strip_code_fence(decode_text(payload.data))
            if not text.strip():
                raise build_fatal_error("The file is empty.", f"Save {schema.content_description} in it.")
            if JSON_START_PATTERN.match(text):
                values = parse_json(text, text.count(":"), schema.max_row_count)
                return _name_records(
                    [item for value in values for item in _list_records(value, schema)], schema
                )
            return _iter_delimited_rows(text, schema)
    raise build_fatal_error(
        "The file holds arrays, not a table.", "Save it as CSV, JSON or an Excel workbook."
    )


def _iter_delimited_rows(text: str, schema: TableSchema) -> Iterator[NamedRow]:
    """After a malformed row, reading resumes on its second line, which an open quote would consume."""
    delimiter, line_index = find_header(text, schema)
    rows = iter_text_rows(text, delimiter, line_index)
    header = next(rows)
    for _ in range(_MAX_MALFORMED_ROW_COUNT):
        try:
            yield from _name_cells(header, rows, schema)
            return
        except MalformedRowError as error:
            issue = error.issues[0]
            yield NamedRow(f"line {error.line_number}", {}, f"{issue.message} {issue.fix}")
            rows = iter_text_rows(text, delimiter, error.line_number)
    raise build_fatal_error(f"At least {_MAX_MALFORMED_ROW_COUNT} rows have unpaired quotes.", QUOTING_HINT)


def _name_cells(header: LocatedRow, rows: Iterable[LocatedRow], schema: TableSchema) -> Iterator[NamedRow]:
    header_location, header_cells = header
    columns = list(map(schema.find_column, header_cells))
    for name in filter(None, columns):
        if columns.count(name) > 1:
            raise build_fatal_error(
                f"The table has two columns for {quote_text(name)}.", "Keep one of them.", header_location
            )
    column_count = max(index for index, cell in enumerate(header_cells, 1) if cell.strip())
    for location, cells in rows:
        if cells == header_cells:  # concatenated files
            continue
        if any(map(str.strip, cells[column_count:])):
            yield NamedRow(location, {}, f"The row has more cells than the header. {QUOTING_HINT}")
        else:
            yield _build_row(location, zip(columns, cells, strict=False))


def _list_records(value: Any, schema: TableSchema) -> list[Any]:
    """Return the records of a list, a single record, a list under one key, or a layout of pandas."""
    if isinstance(value, list):
        return value
    columns = {name: item for name, item in value.items() if schema.find_column(name)}
    if not columns:
        if isinstance(value.get("data"), list):
            return convert_dataframe_object(value, Document(schema.max_row_count)) or []
        lists = [item for item in value.values() if isinstance(item, list)]
        return lists[0] if len(lists) == 1 else list(value.values())
    if not all(isinstance(column, dict | list) for column in columns.values()):
        return [value]
    records: dict[object, dict[str, Any]] = {}
    for name, column in columns.items():
        for key, cell in column.items() if isinstance(column, dict) else enumerate(column):
            records.setdefault(key, {})[name] = cell
    return list(records.values())


def _name_records(records: Sequence[Any], schema: TableSchema) -> Iterator[NamedRow]:
    header = list(dict.fromkeys(key for record in records if isinstance(record, dict) for key in record))
    if schema.find_index([header]) is None:
        raise schema.build_error([header])
    columns = {key: schema.find_column(key) for key in header}
    for number, record in enumerate(records, 1):
        location = f"record {number}"
        if isinstance(record, dict):
            yield _build_row(location, ((columns[key], value) for key, value in get_key_value_pairs(record)))
        else:
            yield NamedRow(location, {}, f"The record is {describe_json_value(record)}; expected an object.")


def _build_row(location: str, values: Iterable[tuple[str | None, object]]) -> NamedRow:
    cells = {}
    for name, value in values:
        if name is None or value is None or value != value:  # NaN is pandas' missing value.
            continue
        if name in cells:
            return NamedRow(location, {}, f"The record has two values for {name}.")
        if isinstance(value, dict | list | bool):
            return NamedRow(
                location, {}, f"{name} is {describe_json_value(value)}; expected text or a number."
            )
        if text := sanitize_text(str(value)).strip():
            cells[name] = text
    return NamedRow(location, cells)
