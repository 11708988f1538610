import pickle
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from baselines.generation import features as features_module
from baselines.generation.features import (
    CLIP_FEATURE_FILE_NAME,
    FEATURE_FILE_NAMES,
    REGION_FEATURE_FILE_NAMES,
    download_features,
    read_features,
)
from baselines.method import MethodError
from baselines.registry import METHODS
from baselines.runner import compute_predictions
from evaluation.datasets.ego4d_easg.source import PICKLE_PATHS
from evaluation.errors import DataError
from evaluation.scoring import score_predictions


@pytest.fixture
def align_test_features(source_features_directory, sample_source, tmp_path):
    """A function that aligns the sample's features. Files in `tmp_path` replace the valid ones."""
    from baselines.generation.alignment import align_features

    def align_test_features():
        for file in source_features_directory.iterdir():
            if not (tmp_path / file.name).exists():
                (tmp_path / file.name).symlink_to(file)
        return align_features(tmp_path, lambda: sample_source)

    return align_test_features


def write_feature_file(path, **overrides):
    arrays = {
        "ids": ["a", "b"],
        "slots": [1, 2],
        "clips": np.ones((2, 4)),
        "regions": np.arange(9).reshape(3, 3),
    }
    np.savez(path, **{name: value for name, value in (arrays | overrides).items() if value is not None})
    return path


def test_slot_features_are_row_means_in_published_order(
    features, source_features_directory, sample_dataset, sample_source, torch
):
    annotations = pickle.loads((sample_source / PICKLE_PATHS["val"]).read_bytes())
    regions = pickle.loads((source_features_directory / REGION_FEATURE_FILE_NAMES["val"]).read_bytes())
    clips = torch.load(source_features_directory / CLIP_FEATURE_FILE_NAME)
    loaded_features = read_features(features, sample_dataset).features_by_graph_id
    assert set(loaded_features) == {graph.id for graph in sample_dataset.graphs}
    graphs = [graph for graph in sample_dataset.select_split("sample").graphs if graph.id in annotations]
    assert any(graph.slots[0].source_index for graph in graphs)
    for graph in graphs:
        rows = [
            (name, row["obj"], tensor)
            for name, rows in annotations[graph.id]["annotations"].items()
            for row, frames in zip(rows, regions[graph.id][name], strict=True)
            for tensor in frames.values()
            if row["verb"] == graph.verb
        ]
        means = [
            torch.cat([tensor for _, label, tensor in rows if label == slot.object]).mean(0)
            for slot in graph.slots
        ]
        np.testing.assert_array_equal(loaded_features[graph.id][0], clips[rows[-1][0]])
        np.testing.assert_allclose(loaded_features[graph.id][1], torch.stack(means), atol=1e-6)


def test_linear_baseline_outperforms_prior(features, sample_dataset, get_task):
    task = get_task("easg-cls")
    linear_metrics, prior_metrics = (
        score_predictions(compute_predictions(METHODS[name], sample_dataset, task.inputs, options), task)
        .parts["live"]
        .metrics
        for name, options in (("linear", {"features": features}), ("prior", {}))
    )
    assert linear_metrics["with_constraint_gr20"] > prior_metrics["with_constraint_gr20"] + 20


def test_synthetic_features_are_rejected_on_real_data(features, sample_dataset, get_task):
    for name in ("linear", "graph-transformer"):
        with pytest.raises(MethodError, match="are synthetic"):
            compute_predictions(
                METHODS[name],
                replace(sample_dataset, is_synthetic=False),
                get_task("edge-cls").inputs,
                {"features": features},
            )


class CallPayload:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("payload_location", ["clips", "regions", "inside a tensor"])
def test_feature_file_cannot_execute_code(payload_location, align_test_features, tmp_path, torch):
    payload = CallPayload(Path.touch, tmp_path / "ran")
    if payload_location == "clips":
        torch.save({"a": payload}, tmp_path / CLIP_FEATURE_FILE_NAME)
    else:
        content = (
            payload
            if payload_location == "regions"
            else CallPayload(torch.storage._load_from_bytes, pickle.dumps(payload, 2))
        )
        (tmp_path / REGION_FEATURE_FILE_NAMES["train"]).write_bytes(pickle.dumps(content))
    with pytest.raises(MethodError, match="tensors"):
        align_test_features()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", [CLIP_FEATURE_FILE_NAME, REGION_FEATURE_FILE_NAMES["train"]])
@pytest.mark.parametrize(
    "content", [b"", b"<html>Not found</html>", pickle.dumps({}, 2), pickle.dumps([1], 2)]
)
def test_error_names_corrupt_feature_file(name, content, align_test_features, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(MethodError, match=name):
        align_test_features()


def test_error_names_missing_feature_files(torch, tmp_path):
    from baselines.generation.alignment import align_features

    (tmp_path / CLIP_FEATURE_FILE_NAME).touch()
    with pytest.raises(MethodError, match=r"is missing roi_feats_train\.pkl and roi_feats_val\.pkl"):
        align_features(tmp_path, Path)


def test_extra_npz_file_is_merged_with_authors_features(align_test_features, tmp_path, sample_dataset):
    write_feature_file(tmp_path / "hidden.npz", clips=np.ones((2, 2304)), regions=np.ones((3, 1024)))
    assert {"a", "b", sample_dataset.graphs[0].id} <= set(
        read_features(align_test_features(), sample_dataset).features_by_graph_id
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"regions": None}, "regions"),
        ({"slots": [1, 1]}, "do not match"),
        ({"slots": [4, -1]}, "do not match"),
        ({"clips": np.full((2, 4), np.nan)}, "not finite"),
        ({"ids": np.array(["a", None])}, "Object arrays"),
    ],
)
def test_invalid_npz_error_names_the_cause(overrides, message, tmp_path, sample_dataset):
    with pytest.raises(MethodError, match=message):
        read_features(write_feature_file(tmp_path / "bad.npz", **overrides), sample_dataset)


def test_features_must_match_the_samples(tmp_path, sample_dataset, get_task):
    with pytest.raises(MethodError, match=r"no \.npz"):
        read_features(tmp_path, sample_dataset)
    loaded_features = read_features(write_feature_file(tmp_path / "a.npz"), sample_dataset)
    graph = next(graph for graph in get_task("edge-cls").inputs.samples if len(graph.slots) == 2)
    assert loaded_features.get_sample_features([replace(graph, id="b")])[1].tolist() == [[3, 4, 5], [6, 7, 8]]
    with pytest.raises(MethodError, match="missing for 1 of 1 graphs"):
        loaded_features.get_sample_features([graph])
    with pytest.raises(MethodError, match="a has 2 slots, and its features have 1"):
        loaded_features.get_sample_features([replace(graph, id="a")])
    write_feature_file(tmp_path / "b.npz", ids=["c", "d"], clips=np.ones((2, 5)))
    with pytest.raises(MethodError, match="different feature widths"):
        read_features(tmp_path, sample_dataset)


def test_interrupted_download_skips_existing_files(tmp_path, monkeypatch):
    server_directory, output_directory = tmp_path / "served", tmp_path / "features"
    server_directory.mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=server_directory)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(features_module, "FEATURES_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        (server_directory / FEATURE_FILE_NAMES[0]).write_text("first")
        with pytest.raises(DataError, match="404"):
            download_features(output_directory)
        for name in FEATURE_FILE_NAMES:
            (server_directory / name).write_text("later")
        download_features(output_directory)
        server.shutdown()
    assert [(output_directory / name).read_text() for name in FEATURE_FILE_NAMES] == [
        "first",
        "later",
        "later",
    ]
