"""Trains an ensemble of copy-or-compose transformers and averages their probabilities."""

from collections.abc import Sequence

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor

from baselines.actions import VerbNounPair
from baselines.anticipation.encoding import WindowEncoder
from baselines.anticipation.network import CopyOrCompose
from baselines.anticipation.tensors import concatenate_batches
from baselines.anticipation.top_k import select_top_actions
from baselines.anticipation.visual_features import VisualFeatureEncoder
from baselines.anticipation.windows import WINDOW_LENGTH_BY_TRACK, ArraysByName, iter_windows
from baselines.method import AnticipationPredictor, BatchPredictor, RunConfig
from baselines.training.layers import compute_cross_entropy
from baselines.training.loop import Batch, TrainingSchedule, load_or_train_ensemble
from evaluation.datasets.ego4d_easg.annotations import Action, Dataset
from evaluation.submission_metadata import Representation
from evaluation.tracks.anticipation.types import WindowSample


def fit(train: Dataset, run: RunConfig) -> AnticipationPredictor:
    """Train the ensemble on `train` with the options of `run`, and return the predictor."""
    window_length, feature_path = WINDOW_LENGTH_BY_TRACK[run.track], run.options["features"]
    encoder = WindowEncoder(
        [replace(clip, actions=_mask_action_fields(clip.actions, run)) for clip in train.clips], window_length
    )
    visual_encoder = VisualFeatureEncoder(feature_path, train, run.track) if feature_path else None

    def encode_windows(samples: Sequence[WindowSample]) -> tuple[ArraysByName, list[list[VerbNounPair]]]:
        arrays, candidates = encoder.encode_windows(
            [replace(sample, observed=_mask_action_fields(sample.observed, run)) for sample in samples]
        )
        if visual_encoder:
            arrays["clip_features"] = visual_encoder.encode_windows(samples, window_length)
        return arrays, candidates

    actions_by_uid = {clip.uid: clip.actions for clip in train.clips}
    batches = []
    for clip in encoder.cooccurrence_counts.iter_leave_one_out_clips():
        if windows := list(iter_windows(replace(clip, actions=actions_by_uid[clip.uid]), window_length)):
            samples, targets = zip(*windows, strict=True)
            batches.append(_select_training_examples(*encode_windows(samples), targets))
    data = concatenate_batches(batches)
    schedule = TrainingSchedule(
        run.options["epochs"], 64, 5e-3, weight_decay=0.05, warm_up_fraction=0.1, max_gradient_norm=1
    )
    ensemble = load_or_train_ensemble(
        lambda: CopyOrCompose(encoder, data), data, _compute_loss, schedule, run, run.options["members"]
    )

    @torch.no_grad()
    def predict_batch(samples: Sequence[WindowSample]) -> list[list[VerbNounPair]]:
        arrays, candidates = encode_windows(samples)
        log_probabilities = ensemble.map_members(
            CopyOrCompose.forward, concatenate_batches([arrays], run.device)
        )
        return select_top_actions(log_probabilities.exp().mean(dim=0), candidates)

    return BatchPredictor(predict_batch)


def _mask_action_fields(actions: Sequence[Action], run: RunConfig) -> tuple[Action, ...]:
    """Return `actions` without the fields that the options of `run` exclude, for ablations."""
    use_triplets, use_timing = run.options["representation"] == Representation.EASG, run.options["timing"]
    if use_triplets and use_timing:
        return tuple(actions)
    return tuple(
        Action(
            action.verb,
            action.noun,
            action.triplets if use_triplets else (),
            None,
            action.location if use_timing else None,
        )
        for action in actions
    )


def _select_training_examples(
    arrays: ArraysByName, candidates: list[list[VerbNounPair]], targets: Sequence[VerbNounPair]
) -> ArraysByName:
    """Return the rows of `arrays` whose element of `targets` is among their `candidates`, with its index."""
    indices = np.array(
        [row.index(target) if target in row else -1 for row, target in zip(candidates, targets, strict=True)]
    )
    return {name: array[indices >= 0] for name, array in (arrays | {"target": indices}).items()}


def _compute_loss(model: CopyOrCompose, batch: Batch) -> Tensor:
    return compute_cross_entropy(model(batch), batch["target"]).mean()
