import subprocess
import sys
import threading
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest

from baselines.method import Method, MethodError, Option
from baselines.provenance import build_submission_fields
from baselines.registry import METHODS, get_import_time_methods
from baselines.runner import build_run_config, can_run_on_split, compute_predictions, run_method
from evaluation.errors import MissingExtraError
from evaluation.submission_reader import read_submission
from evaluation.tracks import TRACKS

SPY_METHOD = Method(
    "spy",
    "Spy",
    "Records its arguments.",
    "spy",
    tuple(TRACKS),
    requires_training=True,
    options=(
        Option("concurrency", int, 1, "The thread count.", minimum=1, maximum=8),
        Option("rate", float, 0.5, "A rate."),
        Option("style", str, "a", "A style.", choices=("a", "b c")),
        Option("shuffle", bool, True, "A switch."),
        Option("features", Path, None, "A directory."),
        Option("address", str, None, "A private server.", is_recorded=False),
    ),
)


@pytest.fixture
def spy(monkeypatch):
    recorder = SimpleNamespace(samples=[], predict=lambda sample: [("Pick-Up", "left_hand")] * 6)

    def fit(train, run):
        recorder.train = train
        return lambda sample: recorder.samples.append(sample) or recorder.predict(sample)

    monkeypatch.setitem(sys.modules, "spy", SimpleNamespace(fit=fit))
    return recorder


def test_method_receives_train_split_and_one_window_per_call(spy, sample_dataset, get_task):
    inputs = get_task("anticipation-t5").inputs
    predictions = compute_predictions(SPY_METHOD, sample_dataset, inputs)
    assert spy.train == sample_dataset.select_split("train")
    assert spy.samples == list(inputs.samples)
    assert predictions[0] == [("pick up", "left hand")] * 5


def test_untrained_method_receives_no_clips(spy, sample_dataset, get_task):
    compute_predictions(
        replace(SPY_METHOD, requires_training=False), sample_dataset, get_task("anticipation-t5").inputs
    )
    assert (spy.train.clips, spy.train.vocabulary) == ((), sample_dataset.vocabulary)


def test_concurrent_predictions_preserve_order(spy, sample_dataset, get_task):
    inputs = get_task("summarization").inputs
    barrier = threading.Barrier(2, timeout=10)

    def predict_summary(clip):
        if clip in inputs.samples[:2]:
            barrier.wait()
        return f" about\n{clip.id}"

    spy.predict = predict_summary
    assert compute_predictions(SPY_METHOD, sample_dataset, inputs, {"concurrency": 2}) == [
        f"about {clip.id}" for clip in inputs.samples
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"concurrency": 0}, "--concurrency must be at least 1"),
        ({"concurrency": 9}, "at most 8"),
        ({"concurrency": "2"}, "type int"),
        ({"rate": float("nan")}, "finite"),
        ({"style": "z"}, "one of a, b c"),
        ({"seed": -1}, "--seed must be at least 0"),
        ({"epochs": 1}, "no option epochs"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(MethodError, match=message):
        build_run_config(SPY_METHOD, "edge-cls", "val", options)


def test_invalid_run_errors_name_the_cause(sample_dataset, get_task, monkeypatch):
    with pytest.raises(MethodError, match="Use --split val"):
        build_run_config(SPY_METHOD, "summarization", "trainval")
    assert (
        build_run_config(replace(SPY_METHOD, requires_training=False), "summarization", "trainval").seed == 0
    )
    with pytest.raises(MethodError, match="Choose from: edge-cls"):
        build_run_config(METHODS["prior"], "summarization", "val")
    with pytest.raises(MethodError, match="--features is required"):
        build_run_config(METHODS["linear"], "edge-cls", "val")
    with pytest.raises(MethodError, match="no train clips"):
        compute_predictions(SPY_METHOD, sample_dataset.select_split("sample"), get_task("edge-cls").inputs)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"`baselines` extra \(not installed: torch\)"):
        build_run_config(METHODS["graph-transformer"], "edge-cls", "val")


def test_provenance_records_command_without_private_values():
    options = {
        "style": "b c",
        "shuffle": False,
        "seed": 3,
        "features": "/home/me",
        "address": "http://me:pw@gpu",
    }
    fields = build_submission_fields(build_run_config(SPY_METHOD, "sg-cls", "val", options), "val")
    assert fields["provenance"] == {
        "command": "easg baseline run spy --track sg-cls --split val "
        "--style 'b c' --no-shuffle --features FEATURES --address ADDRESS --seed 3",
        "seed": 3,
        "version": fields["provenance"]["version"],
        "device": "cpu",
    }
    assert fields["method"] == "Spy (--style b c --no-shuffle --features FEATURES)"
    assert (fields["representation"], fields["training_data"]) == ("video", "train")
    assert build_submission_fields(build_run_config(SPY_METHOD, "sg-cls", "val"), "val")["method"] == "Spy"


@pytest.mark.parametrize("track", TRACKS)
def test_import_time_methods_produce_valid_submissions(track, get_sample_dataset, get_task):
    inputs = get_task(track).inputs
    for split in TRACKS[track].splits:
        assert any(can_run_on_split(method, split) for method in get_import_time_methods(track))
    for method in get_import_time_methods(track):
        _, warnings = read_submission(
            BytesIO(run_method(method, get_sample_dataset(track), inputs).content), inputs
        )
        assert (warnings, method.required_modules) == ([], ())


@pytest.mark.parametrize("track", TRACKS)
def test_each_track_has_one_prior_that_runs_on_import(track):
    priors = [method for method in METHODS.values() if method.is_prior and track in method.tracks]
    assert [method.runs_on_import for method in priors] == [True]


def test_registry_and_import_time_methods_do_not_import_torch():
    script = (
        "import importlib, sys, baselines.provenance, baselines.runner, baselines.generation.features\n"
        "from baselines.registry import METHODS\n"
        "[importlib.import_module(method.module) for method in METHODS.values() if method.runs_on_import]\n"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
