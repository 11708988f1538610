"""`easg baseline run-all` without a server."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from baselines.registry import METHODS
from baselines.sweep import list_jobs
from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_dataset
from evaluation.tracks import TRACKS
from tests.baselines.command import invoke_cli


@pytest.fixture
def run_all(tmp_path, monkeypatch, sample_source):
    """A function that runs the command on `anticipation-t5` and returns its JSON rows by method name."""
    monkeypatch.chdir(tmp_path)

    def run_all(*arguments, methods=("recent", "counts"), data=sample_source, expected_exit_code=0):
        result = invoke_cli(
            *("baseline", "run-all", "--track", "anticipation-t5", "--data", data, "--json", *arguments),
            *(f"--method={name}" for name in methods),
            expected_exit_code=expected_exit_code,
        )
        return {row["method"]: row for row in json.loads(result.stdout)}

    return run_all


def list_statuses(rows):
    return [row["status"] for row in rows.values()]


def test_jobs_cover_every_method_and_exclude_training_data():
    boards = [(name, split) for name, track in TRACKS.items() for split in track.splits]
    jobs = {(job.method.name, job.track, job.split) for job in list_jobs([*METHODS.values()], boards, {})}
    assert {job[:2] for job in jobs} == {(name, track) for name in METHODS for track in METHODS[name].tracks}
    assert ("recent", "anticipation-t5", "trainval") in jobs
    assert ("counts", "anticipation-t5", "trainval") not in jobs


def test_results_equal_single_runs_and_are_reused(run_all, sample_source, monkeypatch):
    rows = run_all()
    assert list_statuses(rows) == ["finished", "finished"]
    arguments = ("counts", "--track", "anticipation-t5", "--split", "sample", "--data", sample_source)
    single_run = json.loads(invoke_cli("baseline", "run", *arguments, "--json").stdout)
    assert rows["counts"]["metrics"] == single_run["metrics"]
    assert Path(rows["counts"]["location"]).read_bytes() == Path(single_run["file"]).read_bytes()
    monkeypatch.setattr("baselines.anticipation.counts.fit", None)
    assert run_all() == {name: row | {"status": "reused"} for name, row in rows.items()}


def test_changed_option_data_or_file_is_run_again(run_all, tmp_path):
    path = Path(run_all()["counts"]["location"])
    path.write_bytes(path.read_bytes()[:100])
    assert list_statuses(run_all()) == ["reused", "finished"]
    path.with_suffix(".run.json").write_text("{")
    assert list_statuses(run_all()) == ["reused", "finished"]
    assert list_statuses(run_all("--set", "recent.seed=1")) == ["finished", "reused"]
    assert list_statuses(run_all("--rerun")) == ["finished", "finished"]
    write_synthetic_dataset(tmp_path / "other", seed=5)
    assert list_statuses(run_all(data=tmp_path / "other")) == ["finished", "finished"]


def test_changed_features_are_run_again(torch, features, sample_source, tmp_path):
    shutil.copytree(features, tmp_path / "features")
    arguments = ["baseline", "run-all", "--method", "linear", "--track", "edge-cls", "--data", sample_source]
    arguments += ["--features", tmp_path / "features", "--set", "epochs=1", "--out", tmp_path, "--json"]
    statuses = [json.loads(invoke_cli(*arguments).stdout)[0]["status"] for _ in range(2)]
    next((tmp_path / "features").glob("*.npz")).touch()
    statuses.append(json.loads(invoke_cli(*arguments).stdout)[0]["status"])
    assert statuses == ["finished", "reused", "finished"]


def test_failure_does_not_stop_later_runs_and_is_retried(run_all, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("baselines.anticipation.recent.fit", lambda *_: 1 / 0)
        rows = run_all(expected_exit_code=7)
    assert list_statuses(rows) == ["failed", "finished"]
    assert rows["recent"]["message"] == "ZeroDivisionError: division by zero"
    assert list_statuses(run_all()) == ["finished", "reused"]


def test_missing_option_or_extra_skips_the_method(run_all, monkeypatch):
    monkeypatch.setitem(METHODS, "counts", replace(METHODS["counts"], required_modules=("absent_module",)))
    rows = run_all(methods=("counts", "llm-anticipation"))
    assert list_statuses(rows) == ["skipped", "skipped"]
    assert "pip install" in rows["counts"]["message"]
    assert rows["llm-anticipation"]["message"] == "Requires --model."


def test_table_has_one_row_per_run(sample_source, tmp_path):
    arguments = ("--method", "recent", "--data", sample_source, "--out", tmp_path)
    header, *rows = map(str.split, invoke_cli("baseline", "run-all", *arguments).stdout.splitlines())
    assert header[:3] == ["Board", "Method", "Status"]
    assert [row[:4] for row in rows] == [
        [f"anticipation-t{length}/sample", "recent", "finished", "action_top5"] for length in (5, 20)
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--method", "absent"), "Choose from: random"),
        (("--split", "val"), "Choose from: sample"),
        (("--method", "recent", "--track", "sg-cls"), "No selected method fits"),
        (("--set", "prior.epochs=1"), "No selected method has the option 'prior.epochs'"),
        (("--set", "epochs"), "'epochs' has no value"),
        (("--set", "epochs=many"), "not a valid integer"),
        (("--set", "epochs=0"), "at least 1"),
        (("--seed", -1), "at least 0"),
        (("--url", "unused"), "--url requires"),
    ],
)
def test_invalid_arguments_are_rejected_before_running(arguments, message, sample_source, tmp_path):
    arguments += ("--data", sample_source, "--out", tmp_path / "runs")
    assert message in invoke_cli("baseline", "run-all", *arguments, expected_exit_code=2).stderr
    assert not list(tmp_path.iterdir())
