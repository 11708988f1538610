"""Reads and writes the flat arrays of an Action Genome submission, and reads their JSON form."""

import io
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Annotated, Any

import msgspec
import numpy as np

from ...datasets.action_genome.annotations import RELATION_COUNT, remove_separators
from ...formats.arrays import ArrayFile
from ...formats.base import FormatHelp, SubmissionFile, SubmissionFormat
from ...formats.document import RawPrediction, Record
from ...formats.error_collector import ErrorCollector
from ...formats.ids import match_ids
from ...formats.json_syntax import DuplicateKeyDict
from ...formats.message_formatting import quote_text, sanitize_text
from .types import FrameInputs, FramePredictions, FrameSample, flatten_rows
from .validation import SHAPE_HINT, build_predictions

_JSON_HINT = (
    'Give each frame "boxes", "labels" and "box_scores", with one item per box and the person first, '
    f'and "relations", with {RELATION_COUNT} scores for each other box.'
)


class _JsonFrame(msgspec.Struct):
    relations: list[
        Annotated[list[float], msgspec.Meta(min_length=RELATION_COUNT, max_length=RELATION_COUNT)]
    ]
    boxes: list[tuple[float, float, float, float]] | None = None
    labels: list[float | str] | None = None
    box_scores: list[float] | None = None


class ActionGenomeFormat(SubmissionFormat[FrameSample, FramePredictions]):
    @property
    def upload_help(self) -> FormatHelp:
        return FormatHelp(
            f"An .npz with ids [frames] and these arrays, or JSON with the same fields for each frame. "
            f"{SHAPE_HINT} Boxes are (x1, y1, x2, y2) in pixels, and a frame's first is the person, whose "
            "label is 0. Leave out what the track gives.",
            '{"predictions": {"<id>": {\n  "boxes": [[90, 20, 260, 265], [200, 130, 250, 180]],\n'
            '  "labels": ["person", "book"],\n  "box_scores": [0.99, 0.8],\n'
            f'  "relations": [{[0.9, 0.1, 0, 0, 0, 0.9, *[0] * 8, 0.8, *[0] * 11]}]}}}}}}',
        )

    def read_arrays(
        self, arrays: ArrayFile, inputs: FrameInputs, error_collector: ErrorCollector
    ) -> FramePredictions:
        ids, expected_ids = arrays.get_ids(), [sample.id for sample in inputs.samples]
        rows: Sequence[Any] = range(len(ids))
        repeats: list[tuple[int, int]] = []
        if ids != expected_ids:

            def defer_comparison(first: int, second: int) -> bool:
                repeats.append((first, second))
                return True

            rows = list(match_ids(ids, ["ids"] * len(ids), expected_ids, error_collector, defer_comparison))
            if error_collector.error_count:
                return _build_empty_predictions()
            for first, second in repeats:
                rows[second] = rows[first]
        predictions = build_predictions(
            {name: arrays.read_array(name) for name in FramePredictions._fields if name in arrays},
            [inputs.samples[row] for row in rows],
            arrays.read_boolean("logits"),
            error_collector.warnings,
        )
        if repeats:
            first_copies, later_copies = map(predictions.select_frames, np.array(repeats).T)
            if not all(map(np.array_equal, first_copies, later_copies)):
                message = f"{len(repeats):,} ids are repeated, such as {quote_text(ids[repeats[0][0]])}."
                error_collector.add_error(f"{message} The predictions differ.", "Keep one prediction per id.")
        return predictions.select_frames(np.unique(rows, return_index=True)[1])

    def convert_records(
        self, records: Sequence[Record], error_collector: ErrorCollector
    ) -> list[RawPrediction]:
        return [
            RawPrediction(
                record.id,
                {name.replace(" ", "_"): value for name, value in record.fields.items()},
                record.location,
            )
            for record in records
        ]

    def read_values(
        self,
        values: Mapping[int, Any],
        inputs: FrameInputs,
        has_logits: bool,
        error_collector: ErrorCollector,
    ) -> FramePredictions:
        labels_by_name = {
            key: label
            for label, name in enumerate(inputs.vocabulary.objects)
            for key in (remove_separators(name), str(label))
        }
        frames = []
        for row, value in sorted(values.items()):
            try:
                frames.append(_parse_frame(value, inputs.samples[row], labels_by_name))
            except (msgspec.ValidationError, ValueError) as error:
                error_collector.add_error(f"{sanitize_text(str(error))}.", _JSON_HINT, inputs.samples[row].id)
        if error_collector.error_count:
            return _build_empty_predictions()
        boxes, labels, box_scores, relations = zip(*frames, strict=True)
        arrays = {
            "box_counts": np.array(list(map(len, boxes))),
            "boxes": flatten_rows(chain.from_iterable(boxes), np.float64).reshape(-1, 4),
            "labels": flatten_rows(labels, np.float64),
            "box_scores": flatten_rows(box_scores, np.float64),
            "relations": flatten_rows(chain.from_iterable(relations), np.float64).reshape(-1, RELATION_COUNT),
        }
        return build_predictions(arrays, inputs.samples, has_logits, error_collector.warnings)

    def serialize_predictions(self, predictions: FramePredictions, inputs: FrameInputs) -> SubmissionFile:
        return build_array_file(
            predictions, [sample.id for sample in inputs.samples], inputs.track, inputs.split
        )

    def build_example_file(self, inputs: FrameInputs) -> SubmissionFile:
        samples = [
            sample if sample.boxes else FrameSample(sample.id, sample.size, ((0, 0, *sample.size),) * 2)
            for sample in inputs.samples
        ]
        return self.serialize_predictions(build_uniform_predictions(samples), inputs)


def build_uniform_predictions(samples: Sequence[FrameSample]) -> FramePredictions:
    """Return the boxes of `samples` with equal scores. Objects without a given label have the label 1."""
    counts = np.array([len(sample.boxes) for sample in samples], np.intp)
    labels = [sample.labels or (0, *[1] * (len(sample.boxes) - 1)) for sample in samples]
    return FramePredictions(
        counts,
        flatten_rows(chain.from_iterable([sample.boxes for sample in samples]), np.float64).reshape(-1, 4),
        flatten_rows(labels, np.intp),
        np.ones(counts.sum(), np.float32),
        np.full((counts.sum() - len(counts), RELATION_COUNT), 0.5, np.float32),
    )


def build_array_file(
    predictions: FramePredictions, ids: Sequence[str], track: str, split: str
) -> SubmissionFile:
    """Return an .npz for the board of `track` and `split` with `predictions`, whose frames are `ids`."""
    buffer = io.BytesIO()
    np.savez(buffer, track=track, split=split, ids=np.array(ids, str), **predictions._asdict())
    return SubmissionFile(f"{track}-{split}.npz", buffer.getvalue())


def _build_empty_predictions() -> FramePredictions:
    """The result for an invalid file."""
    return build_uniform_predictions([])


def _parse_frame(
    value: Any, sample: FrameSample, labels_by_name: Mapping[str, int]
) -> tuple[Sequence[Any], ...]:
    """Return the boxes, labels, box scores and relations in `value`, completed from `sample`."""
    if isinstance(value, DuplicateKeyDict):
        raise ValueError("A key is repeated")
    frame = msgspec.convert(
        value or {"boxes": [], "labels": [], "box_scores": [], "relations": []}, _JsonFrame, strict=False
    )
    boxes = sample.boxes or None if frame.boxes is None else frame.boxes
    labels: Sequence[float | str] | None = sample.labels or None if frame.labels is None else frame.labels
    box_scores = [1.0] * len(boxes or ()) if sample.labels and frame.box_scores is None else frame.box_scores
    if boxes is None or labels is None or box_scores is None:
        name = "boxes" if boxes is None else "labels" if labels is None else "box_scores"
        raise ValueError(f'"{name}" is missing, and this track does not give it')
    if not len(labels) == len(box_scores) == len(boxes) or len(frame.relations) != max(len(boxes) - 1, 0):
        raise ValueError(
            f"The frame has {len(boxes)} boxes, {len(labels)} labels, {len(box_scores)} box_scores and "
            f"{len(frame.relations)} rows of relations"
        )
    indices = [
        labels_by_name.get(remove_separators(label)) if isinstance(label, str) else label for label in labels
    ]
    if None in indices:
        raise ValueError(f"{quote_text(str(labels[indices.index(None)]))} is not an object class")
    return boxes, indices, box_scores, frame.relations
