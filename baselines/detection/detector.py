"""Heads for the verb, objects, relations and boxes, trained on a frozen detector's proposals."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from baselines.detection.assignment import assign_targets
from baselines.detection.decoding import decode_detections
from baselines.detection.network import DetectionHeads, compute_loss
from baselines.detection.proposals import ProposalExtractor, Proposals
from baselines.method import MethodError, RunConfig
from baselines.training.loop import TrainingSchedule, load_or_train_model
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.detection.track import EASG_DET
from evaluation.tracks.detection.types import Detections, DetectionSample, DetectionTarget
from evaluation.video.frame_store import open_frame_store
from evaluation.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

PREDICTION_BATCH_SIZE = 32


def fit(train: Dataset, run: RunConfig) -> Callable[[Sequence[DetectionSample]], Detections]:
    """Return the predictor of `run`. It trains on `train` after it has checked that no frame is missing."""
    return partial(_train_and_predict, train, run)


def _train_and_predict(train: Dataset, run: RunConfig, samples: Sequence[DetectionSample]) -> Detections:
    file_names = [_list_file_names(sample, run) for sample in samples]
    with open_frame_store(run.options["frames"]) as store:
        store.require_names(name for names in file_names for name in names)
        examples = [
            (_list_file_names(sample, run), target)
            for _, sample, target in EASG_DET.build_examples(train.clips, train)
        ]
        usable_examples = [example for example in examples if not store.list_missing_names(example[0])]
        if not usable_examples:
            raise MethodError(
                f"--frames {store.path} has no frames of train. Add them with `easg frames --split train`."
            )
        if skipped_count := len(examples) - len(usable_examples):
            logger.warning("Skipping %d of %d train graphs without frames.", skipped_count, len(examples))
        train_file_names, targets = zip(*usable_examples, strict=True)
        extractor = ProposalExtractor(run.options["model"], run.options["image_size"], run.device)
        heads = _train_heads(
            extractor.extract_proposals(store, train_file_names), targets, train.vocabulary, run
        )
        proposals = extractor.extract_proposals(store, file_names)
    batches = (
        {
            name: torch.from_numpy(array[start : start + PREDICTION_BATCH_SIZE]).to(run.device)
            for name, array in proposals._asdict().items()
        }
        for start in range(0, len(samples), PREDICTION_BATCH_SIZE)
    )
    return Detections(
        *map(np.concatenate, zip(*map(partial(decode_detections, heads), batches), strict=True))
    )


def _list_file_names(sample: DetectionSample, run: RunConfig) -> list[str]:
    [[pre, pnr, post]] = EASG_DET.locate_frames(sample).list_file_names()
    return list(filter(None, [pnr] if run.options["key_frames"] == "pnr" else [pnr, pre, post]))


def _train_heads(
    proposals: Proposals, targets: Sequence[DetectionTarget], vocabulary: Vocabulary, run: RunConfig
) -> DetectionHeads:
    arrays = proposals._asdict() | assign_targets(proposals.boxes, targets, vocabulary)
    _, frame_count, feature_size = proposals.frame_features.shape
    return load_or_train_model(
        lambda: DetectionHeads(feature_size, frame_count, vocabulary),
        {name: torch.from_numpy(array) for name, array in arrays.items()},
        compute_loss,
        TrainingSchedule(
            run.options["epochs"], 16, 2e-3, weight_decay=0.05, warm_up_fraction=0.05, max_gradient_norm=5.0
        ),
        run,
    )
