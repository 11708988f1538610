import zipfile

import numpy as np
import pytest
from msgspec.structs import replace

pytest.importorskip("transformers")

from baselines.detection import detector
from baselines.detection.assignment import apply_box_offsets, compute_box_offsets
from baselines.detection.proposals import MAX_PROPOSAL_COUNT, ProposalExtractor, Proposals
from baselines.method import MethodError
from baselines.registry import METHODS
from baselines.runner import compute_predictions
from evaluation.errors import DataError
from evaluation.scoring import score_predictions
from evaluation.tracks import build_task
from evaluation.tracks.detection.track import EASG_DET
from evaluation.tracks.detection.types import DetectionSample
from evaluation.video.frame_files import format_hidden_file_names
from evaluation.video.frame_store import open_frame_store
from tests.baselines.detection.detector_factories import write_detector, write_frames

pytestmark = pytest.mark.usefixtures("torch")


@pytest.fixture(scope="module")
def dataset(sample_dataset):
    clips = (*sample_dataset.select_split("train").clips[:2], sample_dataset.select_split("sample").clips[0])
    return replace(sample_dataset, clips=tuple(replace(clip, graphs=clip.graphs[:5]) for clip in clips))


@pytest.fixture
def options(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("EASG_CACHE", str(tmp_path / "cache"))
    frames, model = write_frames(dataset, tmp_path / "frames"), write_detector(tmp_path / "model")
    return {"frames": frames, "model": model, "image_size": 32, "epochs": 1}


def run_detector(dataset, options, inputs=None):
    inputs = inputs or build_task(EASG_DET, dataset, "sample").inputs
    return compute_predictions(METHODS["detector"], dataset, inputs, options)


def test_box_offsets_are_invertible():
    proposals, boxes = np.random.default_rng(0).uniform(0.01, 0.5, (2, 20, 4))
    np.testing.assert_allclose(apply_box_offsets(proposals, compute_box_offsets(proposals, boxes)), boxes)


def test_heads_learn_labels_and_correct_shifted_boxes(dataset, options, monkeypatch):
    examples = EASG_DET.build_examples(dataset.clips, dataset)
    targets = {
        EASG_DET.locate_frames(sample).list_file_names()[0][1]: target for _, sample, target in examples
    }
    embeddings = np.random.default_rng(0).normal(size=(200, 32)).astype(np.float16)

    def propose_boxes(target):
        """Return the true boxes at an IoU of 0.43, with features that identify their labels."""
        boxes, features = np.zeros((6, 4), np.float32), np.zeros((6, 32), np.float16)
        for row, (label, ((x, y, width, height), *_)) in enumerate(
            zip(target.objects, target.boxes, strict=True)
        ):
            boxes[row], features[row] = (x + 0.4 * width, y, width, height), embeddings[label]
        return boxes, np.ones(6, np.float32), features, embeddings[[target.verb]]

    def extract_proposals(self, store, file_names):
        rows = (propose_boxes(targets[names[0]]) for names in file_names)
        return Proposals(*map(np.stack, zip(*rows, strict=True)))

    monkeypatch.setattr(detector.ProposalExtractor, "extract_proposals", extract_proposals)
    task = build_task(EASG_DET, dataset, "train")
    detections = run_detector(dataset, options | {"epochs": 60}, task.inputs)
    assert score_predictions(detections, task).parts["live"].metrics["no_constraint_r10"] > 90


def test_hidden_archive_gives_the_same_detections_from_the_cache(dataset, options, monkeypatch):
    inputs, expected = build_task(EASG_DET, dataset, "sample").inputs, run_detector(dataset, options)
    hidden_samples = tuple(DetectionSample(f"h{index}") for index in range(len(inputs.samples)))
    with zipfile.ZipFile(options["frames"] / "frames.zip", "w") as archive:
        for sample, hidden_sample in zip(inputs.samples, hidden_samples, strict=True):
            [names] = EASG_DET.locate_frames(sample).list_file_names()
            for name, hidden_name in zip(names, format_hidden_file_names(hidden_sample.id, 0), strict=True):
                archive.write(options["frames"] / name, hidden_name)
    monkeypatch.delattr(ProposalExtractor, "_run_detector")
    np.testing.assert_equal(run_detector(dataset, options, replace(inputs, samples=hidden_samples)), expected)


def test_damaged_cache_file_is_recomputed(dataset, options, tmp_path):
    expected = run_detector(dataset, options)
    for path in (tmp_path / "cache" / "proposals").iterdir():
        path.write_bytes(path.read_bytes()[:100])
    np.testing.assert_equal(run_detector(dataset, options), expected)


def test_missing_frames_are_reported(dataset, options, caplog):
    def delete_frames(clip):
        for path in options["frames"].glob(f"{clip.uid}_*"):
            path.unlink()

    delete_frames(dataset.clips[0])
    run_detector(dataset, options)
    assert "Skipping 5 of 10 train graphs" in caplog.text
    delete_frames(dataset.clips[1])
    with pytest.raises(MethodError, match="no frames of train"):
        run_detector(dataset, options)
    delete_frames(dataset.clips[2])
    with pytest.raises(DataError, match="Frames missing"):
        run_detector(dataset, options)


def test_default_architecture_gives_its_most_confident_queries(options, tmp_path):
    extractor = ProposalExtractor(write_detector(tmp_path / "d_fine", "d_fine"), 96, "cpu")
    with open_frame_store(options["frames"]) as store:
        proposals = extractor.extract_proposals(store, [sorted(store.readers_by_name)[:3]])
    assert (proposals.boxes.shape, proposals.frame_features.shape) == (
        (1, MAX_PROPOSAL_COUNT, 4),
        (1, 3, 256),
    )
    assert (np.diff(proposals.confidences) <= 0).all()
    assert np.isfinite(proposals.features).all()
