"""A multi-kernel inductive attention graph autoencoder, on padded batches of graphs.

After "Graph Autoencoder for Graph Compression and Representation Learning", 2021.
A dropped node keeps its row and is masked, so every batch has one shape.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from baselines.anticipation.graph_layers import DenseSAGEConv

HIDDEN_SIZE = 48
KERNEL_COUNT = 2
LEVEL_COUNT = 2
NODE_RETENTION_PERCENT = 85


class GraphBatch(NamedTuple):
    features: Tensor  # [graphs, nodes, features]
    edges: Tensor  # [graphs, nodes, nodes], 1 or 0
    node_mask: Tensor  # [graphs, nodes]


class MultiKernelConv(nn.Module):
    """The sum of several SAGE convolutions."""

    def __init__(self, input_size: int) -> None:
        super().__init__()
        self.kernels = nn.ModuleList(DenseSAGEConv(input_size, HIDDEN_SIZE) for _ in range(KERNEL_COUNT))

    def forward(self, graphs: GraphBatch) -> GraphBatch:
        return graphs._replace(
            features=torch.stack([kernel(*graphs) for kernel in self.kernels]).relu().sum(dim=0)
        )


def compute_incoming_attention(graphs: GraphBatch) -> Tensor:
    """Return the attention [graphs, nodes] that each node of `graphs` receives.

    A node's outgoing attention is the softmax of its cosine similarities to its neighbours.
    """
    unit_features = nn.functional.normalize(graphs.features.float(), dim=-1)
    attention = (unit_features @ unit_features.mT).exp() * graphs.edges
    return nn.functional.normalize(attention, p=1, dim=-1).sum(dim=-2)


def pool_graphs(graphs: GraphBatch) -> GraphBatch:
    """Return the subgraphs of `graphs` induced by the nodes with the most attention. Ties keep the lower
    index.
    """
    with torch.no_grad():
        scores = compute_incoming_attention(graphs).masked_fill(~graphs.node_mask, -1)
    ranks = scores.argsort(dim=-1, descending=True, stable=True).argsort(dim=-1)
    retained_mask = 100 * ranks < NODE_RETENTION_PERCENT * graphs.node_mask.sum(dim=-1, keepdim=True)
    return GraphBatch(
        graphs.features * retained_mask[..., None],
        graphs.edges * retained_mask[..., None] * retained_mask[:, None],
        retained_mask,
    )


class Miagae(nn.Module):
    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            MultiKernelConv(HIDDEN_SIZE if level else feature_count) for level in range(LEVEL_COUNT)
        )
        self.decoder = nn.ModuleList(MultiKernelConv(HIDDEN_SIZE) for _ in range(LEVEL_COUNT))
        self.output = nn.Linear(HIDDEN_SIZE, feature_count)

    def encode_levels(self, graphs: GraphBatch) -> list[GraphBatch]:
        """Return `graphs`, followed by the pooled graphs of each encoder level."""
        levels = [graphs]
        for convolution in self.encoder:
            levels.append(pool_graphs(convolution(levels[-1])))
        return levels

    def forward(self, graphs: GraphBatch) -> Tensor:
        """Return the mean squared error of the features of `graphs` after compression and reconstruction."""
        *encoder_levels, graph = self.encode_levels(graphs)
        for convolution, level in zip(self.decoder, reversed(encoder_levels), strict=True):
            # Unpooling: dropped nodes restart from zero features and receive messages over the stored edges.
            graph = convolution(level._replace(features=graph.features))
        errors: Tensor = (self.output(graph.features) - graphs.features).square().mean(dim=-1)
        return (errors * graphs.node_mask).sum() / graphs.node_mask.sum()
