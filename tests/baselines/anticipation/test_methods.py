"""Properties common to all anticipation methods of the package."""

from importlib import import_module

import pytest
from msgspec.structs import replace

from baselines import anticipation
from baselines.method import MethodError
from baselines.registry import METHODS
from baselines.runner import build_run_config
from evaluation.tracks.anticipation.types import WindowSample
from tests.baselines.clip_factories import build_train_dataset, parse_actions

TRACK = "anticipation-t5"
MINIMAL_OPTIONS = {"epochs": 1, "members": 2}


@pytest.fixture(scope="module")
def fit_method(sample_dataset, request):
    small_dataset = sample_dataset.select_clips(
        {clip.uid for clip in sample_dataset.select_split("train").clips[:8]}
    )

    def fit(name, train=small_dataset, **options):
        method = METHODS[name]
        for module in method.required_modules:
            pytest.importorskip(module, reason="needs the baselines extra")
            request.getfixturevalue("torch")
        minimal_options = {
            option.name: MINIMAL_OPTIONS[option.name]
            for option in method.options
            if option.name in MINIMAL_OPTIONS
        }
        return import_module(method.module).fit(
            train, build_run_config(method, TRACK, "sample", minimal_options | options)
        )

    return fit


@pytest.fixture(scope="module")
def windows(get_task):
    return get_task(TRACK).inputs.samples[:60]


@pytest.fixture(scope="module", params=[method.name for method in anticipation.METHODS])
def predictor(request, fit_method):
    return fit_method(request.param)


def replace_action_fields(window, **fields):
    return replace(window, observed=tuple(replace(action, **fields) for action in window.observed))


def test_prediction_depends_only_on_its_window(predictor, windows):
    window_predictions = [predictor(window) for window in windows]
    assert window_predictions == [predictor(replace(window, id="")) for window in reversed(windows)][::-1]
    assert all(1 <= len(set(predictions)) == len(predictions) <= 5 for predictions in window_predictions)


@pytest.mark.parametrize("name", ["counts", "copy-or-compose", "miagae"])
def test_batched_predictions_equal_separate_ones(name, fit_method, windows):
    """A batch holds later windows, which contain the targets of earlier ones."""
    predictor = fit_method(name)
    unknown_windows = [
        WindowSample("", parse_actions(text)) for text in ("tune lute, with peg", "bow viol; tune viol")
    ]
    batch = [*unknown_windows, *windows]
    assert predictor.predict_batch(batch) == list(map(predictor, batch))


def test_unknown_labels_are_copied_without_frame_numbers(predictor):
    window = WindowSample("", parse_actions("; ".join(["tune lute, with peg, on knee"] * 5)))
    assert ("tune", "lute") in predictor(window)


def test_graph_with_many_objects_is_accepted(predictor):
    action_text = "tune lute, " + ", ".join(f"with peg{index}" for index in range(40))
    assert ("tune", "lute") in predictor(WindowSample("", parse_actions("; ".join([action_text] * 5))))


@pytest.mark.parametrize("name", ["copy-or-compose", "miagae"])
def test_train_split_without_sequences_is_rejected(name, fit_method):
    with pytest.raises(MethodError, match="no sequence of actions"):
        fit_method(name, build_train_dataset(("take cup",)))


@pytest.mark.parametrize(
    ("option", "masked_fields"),
    [({"representation": "verb-noun"}, {"triplets": ()}), ({"timing": False}, {"location": None})],
)
def test_ablated_transformer_ignores_masked_fields(option, masked_fields, fit_method, windows):
    masked_windows = [replace_action_fields(window, **masked_fields) for window in windows]
    ablated_predictor, full_predictor = fit_method("copy-or-compose", **option), fit_method("copy-or-compose")
    assert list(map(ablated_predictor, windows)) == list(map(ablated_predictor, masked_windows))
    assert list(map(full_predictor, windows)) != list(map(full_predictor, masked_windows))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("copy-or-compose", {"epochs": 12, "members": 1}),
        ("miagae", {"epochs": 25}),
        ("miagae", {"epochs": 25, "compression": False}),
    ],
)
def test_model_learns_to_compose_and_copy(name, options, fit_method):
    """In train, `close` always follows `open` with the same noun, and `stir` always repeats."""
    alternating_clips = [
        ("; ".join(f"open {prefix}{index}; close {prefix}{index}" for index in range(12)),)
        for prefix in "abcd"
    ]
    repeating_clips = [("; ".join([f"stir {prefix}"] * 24),) for prefix in "efgh"]
    predictor = fit_method(name, build_train_dataset(*alternating_clips, *repeating_clips), **options)
    alternating_actions = parse_actions("open hatch; close hatch; open gate; close gate; open chest")
    assert predictor(WindowSample("", alternating_actions))[0] == ("close", "chest")
    assert predictor(WindowSample("", parse_actions("; ".join(["stir glaze"] * 5))))[0] == ("stir", "glaze")


def test_transformer_outperforms_recent_on_sample(torch, compute_action_top5):
    assert compute_action_top5("copy-or-compose", TRACK, epochs=2, members=1) > compute_action_top5(
        "recent", TRACK
    )
