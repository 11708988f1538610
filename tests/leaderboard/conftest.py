"""Fixtures: a site with the synthetic sample imported, users, and predictions of a given accuracy."""

import io
import itertools
import json
from datetime import UTC, datetime
from functools import cache

import pytest
from django.core import serializers
from django.core.cache import caches
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.test import Client

from evaluation.datasets.base import SYNTHETIC_MARKER_FILENAME
from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_dataset, write_synthetic_master_file
from leaderboard.accounts.models import Team
from leaderboard.accounts.teams import add_member, create_verified_team, get_user_team
from leaderboard.accounts.tokens import create_token
from leaderboard.accounts.users import get_or_create_verified_user
from leaderboard.boards.models import Board, DatasetVersion, Download, Edition, generate_revision
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.importer import hidden_splits
from leaderboard.importer.public_splits import import_source
from leaderboard.submissions.models import (
    LeaderboardRow,
    MetricValue,
    Publication,
    Score,
    ScoreStatistics,
    Submission,
)
from leaderboard.submissions.uploads import create_submission
from leaderboard.workers.inline_scoring import process_queued_submissions

IMPORTED_MODELS = (
    Team,
    DatasetVersion,
    Board,
    Edition,
    Download,
    Submission,
    Publication,
    Score,
    ScoreStatistics,
    LeaderboardRow,
)
_serialized_rows = []


def disable_default_review_threshold(request, monkeypatch):
    """Most tests rank near-perfect predictions. A test opts out by requesting `default_review_threshold`."""
    if "default_review_threshold" not in request.fixturenames:
        monkeypatch.setattr(Board, "default_review_threshold", None)


@pytest.fixture(autouse=True)
def _configure_review_threshold(request, monkeypatch):
    disable_default_review_threshold(request, monkeypatch)


@pytest.fixture
def default_review_threshold():
    """Boards have their tracks' review thresholds, as in production."""


@pytest.fixture
def site(db, sample_source, request, monkeypatch):
    """The sample's boards with scored baselines. The import runs once; later tests reinsert its rows."""
    disable_default_review_threshold(request, monkeypatch)  # Other directories import only this fixture.
    caches["local"].clear()
    models = (*IMPORTED_MODELS, MetricValue)
    if not _serialized_rows:
        import_source(sample_source)
        process_queued_submissions()
        _serialized_rows.extend(serializers.serialize("python", model.objects.all()) for model in models)
        return
    with transaction.atomic(), connection.cursor() as cursor:
        for model, rows in zip(models, _serialized_rows, strict=True):
            model.objects.bulk_create(row.object for row in serializers.deserialize("python", rows))
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        Board.objects.update(revision=generate_revision())


@pytest.fixture
def board(site):
    """anticipation-t5/sample, the fastest board to score."""
    return get_board("anticipation-t5", "sample")


@pytest.fixture
def create_user(db):
    """`create_user(team)` returns the owner of a new licensed team. With `teammate`, it joins their team."""
    user_numbers = itertools.count(1)

    def create_team_user(team=None, *, teammate=None):
        email = f"user{next(user_numbers)}@example.org"
        if team:
            create_verified_team(team, email)
        user = get_or_create_verified_user(email)
        if teammate:
            add_member(user, get_user_team(teammate))
        return user

    return create_team_user


@pytest.fixture
def organiser(db):
    user = get_or_create_verified_user("organiser@example.org")
    user.is_staff = True
    user.save()
    return user


@pytest.fixture
def get_api_client(db):
    """`get_api_client(user)` returns a test client that sends an API token of `user`."""
    return cache(lambda user: Client(headers={"Authorization": f"Bearer {create_token(user, 'test')[1]}"}))


@pytest.fixture
def build_predictions_file():
    """`build_predictions_file(board, accuracy)` returns an anticipation file with accuracy `accuracy`.

    `final` overrides the accuracy on the final part.
    """

    def build_file(board, accuracy, final=None):
        task = load_task(board.edition)
        predictions = {}
        for part, labels in task.labels.items():
            correct_count = round(
                len(labels.sample_indices) * (final if part == "final" and final is not None else accuracy)
            )
            for position, (sample_index, target) in enumerate(
                zip(labels.sample_indices, labels.targets, strict=True)
            ):
                prediction = [target.verb, target.noun] if position < correct_count else ["wrong", "guess"]
                predictions[task.inputs.samples[sample_index].id] = [prediction]
        return ContentFile(json.dumps({"predictions": predictions}).encode(), "predictions.json")

    return build_file


@pytest.fixture
def upload_submission(build_predictions_file):
    """`upload_submission(user, board, accuracy)` returns a public, scored submission with `accuracy`.

    `score=False` leaves it queued. Other keywords are its metadata.
    """

    def upload_file(user, board, accuracy, *, final=None, score=True, **metadata):
        metadata = {"method": f"Method {accuracy}", "public": True} | metadata
        submission = create_submission(user, board, build_predictions_file(board, accuracy, final), metadata)
        if score:
            process_queued_submissions()
            submission.refresh_from_db()
            board.refresh_from_db()
        return submission

    return upload_file


@pytest.fixture
def run_management_command(db):
    """`run_management_command(*arguments)` returns the command's standard output."""

    def run_command(*arguments):
        call_command(*map(str, arguments), stdout=(output := io.StringIO()))
        return output.getvalue()

    return run_command


@pytest.fixture(scope="session")
def master_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("master") / "master.json"
    write_synthetic_master_file(path, 1, 44)
    return path


@pytest.fixture
def hidden_board(site, master_path):
    """anticipation-t5/test, open, with a live and a final part."""
    plan = hidden_splits.plan_hidden_import(master_path, "test", ["anticipation-t5"], 0.5)
    hidden_splits.import_hidden_split(plan, datetime(2020, 1, 1, tzinfo=UTC))
    process_queued_submissions()
    return get_board("anticipation-t5", "test")


@pytest.fixture(scope="session")
def unmarked_source_directory(tmp_path_factory):
    """Synthetic source files without the marker file, which the site imports as real data."""
    directory = tmp_path_factory.mktemp("unmarked")
    write_synthetic_dataset(directory, 1)
    (directory / SYNTHETIC_MARKER_FILENAME).unlink()
    return directory
