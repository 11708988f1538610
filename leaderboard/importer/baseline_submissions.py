"""Baselines that run on import, so that no board is empty. They are queued like other submissions."""

from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from baselines.provenance import build_provenance
from baselines.registry import get_import_time_methods
from baselines.runner import build_run_config, can_run_on_split, run_method
from evaluation.datasets.base import AnyDataset
from evaluation.submission_metadata import TrainingData
from evaluation.task import Inputs
from leaderboard.accounts.teams import get_or_create_reference_team
from leaderboard.boards.models import Board
from leaderboard.core.files import store_file
from leaderboard.core.worker_notification import notify_workers
from leaderboard.submissions.models import Priority, Publication, Submission
from leaderboard.submissions.publication import record_publication


def build_baseline_submissions(public_dataset: AnyDataset, inputs: Inputs[Any]) -> list[Submission]:
    """Run the import-time baselines on `inputs`, training on `public_dataset`. Return unsaved submissions."""
    submissions = []
    for method in get_import_time_methods(inputs.track):
        if not can_run_on_split(method, inputs.split):
            continue
        file = run_method(method, public_dataset, inputs)
        stored_file = store_file("submissions", ContentFile(file.content))
        submissions.append(
            Submission(
                baseline_name=method.name,
                file=stored_file.name,
                file_name=file.name,
                file_size=stored_file.size_bytes,
                file_sha256=stored_file.sha256,
                method=method.title,
                description=method.description,
                representation=method.representation,
                training_data=TrainingData.TRAIN if method.requires_training else TrainingData.NONE,
                public=True,
                reference=True,
                provenance=build_provenance(
                    build_run_config(method, inputs.track, inputs.split), inputs.split
                ),
                priority=Priority.FIRST_ENTRY,
            )
        )
    return submissions


def enqueue_baseline_submissions(board: Board, submissions: list[Submission]) -> None:
    """Save `submissions` on `board` for the reference team and notify the workers."""
    team = get_or_create_reference_team()
    for submission in submissions:
        submission.board, submission.team = board, team
        submission.save()
        record_publication(submission, submission.created_at)
    transaction.on_commit(notify_workers)


def withdraw_baseline_submissions(board: Board) -> None:
    """Withdraw the imported baselines of `board`, which were computed for its previous edition."""
    submissions = board.submissions.filter(withdrawn_at=None).exclude(baseline_name="")
    Publication.objects.filter(submission__in=submissions).delete()
    submissions.update(withdrawn_at=timezone.now(), public=False)
