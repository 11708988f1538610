"""`easg score`, `validate` and `compare`, without a server."""

import json
from dataclasses import replace

import numpy as np
import pytest

import easg
from evaluation.scoring import score_file
from evaluation.tracks import TRACKS


@pytest.fixture
def write_matrices(working_directory, get_task):
    """`write_matrices("relations")` writes an .npz with random scores in that array and returns its path."""
    inputs = get_task("easg-cls").inputs
    slot_count = sum(len(graph.slots) for graph in inputs.samples)

    def write_file(*names):
        row_counts = {"verbs": len(inputs.samples), "objects": slot_count, "relations": slot_count}
        rng = np.random.default_rng(0)
        scores = {
            name: rng.random((row_counts[name], len(getattr(inputs.vocabulary, name)))) for name in names
        }
        return easg.write("scores.npz", ids=[graph.id for graph in inputs.samples], **scores)

    return write_file


def test_score_output_matches_score_file(run_cli, write_predictions, get_task):
    with write_predictions().open("rb") as file:
        expected = score_file(file, get_task("anticipation-t5")).parts["live"]
    assert run_cli("score", write_predictions(), "--json").json() == {
        "track": "anticipation-t5",
        "split": "sample",
        "metrics": expected.metrics,
        "intervals": {key: list(bounds) for key, bounds in expected.intervals.items()},
        "warnings": [],
    }
    table = run_cli("score", write_predictions(1)).stdout
    assert "(made-up data)" in table
    assert "action_top5               100.00  [100.00, 100.00]  ranks the board" in table


def test_score_details_prints_error_analysis(run_cli, write_matrices, sample_dataset):
    arguments = "score", write_matrices("objects", "relations"), "--track", "sg-cls", "--details"
    details, table = run_cli(*arguments, "--json").json()["details"], run_cli(*arguments).stdout
    assert all(breakdown["title"] in table for breakdown in details["breakdowns"])
    assert details["worst"][0]["id"] in table.partition("Worst samples")[2]
    assert "Commonest confusions" in table
    first_clip_line = next(line for line in table.splitlines() if line.startswith("Clip 1 "))
    assert first_clip_line.endswith(sample_dataset.select_split("sample").clips[0].uid)


def test_warnings_go_to_standard_error(run_cli, write_predictions):
    content = json.loads(write_predictions().read_text())
    content["predictions"] = {sample_id: actions * 6 for sample_id, actions in content["predictions"].items()}
    write_predictions().write_text(json.dumps(content))
    for command in ("score", "validate"):
        result = run_cli(command, "predictions-0.5.json")
        assert "Warning:" in result.stderr
        assert "Warning:" not in result.stdout


@pytest.mark.parametrize("command", ["score", "validate"])
def test_invalid_file_exits_1_with_validation_errors(run_cli, write_predictions, command):
    content = json.loads((path := write_predictions()).read_text())
    missing_id, _ = content["predictions"].popitem()
    content["predictions"]["\x1b[2J\nforged"] = []
    path.write_text(json.dumps(content))
    result = run_cli(command, path, exit_code=1)
    assert result.stdout == ""
    assert f"{missing_id}: The prediction is missing" in result.stderr
    assert r"\x1b[2J\nforged: The board has no sample" in result.stderr


def test_validate_prints_json(run_cli, write_predictions, working_directory):
    expected = {"track": "anticipation-t5", "split": "sample", "warnings": [], "errors": [], "error_count": 0}
    assert run_cli("validate", write_predictions(), "--json").json() == expected | {"valid": True}
    (working_directory / "empty").touch()
    result = run_cli("validate", "empty", "--json", exit_code=1).json()
    assert (result["valid"], result["error_count"]) == (False, 1)
    assert "empty" in result["errors"][0]["message"]


def test_board_is_inferred_only_if_unambiguous(run_cli, write_matrices):
    result = run_cli("validate", write_matrices("relations"))
    assert result.stdout.startswith("Valid for edge-cls/sample")
    assert "the only board that the file is valid for" in result.stderr
    result = run_cli("validate", write_matrices("objects", "relations"), exit_code=2)
    assert "edge-cls/sample, sg-cls/sample. Select one with --track." in result.stderr


def test_wrong_track_error_names_matching_board(run_cli, write_matrices):
    assert (
        "fits edge-cls/sample"
        in run_cli("score", write_matrices("relations"), "--track", "summarization", exit_code=1).stderr
    )


def test_missing_data_error_suggests_download(run_cli, working_directory):
    (working_directory / "real.json").write_text('{"some-clip": "A summary."}')
    assert "--download" in run_cli("score", "real.json", "--track", "summarization", exit_code=1).stderr
    assert "--download" in run_cli("score", "real.json", "--split", "val", exit_code=3).stderr


@pytest.mark.parametrize(
    ("options", "exit_code", "message"),
    [
        (["--track", "edge"], 3, "The tracks are edge-cls"),
        (["--data", "."], 3, "files are missing"),
        (["--data", ".", "--download"], 2, "not both"),
        (["--download"], 3, "Cannot download nowhere://source"),
    ],
)
def test_score_rejects_invalid_options(run_cli, write_predictions, options, exit_code, message):
    assert message in run_cli("score", write_predictions(), *options, exit_code=exit_code).stderr


def test_compare_two_files(run_cli, write_predictions):
    better_path, worse_path = write_predictions(1), write_predictions(0)
    top5 = run_cli("compare", worse_path, better_path, "--json").json()["metrics"]["action_top5"]
    assert top5 == {"a": 0, "b": 100, "difference": -100, "interval": [-100, -100], "significant": True}
    table = run_cli("compare", worse_path, better_path).stdout
    assert "[-100.00, -100.00]  B" in table
    assert "B leads on" in table
    assert "A leads on" not in table
    assert "cannot tell them apart" in run_cli("compare", better_path, better_path).stdout


def test_compare_prefers_lower_value_if_higher_is_not_better(run_cli, write_predictions, monkeypatch):
    lower_path, higher_path = write_predictions(0), write_predictions(1)
    track = TRACKS["anticipation-t5"]
    columns = tuple(replace(column, higher_is_better=False) for column in track.columns)
    monkeypatch.setitem(TRACKS, track.name, replace(track, columns=columns))
    table = run_cli("compare", lower_path, higher_path).stdout
    assert "[-100.00, -100.00]  A" in table
    assert "A leads on" in table
    assert "B leads on" not in table


def test_compare_error_names_invalid_file(run_cli, write_predictions, write_matrices):
    assert (
        "scores.npz is invalid"
        in run_cli("compare", write_predictions(), write_matrices("relations"), exit_code=1).stderr
    )
    assert "no file 'typo.json'" in run_cli("compare", write_predictions(), "typo.json", exit_code=2).stderr


def test_real_cases_score_as_expected(run_cli, real_source, real_cases_directory):
    for name, boards in json.loads((real_cases_directory / "expected.json").read_bytes()).items():
        # The text metrics have separate tests. Skipping them here avoids starting a JVM.
        for board in boards.keys() - {"summarization/val"}:
            track, split = board.split("/")
            options = "--track", track, "--split", split, "--data", real_source, "--json"
            metrics = run_cli("score", real_cases_directory / name, *options).json()["metrics"]
            expected = {key: value for key, value in boards[board].items() if key in metrics}
            assert {key: metrics[key] for key in expected} == pytest.approx(expected, abs=1e-3)
