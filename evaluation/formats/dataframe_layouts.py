"""Converts the JSON layouts of pandas' `to_json` and `to_dict` to a list of records."""

import re
from collections.abc import Sequence
from typing import Any

from .document import CONTAINER_KEYS, ID_FIELDS, INDEX_FIELD, PREDICTION_COLUMNS, Document, normalize_name
from .error_collector import build_fatal_error
from .json_syntax import build_json_object, find_duplicate_key, get_key_value_pairs
from .message_formatting import quote_text

Row = dict[str, Any]

_MAX_COLUMN_COUNT = 200
_MULTI_INDEX_KEY_PATTERN = re.compile(r"\('([^']*+)', (\d++)\)")
"""`to_json` writes a key of an (id, rank) MultiIndex as the tuple's repr."""
_DEFAULT_INDEX_NAMES = (INDEX_FIELD, "rank")
_COLUMNS_BY_CELL_TYPES: dict[tuple[type, ...], tuple[str, ...]] = {
    (str, str): ("id", "prediction"),
    (str, list): ("id", "prediction"),
    (str, dict): ("id", "prediction"),
    (str, str, str): ("id", "verb", "noun"),
    (str, int, str, str): ("id", "rank", "verb", "noun"),
    (str, str, str, int): ("id", "verb", "noun", "rank"),
    (str, str, str, float): ("id", "verb", "noun", "score"),
    (str, int, str, str, float): ("id", "rank", "verb", "noun", "score"),
}


def convert_dataframe_object(value: dict[str, Any], document: Document) -> list[Any] | None:
    """Return the rows of `value`, or None if it is not a serialized DataFrame or Series.

    Raises InvalidSubmissionError if the rows exceed the capacity of `document`.
    """
    if isinstance(data := value.get("data"), list) and value.keys().isdisjoint(CONTAINER_KEYS):
        document.check_capacity(len(data))
        return _convert_split_layout(value) if "columns" in value or "index" in value else data
    return _convert_index_layout(value, document) or _convert_column_layout(value, document)


def convert_values_layout(rows: list[Any]) -> list[Row] | None:
    """Return `rows` of `orient="values"` with column names inferred from the cell types, or None."""
    if not rows or not isinstance(rows[0], list):
        return None
    names = _COLUMNS_BY_CELL_TYPES.get(tuple(map(type, rows[0])))
    return _name_cells(names, rows) if names else None


def _name_cells(names: Sequence[str], rows: list[Any]) -> list[Row] | None:
    if all(isinstance(row, list) and len(row) == len(names) for row in rows):
        # The JSON reader reports a duplicate name as a duplicate key.
        return [build_json_object(list(zip(names, row, strict=True))) for row in rows]
    return None


def _convert_split_layout(value: dict[str, Any]) -> list[Row] | None:
    """`orient="split"` and `"tight"`. A Series has no `columns`."""
    columns, data, index = value.get("columns"), value["data"], value.get("index")
    rows = (
        _name_cells(list(map(str, columns)), data)
        if isinstance(columns, list)
        else [{"prediction": item} for item in data]
    )
    if rows and isinstance(index, list) and len(index) == len(rows):
        for row, key in zip(rows, index, strict=True):
            row.update(_parse_index_key(key) | row)
    return rows


def _convert_index_layout(value: dict[str, Any], document: Document) -> list[Row] | None:
    """`orient="index"`, unless the keys are the sample ids, which is the bare map."""
    for key, row in value.items():
        if not isinstance(row, dict) or find_duplicate_key(row) is not None:
            return None
        has_id_column = key.isdecimal() and _has_id_field(row)
        if not has_id_column and not _MULTI_INDEX_KEY_PATTERN.fullmatch(key):
            return None
    document.check_capacity(len(get_key_value_pairs(value)))
    return [_parse_index_key(key) | row for key, row in get_key_value_pairs(value) if isinstance(row, dict)]


def _convert_column_layout(value: dict[str, Any], document: Document) -> list[Row] | None:
    """`orient="columns"`, `"dict"` and `"list"`: each member is a column."""
    if len(value) > _MAX_COLUMN_COUNT or find_duplicate_key(value) is not None:
        return None
    columns = {name: column for name, column in value.items() if isinstance(column, dict | list)}
    names = {normalize_name(name): name for name in columns}
    id_name = next((names[name] for name in ID_FIELDS if name in names), None)
    prediction_name = next((names[name] for name in names if name in PREDICTION_COLUMNS), None)
    if prediction_name is None or any(map(find_duplicate_key, columns.values())):
        return None
    keys = _get_row_keys(columns[prediction_name])
    if id_name is None:
        if isinstance(keys, range) or not names.keys().isdisjoint(CONTAINER_KEYS):
            return None
    elif any(_has_sample_ids(columns[names[name]]) for name in CONTAINER_KEYS if name in names):
        return None
    elif (id_keys := _get_row_keys(columns[id_name])) != keys:
        raise build_fatal_error(
            f"The columns {quote_text(id_name)} and {quote_text(prediction_name)} have different rows "
            f"({len(id_keys):,} and {len(keys):,}).",
            "Give each id one prediction, at the same index.",
        )
    document.check_capacity(len(keys))
    columns = {name: column for name, column in columns.items() if _get_row_keys(column) == keys}
    return [_parse_index_key(key) | {name: column[key] for name, column in columns.items()} for key in keys]


def _has_sample_ids(container: dict[str, Any] | list[Any]) -> bool:
    """Return whether `container` is a map of ids or a list of records, rather than a column."""
    if isinstance(container, dict):
        return not all(map(str.isdecimal, container))
    return any(isinstance(item, dict) and _has_id_field(item) for item in container[:1])


def _has_id_field(row: Row) -> bool:
    return any(normalize_name(name) in ID_FIELDS for name in row)


def _get_row_keys(column: dict[str, Any] | list[Any]) -> Any:
    return column.keys() if isinstance(column, dict) else range(len(column))


def _parse_index_key(key: Any) -> Row:
    if isinstance(key, str) and (match := _MULTI_INDEX_KEY_PATTERN.fullmatch(key)):
        key = list(match.groups())
    return dict(zip(_DEFAULT_INDEX_NAMES, key if isinstance(key, list) else [key], strict=False))
