"""A frozen image model that maps images to vectors."""

import hashlib
import inspect
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoModel

from baselines.features.pretrained import load_image_processor, load_pretrained
from baselines.method import MethodError
from baselines.training.devices import get_autocast_context

_FALLBACK_IMAGE_SIZE = 224


class Backbone:
    """The model `model_name` on `device`, for square images of `image_size` pixels or the model's own size.

    Raises MethodError if it is not an image model, or does not accept that size.
    """

    def __init__(self, model_name: str, device: str, image_size: int | None = None) -> None:
        mean, deviation, native_size = _get_input_settings(load_image_processor(model_name))
        model, missing_keys = load_pretrained(AutoModel, model_name)
        # A classifier's checkpoint, such as ViT's, has no pooler. Its tokens are then averaged.
        self._has_pooler = not missing_keys
        if random_keys := [key for key in missing_keys if "pooler" not in key]:
            raise MethodError(f"{model_name} lacks {len(random_keys):,} weights, such as {random_keys[0]}.")
        # CLIP and SigLIP also have a text encoder.
        self._model = getattr(model, "vision_model", model)
        self.name, self.device, self.image_size = model_name, device, image_size or native_size
        self.checksum = _compute_weight_checksum(self._model, (mean, deviation, self.image_size))
        """Identifies the weights and the preprocessing, whatever the model's name or the device."""
        self._model.to(device)
        self._mean, self._deviation = (
            255 * torch.tensor(values, device=device).view(-1, 1, 1) for values in (mean, deviation)
        )
        has_position_option = "interpolate_pos_encoding" in inspect.signature(self._model.forward).parameters
        self._forward_options = {"interpolate_pos_encoding": True} if has_position_option else {}
        try:
            blank_image = np.zeros((1, self.image_size, self.image_size, 3), np.uint8)
            self.width: int = self.embed_images(blank_image).shape[1]
        except (RuntimeError, ValueError, TypeError, AssertionError, AttributeError) as error:
            raise MethodError(
                f"{model_name} cannot encode one image of {self.image_size}×{self.image_size} pixels: {error}"
            ) from error

    @torch.inference_mode()
    def embed_images(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Return the vectors [images, width] of the RGB `images` [images, size, size, 3]."""
        try:
            pixels = torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2)
            with get_autocast_context(self.device):
                output = self._model(
                    pixel_values=(pixels - self._mean) / self._deviation, **self._forward_options
                )
        except torch.OutOfMemoryError as error:
            raise MethodError(
                f"{self.device} has too little memory for {len(images):,} images. Reduce --batch-size."
            ) from error
        vectors = self._pool_output(output).cpu().numpy()
        if not np.isfinite(vectors).all():
            raise MethodError(f"{self.name} returned values that are not finite on {self.device}.")
        return vectors

    def _pool_output(self, output: Any) -> Tensor:
        pooled: Tensor | None = output.get("pooler_output")
        if self._has_pooler and pooled is not None:
            return pooled.float().flatten(1)
        states: Tensor = output.last_hidden_state.float()
        return states.mean(1) if states.ndim == 3 else states.mean((2, 3))  # Tokens or a feature map.


def _get_input_settings(processor: Any) -> tuple[list[float], list[float], int]:
    """Return the channel means, the channel standard deviations and the image size of `processor`."""
    if timm_config := getattr(processor, "data_config", None):
        return list(timm_config["mean"]), list(timm_config["std"]), timm_config["input_size"][-1]
    size = (processor.crop_size if getattr(processor, "do_center_crop", False) else processor.size) or {}
    image_size = size.get("height") or size.get("shortest_edge") or _FALLBACK_IMAGE_SIZE
    if not getattr(processor, "do_normalize", False):
        return [0.0], [1.0], image_size
    return np.ravel(processor.image_mean).tolist(), np.ravel(processor.image_std).tolist(), image_size


def _compute_weight_checksum(model: torch.nn.Module, settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    # Weight names change between releases of transformers, so the weights' digests are sorted instead.
    for weight_digest in sorted(
        hashlib.sha256(weight.detach().contiguous().numpy().data).digest()
        for name, weight in model.named_parameters()
        if "pooler" not in name
    ):
        digest.update(weight_digest)
    return digest.hexdigest()
