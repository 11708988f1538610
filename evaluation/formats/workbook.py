"""Reads the table in an Excel workbook with openpyxl."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.utils import column_index_from_string

from . import limits
from .archives import ArchiveMember, translate_library_errors
from .error_collector import build_fatal_error, check_count_limit
from .message_formatting import format_quoted_list, quote_text
from .table import (
    HEADER_SEARCH_ROW_COUNT,
    HeaderFinder,
    LocatedRow,
    TableSizeCounter,
)

_VERTICAL_MERGE_PATTERN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')
_SHEET_ELEMENT_PATTERN = re.compile(rb"[<:]sheet\s")


def read_workbook_rows(
    data: bytes,
    members: Sequence[ArchiveMember],
    max_value_count: int,
    header_finder: HeaderFinder,
) -> list[LocatedRow]:
    """Return the header and the following rows of the one sheet in which `header_finder` finds a header.

    `data` is the .xlsx file and `members` are its zip members. It may have `max_value_count` cells.
    Raises InvalidSubmissionError.
    """
    _check_member_sizes(members, max_value_count // limits.VALUES_PER_CONTAINER)
    size_counter = TableSizeCounter(max_value_count)
    with (
        translate_library_errors("workbook"),
        warnings.catch_warnings(action="ignore"),  # about styles and extensions
        closing(
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        ) as workbook,
    ):
        rows_by_sheet = {
            sheet.title: list(_iter_sheet_rows(sheet, size_counter))
            for sheet in workbook.worksheets
            if sheet.sheet_state == "visible"
        }
    leading_rows_by_sheet = {
        title: [cells for _, cells in rows[:HEADER_SEARCH_ROW_COUNT]] for title, rows in rows_by_sheet.items()
    }
    tables = {
        title: rows_by_sheet[title][header_index:]
        for title, rows in leading_rows_by_sheet.items()
        if (header_index := header_finder.find_index(rows)) is not None
    }
    if not tables:
        raise header_finder.build_error(
            (cells for rows in leading_rows_by_sheet.values() for cells in rows),
            "No sheet of the workbook has an id column.",
        )
    if len(tables) > 1:
        raise build_fatal_error(
            f"Several sheets could hold {header_finder.content_description}: {format_quoted_list(tables)}.",
            "Keep one of them.",
        )
    return tables.popitem()[1]


def _check_member_sizes(members: Sequence[ArchiveMember], max_element_count: int) -> None:
    """openpyxl trusts the declared sizes, and builds an object for each XML element."""
    check_count_limit(
        sum(member.size_bytes for member in members), limits.get_max_table_bytes(), "bytes for a table"
    )
    element_count = sheet_count = 0
    for member in members:
        content = member.read()  # Verifies the declared size.
        element_count += content.count(b"<") - content.count(b"</")
        check_count_limit(element_count, max_element_count, "XML elements")
        sheet_count += len(_SHEET_ELEMENT_PATTERN.findall(content))
        check_count_limit(sheet_count, limits.MAX_SHEET_COUNT, "sheets")


def _iter_sheet_rows(sheet: Any, size_counter: TableSizeCounter) -> Iterator[LocatedRow]:
    sheet.reset_dimensions()  # The declared range can be wrong, and rows are padded to its width.
    title = quote_text(sheet.title)
    merged_ranges = _find_vertical_merges(sheet)
    merged_cells: dict[int, tuple[int, str]] = {}  # column: (last row number, text)
    for row_number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else str(value) for value in values]
        is_empty = not any(cells)
        for column, text in enumerate(cells if merged_ranges and not is_empty else ()):
            if last_row_number := merged_ranges.get((row_number, column)):
                merged_cells[column] = last_row_number, text
            elif column in merged_cells and row_number <= merged_cells[column][0]:
                cells[column] = merged_cells[column][1]
        size_counter.count_cells(len(cells) or 1, sum(map(len, cells)))
        if not is_empty:
            yield f"sheet {title}, row {row_number}", cells


def _find_vertical_merges(sheet: Any) -> dict[tuple[int, int], int]:
    """Return each merged range's last row number by (first row number, column index).

    pandas merges the repeated ids of a MultiIndex, and openpyxl's read-only mode does not expose merges.
    """
    with sheet._get_source() as source:
        return {
            (int(first_row), column_index_from_string(column.decode()) - 1): int(last_row)
            for column, first_row, last_row in _VERTICAL_MERGE_PATTERN.findall(source.read())
        }
