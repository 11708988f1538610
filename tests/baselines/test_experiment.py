"""Running and scoring a method from Python, without the `easg` package."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import baselines
from baselines.experiment import build_experiment_config, load_experiment
from baselines.method import MethodError
from baselines.registry import METHODS

EXPERIMENT_SCRIPT = """
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys(["easg", "leaderboard", "django", "click"]))
from baselines.experiment import build_experiment_config, load_experiment, run_experiment, score_experiment
from baselines.registry import METHODS
config = build_experiment_config(METHODS["prior"], "edge-cls", "held-out", fold=1)
experiment = load_experiment(config, Path(sys.argv[1]))
print(score_experiment(experiment, run_experiment(experiment)).parts["live"].metrics["with_constraint_r20"])
"""


def test_experiment_runs_without_easg_package(sample_source):
    assert float(subprocess.check_output([sys.executable, "-c", EXPERIMENT_SCRIPT, sample_source])) > 50


def test_package_parses_as_python_3_12():
    paths = Path(baselines.__file__).parent.rglob("*.py")
    modules = [ast.parse(path.read_bytes(), path, feature_version=(3, 12)) for path in paths]
    assert len(modules) > len(METHODS)


@pytest.mark.usefixtures("torch")
def test_authors_features_are_not_downloaded_for_synthetic_data(sample_source, monkeypatch):
    monkeypatch.setattr("baselines.generation.features.FEATURES_BASE_URL", "unusable:")
    config = build_experiment_config(METHODS["linear"], "edge-cls", "sample", allow_download=True)
    with pytest.raises(MethodError, match="do not cover the synthetic sample"):
        load_experiment(config, sample_source)
