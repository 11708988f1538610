"""Compresses the graph of a frame's boxes with MIAGAE, then labels it with a GCN.

Relation logits are the sum of a scene branch and a class branch. The total direct effect subtracts those of a
counterfactual frame, which keeps the classes and has train's mean geometry.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from baselines.action_genome.train_frames import build_train_frames, normalize_boxes
from baselines.anticipation.graph_layers import MLP, DenseGCNConv
from baselines.anticipation.miagae import GraphBatch, Miagae
from baselines.method import RunConfig
from baselines.training.loop import Batch, TrainingSchedule, load_or_train_model
from evaluation.datasets.action_genome.annotations import (
    OBJECT_COUNT,
    PERSON_LABEL,
    RELATION_COUNT,
    RELATION_GROUPS,
    ActionGenomeDataset,
)
from evaluation.tracks.action_genome.matching import locate_objects
from evaluation.tracks.action_genome.submission_format import build_uniform_predictions
from evaluation.tracks.action_genome.types import FramePredictions, FrameSample, compute_segment_starts
from evaluation.tracks.action_genome.validation import convert_logits

HIDDEN_SIZE = 64
BATCH_SIZE = 40
PREDICTION_BATCH_SIZE = 4096
LEARNING_RATE = 3e-3
GEOMETRY_FEATURE_COUNT = 12


class GcnLabeller(nn.Module):
    """A node's own features bypass the GCN, so that a node that pooling dropped is labelled too."""

    def __init__(self, feature_count: int, compressed_feature_count: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [DenseGCNConv(compressed_feature_count, HIDDEN_SIZE), DenseGCNConv(HIDDEN_SIZE, HIDDEN_SIZE)]
        )
        self.scene_branch = MLP(
            [feature_count + HIDDEN_SIZE, HIDDEN_SIZE, HIDDEN_SIZE, OBJECT_COUNT + RELATION_COUNT], norm=None
        )
        self.class_branch = nn.Linear(OBJECT_COUNT, RELATION_COUNT)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the class logits and the scene branch's relation logits [frames, nodes, ...] of `batch`."""
        features, edges = batch["compressed_features"], batch["compressed_edges"]
        edges = edges + torch.eye(edges.shape[-1], device=edges.device)
        for convolution in self.convolutions:
            features = convolution(features, edges, batch["compressed_node_mask"], add_loop=False).relu()
        logits = self.scene_branch(torch.cat([batch["features"], features], dim=-1)).float()
        return logits[..., :OBJECT_COUNT], logits[..., OBJECT_COUNT:]


def fit(train: ActionGenomeDataset, run: RunConfig) -> Callable[[Sequence[FrameSample]], FramePredictions]:
    """Train the autoencoder and the GCN on `train` with the options of `run`, and return the predictor."""
    train_samples, truth = build_train_frames(train, run.track)
    has_given_labels = run.track == "ag-predcls"
    data = _build_graphs(truth, train_samples, has_given_labels)
    object_mask, feature_count = data["object_mask"], data["features"].shape[-1]
    mean_geometry = data["features"][object_mask][:, :GEOMETRY_FEATURE_COUNT].mean(dim=0)
    schedule = TrainingSchedule(
        run.options["epochs"], BATCH_SIZE, LEARNING_RATE, weight_decay=0.05, warm_up_fraction=0.1
    )
    autoencoder = None
    if run.options["compression"]:
        autoencoder = load_or_train_model(
            lambda: Miagae(feature_count), data, _compute_reconstruction_loss, schedule, run, stage_index=1
        )

    @torch.no_grad()
    def compress_graphs(batch: Batch) -> Batch:
        parts = []
        for tensors in zip(
            *(tensor.split(PREDICTION_BATCH_SIZE) for tensor in _get_graphs(batch)), strict=True
        ):
            graphs = GraphBatch(*(tensor.to(run.device) for tensor in tensors))
            parts.append(autoencoder.encode_levels(graphs)[-1] if autoencoder else graphs)
        return {name: tensor.to(run.device) for name, tensor in batch.items()} | {
            f"compressed_{name}": torch.cat(tensors)
            for name, tensors in zip(GraphBatch._fields, zip(*parts, strict=True), strict=True)
        }

    data["relations"] = torch.zeros(*object_mask.shape, RELATION_COUNT)
    data["relations"][object_mask] = torch.from_numpy(truth.relations)
    data = compress_graphs(data)
    model = load_or_train_model(
        lambda: GcnLabeller(feature_count, data["compressed_features"].shape[-1]),
        data,
        _compute_labelling_loss,
        schedule,
        run,
    )

    @torch.inference_mode()
    def predict_frames(samples: Sequence[FrameSample]) -> FramePredictions:
        predictions = build_uniform_predictions(samples)
        graphs, rows = _build_graphs(predictions, samples, has_given_labels), locate_objects(predictions).rows
        mask = graphs["object_mask"]
        class_logits, relation_logits = (logits.cpu()[mask] for logits in model(compress_graphs(graphs)))
        if not has_given_labels:
            class_logits[:, PERSON_LABEL] = -torch.inf
            scores, labels = class_logits.softmax(dim=-1).max(dim=-1)
            predictions.box_scores[rows], predictions.labels[rows] = scores.numpy(), labels.numpy()
        classes = torch.eye(OBJECT_COUNT)[predictions.labels[rows]]
        class_branch_logits = model.class_branch(classes.to(run.device)).cpu()
        relation_logits += class_branch_logits
        if weight := run.options["tde"]:
            graphs["features"][..., :GEOMETRY_FEATURE_COUNT][mask] = mean_geometry
            relation_logits -= weight * (model(compress_graphs(graphs))[1].cpu()[mask] + class_branch_logits)
        return predictions._replace(relations=convert_logits(relation_logits.numpy()).astype(np.float32))

    return predict_frames


def _build_graphs(frames: FramePredictions, samples: Sequence[FrameSample], has_given_labels: bool) -> Batch:
    """Return padded star graphs of the boxes of `frames`, with the person as node 0.

    The features have the classes only if `has_given_labels`. `samples` gives the frame sizes.
    """
    counts, corners = frames.box_counts, normalize_boxes(frames, samples)
    sizes = (corners[:, 2:] - corners[:, :2]).clip(0.01)
    person_corners = corners[compute_segment_starts(counts)].repeat(counts, axis=0)
    crossed_offsets = corners - person_corners[:, [2, 3, 0, 1]]
    geometry = np.hstack([4 * corners - 2, 4 * crossed_offsets, np.log(sizes) + 1.5, 4 * sizes - 1])
    node_mask = torch.arange(int(counts.max())) < torch.from_numpy(counts)[:, None]
    classes = torch.zeros(*node_mask.shape, OBJECT_COUNT)
    classes[node_mask] = torch.eye(OBJECT_COUNT)[frames.labels]
    features = torch.zeros(*node_mask.shape, GEOMETRY_FEATURE_COUNT)
    features[node_mask] = torch.from_numpy(geometry).float()
    object_mask = node_mask & (torch.arange(node_mask.shape[1]) > 0)
    edges = torch.zeros(*node_mask.shape, node_mask.shape[1])
    edges[:, 0] = edges[:, :, 0] = object_mask
    return {
        "features": torch.cat([features, classes], dim=-1) if has_given_labels else features,
        "edges": edges,
        "node_mask": node_mask,
        "object_mask": object_mask,
        "classes": classes,
    }


def _get_graphs(batch: Batch) -> GraphBatch:
    return GraphBatch(batch["features"], batch["edges"], batch["node_mask"])


def _compute_reconstruction_loss(model: Miagae, batch: Batch) -> Tensor:
    loss: Tensor = model(_get_graphs(batch))
    return loss


def _compute_labelling_loss(model: GcnLabeller, batch: Batch) -> Tensor:
    class_logits, logits = model(batch)
    logits, targets = logits + model.class_branch(batch["classes"]), batch["relations"]
    attention, others = RELATION_GROUPS["attention"], slice(RELATION_GROUPS["attention"].stop, None)
    losses: Tensor = (
        (nn.functional.softplus(logits) - logits * targets)[..., others].sum(dim=-1)
        - (logits[..., attention].log_softmax(dim=-1) * targets[..., attention]).sum(dim=-1)
        - (class_logits.log_softmax(dim=-1) * batch["classes"]).sum(dim=-1)
    )
    return (losses * batch["object_mask"]).sum() / batch["object_mask"].sum()
