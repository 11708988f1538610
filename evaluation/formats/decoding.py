"""Decodes a payload to a `Document` or arrays. Size limits are checked before parsing allocates memory."""

import re
import sys

import numpy as np

from ..extras import require_extra
from . import limits
from .archives import Payload, PayloadType
from .arrays import ArrayFile
from .document import Document
from .error_collector import ErrorCollector, build_fatal_error, check_count_limit
from .json_layouts import read_json_values
from .json_syntax import COMMENT_PATTERN, parse_json
from .npz import NpzArchive
from .table import PREDICTION_HEADER_FINDER, find_header, read_rows, read_table
from .text import decode_text, strip_code_fence

JSON_START_PATTERN = re.compile(
    rf"""(?:\s++|{COMMENT_PATTERN})*+(\{{|\[\s*+([\[\]{{"'/]|[\d.e-]++\s*+,|\Z))"""
)
"""A table's title can start with a bracket too, as in `[2027] Our run`."""


def decode_payload(
    payload: Payload, max_value_count: int, error_collector: ErrorCollector
) -> Document | ArrayFile:
    """Return the content of `payload`, which may have at most `max_value_count` values or cells.

    Recoverable errors are added to `error_collector`. Others raise InvalidSubmissionError.
    Each format's library is imported only for a file of that format.
    """
    document = Document(max_value_count // limits.VALUES_PER_RECORD)
    match payload.type:
        case PayloadType.NPZ:
            return NpzArchive(payload.members)
        case PayloadType.SAFETENSORS:
            from .safetensors_file import SafetensorsFile

            return SafetensorsFile(payload.data)
        case PayloadType.WORKBOOK:
            from .workbook import read_workbook_rows

            sheet_rows = read_workbook_rows(
                payload.data, payload.members, max_value_count, PREDICTION_HEADER_FINDER
            )
            read_rows(iter(sheet_rows), document, error_collector)
        case PayloadType.PARQUET:
            require_extra("parquet", ["pyarrow"], "Reading a Parquet file")
            from .parquet import read_parquet_rows

            rows = read_parquet_rows(payload.data, max_value_count, document, PREDICTION_HEADER_FINDER)
            read_json_values([rows], document, error_collector)
        case PayloadType.TEXT:
            _read_text(payload.data, max_value_count, document, error_collector)
    return document


def _read_text(
    data: bytes, max_value_count: int, document: Document, error_collector: ErrorCollector
) -> None:
    text = strip_code_fence(decode_text(data))
    if not text or text.isspace():
        raise build_fatal_error(
            "The file is empty.", "Write the predictions, and close the file before you upload it."
        )
    # A single non-BMP character makes Python store every character of `text` in four bytes.
    check_count_limit(sys.getsizeof(text), 2 * limits.MAX_UPLOAD_BYTES, "bytes once decoded")
    max_container_count = max_value_count // limits.VALUES_PER_CONTAINER
    if JSON_START_PATTERN.match(text):
        comma_count, colon_count, list_count, object_count = _count_byte_occurrences(data, b",:[{")
        check_count_limit(max(comma_count, colon_count), max_value_count, "values")
        check_count_limit(list_count + object_count, max_container_count, "lists and objects")
        read_json_values(parse_json(text, colon_count, document.max_record_count), document, error_collector)
    else:
        header = find_header(text)
        check_count_limit(len(data), limits.get_max_table_bytes(), "bytes for a table")
        comma_count, semicolon_count, tab_count, carriage_return_count, line_feed_count = (
            _count_byte_occurrences(data, b",;\t\r\n")
        )
        check_count_limit(comma_count + semicolon_count + tab_count, max_value_count, "cells")
        check_count_limit(max(carriage_return_count, line_feed_count), max_container_count, "lines")
        read_table(text, *header, document, error_collector)


def _count_byte_occurrences(data: bytes, characters: bytes) -> list[int]:
    """Count each of `characters` in `data`. Cache-sized blocks make it faster than `bytes.count`."""
    codes = np.frombuffer(data, np.uint8)
    counts = [0] * len(characters)
    for start in range(0, len(codes), 1 << 18):
        block = codes[start : start + (1 << 18)]
        for index, character in enumerate(characters):
            counts[index] += int(np.count_nonzero(block == character))
    return counts
