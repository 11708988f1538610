"""The heads that label and refine a detector's proposals, and their loss."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from baselines.training.layers import SharedDropout, TransformerLayer, compute_cross_entropy
from baselines.training.loop import Batch
from evaluation.vocabulary import Vocabulary

HIDDEN_SIZE, HEAD_COUNT, LAYER_COUNT = 128, 4, 2
DROPOUT = 0.2
BOX_FREQUENCY_COUNT = 4
BACKGROUND_WEIGHT = 0.2
BOX_LOSS_WEIGHT = 2.0
VERB_BIAS_SCALE, BOX_OFFSET_SCALE = 10.0, 0.2
"""They adapt the shared learning rate to these outputs."""


class HeadOutputs(NamedTuple):
    verbs: Tensor  # [samples, verbs]: logits
    objects: (
        Tensor  # [samples, proposals, objects + 1]: logits before the verb's bias; the last is background
    )
    relations: Tensor  # [samples, proposals, relations]: logits before the verb's bias
    box_offsets: Tensor  # [samples, proposals, 4]: in units of the proposal's size


class DetectionHeads(nn.Module):
    """Attends over a sample's proposals and one token for its frames, which predicts the verb."""

    def __init__(self, feature_size: int, frame_count: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        verb_count, object_count = len(vocabulary.verbs), len(vocabulary.objects) + 1
        self.output_sizes = (object_count, len(vocabulary.relations), 4)
        self.feature_norm = nn.LayerNorm(feature_size, elementwise_affine=False)
        self.dropout = SharedDropout(DROPOUT)
        self.proposal_projection = nn.Linear(feature_size + 5 + 8 * BOX_FREQUENCY_COUNT, HIDDEN_SIZE)
        self.frame_projection = nn.Linear(frame_count * feature_size, HIDDEN_SIZE)
        self.layers = nn.ModuleList(
            TransformerLayer(HIDDEN_SIZE, HEAD_COUNT, 2 * HIDDEN_SIZE) for _ in range(LAYER_COUNT)
        )
        self.output_norm = nn.LayerNorm(HIDDEN_SIZE, elementwise_affine=False)
        self.verb_head = nn.Linear(HIDDEN_SIZE, verb_count)
        self.proposal_head = nn.Linear(HIDDEN_SIZE, sum(self.output_sizes))
        self.verb_biases = nn.Embedding(verb_count, sum(self.output_sizes[:2]))
        nn.init.zeros_(self.verb_biases.weight)

    def forward(self, batch: Batch) -> HeadOutputs:
        boxes = batch["boxes"]
        angles = boxes[..., None] * torch.pi * 2 ** torch.arange(BOX_FREQUENCY_COUNT, device=boxes.device)
        features, frame_features = (
            self.dropout(self.feature_norm(batch[name].float())) for name in ("features", "frame_features")
        )
        geometry = boxes, batch["confidences"][..., None], angles.sin().flatten(2), angles.cos().flatten(2)
        tokens = torch.cat(
            [
                self.frame_projection(frame_features.flatten(1))[:, None],
                self.proposal_projection(torch.cat([features, *geometry], -1)),
            ],
            dim=1,
        )
        for layer in self.layers:
            tokens = layer(tokens, tokens.new_zeros(()))
        tokens = self.output_norm(tokens)
        objects, relations, box_offsets = self.proposal_head(tokens[:, 1:]).split(self.output_sizes, -1)
        return HeadOutputs(self.verb_head(tokens[:, 0]), objects, relations, BOX_OFFSET_SCALE * box_offsets)

    def condition_on_verbs(self, outputs: HeadOutputs, verbs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the object and relation logits of `outputs`, given one of `verbs` for each sample."""
        object_biases, relation_biases = self.verb_biases(verbs)[:, None].split(self.output_sizes[:2], -1)
        return (
            outputs.objects + VERB_BIAS_SCALE * object_biases,
            outputs.relations + VERB_BIAS_SCALE * relation_biases,
        )


def compute_loss(heads: DetectionHeads, batch: Batch) -> Tensor:
    """Return the loss of `heads` on `batch`, which has the proposals and `assignment.assign_targets`."""
    outputs = heads(batch)
    object_logits, relation_logits = heads.condition_on_verbs(outputs, batch["verbs"])
    is_object = (batch["objects"] < object_logits.shape[-1] - 1).float()
    object_losses = compute_cross_entropy(object_logits, batch["objects"])
    relation_losses = -(relation_logits.log_softmax(-1) * batch["relations"]).sum(-1)
    box_losses = (outputs.box_offsets - batch["box_offsets"]).abs().sum(-1)
    proposal_losses = is_object * (object_losses + relation_losses + BOX_LOSS_WEIGHT * box_losses)
    proposal_losses = proposal_losses + (1 - is_object) * BACKGROUND_WEIGHT * object_losses
    verb_loss = compute_cross_entropy(outputs.verbs, batch["verbs"]).mean()
    loss: Tensor = verb_loss + proposal_losses.sum() / is_object.sum().clamp(min=1)
    return loss
