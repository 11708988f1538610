"""Networks of one architecture that run as one stacked model."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

Batch = dict[str, Tensor]


class Ensemble[ModelT: nn.Module]:
    """Stores the parameters of `members` as the rows of one matrix. They share the first member's buffers."""

    def __init__(self, members: Sequence[ModelT], device: str) -> None:
        self.weights = torch.stack([parameters_to_vector(member.parameters()).detach() for member in members])
        self.weights = self.weights.to(device).requires_grad_()  # [members, weights]
        self.template = members[0].to(device).eval()
        """Supplies the architecture, the buffers and the mode. Its own parameters are not used."""
        self._caller = _FunctionCaller(self.template)
        self._shapes = {name: parameter.shape for name, parameter in self._caller.named_parameters()}

    def __len__(self) -> int:
        return len(self.weights)

    def map_members(
        self, function: Callable[[ModelT, Batch], Tensor], batch: Batch, *, has_member_axis: bool = False
    ) -> Tensor:
        """Return `function(member, batch)` for all members in one pass, stacked along a new first axis.

        If `has_member_axis`, the tensors of `batch` are [members, ...] and each member receives its slice.
        Each member draws its own random numbers.
        """

        def call_member(weights: Tensor, member_batch: Batch) -> Any:
            parts = weights.split([shape.numel() for shape in self._shapes.values()])
            parameters = {
                name: part.view(shape)
                for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
            }
            return torch.func.functional_call(self._caller, parameters, (function, member_batch))

        if len(self) == 1:
            # For one member, vmap would only add overhead to each operation.
            member_batch = {name: tensor[0] for name, tensor in batch.items()} if has_member_axis else batch
            output: Tensor = call_member(self.weights.squeeze(0), member_batch)
            return output[None]
        batch_axis = 0 if has_member_axis else None
        outputs: Tensor = torch.vmap(call_member, (0, batch_axis), randomness="different")(
            self.weights, batch
        )
        return outputs

    def build_member(self, member_index: int) -> ModelT:
        """Return the member at `member_index` as an ordinary module."""
        member = deepcopy(self.template)
        vector_to_parameters(self.weights[member_index].detach(), member.parameters())
        return member


class _FunctionCaller(nn.Module):
    """Lets `functional_call`, which only calls `forward`, apply any function to `member`."""

    def __init__(self, member: nn.Module) -> None:
        super().__init__()
        self.member = member

    def forward(self, function: Callable[[Any, Batch], Any], batch: Batch) -> Any:
        return function(self.member, batch)
