import json
import os
import shutil

import pytest
from filelock import FileLock

from tests.live.scored_files import build_scored_file
from tests.live.sites import FASTEST_TRACK, Site

SETUP_SCRIPT = """
from leaderboard.accounts.organisers import make_organiser
from leaderboard.accounts.teams import create_verified_team
from leaderboard.boards.models import Board
from leaderboard.submissions.models import Submission
from leaderboard.workers.inline_scoring import process_queued_submissions

# So that no worker starts Java unless a test opens this board.
Board.objects.filter(track="summarization").update(archived=True)
Submission.objects.filter(board__archived=True).delete()
process_queued_submissions()
make_organiser("organiser@example.org")
print(json.dumps([create_verified_team(f"Team {n}", f"team{n}@example.org")[1] for n in range(10)]))
"""


@pytest.fixture(scope="session")
def template_directory(tmp_path_factory):
    """A stopped site with the sample and ten teams, built once for all of pytest's processes."""
    base_directory = tmp_path_factory.getbasetemp()
    directory = (
        base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    ) / "template"
    with FileLock(directory.with_suffix(".lock")), Site(directory) as site:
        if not (directory / "tokens.json").exists():
            site.run_management_command("prepare")
            (directory / "tokens.json").write_text(json.dumps(site.run_python(SETUP_SCRIPT)))
            site.run_management_command("backup", "backup.zip")
    return directory


@pytest.fixture(scope="session")
def team_tokens(template_directory):
    return json.loads((template_directory / "tokens.json").read_text())


@pytest.fixture
def empty_site(tmp_path):
    with Site(tmp_path / "empty") as site:
        yield site


@pytest.fixture
def site(tmp_path, template_directory):
    with Site(tmp_path / "site") as site:
        shutil.copytree(template_directory / "home", site.home_directory)
        yield site


@pytest.fixture(scope="session")
def valid_file(get_task):
    return build_scored_file(get_task(FASTEST_TRACK), 0)
