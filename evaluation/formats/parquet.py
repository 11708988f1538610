"""Reads the rows of a Parquet file with pyarrow, as the JSON values that they correspond to."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from . import limits
from .archives import translate_library_errors
from .document import Document
from .error_collector import build_fatal_error, check_count_limit
from .json_syntax import build_json_object
from .table import HeaderFinder, TableSizeCounter

_BATCH_ROW_COUNT = 256
_MAX_METADATA_ITEM_COUNT = 100_000


def read_parquet_rows(
    data: bytes, max_value_count: int, document: Document, header_finder: HeaderFinder
) -> list[dict[str, Any]]:
    """Return the rows of the Parquet file `data`, which may have `max_value_count` values.

    Raises InvalidSubmissionError, also if the rows exceed the capacity of `document`.
    """
    size_counter = TableSizeCounter(max_value_count)
    rows: list[dict[str, Any]] = []
    with translate_library_errors("Parquet file"):
        metadata = pq.ParquetFile(
            pa.BufferReader(data), thrift_container_size_limit=_MAX_METADATA_ITEM_COUNT
        ).metadata
        document.check_capacity(metadata.num_rows)
        _check_declared_sizes(metadata, max_value_count)
        # Strings remain dictionary-encoded until their expanded size has been checked.
        file = pq.ParquetFile(
            pa.BufferReader(data),
            metadata=metadata,
            read_dictionary=_list_dictionary_columns(metadata),
        )
        names = file.schema_arrow.names
        if header_finder.find_index([names]) is None:
            raise header_finder.build_error([names], "The Parquet file has no id column.")
        for row_group in range(metadata.num_row_groups):
            for batch in file.iter_batches(_BATCH_ROW_COUNT, [row_group], use_threads=False):
                document.check_capacity(len(rows) + batch.num_rows)
                for column in batch.columns:
                    column.validate(full=True)
                    _count_expanded_size(column, size_counter)
                columns = [column.to_pylist(maps_as_pydicts="strict") for column in batch.columns]
                rows += [
                    build_json_object(list(zip(names, map(_convert_to_json_value, cells), strict=True)))
                    for cells in zip(*columns, strict=True)
                ]
    return rows


def _check_declared_sizes(metadata: Any, max_value_count: int) -> None:
    value_count = size_bytes = 0
    for row_group in map(metadata.row_group, range(metadata.num_row_groups)):
        for index, chunk in enumerate(map(row_group.column, range(row_group.num_columns))):
            value_count += abs(chunk.num_values)
            # Fixed-length values are expanded from their dictionary while they are read.
            fixed_size_bytes = abs(chunk.num_values) * metadata.schema.column(index).length
            size_bytes += max(abs(chunk.total_uncompressed_size), fixed_size_bytes)
    check_count_limit(value_count, max_value_count, "values")
    check_count_limit(size_bytes, limits.MAX_UPLOAD_BYTES, "bytes once unpacked")


def _list_dictionary_columns(metadata: Any) -> list[str]:
    """Return the paths of the columns to read as dictionaries. pyarrow cannot for the delta encodings."""
    paths = {column.path for column in metadata.schema}
    for row_group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(row_group.column, range(row_group.num_columns)):
            if "DELTA_BYTE_ARRAY" in chunk.encodings:
                raise build_fatal_error(
                    "The Parquet file uses DELTA_BYTE_ARRAY, whose decoded size cannot be checked first.",
                    "Save it with the default encodings, as pandas' to_parquet does.",
                )
            if "DELTA_LENGTH_BYTE_ARRAY" in chunk.encodings and not chunk.has_dictionary_page:
                paths.discard(chunk.path_in_schema)
    return sorted(paths)


def _count_expanded_size(array: Any, size_counter: TableSizeCounter) -> None:
    if pa.types.is_struct(array.type):
        size_counter.count_cells(len(array), 0)
        for child in array.flatten():
            _count_expanded_size(child, size_counter)
    elif pa.types.is_nested(array.type):
        size_counter.count_cells(len(array), 0)
        _count_expanded_size(array.values, size_counter)
    elif pa.types.is_dictionary(array.type):
        lengths = pc.binary_length(array.dictionary).take(array.indices)
        size_counter.count_cells(len(array), pc.sum(lengths, min_count=0).as_py())
    else:
        is_number = pa.types.is_floating(array.type) or pa.types.is_integer(array.type)
        size_counter.count_cells(len(array), 0 if is_number else array.nbytes)


def _convert_to_json_value(value: Any) -> Any:
    if isinstance(value, dict):  # A struct has the keys of all rows, with null for those that a row lacks.
        return {str(key): _convert_to_json_value(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return value if value and type(value[0]) is float else list(map(_convert_to_json_value, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | int | float | None) else str(value)
