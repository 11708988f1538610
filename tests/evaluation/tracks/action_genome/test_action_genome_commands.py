"""The documented recipe, and the commands on the file that it writes."""

import json
import shutil
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from easg.cli import cli
from evaluation.datasets.action_genome.annotations import FILTERED_OBJECT_FILE_NAME
from evaluation.datasets.base import SYNTHETIC_MARKER_FILENAME
from tests.documents import extract_code_blocks


@pytest.fixture
def recipe_result(ag_directory, simulate_outputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ag_directory, "ActionGenome", ignore=shutil.ignore_patterns(SYNTHETIC_MARKER_FILENAME))
    frame_ids, outputs = zip(*simulate_outputs("ag-sgdet"), strict=True)
    [recipe] = extract_code_blocks("action-genome.md", "python")
    assert len(recipe.splitlines()) <= 10
    namespace = {
        "dataset": SimpleNamespace(video_list=frame_ids),
        "dataloader": [(None, None, None, None, index) for index in range(len(outputs))],
        "run_model": lambda data: outputs[data[4]],
    }
    exec(recipe, namespace)
    return namespace["result"]


def run_command(arguments):
    result = CliRunner().invoke(cli, [*arguments.split(), "--data", "ActionGenome"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_commands_reproduce_the_recipe_and_name_the_annotation_file(recipe_result):
    assert json.loads(run_command("score sgdet.npz --json"))["metrics"] == recipe_result.metrics
    assert recipe_result.annotation_file == FILTERED_OBJECT_FILE_NAME
    for arguments in (
        "score sgdet.npz --details",
        "baseline run frequency-prior --track ag-sgdet --split test --out prior.npz",
        "compare sgdet.npz prior.npz",
        "table sgdet.npz --references --format latex",
    ):
        assert "filtersmall.pkl" in run_command(arguments), arguments


@pytest.mark.parametrize("options", ["--count 1", "--per-class"])
def test_plot_draws_the_file(options, recipe_result, tmp_path):
    pytest.importorskip("matplotlib", reason="needs the plot extra")
    run_command(f"plot sgdet.npz --out figure.svg {options}")
    assert "looking" in (tmp_path / "figure.svg").read_text()
