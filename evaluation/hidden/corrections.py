"""Applies corrected annotations to a hidden task without changing its published inputs."""

from typing import Any

from ..errors import DataError
from ..task import Labels, Part, Task
from .splits import MIN_CLIPS_PER_PART


def apply_corrected_labels(published_task: Task[Any, Any], corrected_task: Task[Any, Any]) -> Task[Any, Any]:
    """Return a task with the inputs of `published_task` and the labels of `corrected_task`.

    Every file that was valid stays valid. A sample that `corrected_task` lacks or whose inputs differ gets no
    label, so it is not scored. Raises DataError if `corrected_task` adds samples, changes the vocabulary or
    leaves a part with fewer than MIN_CLIPS_PER_PART clips.
    """
    inputs, corrected_samples = published_task.inputs, corrected_task.inputs.samples
    if corrected_task.inputs.vocabulary != inputs.vocabulary:
        raise DataError(
            "Train's vocabulary has changed. Import the public data that this split was built on."
        )
    index_by_id = {sample.id: index for index, sample in enumerate(inputs.samples)}
    if added_count := sum(sample.id not in index_by_id for sample in corrected_samples):
        raise DataError(
            f"The file adds {added_count:,} samples, for which they have no predictions. "
            "Remove the new annotations, or import them as another split."
        )
    labels: dict[Part, Labels[Any]] = {}
    for part in published_task.labels:
        corrected_labels = corrected_task.labels.get(part, Labels((), (), ()))
        rows = [
            (index_by_id[sample.id], clip_id, target)
            for sample, clip_id, target in zip(
                (corrected_samples[index] for index in corrected_labels.sample_indices),
                corrected_labels.clip_ids,
                corrected_labels.targets,
                strict=True,
            )
            if sample == inputs.samples[index_by_id[sample.id]]
        ]
        if (clip_count := len({clip_id for _, clip_id, _ in rows})) < MIN_CLIPS_PER_PART:
            raise DataError(
                f"Only {clip_count} clips of the {part} part keep their published inputs, and a part needs "
                f"{MIN_CLIPS_PER_PART}. Correct only labels, or import the file as another split."
            )
        labels[part] = Labels(*zip(*rows, strict=True))
    return Task(inputs, labels, hidden=True)
