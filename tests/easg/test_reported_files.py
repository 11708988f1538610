"""The files of `reported_files` through the command."""

import json

import pandas as pd
import pytest

import easg
from tests.evaluation.formats.reported_files import FIXTURE_DIRECTORY, REPORTED_FILES

COLUMN_OPTIONS = ("--track", "edge-cls", "--split", "sample", "--out", "out")


@pytest.mark.parametrize("file", REPORTED_FILES, ids=lambda file: file.name)
def test_command_gives_the_expected_result(file, run_cli):
    arguments = ("score", file.path, "--track", file.track, "--split", "sample", "--json")
    result = run_cli(*arguments, exit_code=int(file.score is None))
    assert file.message in result.stdout + result.stderr
    if file.score is not None:
        assert result.json()["metrics"][file.metric] == pytest.approx(file.score, abs=0.005)
        assert len(result.json()["warnings"]) == bool(file.message)


@pytest.mark.parametrize(
    ("name", "track"),
    [("13-row-id-and-clip-uid.csv", "summarization"), ("19-graph-uid.jsonl.gz", "edge-cls")],
)
def test_board_is_inferred_from_any_id_column(name, track, run_cli):
    assert run_cli("score", FIXTURE_DIRECTORY / name, "--json").json()["track"] == track


def test_python_api_accepts_a_dataframe_and_identical_repeats(working_directory):
    guesses = json.loads((FIXTURE_DIRECTORY / "right-guesses.json").read_bytes())
    board = easg.load("anticipation-t5", "sample")
    expected = board.score(guesses)
    assert board.score(pd.Series(guesses).to_frame("guesses")) == expected
    assert board.score(pd.DataFrame(guesses.items(), columns=["id", "guesses"])) == expected
    ids = [*guesses, next(iter(guesses))]
    with pytest.warns(UserWarning, match="identical repeats"):
        assert board.score([guesses[sample_id] for sample_id in ids], ids=ids) == expected


def test_label_count_error_names_both_arrays(run_cli):
    path = FIXTURE_DIRECTORY / "22-columns-one-label-short.npz"
    result = run_cli("convert", "columns", path, *COLUMN_OPTIONS, exit_code=1)
    assert '"relations" has 14 columns and "relation_labels" has 13 names' in result.stderr


def test_rename_matches_like_a_label_and_is_reported_if_unused(run_cli):
    path = FIXTURE_DIRECTORY / "23-rename-readlines.npz"
    renames = ("--rename", "Holding", "dobj", "--rename", "near", "on")
    stderr = run_cli("convert", "columns", path, *COLUMN_OPTIONS, *renames).stderr
    assert '--rename matched none of the model\'s labels for "near".' in stderr
    assert "Dropped" not in stderr
    metrics, expected = (
        run_cli("score", file, *COLUMN_OPTIONS[:4], "--json").json()["metrics"]
        for file in ("out", FIXTURE_DIRECTORY / "21-masked-logits.npz")
    )
    assert metrics == expected
