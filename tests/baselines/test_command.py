"""`easg baseline` without a server."""

import json
from pathlib import Path

import pytest

from baselines.generation.features import FEATURE_FILE_NAMES
from baselines.registry import METHODS
from tests.baselines.command import invoke_cli

BOARD_ARGUMENTS = ("--track", "sg-cls", "--split", "sample")


@pytest.fixture(autouse=True)
def _isolate_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("baselines.generation.features.FEATURES_BASE_URL", "unusable:")


def test_list_and_help_cover_all_methods():
    assert [method["name"] for method in json.loads(invoke_cli("baseline", "list", "--json").stdout)] == [
        *METHODS
    ]
    method = json.loads(invoke_cli("baseline", "list", "--json").stdout)[2]
    assert list(method) == ["name", "title", "description", "tracks", "trained", "needs"]
    assert (method["name"], method["trained"], method["needs"]) == ("linear", True, ["torch"])
    table = invoke_cli("baseline", "list").stdout
    for name, method in METHODS.items():
        assert method.title in table
        text = invoke_cli("baseline", "run", name, "--help").stdout
        assert all(option.flag in text for option in method.all_options)


def test_run_matches_easg_score_and_does_not_overwrite_files(sample_source):
    arguments = ("baseline", "run", "prior", *BOARD_ARGUMENTS, "--data", sample_source, "--json")
    first, second = (json.loads(invoke_cli(*arguments).stdout) for _ in range(2))
    assert (first["file"], second["file"]) == ("prior-sg-cls-sample.npz", "prior-sg-cls-sample-2.npz")
    score_output = json.loads(
        invoke_cli("score", first["file"], *BOARD_ARGUMENTS, "--data", sample_source, "--json").stdout
    )
    assert (first["metrics"], first["intervals"]) == (score_output["metrics"], score_output["intervals"])
    assert "holds .npz content" in invoke_cli(*arguments, "--out", "output.json").stderr
    assert Path("output.json").read_bytes() == Path(first["file"]).read_bytes()


def test_held_out_folds_are_scored_without_output_files(sample_source, tmp_path):
    arguments = ("baseline", "run", "prior", "--track", "sg-cls", "--split", "held-out", "--json")
    first_fold, second_fold = (
        json.loads(invoke_cli(*arguments, "--data", sample_source, "--fold", fold).stdout) for fold in (0, 1)
    )
    assert first_fold["metrics"] != second_fold["metrics"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nothing", *BOARD_ARGUMENTS), "The methods are random, prior"),
        (("prior", "--track", "summarization", "--split", "val"), "does not run on summarization"),
        (("prior", "--track", "sg-cls", "--split", "trainval"), "Use --split val"),
        (("prior", "--track", "sg-cls", "--split", "held-out", "--submit"), "has no board"),
        (("prior", *BOARD_ARGUMENTS, "--fold", 1), "--fold requires"),
        (("prior", *BOARD_ARGUMENTS, "--url", "unused"), "--url requires"),
        (("prior", *BOARD_ARGUMENTS, "--out", "missing/file.npz"), "does not exist"),
        (("prior", *BOARD_ARGUMENTS, "--out", "."), "is a directory"),
        (("linear", *BOARD_ARGUMENTS), "--features is required"),
        (("graph-transformer", *BOARD_ARGUMENTS, "--tde", 2), "at most 1"),
    ],
)
def test_invalid_arguments_are_rejected_before_running(arguments, message, tmp_path):
    assert message in invoke_cli("baseline", "run", *arguments, expected_exit_code=2).stderr
    assert not list(tmp_path.iterdir())


def test_feature_files_are_downloaded_once_and_used(
    source_features_directory, sample_source, start_http_server, monkeypatch
):
    server = start_http_server(
        lambda request: (200, {}, (source_features_directory / request.path[1:]).read_bytes())
    )
    monkeypatch.setattr("baselines.generation.features.FEATURES_BASE_URL", server.url)
    for _ in range(2):
        feature_directory = json.loads(invoke_cli("download", "--features", "--json").stdout)["features"]
    assert [request.path[1:] for request in server.requests] == list(FEATURE_FILE_NAMES)
    arguments = (
        "baseline",
        "run",
        "linear",
        *BOARD_ARGUMENTS,
        "--data",
        sample_source,
        "--features",
        feature_directory,
    )
    assert (
        json.loads(invoke_cli(*arguments, "--epochs", 3, "--json").stdout)["metrics"]["with_constraint_gr20"]
        > 50
    )
