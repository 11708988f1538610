"""Generation submissions: scores for each graph's verb and each slot's object and relation."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InvalidSubmissionError
from ...formats.arrays import ArrayFile
from ...formats.base import (
    FormatHelp,
    SubmissionFile,
    SubmissionFormat,
    build_json_file,
    extract_prediction_field,
)
from ...formats.document import normalize_name
from ...formats.error_collector import ErrorCollector
from ...formats.ids import find_sample_rows, match_ids
from ...formats.json_syntax import find_duplicate_key
from ...formats.message_formatting import describe_json_value, format_count
from ...formats.table import parse_nested_cell
from ...task import Inputs
from ...vocabulary import normalize_label
from .array_rows import ArrayRowLayout
from .score_matrix import ScoreMatrixBuilder, ScoreMatrixSpec
from .types import ABSENT_SCORE, GraphSample, GraphScores

_SLOTS_HINT = "Give one entry for each slot of the board's inputs, in their order."


@dataclass(frozen=True)
class GenerationFormat(SubmissionFormat[GraphSample, GraphScores]):
    has_verb_input: bool
    has_object_input: bool

    @property
    def predicted_fields(self) -> tuple[str, ...]:
        """The JSON fields that this track predicts. The .npz arrays have the plural names."""
        return (
            ("verb",) * (not self.has_verb_input) + ("object",) * (not self.has_object_input) + ("relation",)
        )

    @property
    def upload_help(self) -> FormatHelp:
        verb_line = "" if self.has_verb_input else '    "verb": {"cut": 0.7, "take": 0.2},\n'
        first_object, second_object = (
            ("", "") if self.has_object_input else ('"object": "string", ', '"object": "knife", ')
        )
        array_names = ", ".join(f"{name}s" for name in self.predicted_fields)
        return FormatHelp(
            "Give each graph's id one entry per slot, in the order of the board's inputs. Each field is a "
            "map from label to probability, a full list in vocabulary order, or one label. For logits, add "
            f'"logits": true. Or upload an .npz with the arrays ids, {array_names}.',
            f'{{"predictions": {{\n  "<graph id>": {{\n{verb_line}    "slots": [\n'
            f'      {{{first_object}"relation": {{"dobj": 0.9, "from": 0.1}}}},\n'
            f'      {{{second_object}"relation": "with"}}\n    ]\n  }}\n}}}}',
        )

    def serialize_predictions(self, predictions: GraphScores, inputs: Inputs[GraphSample]) -> SubmissionFile:
        """Return `predictions` for `inputs` as an .npz, or as JSON if any score is ABSENT_SCORE."""
        matrices = {name: getattr(predictions, f"{name}s") for name in self.predicted_fields}
        if any((matrix == ABSENT_SCORE).any() for matrix in matrices.values()):
            rows = {
                name: _iter_score_maps(matrix, get_class_names(inputs, name))
                for name, matrix in matrices.items()
            }
            return self._serialize_rows_as_json(rows, inputs)
        file = io.BytesIO()
        arrays = {f"{name}s": np.asarray(matrix, np.float32) for name, matrix in matrices.items()}
        np.savez(file, allow_pickle=False, ids=np.array([sample.id for sample in inputs.samples]), **arrays)
        return SubmissionFile(f"{inputs.track}-{inputs.split}.npz", file.getvalue())

    def build_example_file(self, inputs: Inputs[GraphSample]) -> SubmissionFile:
        slot_count = sum(len(sample.slots) for sample in inputs.samples)
        scores = {
            name: dict(zip(get_class_names(inputs, name), (0.75, 0.25), strict=False))
            for name in self.predicted_fields
        }
        return self._serialize_rows_as_json(
            {name: iter([row] * slot_count) for name, row in scores.items()}, inputs
        )

    def get_max_value_count(self, inputs: Inputs[GraphSample]) -> int:
        vocabulary = inputs.vocabulary
        slot_count = sum(len(sample.slots) for sample in inputs.samples)
        dense_value_count = len(inputs.samples) * len(vocabulary.verbs) + slot_count * (
            len(vocabulary.objects) + len(vocabulary.relations)
        )
        return max(super().get_max_value_count(inputs), dense_value_count * 3 // 2)

    def read_values(
        self,
        values: Mapping[int, Any],
        inputs: Inputs[GraphSample],
        has_logits: bool,
        error_collector: ErrorCollector,
    ) -> GraphScores:
        builders = {
            spec.field_name: ScoreMatrixBuilder(spec, has_logits)
            for spec in self._build_matrix_specs(inputs, error_collector)
        }
        slot_builders = [builder for builder in builders.values() if builder.spec.has_row_per_slot]
        slot_offsets = slot_builders[0].spec.row_offsets.tolist()
        for row, value in values.items():
            sample = inputs.samples[row]
            graph = (
                parse_nested_cell(extract_prediction_field(value, ()))
                if isinstance(value, dict) and _find_key(value, "slots") is None
                else value
            )
            if not _check_json_object(graph, "prediction", sample.id, None, error_collector):
                continue
            if "verb" in builders:
                _fill_row_from_fields(builders["verb"], row, graph)
            slots_key = _find_key(graph, "slots")
            slots = parse_nested_cell(graph[slots_key]) if slots_key else None
            if not isinstance(slots, list):
                description = (
                    describe_json_value(slots) if slots_key else f"missing from {describe_json_value(graph)}"
                )
                error_collector.add_board_mismatch(
                    f"The slots are {description}.", _SLOTS_HINT, sample.id, "slots"
                )
            elif len(slots) != len(sample.slots):
                message = f"Found {format_count(len(slots), 'slot')}, and the graph has {len(sample.slots)}."
                error_collector.add_error(message, _SLOTS_HINT, sample.id, "slots")
            else:
                for index, slot in enumerate(slots):
                    if _check_json_object(slot, "slot", sample.id, f"slots[{index}]", error_collector):
                        for builder in slot_builders:
                            _fill_row_from_fields(builder, slot_offsets[row] + index, slot)
        return _build_graph_scores(
            {name: builder.compute_probabilities() for name, builder in builders.items()}
        )

    def read_arrays(
        self, arrays: ArrayFile, inputs: Inputs[GraphSample], error_collector: ErrorCollector
    ) -> GraphScores:
        return self.read_matrices(arrays, arrays.get_ids(), inputs, error_collector)

    def read_matrices(
        self, arrays: ArrayFile, ids: list[str], inputs: Inputs[GraphSample], error_collector: ErrorCollector
    ) -> GraphScores:
        """Return the scores for `inputs` from `arrays`, whose rows are in the order of `ids`."""
        expected_ids = [sample.id for sample in inputs.samples]
        specs = self._build_matrix_specs(inputs, error_collector)
        layout = ArrayRowLayout(arrays, specs, find_sample_rows(ids, expected_ids))
        match_ids(ids, ["ids"] * len(ids), expected_ids, error_collector, layout.are_graphs_identical)
        # Rows can be assigned to graphs only if all ids are valid.
        are_ids_valid = not error_collector.error_count
        has_logits = arrays.read_boolean("logits")
        matrices = {}
        for spec in specs:
            try:
                scores = arrays.read_array(f"{spec.field_name}s")
            except InvalidSubmissionError as error:
                error_collector.add_fatal_error(error)
                continue
            _check_column_names(arrays, spec)
            row_count = layout.count_rows(spec) if are_ids_valid else None
            if self._check_score_shape(scores, spec, row_count) and are_ids_valid:
                matrices[spec.field_name] = spec.compute_probabilities(
                    layout.select_board_rows(scores, spec), None, has_logits
                )
        return _build_graph_scores(matrices)

    def describe_column_mismatch(
        self, field_name: str, shape: Sequence[int], expected_shape: Sequence[int]
    ) -> tuple[str, str]:
        """Return (message, fix) for an array of `field_name` whose `shape` has the wrong column count.

        `expected_shape` is the board's.
        """
        return (
            f'"{field_name}s" has the shape {list(shape)}, and the board needs {list(expected_shape)}: '
            "the number of columns is wrong.",
            "Keep the vocabulary's columns, with no background class, or use `easg convert columns`.",
        )

    def _check_score_shape(
        self, scores: NDArray[Any], spec: ScoreMatrixSpec, expected_row_count: int | None
    ) -> bool:
        name, (row_count, column_count) = f"{spec.field_name}s", spec.shape
        row_description = (
            "slot, each graph's slots together and in the order of ids" if spec.has_row_per_slot else "id"
        )
        shape_message = f'"{name}" has the shape {list(scores.shape)}, and the board needs {list(spec.shape)}'
        if scores.dtype.kind in "SU" or (scores.dtype.kind in "iu" and scores.shape[1:] in ((), (1,))):
            content_type = "text" if scores.dtype.kind in "SU" else "class numbers"
            message = f'"{name}" holds {content_type} rather than scores.'
            fix = f"Save a score for every class; for hard choices, np.eye({column_count})[class_numbers]."
        elif scores.ndim != 2 or scores.shape == (column_count, row_count) != spec.shape:
            message, fix = (
                f"{shape_message}.",
                f"Save one row for each {row_description}, and one column for each class.",
            )
        elif scores.shape[1] != column_count:
            message, fix = self.describe_column_mismatch(spec.field_name, scores.shape, spec.shape)
        elif expected_row_count not in (None, len(scores)):
            message = (
                f"{shape_message}: the number of {'slots' if spec.has_row_per_slot else 'rows'} is wrong."
            )
            fix = f"Save one row for each {row_description}."
        else:
            return True
        spec.error_collector.add_error(message, fix, location=name)
        return False

    def _build_matrix_specs(
        self, inputs: Inputs[GraphSample], error_collector: ErrorCollector
    ) -> list[ScoreMatrixSpec]:
        return [
            ScoreMatrixSpec(name, get_class_names(inputs, name), inputs.samples, error_collector)
            for name in self.predicted_fields
        ]

    def _serialize_rows_as_json(
        self, rows: dict[str, Iterator[Any]], inputs: Inputs[GraphSample]
    ) -> SubmissionFile:
        verbs = rows.pop("verb", None)
        graphs = (
            ({"verb": next(verbs)} if verbs else {})
            | {"slots": [{name: next(values) for name, values in rows.items()} for _ in sample.slots]}
            for sample in inputs.samples
        )
        return build_json_file(graphs, inputs)


def get_class_names(inputs: Inputs[GraphSample], field_name: str) -> tuple[str, ...]:
    """Return the labels in `inputs.vocabulary` for `field_name`: `verb`, `object` or `relation`."""
    labels: tuple[str, ...] = getattr(inputs.vocabulary, f"{field_name}s")
    return labels


def _build_graph_scores(matrices: dict[str, NDArray[np.float32]]) -> GraphScores:
    relations = matrices.get("relation", np.zeros((0, 0), np.float32))
    return GraphScores(matrices.get("verb"), matrices.get("object"), relations)


def _iter_score_maps(matrix: NDArray[np.float32], labels: tuple[str, ...]) -> Iterator[dict[str, float]]:
    for row in matrix:
        columns = np.flatnonzero(row != ABSENT_SCORE)
        yield dict(zip([labels[column] for column in columns], row[columns].tolist(), strict=True))


def _check_json_object(
    value: Any, subject: str, sample_id: str, location: str | None, error_collector: ErrorCollector
) -> bool:
    if not isinstance(value, dict):
        fix = 'Write each graph as {"verb": …, "slots": [{"object": …, "relation": …}]}.'
        error_collector.add_board_mismatch(
            f"The {subject} is {describe_json_value(value)}.", fix, sample_id, location
        )
    elif (key := find_duplicate_key(value)) is not None:
        error_collector.add_duplicate_key_error(key, sample_id, location)
    return isinstance(value, dict)


def _find_key(fields: dict[str, Any], name: str) -> str | None:
    """Return `name`, or the only key of `fields` that spells it in another case, or None."""
    if name in fields:
        return name
    keys = [key for key in fields if normalize_name(key) == name]
    return keys[0] if len(keys) == 1 else None


def _fill_row_from_fields(builder: ScoreMatrixBuilder, row: int, fields: dict[str, Any]) -> None:
    spec = builder.spec
    if key := _find_key(fields, spec.field_name):
        builder.fill_row(row, parse_nested_cell(fields[key]))
    else:
        message = f'"{spec.field_name}" is missing from {describe_json_value(fields)}.'
        spec.error_collector.add_board_mismatch(
            message, f"Add it: this track predicts the {spec.field_name}.", *spec.get_cell_location(row)
        )


def _check_column_names(arrays: ArrayFile, spec: ScoreMatrixSpec) -> None:
    """A file for `easg convert columns` can have the board's column count but another order."""
    name, board_labels = f"{spec.field_name}_labels", spec.label_index.labels
    try:
        file_labels = arrays.read_strings(name)
    except InvalidSubmissionError:
        return  # The array is missing or does not contain labels.
    if len(file_labels) == len(board_labels) and list(map(normalize_label, file_labels)) != list(
        map(normalize_label, board_labels)
    ):
        message = f'"{name}" gives the columns other names, or another order, than the board does.'
        spec.error_collector.add_error(message, "Map them with `easg convert columns FILE`.", location=name)
