"""Size limits of a submission. Each is checked before the memory or time is spent."""

import os

BYTES_PER_MEGABYTE = 1024 * 1024

MAX_UPLOAD_BYTES = int(float(os.environ.get("EASG_MAX_UPLOAD_MB") or 256) * BYTES_PER_MEGABYTE)
"""Applies to the upload, and separately to its decompressed content."""

MAX_ARCHIVE_MEMBERS = 500
"""Files and directories in one archive."""

MAX_ARCHIVE_DEPTH = 4
"""Nested archives. A .tar.gz counts as two, and an .npz as one."""

MAX_JSON_DEPTH = 200
"""Nesting levels of JSON lists and objects. It keeps the parsers far below the recursion limit."""

MAX_JSONC_LENGTH = 2 * BYTES_PER_MEGABYTE
"""Characters of JSON with comments or trailing commas, which takes a slower parser."""

MAX_VALUE_COUNT = 4_000_000
"""JSON values or table cells. `get_max_value_count` raises it for a large board."""

VALUES_PER_CONTAINER = 8
"""MAX_VALUE_COUNT is divided by this for lists, objects and lines, which use the most memory."""

VALUES_PER_RECORD = 40
"""MAX_VALUE_COUNT is divided by this for ids, records and table rows, which take the most time."""

TABLE_MEMORY_FACTOR = 8
"""MAX_UPLOAD_BYTES is divided by this for tables, whose parsing uses several times their size."""

MAX_SHEET_COUNT = 50
MAX_ID_LENGTH = 256
MAX_ACTION_PREDICTIONS = 5
MAX_SUMMARY_LENGTH = 1000


def get_max_table_bytes() -> int:
    """Return the maximum size of a table's text."""
    return MAX_UPLOAD_BYTES // TABLE_MEMORY_FACTOR
