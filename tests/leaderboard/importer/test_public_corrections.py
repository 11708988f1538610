"""Importing other public data after its boards have entries."""

import json
import pickle
import shutil

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError

from evaluation.datasets.ego4d_easg.source import DOWNSTREAM_PATH, PICKLE_PATHS
from leaderboard.boards.downloads import load_example_file
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.importer import baseline_submissions, editions
from leaderboard.importer.public_splits import import_initial_source, import_source
from leaderboard.submissions.analysis import get_visible_details
from leaderboard.submissions.models import Status
from leaderboard.submissions.sample_inspection import illustrate_submission_sample
from leaderboard.submissions.uploads import create_submission
from leaderboard.workers.inline_scoring import process_queued_submissions


@pytest.fixture
def user(site, create_user, monkeypatch):
    monkeypatch.setattr(baseline_submissions, "build_baseline_submissions", lambda *_: [])  # They are slow.
    return create_user("Ada")


@pytest.fixture
def source_directory(sample_source, tmp_path):
    return shutil.copytree(sample_source, tmp_path / "source")


def get_first_clip_id(track):
    return load_task(get_board(track, "sample").edition).labels["live"].clip_ids[0]


def edit_downstream_clips(directory, edit):
    clips = json.loads((directory / DOWNSTREAM_PATH).read_text())
    edit(clips)
    (directory / DOWNSTREAM_PATH).write_text(json.dumps(clips))


def remove_clip(directory, clip_id):
    edit_downstream_clips(directory, lambda clips: clips.pop(clip_id))
    path = directory / PICKLE_PATHS["val"]
    entries = pickle.loads(path.read_bytes())
    path.write_bytes(pickle.dumps({key: entry for key, entry in entries.items() if clip_id not in key}, 4))


def upload_example(user, track):
    board = get_board(track, "sample")
    file = load_example_file(board)
    submission = create_submission(
        user, board, ContentFile(file.content, file.name), {"method": "Example", "public": True}
    )
    process_queued_submissions()
    submission.refresh_from_db()
    return submission


def test_entries_are_rescored_on_the_remaining_samples(user, source_directory):
    tracks = ["anticipation-t5", "sg-cls", "summarization"]
    submissions = [upload_example(user, track) for track in tracks]
    previous_counts = [submission.board.edition.sample_count for submission in submissions]
    for clip_id in {get_first_clip_id(track) for track in tracks}:
        remove_clip(source_directory, clip_id)
    assert import_source(source_directory)

    for track, submission, previous_count in zip(tracks, submissions, previous_counts, strict=True):
        new_submission = upload_example(user, track)
        submission.refresh_from_db()
        edition = submission.board.edition
        assert (submission.status, submission.leaderboard_rows.count()) == (Status.SCORED, 1)
        assert edition.sample_count < previous_count
        score, expected_score = (each.scores.get(edition=edition) for each in (submission, new_submission))
        assert (score.metrics, score.intervals) == (expected_score.metrics, expected_score.intervals)
        assert get_visible_details(user, submission) == get_visible_details(user, new_submission)
        sample_id = load_task(edition).inputs.samples[-1].id
        assert illustrate_submission_sample(user, submission, sample_id) == illustrate_submission_sample(
            user, new_submission, sample_id
        )


def test_queued_entry_keeps_its_predictions_aligned_through_two_imports(
    user, board, source_directory, upload_submission
):
    submission = upload_submission(user, board, 1, score=False)
    for _ in range(2):
        remove_clip(source_directory, get_first_clip_id(board.track))
        assert import_source(source_directory)
    process_queued_submissions()
    assert submission.scores.get().value == 100


def test_import_that_adds_samples_is_refused_with_the_count(
    user, board, source_directory, sample_source, upload_submission, run_management_command
):
    remove_clip(source_directory, get_first_clip_id(board.track))
    import_source(source_directory)
    board.refresh_from_db()
    submissions = [upload_submission(user, board, accuracy) for accuracy in (0.5, 0.9)]
    create_submission(user, board, ContentFile(b"{}", "invalid.json"), {"method": "Invalid"})
    with pytest.raises(CommandError, match=r"invalidate 2 entries \(2 of anticipation-t5/sample\)"):
        run_management_command("import_data", "--data", sample_source)
    assert get_board(board.track, "sample").current_id == board.current_id
    assert all(submission.leaderboard_rows.exists() for submission in submissions)

    run_management_command("import_data", "--data", sample_source, "--invalidate-entries")
    process_queued_submissions()
    assert set(board.submissions.filter(baseline_name="").values_list("status", flat=True)) == {"invalid"}


def test_renumbered_samples_are_refused_also_at_startup(
    user, board, source_directory, upload_submission, run_management_command
):
    upload_submission(user, board, 1)
    clip_id = get_first_clip_id(board.track)
    edit_downstream_clips(source_directory, lambda clips: clips[clip_id]["graphs"].pop(3))
    with pytest.raises(CommandError, match="invalidate 1 entry"):
        run_management_command("import_data", "--data", source_directory)
    assert not import_initial_source(source_directory)
    assert get_board(board.track, "sample").current_id == board.current_id


def test_entry_uploaded_during_the_import_is_checked(
    user, board, source_directory, upload_submission, run_management_command, monkeypatch
):
    clip_id, prepare_editions = get_first_clip_id(board.track), editions.prepare_editions
    edit_downstream_clips(source_directory, lambda clips: clips[clip_id]["graphs"].pop(3))

    def upload_and_prepare_editions(*arguments):
        upload_submission(user, board, 1, score=False)
        return prepare_editions(*arguments)

    monkeypatch.setattr(editions, "prepare_editions", upload_and_prepare_editions)
    with pytest.raises(CommandError, match="invalidate 1 entry"):
        run_management_command("import_data", "--data", source_directory)
    assert get_board(board.track, "sample").current_id == board.current_id


def test_real_data_replaces_a_sample_with_entries(user, board, unmarked_source_directory, upload_submission):
    submission = upload_submission(user, board, 0.9)
    assert import_source(unmarked_source_directory)
    submission.refresh_from_db()
    assert (submission.status, submission.board.archived) == (Status.SCORED, True)
