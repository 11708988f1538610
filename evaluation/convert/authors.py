"""Scores from the authors' run_easg.py, whose graphs have no ids and whose slots are in source order."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from typing import BinaryIO

from ..errors import DataError
from ..formats.arrays import ArrayFile
from ..formats.error_collector import ErrorCollector
from ..submission_reader import read_predictions
from ..task import Inputs, Task
from ..tracks.generation.ground_truth import get_ground_truth_graphs
from ..tracks.generation.source_order import convert_to_published_order
from ..tracks.generation.submission_format import GenerationFormat
from ..tracks.generation.types import GraphSample, GraphScores, GraphTarget


def convert_authors_export(
    file: BinaryIO, submission_format: GenerationFormat, task: Task[GraphSample, GraphTarget]
) -> tuple[GraphScores, list[str]]:
    """Return the scores in `file`, reordered to the published slot order of `task`, and any warnings.

    `file` is the documented export, or a file in `submission_format` whose slots are in source order.
    """
    if task.hidden:
        raise DataError("A hidden split has no source order. Run your model on the slots of its inputs.")
    targets = task.labels["live"].targets
    scores, warnings = read_predictions(
        _AuthorsExportFormat(submission_format.has_verb_input, submission_format.has_object_input, targets),
        file,
        task.inputs,
    )
    return convert_to_published_order(
        scores, get_ground_truth_graphs(task.inputs, task.labels["live"])
    ), warnings


@dataclass(frozen=True)
class _AuthorsExportFormat(GenerationFormat):
    """Has `keys` (of the annotation pickle) instead of `ids`, and each row's object class in `classes`."""

    targets: tuple[GraphTarget, ...]

    def read_arrays(
        self, arrays: ArrayFile, inputs: Inputs[GraphSample], error_collector: ErrorCollector
    ) -> GraphScores:
        if "keys" not in arrays:
            return super().read_arrays(arrays, inputs, error_collector)
        targets = {sample.id: target for sample, target in zip(inputs.samples, self.targets, strict=True)}
        ids = [graph_id for key in arrays.read_strings("keys") for graph_id in _iter_graph_ids(key, targets)]
        scores = self.read_matrices(arrays, ids, inputs, error_collector)
        if not error_collector.error_count:
            _check_object_classes(arrays, {graph_id: targets[graph_id] for graph_id in ids}, error_collector)
        return scores


def _iter_graph_ids(key: str, targets: dict[str, GraphTarget]) -> Iterator[str]:
    """Yield the ids of the graphs of the pickle key `key`, one per verb."""
    yield key
    yield from takewhile(targets.__contains__, (f"{key}_{number}" for number in count(2)))


def _check_object_classes(
    arrays: ArrayFile, targets: dict[str, GraphTarget], error_collector: ErrorCollector
) -> None:
    """Detect shuffled graphs or different annotations, which would silently score badly."""
    classes, start = arrays.read_array("classes").ravel(), 0
    for graph_id, target in targets.items():
        expected = [label for _, label in sorted(zip(target.source_indices, target.objects, strict=True))]
        if classes[start : start + len(expected)].tolist() != expected:
            error_collector.add_error(
                "The exported rows belong to other objects than this graph's.",
                "Export the unshuffled val set, made from the authors' unchanged annotations.",
                graph_id,
                "classes",
            )
        start += len(expected)
