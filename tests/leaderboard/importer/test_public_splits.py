import shutil

import pytest
from django.apps import apps

from evaluation.errors import DataError
from leaderboard.boards.selectors import get_board, get_unarchived_boards
from leaderboard.core.exceptions import ConflictError
from leaderboard.importer import editions
from leaderboard.importer.public_splits import ensure_data_imported, import_initial_source, import_source


def dump_database():
    return {model: list(model.objects.order_by("pk").values()) for model in apps.get_models()}


def test_import_is_idempotent(site, sample_source):
    ensure_data_imported()  # The fixture has only the default dataset.
    initial_rows = dump_database()
    assert not import_source(sample_source)
    ensure_data_imported()
    assert dump_database() == initial_rows


def test_interrupted_import_rolls_back(
    site, unmarked_source_directory, monkeypatch, django_capture_on_commit_callbacks
):
    initial_rows, original_install_edition = dump_database(), editions.install_edition

    def install_or_interrupt(version, prepared_edition):
        if prepared_edition.task.inputs.track == "summarization":
            raise KeyboardInterrupt
        return original_install_edition(version, prepared_edition)

    monkeypatch.setattr(editions, "install_edition", install_or_interrupt)
    with django_capture_on_commit_callbacks(execute=True), pytest.raises(KeyboardInterrupt):
        import_source(unmarked_source_directory)
    assert dump_database() == initial_rows


def test_real_data_archives_sample_boards_and_blocks_sample_import(
    site, unmarked_source_directory, sample_source, client, create_user, upload_submission
):
    assert import_source(unmarked_source_directory)
    ensure_data_imported()
    assert [str(board) for board in get_unarchived_boards()] == [
        *("edge-cls/val", "sg-cls/val", "easg-cls/val", "easg-det/val"),
        *(
            "anticipation-t5/val",
            "anticipation-t5/trainval",
            "anticipation-t20/val",
            "anticipation-t20/trainval",
        ),
        *("summarization/val", "summarization/trainval"),
    ]
    assert client.get("/api/v1/boards/edge-cls/val/inputs/").status_code == 401
    assert client.get("/api/v1/boards/edge-cls/sample/leaderboard/").json()["count"] == 2
    with pytest.raises(ConflictError, match="archived"):
        upload_submission(create_user("Ada"), get_board("anticipation-t5", "sample"), 1)
    with pytest.raises(DataError, match="made-up"):
        import_source(sample_source)
    # trainval includes the train split, so trained baselines must not run on it.
    trained_submissions = get_board("anticipation-t5", "trainval").submissions.exclude(training_data="none")
    assert not trained_submissions.exists()


def test_startup_never_replaces_real_data(site, unmarked_source_directory, tmp_path):
    new_directory = shutil.copytree(unmarked_source_directory, tmp_path / "new")
    with next(new_directory.rglob("*.json")).open("a") as file:
        file.write("\n")
    assert import_initial_source(unmarked_source_directory)
    assert not import_initial_source(new_directory)
    assert import_source(new_directory)

    expected_rows = dump_database()
    assert not import_initial_source(unmarked_source_directory)
    assert import_initial_source(new_directory)
    ensure_data_imported()
    assert dump_database() == expected_rows


def test_directory_without_source_files_is_rejected(db, tmp_path):
    with pytest.raises(DataError, match="lacks"):
        import_source(tmp_path)
