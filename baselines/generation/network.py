"""A transformer over slot tokens, whose layers alternate between graph and clip attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.training.layers import MASKED_LOGIT, SharedDropout, TransformerLayer, compute_cross_entropy
from baselines.training.loop import Batch
from evaluation.vocabulary import Vocabulary

HIDDEN_SIZE, ATTENTION_HEAD_COUNT = 40, 2
FEED_FORWARD_SIZE, FEATURE_MLP_SIZE = 40, 64
LAYER_ATTENTION_SCOPES = ("graph", "clip", "graph")
"""For each layer, the batch key of the group to which attention is restricted."""
DROPOUT_RATE, FEATURE_NOISE_STD = 0.2, 0.4
LABEL_DROPOUT_RATE = 0.25
"""The probability of masking an input label, so that the network handles unknown labels."""
INFERENCE_VERB_LOGIT_SCALE = 0.5
"""Shrinks the learned verb logits at inference, because they overfit the train videos."""
UNKNOWN_LABEL_INDEX = 0
"""The embedding row of a label that is not in train or that the track does not provide."""
VISUAL_FEATURE_KEYS = ("clip_features", "region_features")


class SlotTransformer(nn.Module):
    """Models a slot as P(role) · P(object | role) · P(relations | role, object); a role is direct or
    indirect.
    """

    def __init__(self, example_batch: Batch, vocabulary: Vocabulary) -> None:
        super().__init__()
        verb_count, object_count, relation_count = map(
            len, (vocabulary.verbs, vocabulary.objects, vocabulary.relations)
        )
        self.feature_mlp = nn.Sequential(
            nn.Linear(example_batch["slot_features"].shape[-1], FEATURE_MLP_SIZE),
            nn.ReLU(),
            SharedDropout(DROPOUT_RATE),
            nn.Linear(FEATURE_MLP_SIZE, HIDDEN_SIZE, bias=False),
        )
        self.prior_projection = nn.Linear(example_batch["prior_features"].shape[-1], HIDDEN_SIZE)
        # HIDDEN_SIZE is a bottleneck for the visual features, so they also have skip connections to the verb
        # and object logits.
        self.visual_projections, self.visual_heads = nn.ModuleDict(), nn.ModuleDict()
        for name, class_count in zip(VISUAL_FEATURE_KEYS, (verb_count, object_count), strict=True):
            if name in example_batch:
                self.visual_projections[name] = nn.Linear(example_batch[name].shape[-1], HIDDEN_SIZE)
                self.visual_heads[name] = nn.Linear(example_batch[name].shape[-1], class_count)
        pair_feature_count = example_batch["pair_features"].shape[1]
        self.pair_weights = nn.Parameter(
            torch.empty(len(LAYER_ATTENTION_SCOPES), ATTENTION_HEAD_COUNT, pair_feature_count).uniform_(-1, 1)
            / pair_feature_count**0.5
        )
        self.layers = nn.ModuleList(
            TransformerLayer(HIDDEN_SIZE, ATTENTION_HEAD_COUNT, FEED_FORWARD_SIZE)
            for _ in LAYER_ATTENTION_SCOPES
        )
        self.output_norm = nn.Sequential(nn.LayerNorm(HIDDEN_SIZE), SharedDropout(DROPOUT_RATE))
        self.direct_object_head = nn.Linear(HIDDEN_SIZE, 1)
        self.relation_head = nn.Linear(HIDDEN_SIZE, relation_count)
        self.object_relation_bias = nn.Embedding(object_count, relation_count)
        nn.init.zeros_(self.object_relation_bias.weight)
        # The optimizer updates every weight at each step, so only the parts that the track uses exist.
        if "labels" in example_batch:
            self.label_embedding = nn.Embedding(1 + verb_count + object_count, HIDDEN_SIZE)
            nn.init.normal_(self.label_embedding.weight, std=0.02)
        if "object_priors" in example_batch:
            self.indirect_projection = nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE, bias=False)
            self.object_head = nn.Linear(HIDDEN_SIZE, object_count, bias=False)
            nn.init.zeros_(self.object_head.weight)
            self.prior_weights = nn.Parameter(torch.full((2, 2), 0.7))
        if "verb_prior" in example_batch:
            self.verb_head = nn.Linear(HIDDEN_SIZE, verb_count, bias=False)
            nn.init.zeros_(self.verb_head.weight)

    def forward(self, batch: Batch) -> Tensor:
        """Return the hidden states [rows, slots, HIDDEN_SIZE] for `batch`."""
        slot_features = batch["slot_features"]
        if self.training:
            slot_features = slot_features.add(torch.randn_like(slot_features), alpha=FEATURE_NOISE_STD)
        slots = self.feature_mlp(slot_features) + self.prior_projection(batch["prior_features"])
        if (labels := batch.get("labels")) is not None:
            if self.training:
                is_dropped = torch.rand(labels.shape, device=labels.device) < LABEL_DROPOUT_RATE
                labels = labels.masked_fill(is_dropped, UNKNOWN_LABEL_INDEX)
            slots = slots + self.label_embedding(labels).sum(-2)
        for name, projection in self.visual_projections.items():
            slots = slots + projection(batch[name])
        pair_features = batch["pair_features"]  # [rows, features, slots, slots]
        masks = {
            scope: ~_build_same_group_mask(batch[scope])[:, None] * MASKED_LOGIT
            for scope in dict.fromkeys(LAYER_ATTENTION_SCOPES)
        }
        for scope, layer, weights in zip(LAYER_ATTENTION_SCOPES, self.layers, self.pair_weights, strict=True):
            bias = weights.expand(len(slots), -1, -1).bmm(pair_features.flatten(2))
            slots = layer(slots, bias.unflatten(2, pair_features.shape[2:]) + masks[scope])
        hidden_states: Tensor = self.output_norm(slots)
        return hidden_states

    def compute_direct_log_probabilities(self, slots: Tensor, graph_indices: Tensor) -> Tensor:
        """Return [rows, slots]: the log-softmax of the direct-object logits of `slots` within
        `graph_indices`.
        """
        logits: Tensor = self.direct_object_head(slots).float()
        return logits[..., 0] - logits.mT.masked_fill(
            ~_build_same_group_mask(graph_indices), MASKED_LOGIT
        ).logsumexp(-1)

    def compute_object_logits(self, slots: Tensor, batch: Batch, priors: Tensor, is_direct: Tensor) -> Tensor:
        """Return [rows, slots, objects] for `slots` in the role `is_direct`.

        `priors` is [..., (overall, *lifts), objects] for that role, and `batch` supplies the visual features.
        """
        role_mask = is_direct[..., None]
        logits = priors[..., 0, :] + self.object_head(slots + self.indirect_projection(slots) * ~role_mask)
        if lift_count := priors.shape[-2] - 1:
            weights = torch.where(role_mask, self.prior_weights[0], self.prior_weights[1])
            logits = logits + (weights[..., None, :lift_count] @ priors[..., 1:, :]).squeeze(-2)
        return self._add_visual_logits(logits, "region_features", batch)

    def compute_verb_logits(self, slots: Tensor, batch: Batch) -> Tensor:
        """Return [rows, slots, verbs] from `slots` and `batch`. All slots of a graph have equal logits."""
        same_graph = _build_same_group_mask(batch["graph"]).to(slots.dtype)
        scale = 1 if self.training else INFERENCE_VERB_LOGIT_SCALE
        graph_states = same_graph * (scale / same_graph.sum(-1, keepdim=True)) @ slots
        return self._add_visual_logits(
            batch["verb_prior"] + self.verb_head(graph_states), "clip_features", batch
        )

    def _add_visual_logits(self, logits: Tensor, name: str, batch: Batch) -> Tensor:
        return logits + self.visual_heads[name](batch[name]) if name in self.visual_heads else logits


def compute_loss(network: SlotTransformer, batch: Batch) -> Tensor:
    """Return the loss of `network` on `batch`. Graphs have equal weight, as in Recall@K; padding has 0."""
    slots = network(batch)
    is_direct, target_objects = batch["is_direct"], batch["target_object"]
    relation_logits = network.relation_head(slots) + network.object_relation_bias(target_objects)
    relation_loss = functional.binary_cross_entropy_with_logits(
        relation_logits, batch["target_relations"], reduction="none"
    )
    slot_losses = torch.where(
        is_direct, -network.compute_direct_log_probabilities(slots, batch["graph"]), relation_loss.sum(-1)
    )
    if "object_priors" in batch:
        logits = network.compute_object_logits(slots, batch, batch["object_priors"], is_direct)
        slot_losses = slot_losses + compute_cross_entropy(logits, target_objects)
    if "verb_prior" in batch:
        slot_losses = slot_losses + compute_cross_entropy(
            network.compute_verb_logits(slots, batch), batch["target_verb"]
        )
    return (slot_losses * batch["weight"]).sum() / batch["weight"].sum()


def _build_same_group_mask(groups: Tensor) -> Tensor:
    return groups[:, :, None] == groups[:, None, :]
