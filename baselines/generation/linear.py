"""The paper's baseline: linear heads for the verb, the object and the relations, on visual features.

The heads share no weights, so each is trained separately, and only if the track requires it. The paper uses
batch size 1. Batch size n converges equally per epoch if the learning rate is scaled by sqrt(n). That rate is
stable only on centred features, and centring keeps a head linear.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.generation.features import VisualFeatures, read_features
from baselines.generation.timeline import FloatArray
from baselines.method import GenerationPredictor, RunConfig
from baselines.training.layers import compute_cross_entropy
from baselines.training.loop import Batch, TrainingSchedule, load_or_train_model
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks import TRACKS
from evaluation.tracks.generation.types import GraphSample, GraphScores

HEAD_NAMES = ("verbs", "objects", "relations")


def fit(train: Dataset, run: RunConfig) -> GenerationPredictor:
    """Train on `train` with the features that `run` names, and return the predictor."""
    return fit_linear_heads(train, read_features(run.options["features"], train), run)


def fit_linear_heads(train: Dataset, features: VisualFeatures, run: RunConfig) -> GenerationPredictor:
    """Train the heads of `run.track` on `train` and `features`, and return the predictor."""
    _, samples, targets = zip(*TRACKS[run.track].build_examples(train.clips, train), strict=True)
    relations = [target_relations for target in targets for target_relations in target.relations]
    labels = {
        "verbs": torch.tensor([target.verb for target in targets]),
        "objects": torch.tensor([label for target in targets for label in target.objects]),
        "relations": torch.tensor(
            [
                [float(index in target_relations) for index in range(len(train.vocabulary.relations))]
                for target_relations in relations
            ]
        ),
    }
    # The paper averages the loss over a graph's slots first, so that all graphs have equal weight.
    slot_weights = torch.tensor([1 / len(sample.slots) for sample in samples for _ in sample.slots])
    graphs_per_batch = min(run.options["batch_size"], len(samples))
    learning_rate = run.options["learning_rate"] * graphs_per_batch**0.5
    heads, means = {}, {}
    for head_name, inputs in _build_head_inputs(samples, features).items():
        build_head: Callable[[], nn.Linear] = partial(
            nn.Linear, inputs.shape[1], len(getattr(train.vocabulary, head_name))
        )
        means[head_name] = inputs.mean(0)
        data = {
            "inputs": inputs - means[head_name],
            "labels": labels[head_name],
            "weights": torch.ones(len(inputs)) if head_name == "verbs" else slot_weights,
        }
        schedule = TrainingSchedule(
            run.options["epochs"], round(graphs_per_batch * len(inputs) / len(samples)), learning_rate
        )
        heads[head_name] = load_or_train_model(
            build_head, data, _compute_loss, schedule, run, HEAD_NAMES.index(head_name)
        )

    @torch.inference_mode()
    def predict_scores(samples: Sequence[GraphSample]) -> GraphScores:
        scores: dict[str, FloatArray] = {}
        for head_name, inputs in _build_head_inputs(samples, features).items():
            logits = heads[head_name]((inputs - means[head_name]).to(run.device))
            scores[head_name] = (
                (logits.sigmoid() if head_name == "relations" else logits.softmax(1)).cpu().numpy()
            )
        return GraphScores(scores.get("verbs"), scores.get("objects"), scores["relations"])

    return predict_scores


def _build_head_inputs(samples: Sequence[GraphSample], features: VisualFeatures) -> dict[str, Tensor]:
    clips, regions = features.get_sample_features(samples)
    inputs = {"relations": np.hstack([clips.repeat([len(sample.slots) for sample in samples], 0), regions])}
    if samples[0].slots[0].object is None:
        inputs["objects"] = regions
    if samples[0].verb is None:
        inputs["verbs"] = clips
    return {head_name: torch.from_numpy(values) for head_name, values in inputs.items()}


def _compute_loss(head: nn.Linear, batch: Batch) -> Tensor:
    logits, labels = head(batch["inputs"]), batch["labels"]
    if labels.ndim == 1:
        losses = compute_cross_entropy(logits, labels)
    else:
        losses = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none").mean(1)
    return (losses * batch["weights"]).mean()
