"""Another model's scores, whose columns are mapped to the board's by their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from ..formats.arrays import ArrayFile
from ..formats.error_collector import ErrorCollector, build_fatal_error
from ..formats.label_index import LabelIndex
from ..formats.message_formatting import format_count, format_quoted_list, quote_text
from ..submission_reader import read_predictions
from ..task import Inputs
from ..tracks.generation.recall import K_VALUES
from ..tracks.generation.submission_format import GenerationFormat, get_class_names
from ..tracks.generation.types import ABSENT_SCORE, GraphSample, GraphScores
from ..vocabulary import Vocabulary

_MAX_COLUMN_COUNT = 100_000


def convert_labeled_columns(
    file: BinaryIO,
    submission_format: GenerationFormat,
    inputs: Inputs[GraphSample],
    label_mapping: Mapping[str, str],
) -> tuple[GraphScores, list[str]]:
    """Return the scores in `file` with the columns of `inputs.vocabulary`, and any warnings.

    `file` is an .npz with `verb_labels`, `object_labels` and `relation_labels` next to the arrays of
    `submission_format`. `label_mapping` maps the model's labels to the board's where they differ.
    """
    return read_predictions(
        _LabeledColumnsFormat(
            submission_format.has_verb_input, submission_format.has_object_input, label_mapping
        ),
        file,
        inputs,
    )


@dataclass(frozen=True)
class _LabeledColumnsFormat(GenerationFormat):
    label_mapping: Mapping[str, str]

    def read_values(
        self,
        values: Mapping[int, Any],
        inputs: Inputs[GraphSample],
        logits: bool,
        error_collector: ErrorCollector,
    ) -> GraphScores:
        raise build_fatal_error(
            "The file is not an .npz or a safetensors file.",
            "Save the scores and their labels with np.savez.",
        )

    def read_arrays(
        self, arrays: ArrayFile, inputs: Inputs[GraphSample], error_collector: ErrorCollector
    ) -> GraphScores:
        labels = {field_name: _read_column_labels(arrays, field_name) for field_name in self.predicted_fields}
        # Read with the model's vocabulary, so that a softmax still includes its background class.
        model_vocabulary = Vocabulary(labels.get("verb", ()), labels.get("object", ()), labels["relation"])
        scores = super().read_arrays(
            arrays, structs.replace(inputs, vocabulary=model_vocabulary), error_collector
        )
        new_labels = self._resolve_label_mapping(labels, error_collector)
        label_indexes = {field_name: LabelIndex(get_class_names(inputs, field_name)) for field_name in labels}
        columns = {
            field_name: self._match_columns(
                field_name,
                labels[field_name],
                new_labels[field_name],
                label_indexes[field_name],
                error_collector,
            )
            for field_name in labels
        }
        if error_collector.error_count:
            return scores
        matrices = {
            field_name: _remap_columns(
                getattr(scores, f"{field_name}s"), columns[field_name], len(label_indexes[field_name].labels)
            )
            for field_name in labels
        }
        if any((matrix == ABSENT_SCORE).any() for matrix in matrices.values()):
            matrices = {field_name: _keep_top_k_scores(matrix) for field_name, matrix in matrices.items()}
        return GraphScores(matrices.get("verb"), matrices.get("object"), matrices["relation"])

    def describe_column_mismatch(
        self, field_name: str, shape: Sequence[int], expected_shape: Sequence[int]
    ) -> tuple[str, str]:
        return (
            f'"{field_name}s" has {format_count(shape[1], "column")} '
            f'and "{field_name}_labels" has {format_count(expected_shape[1], "name")}.',
            "Save one name for each column, including a background class.",
        )

    def _resolve_label_mapping(
        self, labels_by_field: Mapping[str, Sequence[str]], error_collector: ErrorCollector
    ) -> dict[str, dict[int, str]]:
        """Return the new label of each renamed model column, by field. Warn about unused renames."""
        new_labels: dict[str, dict[int, str]] = {field_name: {} for field_name in labels_by_field}
        unused_labels = dict.fromkeys(self.label_mapping)
        for field_name, labels in labels_by_field.items():
            label_index = LabelIndex([label.strip() for label in labels])
            for old_label, new_label in self.label_mapping.items():
                if (column := label_index.find_column(old_label)) is not None:
                    new_labels[field_name][column] = new_label
                    unused_labels.pop(old_label, None)
        if unused_labels:
            error_collector.warnings.append(
                f"--rename matched none of the model's labels for {format_quoted_list(unused_labels)}."
            )
        return new_labels

    def _match_columns(
        self,
        field_name: str,
        labels: Sequence[str],
        new_labels: Mapping[int, str],
        label_index: LabelIndex,
        error_collector: ErrorCollector,
    ) -> dict[int, int]:
        """Return a map from board column to model column, for the renamed `labels` in `label_index`."""
        location = f"{field_name}_labels"
        columns: dict[int, int] = {}
        dropped_labels = []
        for model_column, label in enumerate(labels):
            column = label_index.find_column(new_labels.get(model_column, label))
            if column is None and model_column in new_labels:
                mapped_label = new_labels[model_column]
                error_collector.add_error(
                    f"The {field_name} {quote_text(mapped_label)} is unknown.",
                    label_index.get_unknown_label_hint(mapped_label),
                    location=location,
                )
            elif column is None:
                dropped_labels.append(label)
            elif columns.setdefault(column, model_column) != model_column:
                message = f"{quote_text(labels[columns[column]])} and {quote_text(label)} name one class."
                error_collector.add_error(message, "Merge their columns, or rename one.", location=location)
        if not columns:
            message = (
                f"None of the labels ({format_quoted_list(labels)}) is one of the board's {field_name}s."
            )
            error_collector.add_error(
                message, "Save the names of the classes, or map them with --rename.", location=location
            )
        if dropped_labels:
            error_collector.warnings.append(
                f"Dropped {format_count(len(dropped_labels), f'{field_name} column')} "
                f"that the board lacks: {format_quoted_list(dropped_labels)}."
            )
        if missing_labels := [
            label for column, label in enumerate(label_index.labels) if column not in columns
        ]:
            error_collector.warnings.append(
                f"The model never predicts {len(missing_labels):,} of the board's {field_name}s: "
                f"{format_quoted_list(missing_labels)}."
            )
        return columns


def _read_column_labels(arrays: ArrayFile, field_name: str) -> tuple[str, ...]:
    if f"{field_name}_labels" not in arrays or not (
        labels := arrays.read_strings(f"{field_name}_labels", _MAX_COLUMN_COUNT)
    ):
        fix = f'Save the name of each column of "{field_name}s" in it, in their order.'
        raise build_fatal_error(f'The array "{field_name}_labels" is missing or empty.', fix)
    return tuple(labels)


def _remap_columns(
    scores: NDArray[np.float32], columns: dict[int, int], column_count: int
) -> NDArray[np.float32]:
    """Classes missing from `columns` get ABSENT_SCORE, because a score of 0 is still a candidate."""
    remapped_scores = np.full((len(scores), column_count), ABSENT_SCORE)
    remapped_scores[:, list(columns)] = scores[:, list(columns.values())]
    return remapped_scores


def _keep_top_k_scores(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """Keep each row's top max(K_VALUES) scores. No metric uses more, and the JSON stays small."""
    discarded_columns = np.argsort(-scores, axis=1, kind="stable")[:, max(K_VALUES) :]
    np.put_along_axis(scores, discarded_columns, ABSENT_SCORE, axis=1)
    return scores
