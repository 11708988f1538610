"""Keeps a file valid after an import removes samples from its public board."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, cast

from django.core.files.storage import default_storage
from msgspec import structs

from evaluation.errors import InvalidSubmissionError
from evaluation.task import Labels, Task
from leaderboard.boards.models import Edition
from leaderboard.boards.selectors import load_task


def read_with_compatible_task[ResultT](
    file_name: str, board_id: int, task: Task[Any, Any], read: Callable[[BinaryIO, Task[Any, Any]], ResultT]
) -> ResultT:
    """Return `read(file, task)` for the stored file `file_name`.

    If that raises InvalidSubmissionError, retry with `task` extended by the samples of each larger edition
    of the board `board_id`. If every attempt fails, raise the error for `task`.
    """

    def read_file(candidate_task: Task[Any, Any]) -> ResultT:
        with default_storage.open(file_name) as file:
            return read(cast(BinaryIO, file), candidate_task)

    try:
        return read_file(task)
    except InvalidSubmissionError:
        for extended_task in _iter_extended_tasks(board_id, task):
            with suppress(InvalidSubmissionError):
                return read_file(extended_task)
        raise


def _iter_extended_tasks(board_id: int, task: Task[Any, Any]) -> Iterator[Task[Any, Any]]:
    if task.hidden:  # A hidden board with entries retains its inputs.
        return
    editions = Edition.objects.filter(board=board_id, sample_count__gt=len(task.inputs.samples))
    for edition in editions.order_by("-pk"):
        if extended_task := _extend_task(task, load_task(edition)):
            yield extended_task


def _extend_task(task: Task[Any, Any], previous_task: Task[Any, Any]) -> Task[Any, Any] | None:
    """Return `task` in the sample order of `previous_task`, with the removed samples added without labels.

    Returns None if `task` adds a sample, or changes one in a clip that lost samples: a track may number ids
    by position in the clip, so the same id could denote another sample.
    """
    previous_samples, previous_clip_ids = previous_task.inputs.samples, previous_task.labels["live"].clip_ids
    samples_by_id = {sample.id: sample for sample in task.inputs.samples}
    index_by_id = {sample.id: index for index, sample in enumerate(previous_samples)}
    if not samples_by_id.keys() <= index_by_id.keys():
        return None
    samples = tuple(samples_by_id.get(sample.id, sample) for sample in previous_samples)
    reduced_clip_ids = {
        previous_clip_ids[index] for sample_id, index in index_by_id.items() if sample_id not in samples_by_id
    }
    if any(
        clip_id in reduced_clip_ids and sample != previous_sample
        for clip_id, sample, previous_sample in zip(previous_clip_ids, samples, previous_samples, strict=True)
    ):
        return None
    labels = task.labels["live"]
    indices = (index_by_id[task.inputs.samples[index].id] for index in labels.sample_indices)
    sample_indices, clip_ids, targets = zip(
        *sorted(zip(indices, labels.clip_ids, labels.targets, strict=True)), strict=True
    )
    return Task(
        structs.replace(task.inputs, samples=samples),
        {
            "live": Labels(
                sample_indices, clip_ids, targets, labels.unseen_video_clip_ids, labels.annotation_file
            )
        },
    )
