"""A decoded text submission, before it is checked against a board."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..vocabulary import normalize_label
from .error_collector import check_count_limit
from .limits import MAX_ID_LENGTH


def normalize_name(name: str) -> str:
    """Return `name` (an id, key or label from a file) truncated to MAX_ID_LENGTH and normalized."""
    return normalize_label(name[:MAX_ID_LENGTH])


class RawPrediction(NamedTuple):
    """One sample's prediction, as plain JSON values."""

    id: str
    value: Any
    location: str | None = None


class Record(NamedTuple):
    """A table row, or a JSON object with an id field. Field names are normalized."""

    id: str
    fields: dict[str, Any]
    location: str


INDEX_FIELD = "index"
INDEX_FIELDS = (INDEX_FIELD, "unnamed: 0", "index level 0")
"""pandas' names for an unnamed index."""
ID_FIELDS = (
    *("image id", "id", "sample id", "graph id", "window id", "clip id", "clip uid", "uid"),
    *("custom id", "graph uid", "window uid", "sample uid", "ids", *INDEX_FIELDS),
)
"""The field that matches most of the board's ids is used. This order breaks ties."""
CONTAINER_KEYS = ("predictions", "results", "annotations")
METADATA_FIELDS = ("track", "split", "logits")

GENERIC_PREDICTION_FIELDS = ("prediction", "predictions", "result", "results")
SUMMARY_FIELDS = ("summary", "caption")
RESPONSE_FIELDS = ("text", "reply", "response", "output", "completion", "triplets", "summary")
PREDICTION_COLUMNS = frozenset(
    (
        "rank",
        "verb",
        "noun",
        "guesses",
        "actions",
        "slots",
        "relation",
        "candidates",
        "detections",
        "generated text",
    )
).union(GENERIC_PREDICTION_FIELDS, SUMMARY_FIELDS, RESPONSE_FIELDS)
"""A table's header has one of these and an id field."""
_BOOKKEEPING_FIELDS = frozenset((*ID_FIELDS, "rank", "local rank", "gpu", "device"))


def get_record_id(fields: Mapping[str, Any], id_fields: Iterable[str] = ID_FIELDS) -> str | None:
    """Return the first non-blank value of `id_fields` in `fields`, or None."""
    values = (str(fields[name]) for name in id_fields if type(fields.get(name)) in (str, int))
    return next(filter(str.strip, values), None)


def are_predictions_identical(first: Any, second: Any) -> bool:
    """Return whether the JSON values `first` and `second` differ at most in ids and the writing process."""
    if isinstance(first, dict) and isinstance(second, dict):
        return all(first.get(name) == second.get(name) for name in {*first, *second} - _BOOKKEEPING_FIELDS)
    return bool(first == second)


@dataclass
class Document:
    max_record_count: int
    raw_predictions: list[RawPrediction] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    declared_metadata: dict[str, set[str]] = field(default_factory=lambda: {"track": set(), "split": set()})
    """The tracks and splits that the file declares."""
    has_logits: bool | None = None

    def check_capacity(self, additional_count: int) -> None:
        """Raise InvalidSubmissionError if `additional_count` more records would exceed the limit."""
        check_count_limit(
            len(self.raw_predictions) + len(self.records) + additional_count,
            self.max_record_count,
            "ids, records or rows",
        )

    def get_id_candidates(self) -> list[list[str]]:
        """Return the document's distinct sample ids in file order, once for each id field."""
        map_ids = [prediction.id for prediction in self.raw_predictions]
        return [list(dict.fromkeys(map_ids + record_ids)) for record_ids in self._list_ids_by_field() or [[]]]

    def select_records(self, expected_ids: Iterable[str]) -> list[Record]:
        """Return the records, identified by the id field that matches most of `expected_ids`."""
        candidates = self._list_ids_by_field()
        if len(candidates) < 2:
            return self.records
        board_ids = set(map(normalize_label, expected_ids))
        ids = max(candidates, key=lambda ids: len(board_ids.intersection(map(normalize_name, set(ids)))))
        return [record._replace(id=sample_id) for record, sample_id in zip(self.records, ids, strict=True)]

    def _list_ids_by_field(self) -> list[list[str]]:
        """A record that lacks the field keeps its id."""
        return [
            [get_record_id(record.fields, (name,)) or record.id for record in self.records]
            for name in ID_FIELDS
            if any(name in record.fields for record in self.records)
        ]
