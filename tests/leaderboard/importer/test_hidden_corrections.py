"""Importing a hidden split again, after its board has entries."""

import json

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError
from django.utils import timezone
from msgspec import structs

from evaluation.errors import DataError
from evaluation.hidden.corrections import apply_corrected_labels
from leaderboard.boards.downloads import load_example_file
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.core.exceptions import ConflictError
from leaderboard.importer import hidden_splits
from leaderboard.submissions import moderation
from leaderboard.submissions.models import LeaderboardRow, Status
from leaderboard.submissions.uploads import create_submission
from leaderboard.workers.inline_scoring import process_queued_submissions


@pytest.fixture
def reduced_master_path(master_path, tmp_path):
    """The master file without its first clip."""
    clips = json.loads(master_path.read_text())
    del clips[min(clips)]
    (path := tmp_path / "reduced.json").write_text(json.dumps(clips))
    return path


@pytest.fixture
def import_master_file(site, run_management_command):
    def run_import(path, *options, track="anticipation-t5"):
        output = run_management_command(
            "import_hidden",
            path,
            "--split=test",
            f"--track={track}",
            "--opens-at=2020-01-01T00:00Z",
            *options,
        )
        process_queued_submissions()
        return output

    return run_import


def count_labels(task):
    return sum(len(labels.targets) for labels in task.labels.values())


@pytest.mark.parametrize("track", ["anticipation-t5", "sg-cls"])
def test_entries_are_rescored_without_a_removed_clip(
    import_master_file, master_path, reduced_master_path, create_user, track
):
    import_master_file(master_path, track=track)
    board = get_board(track, "test")
    published_task, published_key = load_task(board.edition), hidden_splits.export_key_csv(board)
    file = ContentFile(load_example_file(board).content, "example")
    submission = create_submission(create_user("Ada"), board, file, {"method": "Example", "public": True})
    process_queued_submissions()
    configure_board(None, board, {"closes_at": timezone.now()})
    moderation.reveal_final_scores(None, board)

    output = import_master_file(reduced_master_path, track=track)
    board = get_board(track, "test")
    removed_count = count_labels(published_task) - count_labels(load_task(board.edition))
    assert removed_count > 0
    assert f"not scored: {removed_count} published samples" in output
    assert load_task(board.edition).inputs == published_task.inputs
    assert hidden_splits.export_key_csv(board) == published_key
    submission.refresh_from_db()
    assert submission.status == Status.SCORED
    assert LeaderboardRow.objects.get(submission=submission, part="final").score.edition == board.edition

    assert "Nothing changed" in import_master_file(reduced_master_path, track=track)
    import_master_file(master_path, track=track)
    assert load_task(get_board(track, "test").edition) == published_task


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_added_samples_are_rejected_with_the_entry_count(
    import_master_file, master_path, reduced_master_path, create_user, upload_submission, options
):
    import_master_file(reduced_master_path)
    board, user = get_board("anticipation-t5", "test"), create_user("Ada")
    upload_submission(user, board, 0.5)
    upload_submission(user, board, 0.6, score=False)
    with pytest.raises(CommandError, match=r"invalidate 2 entries .* adds \d+ samples"):
        import_master_file(master_path, *options)
    assert board.editions.count() == 1


def test_entry_that_arrives_during_the_import_aborts_it(
    import_master_file, master_path, reduced_master_path, create_user, upload_submission
):
    import_master_file(master_path)
    plan = hidden_splits.plan_hidden_import(reduced_master_path, "test", ["anticipation-t5"], 0)
    board = get_board("anticipation-t5", "test")
    upload_submission(create_user("Ada"), board, 0.5)
    with pytest.raises(ConflictError, match="invalidate 1 entry"):
        hidden_splits.import_hidden_split(plan)
    assert board.editions.count() == 1


def test_samples_with_changed_inputs_are_not_scored(import_master_file, master_path):
    import_master_file(master_path)
    task = load_task(get_board("anticipation-t5", "test").edition)

    def change_inputs(changed_count):
        samples = tuple(
            structs.replace(sample, observed=()) if index < changed_count else sample
            for index, sample in enumerate(task.inputs.samples)
        )
        return structs.replace(task, inputs=structs.replace(task.inputs, samples=samples))

    labels, corrected_labels = (
        task.labels["final"],
        apply_corrected_labels(task, change_inputs(1)).labels["final"],
    )
    assert (corrected_labels.sample_indices, corrected_labels.targets) == (
        labels.sample_indices[1:],
        labels.targets[1:],
    )
    with pytest.raises(DataError, match="Only 0 clips of the final part"):
        apply_corrected_labels(task, change_inputs(len(task.inputs.samples)))
