"""The accepted JSON layouts: predictions under a key, a bare map of ids, records with ids, or a DataFrame."""

from typing import Any

from .dataframe_layouts import convert_dataframe_object, convert_values_layout
from .document import (
    CONTAINER_KEYS,
    ID_FIELDS,
    INDEX_FIELDS,
    METADATA_FIELDS,
    Document,
    RawPrediction,
    Record,
    get_record_id,
    normalize_name,
)
from .error_collector import ErrorCollector, build_fatal_error
from .json_syntax import find_duplicate_key, get_key_value_pairs
from .message_formatting import describe_json_value

_JSON_LAYOUT_HINT = 'Write {"predictions": {id: prediction}}.'


def read_json_values(values: list[Any], document: Document, error_collector: ErrorCollector) -> None:
    """Add the predictions in `values`, the file's top-level values, to `document`.

    Recoverable errors are added to `error_collector`.
    """
    document.check_capacity(len(values))
    for record_number, value in enumerate(values, 1):
        location = f"record {record_number}" if len(values) > 1 else None
        if isinstance(value, dict):
            _read_object(value, location, document, error_collector)
        else:
            _read_list(value, document, error_collector)


def _read_object(
    value: dict[str, Any], location: str | None, document: Document, error_collector: ErrorCollector
) -> None:
    fields = _normalize_field_names(value, document)
    container_keys = [name for name in CONTAINER_KEYS if isinstance(fields.get(name), dict | list)]
    sample_id = _find_sample_id(fields, container_keys)
    if not sample_id and (rows := convert_dataframe_object(value, document)):
        _check_duplicate_keys(value, fields, None, location, error_collector)
        scalar_fields = {name: item for name, item in fields.items() if not isinstance(item, dict | list)}
        _read_metadata(scalar_fields, document, error_collector)
        _read_list(rows, document, error_collector)
        return
    _read_metadata(fields, document, error_collector)
    if sample_id:
        _check_duplicate_keys(value, fields, sample_id, location, error_collector)
        document.records.append(Record(sample_id, fields, location or "record 1"))
    elif container_keys:
        _check_duplicate_keys(value, fields, None, location, error_collector)
        if container_keys[:2] == ["predictions", "results"] and len(fields["results"]) == len(
            fields["predictions"]
        ):
            raise build_fatal_error(
                'The file has both "predictions" and "results".', "Keep one of them.", location
            )
        container = fields[container_keys[0]]
        if isinstance(container, list):
            _read_list(container, document, error_collector)
        elif rows := convert_dataframe_object(container, document):
            _read_list(rows, document, error_collector)
        else:
            document.check_capacity(len(get_key_value_pairs(container)))
            document.raw_predictions += [
                RawPrediction(key, item, location) for key, item in get_key_value_pairs(container)
            ]
    elif name := next((name for name in CONTAINER_KEYS if name in fields), None):
        raise build_fatal_error(
            f'"{name}" is {describe_json_value(fields[name])}.', _JSON_LAYOUT_HINT, location
        )
    else:
        raw_predictions = [
            RawPrediction(key, item, location)
            for key, item in get_key_value_pairs(value)
            if normalize_name(key) not in METADATA_FIELDS
        ]
        _check_duplicate_keys(value, fields, None, location, error_collector, checked_keys=METADATA_FIELDS)
        document.raw_predictions += raw_predictions


def _read_list(items: list[Any], document: Document, error_collector: ErrorCollector) -> None:
    document.check_capacity(len(items))
    items = convert_values_layout(items) or items
    if items and not any(isinstance(item, dict) for item in items):
        raise build_fatal_error(
            f"The predictions are {describe_json_value(items)} without ids.", _JSON_LAYOUT_HINT
        )
    for record_number, item in enumerate(items, 1):
        location = f"record {record_number}"
        fields = _normalize_field_names(item, document) if isinstance(item, dict) else {}
        if sample_id := _find_sample_id(fields, []):
            _read_metadata(fields, document, error_collector)
            _check_duplicate_keys(item, fields, sample_id, location, error_collector)
            document.records.append(Record(sample_id, fields, location))
        else:
            error_collector.add_error(
                f"The record is {describe_json_value(item)}, with no id.",
                'Give it an "id".',
                location=location,
            )


def _normalize_field_names(value: dict[str, Any], document: Document) -> dict[str, Any]:
    document.check_capacity(len(get_key_value_pairs(value)))  # In a bare map, each key is an id.
    return {normalize_name(key): item for key, item in value.items()}


def _find_sample_id(fields: dict[str, Any], container_keys: list[str]) -> str | None:
    """Return the sample id in `fields`, or None. The `id` of an entire submission is not a sample id."""
    if container_keys:
        container = fields[container_keys[0]]
        first_item = container[0] if isinstance(container, list) and container else container
        if isinstance(container, dict) and "slots" not in map(normalize_name, container):
            return None
        if isinstance(first_item, dict) and any(
            normalize_name(key) in ID_FIELDS and normalize_name(key) not in INDEX_FIELDS for key in first_item
        ):
            return None
    return get_record_id(fields)


def _check_duplicate_keys(
    value: dict[str, Any],
    fields: dict[str, Any],
    sample_id: str | None,
    location: str | None,
    error_collector: ErrorCollector,
    checked_keys: tuple[str, ...] | None = None,
) -> None:
    if len(fields) < len(value) or find_duplicate_key(value) is not None:
        seen_keys: set[str] = set()
        for key, _ in get_key_value_pairs(value):
            if normalize_name(key) in seen_keys and (
                checked_keys is None or normalize_name(key) in checked_keys
            ):
                error_collector.add_duplicate_key_error(key, sample_id, location)
                return
            seen_keys.add(normalize_name(key))


def _read_metadata(fields: dict[str, Any], document: Document, error_collector: ErrorCollector) -> None:
    for name in ("track", "split"):
        if isinstance(value := fields.get(name), str):
            document.declared_metadata[name].add(value)
        elif value is not None:
            error_collector.add_error(
                f'"{name}" is {describe_json_value(value)}.',
                f"Name the {name}, or leave it out.",
                location=name,
            )
    if (logits := fields.get("logits")) in (True, False):
        if document.has_logits not in (None, logits):
            raise build_fatal_error(
                '"logits" is true in one record and false in another.', "Use one kind of score."
            )
        document.has_logits = bool(logits)
    elif logits is not None:
        error_collector.add_error(
            f'"logits" is {describe_json_value(logits)}.', "Write true, or leave it out.", location="logits"
        )
