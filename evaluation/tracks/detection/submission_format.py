"""Detection submissions: a ranked list of labelled boxes for each graph."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

import numpy as np

from ...errors import MAX_REPORTED_ERRORS
from ...formats import limits
from ...formats.arrays import ArrayFile
from ...formats.base import (
    FormatHelp,
    SubmissionFile,
    SubmissionFormat,
    build_json_file,
    extract_prediction_field,
)
from ...formats.document import RawPrediction, Record, are_predictions_identical, normalize_name
from ...formats.error_collector import ErrorCollector
from ...formats.ids import warn_about_identical_repeats
from ...formats.message_formatting import describe_json_value, format_count, format_quoted_list
from ...formats.table import parse_nested_cell
from ...task import Inputs
from .array_format import read_candidate_arrays
from .box_layouts import check_boxes
from .candidate_parsing import (
    CANDIDATE_HINT,
    Candidate,
    has_candidate_fields,
    is_placeholder_row,
    parse_candidates,
)
from .label_lookup import find_label_indices
from .types import (
    LABEL_FIELDS,
    MAX_CANDIDATE_COUNT,
    CandidateTable,
    Detections,
    DetectionSample,
    rank_candidates,
)

MAX_MEAN_CANDIDATE_COUNT = 100
"""The size limits admit this many table rows per sample, the output size of common detectors."""


class DetectionFormat(SubmissionFormat[DetectionSample, Detections]):
    @property
    def upload_help(self) -> FormatHelp:
        return FormatHelp(
            f"Give each graph's id up to {MAX_CANDIDATE_COUNT} candidates. A box is x, y, width and height, "
            "in fractions of the PNR frame. Upload JSON, an .npz, or a table with the columns id, verb, "
            "object, relation, x, y, width, height and score.",
            '{"predictions": {\n  "<graph id>": [\n'
            '    {"verb": "cut", "object": "string", "relation": "dobj",\n'
            '     "box": [0.41, 0.52, 0.12, 0.09], "score": 0.83}\n  ]\n}}',
        )

    def serialize_predictions(
        self, predictions: Detections, inputs: Inputs[DetectionSample]
    ) -> SubmissionFile:
        """Return `predictions` for `inputs` as an .npz, ranked by their order."""
        file = io.BytesIO()
        np.savez_compressed(
            file,
            allow_pickle=False,
            ids=np.array([sample.id for sample in inputs.samples]),
            boxes=predictions.boxes,
            **{f"{name}s": predictions.labels[..., index] for index, name in enumerate(LABEL_FIELDS)},
        )
        return SubmissionFile(f"{inputs.track}-{inputs.split}.npz", file.getvalue())

    def build_example_file(self, inputs: Inputs[DetectionSample]) -> SubmissionFile:
        verb, label, relation = (getattr(inputs.vocabulary, f"{name}s")[0] for name in LABEL_FIELDS)
        candidate = Candidate(verb, label, relation, (0.4, 0.5, 0.2, 0.25), 0.75)
        return build_json_file([[candidate]] * len(inputs.samples), inputs)

    def get_max_value_count(self, inputs: Inputs[DetectionSample]) -> int:
        row_count = MAX_MEAN_CANDIDATE_COUNT * len(inputs.samples)
        return max(limits.MAX_VALUE_COUNT, limits.VALUES_PER_RECORD * row_count)

    def convert_records(
        self, records: Sequence[Record], error_collector: ErrorCollector
    ) -> list[RawPrediction]:
        """Return one raw prediction per id, merging `records` that have one candidate each."""
        if not any(has_candidate_fields(record.fields) for record in records):
            return super().convert_records(records, error_collector)
        blocks_by_id: dict[str, list[list[Record]]] = defaultdict(list)
        for sample_id, block in groupby(records, attrgetter("id")):
            blocks_by_id[normalize_name(sample_id)].append(list(block))
        raw_predictions, repeated_ids = [], []
        for blocks in blocks_by_id.values():
            first_block, *later_blocks = blocks
            if later_blocks and all(_are_blocks_identical(first_block, block) for block in later_blocks):
                repeated_ids.append(first_block[0].id)
                later_blocks = []
            rows = [record.fields for record in chain(first_block, *later_blocks)]
            candidates = [fields for fields in rows if not is_placeholder_row(fields)]
            raw_predictions.append(RawPrediction(first_block[0].id, candidates, first_block[0].location))
        warn_about_identical_repeats(repeated_ids, error_collector)
        return raw_predictions

    def read_values(
        self,
        values: Mapping[int, Any],
        inputs: Inputs[DetectionSample],
        has_logits: bool,
        error_collector: ErrorCollector,
    ) -> Detections:
        """`has_logits` has no effect, because only the order of scores matters."""
        candidates: list[Candidate] = []
        counts = []
        for row, value in values.items():
            sample_candidates = _read_sample(value, inputs.samples[row].id, error_collector)
            candidates += sample_candidates
            counts.append(len(sample_candidates))
        sample_indices = np.array(list(values), np.intp).repeat(counts)
        sample_ids = np.array([sample.id for sample in inputs.samples], object)[sample_indices].tolist()
        labels = [
            find_label_indices(
                name,
                getattr(inputs.vocabulary, f"{name}s"),
                list(map(attrgetter(name), candidates)),
                sample_ids,
                error_collector,
            )
            for name in LABEL_FIELDS
        ]
        table = CandidateTable(
            sample_indices,
            np.column_stack(labels),
            np.fromiter(chain.from_iterable(map(attrgetter("box"), candidates)), np.float64).reshape(-1, 4),
            np.array([candidate.score or 0 for candidate in candidates], np.float64),
        )
        return _validate_and_rank(table, inputs.samples, error_collector)

    def read_arrays(
        self, arrays: ArrayFile, inputs: Inputs[DetectionSample], error_collector: ErrorCollector
    ) -> Detections:
        max_candidate_count = self.get_max_value_count(inputs) // limits.VALUES_PER_CONTAINER
        table = read_candidate_arrays(arrays, inputs, max_candidate_count, error_collector)
        return _validate_and_rank(table, inputs.samples, error_collector)


def _are_blocks_identical(first: list[Record], second: list[Record]) -> bool:
    return len(first) == len(second) and all(
        are_predictions_identical(record.fields, other.fields)
        for record, other in zip(first, second, strict=True)
    )


def _read_sample(value: Any, sample_id: str, error_collector: ErrorCollector) -> list[Candidate]:
    items = parse_nested_cell(extract_prediction_field(value, ("candidates", "detections")))
    if isinstance(items, dict) and has_candidate_fields(items):
        items = [items]
    if not isinstance(items, list):
        message = f"The candidates are {describe_json_value(items)}."
        error_collector.add_board_mismatch(message, CANDIDATE_HINT, sample_id, "candidates")
        return []
    candidates = parse_candidates(items, sample_id, error_collector)
    missing_score_count = [candidate.score for candidate in candidates].count(None)
    if 0 < missing_score_count < len(candidates):
        message = f"The score is missing from {missing_score_count} of {len(candidates)} candidates."
        fix = "Give all of a sample's candidates a score, or none of them."
        error_collector.add_error(message, fix, sample_id, "score")
    return candidates


def _validate_and_rank(
    table: CandidateTable, samples: Sequence[DetectionSample], error_collector: ErrorCollector
) -> Detections:
    check_boxes(table, samples, error_collector)
    invalid_rows = np.flatnonzero(~np.isfinite(table.scores))
    for row in invalid_rows[:MAX_REPORTED_ERRORS]:
        sample_id = samples[table.sample_indices[row]].id
        error_collector.add_error(
            f"The score is {table.scores[row]}.", "Write a finite number.", sample_id, "score"
        )
    error_collector.count_unreported_errors(len(invalid_rows))
    counts = np.bincount(table.sample_indices, minlength=len(samples))
    if truncated_ids := [
        sample.id for sample, count in zip(samples, counts, strict=True) if count > MAX_CANDIDATE_COUNT
    ]:
        error_collector.warnings.append(
            f"Candidates after the best {MAX_CANDIDATE_COUNT} are ignored, "
            f"in {format_count(len(truncated_ids), 'sample')}: {format_quoted_list(truncated_ids, 3)}."
        )
    if not counts.any():
        error_collector.warnings.append("The file has no candidates, so every score is 0.")
    return rank_candidates(table, len(samples))
