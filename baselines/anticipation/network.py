"""A transformer that copies an action from its window or composes a verb with a noun."""

import torch
from torch import Tensor, nn

from baselines.anticipation.encoding import MATCH_ACTION, MATCH_TYPES, WindowEncoder
from baselines.training.layers import MASKED_LOGIT, SharedDropout, TransformerLayer
from baselines.training.loop import Batch

HIDDEN_SIZE = 32
LAYER_COUNT = 1
DROPOUT_RATE = 0.1
LABEL_DROPOUT_RATE = 0.3
"""Val has many labels that are not in train, so the model must work without label embeddings."""
TIMING_DROPOUT_RATE = 0.1
"""A hidden split has no frame numbers."""
MATCH_FEATURE_SIZE = 6
VISUAL_FEATURE_SCALE = 0.1


class CopyOrCompose(nn.Module):
    def __init__(self, encoder: WindowEncoder, example_batch: Batch) -> None:
        super().__init__()
        self.verb_embedding, self.noun_embedding, self.preposition_embedding = (
            LabelEmbedding(len(label_index), HIDDEN_SIZE)
            for label_index in (encoder.verb_index, encoder.noun_index, encoder.preposition_index)
        )
        self.step_mlp = nn.Sequential(
            nn.Linear(
                example_batch["step_features"].shape[-1] + example_batch["timing_features"].shape[-1],
                2 * HIDDEN_SIZE,
            ),
            nn.GELU(),
            nn.Linear(2 * HIDDEN_SIZE, HIDDEN_SIZE),
        )
        self.layers = nn.ModuleList(
            TransformerLayer(HIDDEN_SIZE, 2, 2 * HIDDEN_SIZE) for _ in range(LAYER_COUNT)
        )
        self.norm = nn.LayerNorm(HIDDEN_SIZE)
        self.pointer_head = nn.Linear(HIDDEN_SIZE, 1)
        self.match_projection = nn.Linear(HIDDEN_SIZE, MATCH_FEATURE_SIZE)
        self.context_modulation = nn.Linear(HIDDEN_SIZE, 2 * HIDDEN_SIZE)
        self.candidate_projection = nn.Linear(
            example_batch["estimates"].shape[-1] + len(MATCH_TYPES) * MATCH_FEATURE_SIZE, HIDDEN_SIZE
        )
        self.output_head = nn.Sequential(nn.GELU(), SharedDropout(DROPOUT_RATE), nn.Linear(HIDDEN_SIZE, 2))
        if "clip_features" in example_batch:
            component_count = example_batch["clip_features"].shape[-1]
            self.visual_projection = nn.Linear(component_count, HIDDEN_SIZE, bias=False)
            self.visual_verb_head = LabelEmbedding(len(encoder.verb_index), component_count)
            self.visual_noun_head = LabelEmbedding(len(encoder.noun_index), component_count)

    def forward(self, batch: Batch) -> Tensor:
        """Return the log-probabilities [windows, candidates] for `batch`."""
        steps = self._encode_steps(batch)  # [windows, steps, HIDDEN_SIZE]
        matches = batch["matches"].to(steps.dtype)  # [windows, candidates, match types, steps]

        # Aggregate the steps that match the candidate's verb, noun or both.
        match_features = matches.flatten(1, 2) @ nn.functional.softplus(self.match_projection(steps))
        match_features = match_features.log1p().view(*matches.shape[:2], -1)
        shift, scale = self.context_modulation(steps[:, :1]).chunk(2, dim=-1)
        candidates = self.candidate_projection(
            torch.cat([batch["estimates"] / 3 + 1, match_features], dim=-1)
        )
        candidates = candidates + self._embed_labels(batch["candidate_verbs"], batch["candidate_nouns"])
        compose_logits, copy_gate = self.output_head(candidates * (1 + scale) + shift).unbind(dim=-1)

        # The compose head is a residual on the count model's log-probability.
        compose_logits = compose_logits + batch["estimates"][..., 0]
        pointer_weights = self.pointer_head(steps).exp().mT  # [windows, 1, steps]
        copy_logits = (
            (matches[:, :, MATCH_ACTION] * pointer_weights).sum(dim=-1).clamp(min=1e-12).log() + copy_gate - 3
        )
        logits = torch.logaddexp(copy_logits, compose_logits)
        if "clip_features" in batch:
            # What is visible during the latest action is direct evidence of the next verb and noun.
            label_weights = self.visual_verb_head(batch["candidate_verbs"]) + self.visual_noun_head(
                batch["candidate_nouns"]
            )
            logits = logits + (label_weights * batch["clip_features"][:, :1]).sum(dim=-1)
        return logits.masked_fill(~batch["candidate_mask"], MASKED_LOGIT).log_softmax(dim=-1)

    def _encode_steps(self, batch: Batch) -> Tensor:
        timing_features = batch["timing_features"] * self._sample_dropout_mask(
            batch["timing_features"][:, :1, :1], TIMING_DROPOUT_RATE
        )
        prepositions, objects = batch["complements"].unbind(dim=-1)
        steps: Tensor = (
            self.step_mlp(torch.cat([batch["step_features"], timing_features], dim=-1))
            + self._embed_labels(batch["verbs"], batch["nouns"])
            + self.preposition_embedding(prepositions).sum(dim=-2)
            + self.noun_embedding(self._apply_label_dropout(objects)).sum(dim=-2) / 2
        )
        if "clip_features" in batch:
            steps = steps + self.visual_projection(batch["clip_features"]) * VISUAL_FEATURE_SCALE
        for layer in self.layers:
            steps = layer(steps, ~batch["step_mask"][:, None, None] * MASKED_LOGIT)
        normalized_steps: Tensor = self.norm(steps)
        return normalized_steps

    def _embed_labels(self, verbs: Tensor, nouns: Tensor) -> Tensor:
        embeddings: Tensor = self.verb_embedding(self._apply_label_dropout(verbs)) + self.noun_embedding(
            self._apply_label_dropout(nouns)
        )
        return embeddings

    def _apply_label_dropout(self, labels: Tensor) -> Tensor:
        return labels * self._sample_dropout_mask(labels, LABEL_DROPOUT_RATE)

    def _sample_dropout_mask(self, reference_tensor: Tensor, rate: float) -> Tensor | bool:
        return (
            torch.rand(reference_tensor.shape, device=reference_tensor.device) >= rate
            if self.training
            else True
        )


class LabelEmbedding(nn.Embedding):
    """An embedding with small initial weights. Index 0, for unknown labels and padding, gives zeros."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.02)

    def forward(self, labels: Tensor) -> Tensor:
        return nn.functional.embedding(labels, nn.functional.pad(self.weight[1:], (0, 0, 1, 0)))
