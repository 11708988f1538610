"""Computes visual features from frames with a pretrained backbone. This module imports no torch."""

DEFAULT_MODEL = "facebook/dinov2-base"
"""Self-supervised, so its frozen features are not tied to ImageNet's classes. Apache-2.0 and not gated."""

DEFAULT_BATCH_SIZE = 64
VISION_MODULE_NAMES = ("PIL", "torch", "transformers", "timm")
"""The modules of the `vision` extra."""
