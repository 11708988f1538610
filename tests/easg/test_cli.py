"""Subcommand discovery, start-up imports, error handling and table output."""

import io
import json
import sys

import pytest

from easg import output
from easg.cli import COMMANDS_DIRECTORY
from evaluation.errors import MissingExtraError

LIST_IMPORTS_SCRIPT = """
import atexit, sys
from easg.cli import main
atexit.register(lambda: print(*sys.modules))
main()
"""


@pytest.mark.parametrize(
    "name", [path.stem for path in COMMANDS_DIRECTORY.glob("[a-z]*.py") if path.stem != "manage"]
)
def test_every_command_is_listed_and_has_help(run_cli, name):
    assert f"\n  {name} " in run_cli("--help").stdout
    assert "Usage:" in run_cli(name, "--help").stdout


def test_help_does_not_import_slow_modules(run_python):
    module_names = set(run_python("-c", LIST_IMPORTS_SCRIPT, "--help").stdout.splitlines()[-1].split())
    assert "click" in module_names
    assert not module_names & {"numpy", "msgspec", "httpx", "django", "torch", "tenacity", "wcwidth"}


def test_score_does_not_import_server_or_model_dependencies(run_python, write_predictions):
    module_names = set(
        run_python("-c", LIST_IMPORTS_SCRIPT, "score", write_predictions()).stdout.splitlines()[-1].split()
    )
    assert "numpy" in module_names
    assert not module_names & {"django", "torch", "pandas", "httpx", "leaderboard", "scipy"}


def test_score_reads_from_pipe(run_python, write_predictions):
    stdout = run_python(
        "-m", "easg", "score", "/dev/stdin", "--json", input=write_predictions(1).read_text()
    ).stdout
    assert json.loads(stdout)["metrics"]["action_top1"] == 100


@pytest.mark.parametrize(
    ("error", "exit_code", "message"),
    [
        (KeyError("x"), 70, "EASG_DEBUG=1"),
        (KeyboardInterrupt(), 130, ""),
        (OSError("Disk full"), 3, "Disk full"),
        (MissingExtraError("Install it"), 8, "Error: Install it"),
    ],
)
def test_exception_maps_to_message_and_exit_code(
    run_cli, write_predictions, monkeypatch, error, exit_code, message
):
    def raise_error(*arguments):
        raise error

    monkeypatch.setattr("easg.local_scoring.infer_local_board", raise_error)
    stderr = run_cli("score", write_predictions(), exit_code=exit_code).stderr
    assert message in stderr
    assert "Traceback (most" not in stderr


@pytest.mark.parametrize("name", ["serve", "manage"])
def test_server_commands_require_server_extra(run_cli, monkeypatch, working_directory, name):
    monkeypatch.setitem(sys.modules, "celery", None)
    stderr = run_cli(name, exit_code=8).stderr
    assert f"`easg {name}` requires the `server` extra" in stderr
    assert "[server]" in stderr.splitlines()[-1]
    assert not list(working_directory.iterdir())


@pytest.mark.parametrize("name", ["submit", "leaderboard"])
def test_help_lists_metadata_choices(run_cli, name):
    help_text = run_cli(name, "--help").stdout
    assert "--representation [easg|verb-noun|narrations|video]" in help_text
    assert "--training-data [none|train|extra]" in help_text


def test_table_aligns_wide_characters_and_escapes_control_characters(monkeypatch):
    monkeypatch.setattr("sys.stdout", stdout := io.StringIO())
    output.print_table(("Team", "N"), [("张伟", 1), ("e\u0301", 22), ("[red]\n\u202e\x9b", 3)], "<>")
    assert stdout.getvalue().splitlines() == [
        "Team                N",
        "张伟                1",
        "e\u0301                  22",
        r"[red]\n\u202e\x9b   3",
    ]
