"""Starts and cancels comparisons."""

import random
from collections.abc import Sequence
from itertools import combinations

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evaluation.annotation.blind_comparison import (
    DEFAULT_RATER_COUNT,
    list_comparable_track_names,
    pair_summaries,
)
from evaluation.errors import InvalidSubmissionError
from evaluation.submission_reader import read_submission
from leaderboard.accounts.models import User
from leaderboard.annotation import pipeline, preparation
from leaderboard.annotation.comparisons.models import Comparison, SummaryPair
from leaderboard.annotation.kinds.compare import CompareKind
from leaderboard.annotation.models import Clip, Project, Task
from leaderboard.audit import log
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import load_task
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.importer.hidden_splits import load_key_rows
from leaderboard.submissions.compatible_tasks import read_with_compatible_task
from leaderboard.submissions.models import Status, Submission

MAX_ENTRY_COUNT = 10
MAX_RATER_COUNT = 100


def list_comparable_submissions() -> QuerySet[Submission]:
    """Return the scored entries of summarization boards that are not withdrawn."""
    track_names = list_comparable_track_names()
    submissions = Submission.objects.filter(
        board__track__in=track_names, status=Status.SCORED, withdrawn_at=None
    )
    return submissions.exclude(file="").select_related("team", "board__current")


def create_comparison(
    project: Project,
    submissions: Sequence[Submission],
    *,
    actor: User | None,
    rater_count: int = DEFAULT_RATER_COUNT,
) -> list[Comparison]:
    """Create a comparison for each pair of `submissions`, on those clips of their board that `project` has.

    A pair that `project` already compares is skipped. Raises ServiceError.
    """
    _validate_request(submissions, rater_count)
    board = submissions[0].board
    clip_uids = _map_samples_to_clip_uids(board)
    clips = {clip.uid: clip for clip in project.clips.all() if clip.uid in clip_uids.values()}
    if not clips:
        raise ServiceError(
            f"“{project}” has no clip of {board}. Use the project that the split came from, or one whose "
            f"videos are named after the board's clips, such as {min(clip_uids.values())}.mp4."
        )
    project_clip_uids = {sample_id: uid for sample_id, uid in clip_uids.items() if uid in clips}
    summaries = {submission.pk: _read_summaries(submission, project_clip_uids) for submission in submissions}
    with transaction.atomic():
        project.lock_row()
        active_pairs = project.comparisons.filter(cancelled_at=None).values_list("first", "second")
        existing_pairs = set(map(frozenset, active_pairs))
        comparisons, clip_pairs = [], []
        for first, second in combinations(submissions, 2):
            if frozenset((first.pk, second.pk)) in existing_pairs:
                continue
            texts_by_clip = pair_summaries(summaries[first.pk], summaries[second.pk])
            comparison = project.comparisons.create(
                first=first, second=second, identical_clip_count=len(clips) - len(texts_by_clip)
            )
            comparisons.append(comparison)
            clip_pairs += [
                (
                    clips[uid],
                    SummaryPair(comparison=comparison, first_summary=texts[0], second_summary=texts[1]),
                )
                for uid, texts in texts_by_clip.items()
            ]
            log.record_event(actor, "started a blind comparison", project, f"{first} and {second}")
        if not comparisons:
            raise ConflictError(f"“{project}” already compares these entries.")
        if not clip_pairs:
            raise ServiceError(f"The entries have identical summaries of every clip in “{project}”.")
        _create_tasks(project, clip_pairs, rater_count)
    return comparisons


@transaction.atomic
def cancel_comparison(comparison: Comparison, *, actor: User | None) -> None:
    """Cancel the tasks of `comparison`. The votes so far remain in its result."""
    comparison.project.lock_row()
    if Comparison.objects.filter(pk=comparison.pk, cancelled_at=None).update(cancelled_at=timezone.now()):
        pipeline.cancel_tasks(Task.objects.filter(summary_pair__comparison=comparison))
        log.record_event(actor, "cancelled a blind comparison", comparison.project, str(comparison))


def _validate_request(submissions: Sequence[Submission], rater_count: int) -> None:
    if not 1 <= rater_count <= MAX_RATER_COUNT:
        raise ServiceError(f"The number of raters is {rater_count}; expected 1 to {MAX_RATER_COUNT}.")
    if not 2 <= len(set(submissions)) == len(submissions) <= MAX_ENTRY_COUNT:
        raise ServiceError(f"A comparison needs 2 to {MAX_ENTRY_COUNT} entries, each given once.")
    for submission in submissions:
        if not list_comparable_submissions().filter(pk=submission.pk).exists():
            raise ServiceError(f"“{submission.method}” is not a scored entry of a summarization board.")
        if submission.board_id != submissions[0].board_id:
            raise ServiceError(
                f"The entries are on {submissions[0].board} and {submission.board}; expected one board."
            )


def _map_samples_to_clip_uids(board: Board) -> dict[str, str]:
    sample_ids = [sample.id for sample in load_task(board.edition).inputs.samples]
    if not board.hidden:
        return {sample_id: sample_id for sample_id in sample_ids}
    clip_uids = {row.id: row.clip_uid for row in load_key_rows(Board.objects.filter(pk=board.pk))}
    return {sample_id: clip_uids[sample_id] for sample_id in sample_ids}


def _read_summaries(submission: Submission, clip_uids: dict[str, str]) -> dict[str, str]:
    """Return the summaries in the file of `submission` by clip uid, for the sample ids in `clip_uids`."""
    try:
        samples, summaries = read_with_compatible_task(
            submission.file.name,
            submission.board_id,
            load_task(submission.board.edition),
            lambda file, task: (task.inputs.samples, read_submission(file, task.inputs)[0]),
        )
    except InvalidSubmissionError as error:
        raise ServiceError(f"“{submission.method}” no longer fits its board: {error.issues[0]}") from None
    return {
        clip_uids[sample.id]: summary
        for sample, summary in zip(samples, summaries, strict=True)
        if sample.id in clip_uids
    }


def _create_tasks(project: Project, clip_pairs: list[tuple[Clip, SummaryPair]], rater_count: int) -> None:
    """A clip's tasks are consecutive, so that a rater watches it once. Their order hides the comparison."""
    random.SystemRandom().shuffle(clip_pairs)
    clip_pairs.sort(key=lambda item: item[0].pk)
    tasks = Task.objects.bulk_create(
        Task(project=project, kind=CompareKind.name, clip=clip, required_count=rater_count)
        for clip, _ in clip_pairs
    )
    for task, (_, pair) in zip(tasks, clip_pairs, strict=True):
        pair.task = task
    SummaryPair.objects.bulk_create(pair for _, pair in clip_pairs)
    preparation.request_previews(project, list(dict.fromkeys(clip for clip, _ in clip_pairs)))
