"""Box proposals and their features from a frozen, pretrained detector. Results are cached per sample."""

import hashlib
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor
from transformers import AutoModelForObjectDetection

from baselines.features.pretrained import load_image_processor, load_pretrained
from baselines.method import MethodError
from baselines.progress import track_progress
from baselines.training.devices import get_autocast_context
from evaluation.boxes import convert_centres_to_boxes
from evaluation.cache import get_cache_directory, open_atomic
from evaluation.video.frame_store import FrameStore

logger = logging.getLogger(__name__)

MAX_PROPOSAL_COUNT = 100
SAMPLES_PER_BATCH = 8
CACHE_VERSION = 1
"""Increment it when the same model and frames give other arrays."""


class Proposals(NamedTuple):
    """The detector's most confident queries. A stack of samples has a leading axis."""

    boxes: NDArray[np.float32]  # [proposals, 4]: x, y, width and height in the PNR frame
    confidences: NDArray[np.float32]  # [proposals]
    features: NDArray[np.float16]  # [proposals, width]
    frame_features: NDArray[np.float16]  # [frames, width]: the mean of each frame's queries


class ProposalExtractor:
    """Runs the detector `model_name`, a hub name or a directory, on square images of `image_size` pixels."""

    def __init__(self, model_name: str, image_size: int, device: str) -> None:
        self._model_name, self._image_size, self._device = model_name, image_size, device
        self._model, missing_keys = load_pretrained(AutoModelForObjectDetection, model_name)
        if missing_keys:
            raise MethodError(
                f"--model {model_name} is not a trained detector: it lacks {len(missing_keys)} weights, "
                f"such as {missing_keys[0]}."
            )
        self._processor = load_image_processor(model_name)
        self._digest = hashlib.sha256(repr((CACHE_VERSION, image_size, torch.device(device).type)).encode())
        for tensor in self._model.state_dict().values():
            self._digest.update(tensor.reshape(-1).contiguous().numpy().data)
        self._digest.update(self._processor.to_json_string().encode())
        self._model.to(device)

    def extract_proposals(self, store: FrameStore, file_names: Sequence[Sequence[str]]) -> Proposals:
        """Return the stacked proposals of samples whose frames in `store` are `file_names`, PNR first."""
        results: list[Proposals] = []
        batches = list(batched(file_names, SAMPLES_PER_BATCH))
        with ThreadPoolExecutor() as executor:
            for batch in track_progress(batches, "Detecting", len(batches)):
                paths = [self._get_cache_path(store, names) for names in batch]
                cached = list(map(_load_proposals, paths))
                missing_names = [
                    name for names, item in zip(batch, cached, strict=True) if not item for name in names
                ]
                images = executor.map(
                    lambda name: store.read_image(name, (self._image_size,) * 2), missing_names
                )
                computed = iter(self._run_detector(list(images), len(batch[0])) if missing_names else ())
                results += [
                    item or _save_proposals(next(computed), path)
                    for item, path in zip(cached, paths, strict=True)
                ]
        return Proposals(*map(np.stack, zip(*results, strict=True)))

    def _get_cache_path(self, store: FrameStore, names: Sequence[str]) -> Path:
        digest = self._digest.copy()
        for name in names:
            digest.update(store.read_bytes(name))
        return get_cache_directory() / "proposals" / f"{digest.hexdigest()[:32]}.npz"

    @torch.inference_mode()
    def _run_detector(self, images: list[Image], frames_per_sample: int) -> list[Proposals]:
        size = {"height": self._image_size, "width": self._image_size}
        try:
            pixels = self._processor(images=images, size=size, do_pad=False, return_tensors="pt").pixel_values
            with get_autocast_context(self._device):
                output = self._model(pixel_values=pixels.to(self._device))
            logits, boxes = output.logits.float(), output.pred_boxes.float()
            features = output.last_hidden_state[:, -boxes.shape[1] :].float()  # YOLOS puts patches first.
        except (RuntimeError, ValueError, AttributeError, TypeError) as error:
            raise MethodError(
                f"--model {self._model_name} fails on --image-size {self._image_size}: {error}. "
                "Use a DETR-style detector and a multiple of 32, or a smaller size if memory ran out."
            ) from error
        confidences, indices = self._compute_confidences(logits).topk(min(MAX_PROPOSAL_COUNT, boxes.shape[1]))
        boxes, features = (values.take_along_dim(indices[..., None], 1) for values in (boxes, features))
        arrays = (
            convert_centres_to_boxes(boxes[::frames_per_sample].cpu().numpy()).astype(np.float32),
            confidences[::frames_per_sample].cpu().numpy(),
            features[::frames_per_sample].half().cpu().numpy(),
            features.mean(1).unflatten(0, (-1, frames_per_sample)).half().cpu().numpy(),
        )
        return [Proposals(*sample_arrays) for sample_arrays in zip(*arrays, strict=True)]

    def _compute_confidences(self, logits: Tensor) -> Tensor:
        has_background_class = logits.shape[-1] > self._model.config.num_labels
        return 1 - logits.softmax(-1)[..., -1] if has_background_class else logits.amax(-1).sigmoid()


def _load_proposals(path: Path) -> Proposals | None:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return Proposals(*(arrays[name] for name in Proposals._fields))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        return None


def _save_proposals(proposals: Proposals, path: Path) -> Proposals:
    try:
        with open_atomic(path) as file:
            np.savez(file, **proposals._asdict())
    except OSError as error:
        logger.warning("Cannot cache the proposals in %s: %s", path, error)
    return proposals
