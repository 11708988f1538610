"""The torch-geometric layers that MIAGAE uses, imported without an irrelevant deprecation warning."""

import warnings

with warnings.catch_warnings():
    # torch-geometric calls torch.jit.script on import, which warns on Python 3.14+.
    warnings.filterwarnings("ignore", message=r".*torch\.jit\.script")
    from torch_geometric.nn import MLP, DenseGCNConv, DenseSAGEConv

__all__ = ["MLP", "DenseGCNConv", "DenseSAGEConv"]
