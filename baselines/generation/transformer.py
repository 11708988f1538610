"""The spatio-temporal transformer: a small ensemble over a graph's slots and its neighbouring graphs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from baselines.generation.augmentation import add_mirrored_clips
from baselines.generation.counts import TrainingLabels
from baselines.generation.decoding import (
    SlotDistributions,
    compute_marginal_scores,
    compute_ranking_scores,
    debias_relations,
)
from baselines.generation.encoding import (
    PADDING_INDEX,
    SlotColumns,
    SlotEncoder,
    build_row_batch,
    pack_slot_rows,
)
from baselines.generation.features import read_features
from baselines.generation.geometry import BOX_FEATURE_COUNT
from baselines.generation.network import VISUAL_FEATURE_KEYS, SlotTransformer, compute_loss
from baselines.generation.timeline import DIRECT_OBJECT_RELATION, Timeline, build_timeline
from baselines.method import GenerationPredictor, RunConfig
from baselines.training.ensemble import Ensemble
from baselines.training.loop import Batch, TrainingSchedule, load_or_train_ensemble
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks import TRACKS
from evaluation.tracks.generation.types import GraphSample, GraphScores

INFERENCE_BATCH_SIZE = 128
DEFAULT_SCHEDULE = TrainingSchedule(
    epoch_count=12,
    batch_size=8,
    learning_rate=5e-3,
    weight_decay=0.3,
    warm_up_fraction=0.1,
    max_gradient_norm=1,
)
EPOCH_COUNT_OVERRIDES = {"edge-cls": 6}
"""Fewer epochs for tracks whose input labels determine most of the target, where more overfit."""


def fit(train: Dataset, run: RunConfig) -> GenerationPredictor:
    """Return a predictor that trains an ensemble on `train` with the options of `run`, then scores the
    graphs.
    """
    vocabulary, options = train.vocabulary, run.options
    features = read_features(options["features"], train) if options["features"] else None
    schedule = replace(
        DEFAULT_SCHEDULE,
        epoch_count=options["epochs"] or EPOCH_COUNT_OVERRIDES.get(run.track, DEFAULT_SCHEDULE.epoch_count),
    )
    if features is None:
        # Visual features cannot be mirrored, so they would contradict the swapped hand labels.
        train = add_mirrored_clips(train)

    def predict_scores(samples: Sequence[GraphSample]) -> GraphScores:
        # A hidden split has no locations, hence no adjacent graphs, so training omits them too.
        has_locations = all(sample.location for sample in samples)
        timeline = build_timeline(samples, vocabulary, has_locations)
        train_timeline, training_labels = build_labelled_timeline(train, run.track, has_locations)
        encoder = SlotEncoder(train_timeline, training_labels, vocabulary, features)
        columns = encoder.encode_evaluation_slots(timeline)
        data = build_row_batch(train_timeline, encoder.train_columns, pack_slot_rows(train_timeline))
        ensemble = load_or_train_ensemble(
            partial(SlotTransformer, data, vocabulary), data, compute_loss, schedule, run, options["members"]
        )
        predict_distributions = partial(
            _predict_distributions,
            ensemble,
            timeline,
            direct_relation_index=vocabulary.relations.index(DIRECT_OBJECT_RELATION),
            device=run.device,
        )
        distributions = predict_distributions(columns)
        if options["tde"]:
            distributions = debias_relations(
                distributions, predict_distributions(columns, mask_scene=True), options["tde"]
            )
        scores = (
            compute_ranking_scores(distributions, timeline.slot_counts)
            if options["scores"] == "ranked"
            else compute_marginal_scores(distributions)
        )
        return GraphScores(
            None if scores.verbs is None else scores.verbs[np.argsort(timeline.original_graph_indices)],
            None if scores.objects is None else scores.objects[np.argsort(timeline.original_slot_indices)],
            scores.relations[np.argsort(timeline.original_slot_indices)],
        )

    return predict_scores


def build_labelled_timeline(
    train: Dataset, track: str, has_locations: bool
) -> tuple[Timeline, TrainingLabels]:
    """Return the graphs of `train` as inputs of `track`, grouped by clip if `has_locations`, and their
    labels.
    """
    examples = TRACKS[track].build_examples(train.clips, train)
    timeline = build_timeline([sample for _, sample, _ in examples], train.vocabulary, has_locations)
    targets = [examples[index][2] for index in timeline.original_graph_indices]
    video_uid_by_clip = {clip.uid: clip.video_uid for clip in train.clips}
    relations = np.zeros((len(timeline.graph_indices), len(train.vocabulary.relations)), np.float32)
    for slot_index, target_relations in enumerate(
        target_relations for target in targets for target_relations in target.relations
    ):
        relations[slot_index, list(target_relations)] = 1
    video_uids = [video_uid_by_clip[examples[index][0]] for index in timeline.original_graph_indices]
    return timeline, TrainingLabels(
        np.unique(video_uids, return_inverse=True)[1],
        np.array([target.verb for target in targets]),
        np.array([label for target in targets for label in target.objects]),
        relations,
        relations[:, train.vocabulary.relations.index(DIRECT_OBJECT_RELATION)] == 1,
    )


@torch.no_grad()
def _predict_distributions(
    ensemble: Ensemble[SlotTransformer],
    timeline: Timeline,
    columns: SlotColumns,
    direct_relation_index: int,
    device: str,
    mask_scene: bool = False,
) -> SlotDistributions:
    """Return the mean output of `ensemble`. Each member has its own row boundaries, to average them out."""
    networks = [ensemble.build_member(index) for index in range(len(ensemble))]
    packings = [pack_slot_rows(timeline, index / len(networks)) for index in range(len(networks))]
    # Two packings are equal from their first common boundary on, so most rows occur in several.
    rows, row_indices = np.unique(np.concatenate(packings), axis=0, return_inverse=True)
    data = {name: tensor.to(device) for name, tensor in build_row_batch(timeline, columns, rows).items()}
    if mask_scene:
        _zero_scene_features(data)
    row_indices_by_member = torch.from_numpy(row_indices).to(device).split(list(map(len, packings)))
    totals: Batch = {}
    for network, member_row_indices in zip(networks, row_indices_by_member, strict=True):
        outputs = [
            _compute_outputs(network, {name: tensor[indices] for name, tensor in data.items()})
            for indices in member_row_indices.split(INFERENCE_BATCH_SIZE)
        ]
        slot_mask = data["graph"][member_row_indices] != PADDING_INDEX
        for name in outputs[0]:
            totals[name] = totals.get(name, 0) + torch.cat([output[name] for output in outputs])[slot_mask]
    means = {name: (total / len(networks)).cpu().numpy() for name, total in totals.items()}
    object_relation_bias = (
        torch.stack([network.object_relation_bias.weight for network in networks]).mean(0).cpu().numpy()
    )
    return SlotDistributions(
        direct_relation_index,
        means["direct"],
        means["relations"],
        object_relation_bias,
        timeline.objects,
        means.get("objects"),
        means["verbs"][np.cumsum(timeline.slot_counts) - 1] if "verbs" in means else None,
    )


def _zero_scene_features(batch: Batch) -> None:
    """Set the scene features of `batch` to 0, their standardized mean, and keep the labels."""
    batch["pair_features"][:, :BOX_FEATURE_COUNT] = 0
    for name in batch.keys() & {"slot_features", *VISUAL_FEATURE_KEYS}:
        batch[name].zero_()


def _compute_outputs(network: SlotTransformer, batch: Batch) -> Batch:
    slots = network(batch)
    outputs = {
        "direct": network.compute_direct_log_probabilities(slots, batch["graph"]).exp(),
        "relations": network.relation_head(slots),
    }
    if "object_priors" in batch:
        roles = torch.tensor([False, True], device=slots.device)
        priors_by_role = zip(batch["object_priors"].unbind(2), roles, strict=True)
        logits = [
            network.compute_object_logits(slots, batch, priors, is_direct)
            for priors, is_direct in priors_by_role
        ]
        outputs["objects"] = torch.stack(logits, 2).softmax(-1)
    if "verb_prior" in batch:
        outputs["verbs"] = network.compute_verb_logits(slots, batch).softmax(-1)
    return outputs
