"""Cuts a row's frames and boxes to a backbone's input size."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

from baselines.features.rows import RowSource
from evaluation.video.frame_store import FrameStore
from evaluation.vocabulary import Box

WHOLE_FRAME_BOX = (0.0, 0.0, 1.0, 1.0)


class RowImages(NamedTuple):
    images: list[NDArray[np.uint8]]
    """The key frames, then each slot's crops. Each is [size, size, 3]."""
    crop_counts: list[int]
    """Per slot."""


def load_row_images(source: RowSource, store: FrameStore, image_size: int) -> RowImages:
    """Return the frames and crops of `source` from `store`, each scaled to a square of `image_size`."""
    frames = [store.read_image(name) for name in source.file_names]
    crops_by_slot = [
        [
            crop_image(frame, box, image_size)
            for frame, boxes in zip(frames, boxes_by_frame, strict=True)
            for box in boxes
        ]
        for boxes_by_frame in source.slot_boxes
    ]
    images = [crop_image(frame, WHOLE_FRAME_BOX, image_size) for frame in frames]
    return RowImages(
        images + [crop for crops in crops_by_slot for crop in crops], list(map(len, crops_by_slot))
    )


def crop_image(image: Image, box: Box, image_size: int) -> NDArray[np.uint8]:
    """Return `box` of `image` as [`image_size`, `image_size`, 3], clipped to at least one pixel inside it.

    `box` is (x, y, width, height) in fractions of the frame. Nothing is cut off to make it square.
    """
    x, y, width, height = box
    left, right = _clip_interval(x, width, image.width)
    top, bottom = _clip_interval(y, height, image.height)
    size, bounds = (image_size, image_size), (left, top, right, bottom)
    return np.asarray(image.resize(size, Resampling.BICUBIC, bounds, reducing_gap=1.5))


def _clip_interval(start: float, length: float, pixel_count: int) -> tuple[float, float]:
    first = min(max(start * pixel_count, 0), pixel_count - 1)
    return first, min(max((start + length) * pixel_count, first + 1), pixel_count)
