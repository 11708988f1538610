"""The commands that the site prints, for an organiser without `easg` on PATH."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.live.sites import FASTEST_TRACK

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run_script(site):
    """A copy of `./run` in the site's directory, with no-op installers and this environment's `easg`."""
    for name in ("run", "pyproject.toml", "requirements.txt", ".python-version"):
        shutil.copy(ROOT / name, site.directory)
    bin_directory = site.directory / ".venv" / "bin"
    bin_directory.mkdir(parents=True)
    python_version = (ROOT / ".python-version").read_text().strip()
    (bin_directory.parent / "pyvenv.cfg").write_text(f"version = {python_version}.0\n")
    for name in ("pip", "python", "uv"):
        (bin_directory / name).symlink_to(shutil.which("true"))
    (bin_directory / "easg").symlink_to(Path(sys.executable).with_name("easg"))
    return ["./run"]


def test_site_started_with_run_prints_run_commands(site, run_script):
    server = site.start_server(base_command=run_script)
    assert "restart with: ./run serve --download" in server.output
    assert "./run manage make_organiser" in site.get_response("/setup/cut-short/").text
    for path in ("/", "/dataset/", f"/boards/{FASTEST_TRACK}/sample/upload/"):
        page = site.get_response(path).text
        assert f"./run login --url {site.url}" in page.replace("\\\n  ", "")
        assert "./run serve --download" in page
        assert re.findall(r"\beasg [a-z]+", page) == []


@pytest.mark.parametrize("arguments", [["create_team", "Early", "--email=a@example.org"], ["import_data"]])
def test_command_before_first_start_names_prepare(empty_site, arguments):
    result = empty_site.run_command("manage", *arguments)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert str(empty_site.home_directory) in result.stderr
    assert "easg manage prepare" in result.stderr


def test_url_as_host_is_rejected_outside_production(empty_site):
    result = empty_site.run_command("manage", "check", EASG_HOST="https://leaderboard.example.org")
    assert result.returncode == 1
    assert "EASG_HOST" in result.stderr
