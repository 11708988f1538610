"""Compresses the window's graph with MIAGAE, then classifies it with a two-layer GCN and an MLP."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from baselines.actions import VerbNounPair
from baselines.anticipation.cooccurrence import build_frequent_label_index
from baselines.anticipation.graph_layers import MLP, DenseGCNConv
from baselines.anticipation.miagae import GraphBatch, Miagae
from baselines.anticipation.tensors import collate_batch
from baselines.anticipation.top_k import select_top_actions
from baselines.anticipation.window_graph import (
    RECENT_ACTION_COUNT,
    RECENT_NOUN_COUNT,
    build_class_labels,
    build_window_graph,
)
from baselines.anticipation.windows import WINDOW_LENGTH_BY_TRACK, ArraysByName, iter_windows
from baselines.method import AnticipationPredictor, BatchPredictor, RunConfig
from baselines.training.layers import compute_cross_entropy
from baselines.training.loop import Batch, TrainingSchedule, load_or_train_model
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.anticipation.types import WindowSample

HIDDEN_SIZE = 64
DROPOUT_RATE = 0.1
LEARNING_RATE = 3e-3


class GcnClassifier(nn.Module):
    """A GCN with one readout per recent action and noun, followed by a shared MLP.

    With a single readout for the whole graph, it learns only that the latest actions recur.
    """

    def __init__(self, feature_count: int, verb_count: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [DenseGCNConv(feature_count, HIDDEN_SIZE), DenseGCNConv(HIDDEN_SIZE, HIDDEN_SIZE)]
        )
        self.rank_embeddings = nn.Parameter(
            torch.randn(RECENT_ACTION_COUNT + RECENT_NOUN_COUNT, HIDDEN_SIZE) / 10
        )
        # With batch normalization, padding groups would shift the statistics of the other groups.
        self.mlp = MLP(
            [2 * HIDDEN_SIZE, HIDDEN_SIZE, HIDDEN_SIZE, HIDDEN_SIZE, 1 + verb_count],
            dropout=DROPOUT_RATE,
            norm=None,
        )

    def forward(self, batch: Batch) -> Tensor:
        """Return the logits [windows, classes] for `batch`."""
        features, edges, node_mask = _build_graph_batch(batch)
        # The layer's own self-loops copy a scalar from the host, which a CUDA graph cannot record.
        edges = edges + torch.eye(edges.shape[-1], device=edges.device)
        for convolution in self.convolutions:
            features = convolution(features, edges, node_mask, add_loop=False).relu()
        group_features = (
            batch["group_membership"] @ features + self.rank_embeddings
        )  # [windows, groups, HIDDEN_SIZE]
        graph_features = features.sum(dim=1, keepdim=True) / node_mask.sum(dim=1)[:, None, None]
        scores = self.mlp(
            torch.cat([group_features, graph_features.expand_as(group_features)], dim=-1)
        ).float()
        logits = torch.cat(
            [scores[:, :RECENT_ACTION_COUNT, 0], scores[:, RECENT_ACTION_COUNT:, 1:].flatten(1)], dim=-1
        )
        return logits.masked_fill(~batch["class_mask"], -torch.inf)


def fit(train: Dataset, run: RunConfig) -> AnticipationPredictor:
    """Train the autoencoder and the classifier on `train` with the options of `run`; return the predictor."""
    window_length = WINDOW_LENGTH_BY_TRACK[run.track]
    verbs = build_frequent_label_index(train.clips, lambda action: [action.verb]).names

    def encode_window(sample: WindowSample) -> tuple[ArraysByName, list[VerbNounPair | None]]:
        class_labels = build_class_labels(sample.observed, verbs)
        class_mask = np.array([label is not None for label in class_labels])
        return build_window_graph(sample.observed, window_length) | {"class_mask": class_mask}, class_labels

    examples = []
    for clip in train.clips:
        for sample, target in iter_windows(clip, window_length):
            arrays, class_labels = encode_window(sample)
            if target in class_labels:
                examples.append(arrays | {"target": np.array(class_labels.index(target))})
    data = collate_batch(examples)

    schedule = TrainingSchedule(
        run.options["epochs"], 40, LEARNING_RATE, weight_decay=0.05, warm_up_fraction=0.1
    )
    autoencoder = None
    if run.options["compression"]:
        autoencoder = load_or_train_model(
            lambda: Miagae(data["features"].shape[-1]),
            data,
            _compute_reconstruction_loss,
            schedule,
            run,
            stage_index=1,
        )
        data = _compress_batch(data, autoencoder, run.device)
    classifier = load_or_train_model(
        lambda: GcnClassifier(data["features"].shape[-1], len(verbs)),
        data,
        _compute_classification_loss,
        schedule,
        run,
    )

    @torch.inference_mode()
    def predict_batch(samples: Sequence[WindowSample]) -> list[list[VerbNounPair]]:
        arrays, class_labels = zip(*map(encode_window, samples), strict=True)
        batch = collate_batch(arrays, run.device)
        logits = classifier(_compress_batch(batch, autoencoder, run.device) if autoencoder else batch)
        return select_top_actions(logits.softmax(dim=1), class_labels)

    return BatchPredictor(predict_batch)


def _build_graph_batch(batch: Batch) -> GraphBatch:
    return GraphBatch(batch["features"], batch["edges"].float(), batch["node_mask"])


@torch.no_grad()
def _compress_batch(batch: Batch, autoencoder: Miagae, device: str) -> Batch:
    graphs = GraphBatch(*(tensor.to(device) for tensor in _build_graph_batch(batch)))
    return batch | autoencoder.encode_levels(graphs)[-1]._asdict()


def _compute_reconstruction_loss(model: Miagae, batch: Batch) -> Tensor:
    loss: Tensor = model(_build_graph_batch(batch))
    return loss


def _compute_classification_loss(model: GcnClassifier, batch: Batch) -> Tensor:
    return compute_cross_entropy(model(batch), batch["target"]).mean()
