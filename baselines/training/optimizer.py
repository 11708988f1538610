"""AdamW for the weight matrix of an ensemble, with its learning rate schedule."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

# The class torch.optim.AdamW imports torch._dynamo, which takes seconds.
from torch.optim.adamw import adamw


@dataclass(frozen=True)
class TrainingSchedule:
    """AdamW, with a linear warm-up and then a cosine decay to zero."""

    epoch_count: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    warm_up_fraction: float = 0.0
    """The fraction of the steps that are warm-up."""
    max_gradient_norm: float | None = None
    """The norm to which each member's gradient is clipped."""

    def compute_learning_rate(self, progress: float) -> float:
        """Return the learning rate at `progress`, the completed fraction of the steps."""
        if progress < self.warm_up_fraction:
            return self.learning_rate * progress / self.warm_up_fraction
        return (
            self.learning_rate
            * (1 + math.cos(math.pi * (progress - self.warm_up_fraction) / (1 - self.warm_up_fraction)))
            / 2
        )


class StackedAdamW:
    """Updates each row of `weights` [members, weights] as a separate optimizer would."""

    def __init__(self, weights: Tensor, schedule: TrainingSchedule) -> None:
        self._schedule = schedule
        self.state = {
            "weights": weights.detach(),
            "first_moments": torch.zeros_like(weights),
            "second_moments": torch.zeros_like(weights),
            "step_count": weights.new_zeros(()),
        }
        """Every tensor that a step modifies. They are updated in place."""

    def apply_gradients(self, gradients: Tensor, learning_rate: Tensor) -> None:
        """Clip `gradients` [members, weights] in place and take one step at the scalar `learning_rate`."""
        if (max_norm := self._schedule.max_gradient_norm) is not None:
            gradients *= (max_norm / (gradients.norm(dim=1, keepdim=True) + 1e-6)).clamp(max=1)
        adamw(
            [self.state["weights"]],
            [gradients],
            [self.state["first_moments"]],
            [self.state["second_moments"]],
            [],
            [self.state["step_count"]],
            fused=True,
            capturable=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=self._schedule.weight_decay,
            eps=1e-8,
            maximize=False,
        )
