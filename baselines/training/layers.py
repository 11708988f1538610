"""Layers that are fast in a stacked ensemble, where every bias or scale is a separate pass over memory."""

import torch
from torch import Tensor, nn

MASKED_LOGIT = -1e4


class SharedDropout(nn.Dropout):
    """Dropout with one mask for all rows of a batch. On a CPU, drawing random numbers is the main cost."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        return values * ((torch.rand(values.shape[1:], device=values.device) >= self.p) / (1 - self.p))


class TransformerLayer(nn.Module):
    """A pre-norm encoder layer. It omits the scales and biases that adjacent layers make redundant."""

    def __init__(self, hidden_size: int, head_count: int, feed_forward_size: int) -> None:
        super().__init__()
        self.head_count = head_count
        self.norm = nn.LayerNorm(hidden_size, elementwise_affine=False)
        self.qkv_projection = nn.Linear(hidden_size, 3 * hidden_size, bias=False)
        self.output_projection = nn.Linear(hidden_size, hidden_size, bias=False)
        self.feed_forward = nn.Sequential(
            nn.Linear(hidden_size, feed_forward_size),
            nn.ReLU(),
            nn.Linear(feed_forward_size, hidden_size, bias=False),
        )

    def forward(self, tokens: Tensor, attention_bias: Tensor) -> Tensor:
        """Return the update of `tokens` [rows, tokens, hidden size].

        `attention_bias` broadcasts to [rows, heads, queries, keys], and is MASKED_LOGIT at masked keys.
        """
        projections = self.qkv_projection(self.norm(tokens)).unflatten(-1, (3, self.head_count, -1))
        query, key, value = (projection.transpose(1, 2) for projection in projections.unbind(2))
        weights = attention_bias.add(query @ key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1)
        tokens = tokens + self.output_projection((weights @ value).transpose(1, 2).flatten(2))
        hidden_states: Tensor = tokens + self.feed_forward(self.norm(tokens))
        return hidden_states


def compute_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the cross-entropy of `logits` [..., classes] at each of `labels` [...].

    Under vmap, `functional.cross_entropy` is a Python decomposition whose imports take seconds.
    """
    log_probabilities = logits.log_softmax(-1)
    if logits.is_cuda:
        # On CUDA, the deterministic gradient of `gather` sorts its indices, which takes many kernels.
        classes = torch.arange(logits.shape[-1], device=logits.device)
        return -log_probabilities.masked_fill(classes != labels[..., None], 0).sum(-1)
    return -log_probabilities.gather(-1, labels[..., None]).squeeze(-1)
