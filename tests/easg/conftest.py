"""Fixtures that run the command in-process or in a subprocess, and a live server for it."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from django.db import connection

from easg import connection as client_connection
from easg.cli import cli
from leaderboard.accounts.tokens import create_token
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.leaderboard.conftest import create_user, master_path, organiser, site  # noqa: F401

REPOSITORY_ROOT = Path(__file__).parents[2]


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """An empty working directory, with no saved token and no retry delays."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EASG_CONFIG", str(tmp_path / "config"))
    monkeypatch.setattr(client_connection, "RETRY_DELAYS_SECONDS", (0, 0, 0))
    return tmp_path


@pytest.fixture
def run_cli(working_directory):
    """`run_cli("score", file, exit_code=1)` asserts `exit_code` and returns `stdout`, `stderr`, `json()`."""

    def invoke_cli(*arguments, exit_code=0, input=None):
        # With color=True, click preserves escape sequences, as on a terminal.
        result = CliRunner().invoke(cli, list(map(str, arguments)), input, color=True, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return SimpleNamespace(
            stdout=result.stdout, stderr=result.stderr, json=lambda: json.loads(result.stdout)
        )

    return invoke_cli


@pytest.fixture
def run_python(working_directory):
    """`run_python("-m", "easg")` runs a subprocess whose `sys.path` starts with the working directory."""

    def run_interpreter(*arguments, **options):
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, (working_directory, REPOSITORY_ROOT)))
        }
        environment.pop("DJANGO_SETTINGS_MODULE", None)
        process = subprocess.run(
            [sys.executable, *arguments],
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert process.returncode == 0, process.stderr
        return process

    return run_interpreter


@pytest.fixture
def write_predictions(working_directory, get_task):
    """`write_predictions(0.5)` writes an anticipation-t5 file with that accuracy and returns its path."""

    def write_file(accuracy=0.5):
        task = get_task("anticipation-t5")
        pairs = list(zip(task.inputs.samples, task.labels["live"].targets, strict=True))
        predictions = {
            sample.id: [[target.verb, target.noun] if index < accuracy * len(pairs) else ["wrong", "label"]]
            for index, (sample, target) in enumerate(pairs)
        }
        path = working_directory / f"predictions-{accuracy}.json"
        path.write_text(json.dumps({"track": "anticipation-t5", "predictions": predictions}))
        return path

    return write_file


@pytest.fixture
def server(live_server, site, create_user, working_directory, monkeypatch):  # noqa: F811
    """A live server without a worker. EASG_URL is its URL, and EASG_TOKEN belongs to the team Ada."""
    user = create_user("Ada")
    token = create_token(user, "test")[1]
    monkeypatch.setenv("EASG_URL", live_server.url)
    monkeypatch.setenv("EASG_TOKEN", token)
    return SimpleNamespace(url=live_server.url, token=token, user=user)


@pytest.fixture
def server_with_worker(server):
    """`server`, with a thread that scores queued submissions."""
    stop_event = threading.Event()

    def poll_queue():
        while not stop_event.wait(0.02):
            process_queued_submissions()
        connection.close()

    worker = threading.Thread(target=poll_queue)
    worker.start()
    yield server
    stop_event.set()
    worker.join()
