"""Builds the score matrix of one field (verb, object or relation) of a generation submission."""

import struct
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...errors import MAX_REPORTED_ERRORS
from ...formats.error_collector import ErrorCollector
from ...formats.json_syntax import get_key_value_pairs
from ...formats.label_index import LabelIndex
from ...formats.message_formatting import (
    describe_json_value,
    escape_and_truncate_text,
    format_count,
    quote_text,
)
from .probabilities import check_scores, convert_to_probabilities
from .types import GraphSample

_HARD_LABEL_LOGIT = 1e3
_FLOAT_LIST_TYPE = list[float]


def _is_number(value: Any) -> bool:
    if not isinstance(value, str):
        return type(value) in (int, float)
    try:
        msgspec.convert(value, float, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return False
    return True


class ScoreMatrixSpec:
    """The shape of one score matrix, and the mapping from its cells to error locations."""

    def __init__(
        self,
        field_name: str,
        labels: Sequence[str],
        samples: Sequence[GraphSample],
        error_collector: ErrorCollector,
    ) -> None:
        self.field_name = field_name
        self.label_index = LabelIndex(labels)
        self.samples = samples
        self.error_collector = error_collector
        self.has_row_per_slot = field_name != "verb"
        row_counts = [len(sample.slots) if self.has_row_per_slot else 1 for sample in samples]
        self.row_offsets = np.concatenate([[0], np.cumsum(row_counts, dtype=np.int64)])
        """[graphs + 1]: each graph's first row."""
        self.shape = (int(self.row_offsets[-1]), len(labels))

    def get_cell_location(self, row: int, column: int | None = None) -> tuple[str, str]:
        """Return the sample id and the location in that sample of `row` and the optional `column`."""
        graph = int(self.row_offsets.searchsorted(row, side="right")) - 1
        location = (
            f"slots[{row - self.row_offsets[graph]}].{self.field_name}"
            if self.has_row_per_slot
            else self.field_name
        )
        if column is not None:
            location += f"[{quote_text(self.label_index.labels[column])}]"
        return self.samples[graph].id, location

    def compute_probabilities(
        self, scores: NDArray[Any], presence_mask: NDArray[np.bool_] | None, has_logits: bool
    ) -> NDArray[np.float32]:
        """Validate `scores` and return `convert_to_probabilities` of them, or zeros if they are invalid."""
        if not check_scores(scores, has_logits, self.get_cell_location, self.error_collector):
            return np.zeros(self.shape, np.float32)
        if has_logits and 0 <= scores.min() < scores.max() <= 1:
            self.error_collector.warnings.append(
                f'The file says "logits", yet every {self.field_name} score lies in [0, 1]. If those are '
                "probabilities, converting them again changes the ranking: send logits for all, or for none."
            )
        return convert_to_probabilities(
            scores, presence_mask, has_logits, is_exclusive=self.field_name != "relation"
        )


class ScoreMatrixBuilder:
    """Fills a score matrix from JSON values: maps, full lists and single labels."""

    def __init__(self, spec: ScoreMatrixSpec, has_logits: bool) -> None:
        self.spec = spec
        self._has_logits = has_logits
        self._scores = np.zeros(spec.shape)
        self._presence_mask = np.zeros(spec.shape, np.bool_)
        self._row_struct = struct.Struct(f"{spec.shape[1]}d")
        self._columns_by_labels: dict[tuple[str, ...], NDArray[np.intp] | list[tuple[str, str]]] = {}

    def compute_probabilities(self) -> NDArray[np.float32]:
        return self.spec.compute_probabilities(
            self._scores, None if self._presence_mask.all() else self._presence_mask, self._has_logits
        )

    def fill_row(self, row: int, value: Any) -> None:
        """Write the JSON `value` to `row`, or add an error to the spec's collector."""
        field_name, column_count = self.spec.field_name, self.spec.shape[1]
        if isinstance(value, list) and len(value) == column_count:
            if (scores := self._parse_scores(row, value)) is not None:
                self._row_struct.pack_into(self._scores.data, row * self._row_struct.size, *scores)
                self._presence_mask[row] = True
        elif isinstance(value, dict):
            labels = (
                tuple(value) if type(value) is dict else tuple(key for key, _ in get_key_value_pairs(value))
            )
            self._fill_row_by_labels(row, labels, list(value.values()))
        elif isinstance(value, str):
            self._fill_row_by_labels(row, (value,), [_HARD_LABEL_LOGIT if self._has_logits else 1.0])
        elif type(value) is int:
            self._report_row_error(row, *self._format_class_number_error(str(value)))
        elif isinstance(value, list) and value and all(map(_is_number, value[:column_count])):
            self._report_row_error(
                row,
                f"The list has {format_count(len(value), 'score')}, "
                f"and the vocabulary has {column_count} {field_name}s.",
                "List every class's score in the vocabulary's order, or map labels (not numbers) to scores.",
            )
        else:
            fix = f"Give a map from label to score, a list of all {column_count} scores, or one label."
            self._report_row_error(row, f"The {field_name} is {describe_json_value(value)}.", fix)

    def _fill_row_by_labels(self, row: int, labels: tuple[str, ...], values: list[Any]) -> None:
        # Full maps repeat the same keys in every row, so each sequence of keys is looked up once.
        columns = self._columns_by_labels.get(labels)
        if columns is None:
            columns = self._columns_by_labels[labels] = self._resolve_columns(labels)
        scores = self._parse_scores(row, values)
        if isinstance(columns, list):
            sample_id, location = self.spec.get_cell_location(row)
            for message, fix in columns:
                self.spec.error_collector.add_error(message, fix, sample_id, location)
        elif scores is not None:
            self._scores[row][columns] = scores
            self._presence_mask[row][columns] = True

    def _resolve_columns(self, labels: tuple[str, ...]) -> NDArray[np.intp] | list[tuple[str, str]]:
        """Return the columns of `labels`, or (message, fix) for the first invalid ones."""
        label_index = self.spec.label_index
        label_by_column: dict[int, str] = {}
        errors = []
        for label in labels:
            column = label_index.find_column(label)
            if column is None and label.strip().isdecimal():
                errors.append(self._format_class_number_error(label))
            elif column is None:
                errors.append(
                    (
                        f"The {self.spec.field_name} {quote_text(label)} is unknown.",
                        label_index.get_unknown_label_hint(label),
                    )
                )
            elif column not in label_by_column:
                label_by_column[column] = label
            elif label_by_column[column] == label:
                errors.append((f"The key {quote_text(label)} is repeated.", "Keep one of them."))
            else:
                errors.append(
                    (
                        f"{quote_text(label_by_column[column])} and {quote_text(label)} name one class.",
                        "Keep one of them.",
                    )
                )
            if len(errors) == MAX_REPORTED_ERRORS:
                break
        return errors or np.fromiter(label_by_column, np.intp, len(label_by_column))

    def _format_class_number_error(self, number: str) -> tuple[str, str]:
        return (
            f"The {self.spec.field_name} is the class number {escape_and_truncate_text(number)}.",
            f"Write the label itself: vocabulary.{self.spec.field_name}s[number], if that is your order too.",
        )

    def _parse_scores(self, row: int, values: list[Any]) -> list[float] | None:
        try:
            return msgspec.convert(values, _FLOAT_LIST_TYPE, strict=False)  # also "0.7", from default=str
        except (msgspec.ValidationError, OverflowError, UnicodeError):
            invalid_value = next((item for item in values if not _is_number(item)), None)
            description = (
                "too large"
                if invalid_value is None and None not in values
                else describe_json_value(invalid_value)
            )
            fix = "Write each score as a plain number. Some writers turn NaN and infinity into null."
            self._report_row_error(row, f"A score is {description}.", fix)
            return None

    def _report_row_error(self, row: int, message: str, fix: str) -> None:
        self.spec.error_collector.add_error(message, fix, *self.spec.get_cell_location(row))
